# `prereg demo`: the shipped DriftWatch study at a reduced size, on two synthetic streams.
study: driftwatch
rename: {lamda: synthetic_monthly, bodmas: synthetic_biweekly}
legend: |  # shown while RQ2 runs
  Two classifiers are retrained on a few labels, which may arrive late. AUT is their F1 over time.
    C-D1, C-D2      AUT lost when labels come three slots late, at budgets of 1% and 5% of the rows
    C-P             AUT gained by retraining at all
    C-B             AUT gained by labelling 5% of the rows instead of 0.5%
    _b05, _b1, _b5  How many labels budgets of 0.5%, 1% and 5% come to
streams:  # what engine/synthetic.py generates
  data/synthetic_monthly.csv: {start: 2020-01-01, days: 730, rows: 19200, families: 6, seed: 1}
  data/synthetic_biweekly.csv: {start: 2020-01-06, days: 252, rows: 14400, families: 5, seed: 2}
replace:
  v1.yaml:
    title: Label delay and label budget on synthetic streams
    known_at_lock: The data are synthetic, with drift planted in them. Nothing has been run.
    known_limits:
      - The data are synthetic. These results say nothing about any real stream.
      - questions: [RQ2]
        limit: The part `chow` of RQ2 takes a longer stride than Chow's, to save time.
      - questions: [RQ2]
        limit: >-
          On the biweekly stream C-D2 equals C-P. A window has 6 evaluation slots and so one refit,
          before slot 3. At delay 3 no label has arrived by then, and that arm equals never.
      - questions: [RQ2]
        limit: >-
          A slot has about 4 to 36 labels, so every gain per 100 labels is scaled up from a smaller
          step. It can exceed 1, which AUT cannot, and is not what 100 labels would gain.
      - questions: [RQ5, RQ5_later]
        limit: The rule of RQ5 is ours; the DriftWatch study gives none.
    about: null  # it speaks of the real study
    data.synthetic_monthly:
      path: data/synthetic_monthly.csv
      time: time
      label: {column: malicious, positive: 1}
      features: [x*]
      slots: {every: 1 month, start: 2020-01-01, end: 2022-01-01}
      windows: {train: 1, test: 7, stride: 3}
    data.synthetic_biweekly:
      like: synthetic_monthly
      path: data/synthetic_biweekly.csv
      slots: {every: 2 weeks, start: 2020-01-06, end: 2020-09-14}
      windows: {train: 2, test: 6, stride: 2}
    data.synthetic_monthly_chow.windows: {train: 1, test: 7, stride: 5}
    data.synthetic_biweekly_chow.windows: {train: 2, test: 6, stride: 3}
    data.synthetic_monthly_single.windows.train: 1
    data.synthetic_biweekly_single.windows.train: 2
    experiments.E2.min_positives: 20
    experiments.E2.models.lgbm.params.n_estimators: 15
    experiments.E2.models.lgbm.params.learning_rate: 0.4
    experiments.E2.models.lgbm.params.num_leaves: 8
    experiments.E2.models.lgbm.params.min_child_samples: 3
    experiments.E2.models.lgbm.params.n_jobs: null
    experiments.E2.workers: null
    experiments.E2.shrink.2.set:
      data.synthetic_monthly.windows.stride: 6
      data.synthetic_biweekly.windows.stride: 4
    experiments.E0_ratio.min_positives: 10
    questions.RQ2.parts.plain_units.estimates.gain_05_1.meaning: >-
      AUT gained per 100 more labels per slot, scaled up from a step of only 3 or 4 labels (0.5% to 1%)
    questions.RQ2.parts.plain_units.estimates.gain_1_2.meaning: >-
      AUT gained per 100 more labels per slot, scaled up from a step of only about 7 labels (1% to 2%)
  v2.yaml:
    known_at_lock: Nothing has been run.
  v3.yaml:
    known_at_lock: Nothing has been run.
    experiments.E4.monitors.ks: {method: ks, sample: 150, features: 4}
    experiments.E4.monitors.mmd.sample: 60
    experiments.E4.monitors.mmd.components: 4
    experiments.E4.monitors.domain.sample: 100
    experiments.E4.monitors.domain.folds: 2
    experiments.E4.monitors.p_uniformity.sample: 150
  v4.yaml:
    known_at_lock: Nothing has been run.
