# The DriftWatch study (github.com/Yathindra25KB/driftwatch-lifetime, MIT, Yathindra K B) as a
# registration. `prereg lock` takes v1 to v4 in turn. A comment marks what is ours and not theirs.
format: 1
version: 1
title: "DriftWatch: label delay and label budget in malware detection"
known_at_lock: >-
  E0 and E1 had been run and read: the A-AUT without retraining on both data sets, both random-split
  comparators, and how many decisions a retraining changes at budgets of 0.5% and 5%. RQ1 therefore
  reads known numbers by a registered rule, and its primary comparator was chosen with both in view.
  No cell of E2 had run, so RQ2 is a prediction. The study has since been published.
known_limits:
  - questions: [RQ2, RQ3]
    limit: >-
      A BODMAS window holds one useful refit, before slot 3. At delay 3 no label has arrived by
      then, so that arm equals never: C-D1 and C-D2 compare delay 0 with never, and C-D2 equals C-P.
      At delay 2 only the labels of slot 0 have arrived. The delay axis delays one refit and is no
      curve.
  - The 16 LAMDA windows overlap, and amount to about four independent years. Intervals are wide.
  - Logistic regression is deterministic, so its seeds vary only the ratio and query draws.
  - questions: [RQ2, RQ3, RQ4]
    limit: >-
      A slot's budget is tens to a few hundred labels, about a tenth of them malware. In E1
      retraining changed 0.2% to 2.1% of decisions, so flat results are plausible and will be
      reported as they are.
  - Feature vectors that recur across slots are counted and reported, and are not removed.
  - questions: [RQ1]
    limit: >-
      On LAMDA the per-slot comparator reaches a lower malware ratio than the time-aware series. RQ1
      states a gap, and does not say how much of it is leakage.
  - >-
    The two-stage bootstrap counts variance within a window twice. Where seed noise dominates, its
    intervals are about 1.4 times too wide.
  - questions: [RQ5, RQ5_later]
    limit: >-
      The original names RQ5 but gives no rule for it. The ratio, its interval and the rule `signs`
      are ours.
  - questions: [RQ2]
    limit: The sizes of the last two shrink steps are ours.

about:
  design: >-
    A classifier is trained on the first slots of a window and scored on each later one, while
    labels are queried at random, arrive late and feed refits. A-AUT is the mean AUT over the
    rolling windows. The never arm does not refit, so it runs once for all delays and budgets. RQ1's
    primary comparator is a random split with the same slots, seeds and target ratio; its secondary
    one pools a window's held-out rows. The original's grid names a calibration slice of 20%. Under
    random selection it has no effect, so E2 leaves it out.


    The two-stage bootstrap resamples windows in moving blocks (4 long on LAMDA and 3 on BODMAS; 3
    and 2 at Chow's stride), then seeds with replacement inside each window. All arms take the same
    draws, so contrasts stay paired, and the intervals are percentile intervals.


    In RQ2 to RQ4 the interval decides, and Wilcoxon only supports. A contrast whose interval is not
    above 0 is not detected, whatever else its verdict says; the word `reversed`, for one below 0,
    is from the original's published analysis. No claim rests on one cell, and no strata are pooled.
  owners:  # as the original names them; its failure rule and shrink order have none
    - "ADR-0004: slot length, the size gate and gaps"
    - "ADR-0005: the malware ratio and, with ADR-0006, the windows"
    - "ADR-0006: the threshold, scaling, the A-AUT formula and the hyperparameters, which are never tuned"
    - "ADR-0007: the training pool, budget and schedule (accepted on 15 October 2026), and the memory cap"
    - "Phase 6: the seeds and the exclusion rules"
    - >-
      The original's files: the grid (configs/e2_*.yaml), the never arm (tests/test_grid.py),
      uncertainty and units (metrics/stats.py), and recovery time (metrics/slot.py)

constants:
  margin: {value: 0.01, meaning: A change of AUT within this is practically none}
  band: {value: 0.05, meaning: "A gap from here up is large: the sanity margin of E0"}
  leakage_alarm: {value: 0.90, meaning: "A higher AUT is flagged as a sign of leakage, and kept"}

data:
  lamda:
    path: data/lamda/Baseline/*/*.parquet
    source: >-
      Hugging Face dataset IQSeC-Lab/LAMDA, revision ad9614bdd5556767f97ced2fce797c2f06408ebf
    rows: 1008381  # a partial download does not lock
    private: false  # a public download, also where git ignores it
    join: {path: data/lamda/metadata.csv, key: hash, its_key: sha256}
    time: {column: added, within_month: year_month}
    label: {column: label, positive: 1, negative: 0}
    id: {column: hash, pattern: "[0-9a-f]{64}"}
    features: [feat_*]
    sparse: true
    drop_invalid: [time, label, id]
    slots: {every: 1 month, start: 2013-06-01, end: 2025-02-01}
    windows: {train: 4, test: 12, stride: 3}
  bodmas:
    path: data/bodmas/bodmas.npz
    source: Google Drive folder 1Uf-LebLWyi9eCv97iBal7kL1NgiGEsv_
    rows: 134435
    private: false
    join: {path: data/bodmas/bodmas_metadata.csv}
    time: timestamp
    label: {column: y, positive: 1, negative: 0}
    id: {column: sha}
    features: [X]
    drop_midnights_shared_by: 1000  # placeholder dates
    slots: {every: 2 weeks, start: 2019-08-26, end: 2020-10-05}
    windows: {train: 3, test: 6, stride: 2}
  # Chow's stride is the shorter of the training and the evaluation span.
  lamda_chow: {like: lamda, windows: {train: 4, test: 12, stride: 4}}
  bodmas_chow: {like: bodmas, windows: {train: 3, test: 6, stride: 3}}
  # One window per run of slots. With fewer than two evaluation slots it is excluded, and counted.
  lamda_single: {like: lamda, windows: {train: 4, test: rest}}
  bodmas_single: {like: bodmas, windows: {train: 3, test: rest}}

experiments:
  E2:
    kind: temporal
    data: [lamda, bodmas]
    ratio: 0.10        # malware in an evaluated slot; a slot below it is flagged, and kept
    min_positives: 50  # a smaller slot breaks the run: gaps are never bridged
    threshold: 0.5
    drops: {trailing: 3, fall: 0.05, recovery: 0.9}
    models:
      lr:
        class: sklearn.linear_model.LogisticRegression
        scale: true
        params: {l1_ratio: 0.0, C: 1.0, solver: lbfgs, tol: 1.0e-4, max_iter: 1000}  # L2
      lgbm:
        class: lightgbm.LGBMClassifier
        params:
          n_estimators: 100
          learning_rate: 0.1
          num_leaves: 31
          min_child_samples: 20
          max_bin: 63
          colsample_bytree: 0.5
          subsample: 0.8
          subsample_freq: 1
          deterministic: true
          force_col_wise: true
          n_jobs: 4
    # The pool is the first window and every label that has arrived, unweighted and never cut.
    cells:
      - {policy: never, seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
      - {policy: periodic, period: 3, delay: [0, 1, 2, 3], budget: [0.5, 1, 2, 5], seed: [0, 1, 2, 3, 4]}
      # The headline cells have five more seeds.
      - {policy: periodic, period: 3, delay: [0, 3], budget: [1, 5], seed: [5, 6, 7, 8, 9]}
      - {policy: periodic, period: 3, delay: 0, budget: [0.5, 2], seed: [5, 6, 7, 8, 9]}
    workers: 1
    memory: 1.5 GiB
    max_fit_seconds: 60
    shrink:
      - {name: delay 2, drop: delay == 2}
      - {name: budget 0.5%, drop: budget == 0.5}
      - name: every second window  # the size of this step and of the next is ours
        set: {data.lamda.windows.stride: 6, data.bodmas.windows.stride: 4}
      - name: two of five seeds outside the headline cells
        drop: seed >= 3 and (delay == 1 or (delay == 3 and budget == 2))
  E2_chow:
    like: E2
    data: [lamda_chow, bodmas_chow]
    cells:
      - {policy: never, seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
      - {policy: periodic, period: 3, delay: [0, 3], budget: [1, 5], seed: [0, 1, 2, 3, 4]}
    shrink: []
  E1:
    like: E2
    cells:
      - {policy: never, split: [time, random_per_slot, random_window], seed: [0, 1, 2, 3, 4]}
    shrink: []
  E0_ratio:
    like: E1
    ratio: 0.05
    cells:
      - {policy: never, seed: [0, 1, 2, 3, 4]}
  E0_single:
    like: E1
    data: [lamda_single, bodmas_single]
    cells:
      - {policy: never, seed: [0, 1, 2, 3, 4]}

rules:
  band:
    cases:
      - {verdict: established_above_band, when: low >= band}
      - {verdict: point_above_band, when: value >= band}
      - {verdict: below_band}
  contrast:
    cases:
      - verdict: detected_within_margin
        when: low > 0 and high <= margin
        report: {no_change_larger_than: margin}
      - {verdict: detected, when: low > 0}
      # All else is not detected. `reversed` names the direction: the interval lies below 0.
      - verdict: equivalent_reversed
        when: low >= -margin and high < 0
        report: {no_change_larger_than: margin, resolution: (high - low) / 2}
      - verdict: equivalent
        when: low >= -margin and high <= margin
        report: {no_change_larger_than: margin, resolution: (high - low) / 2}
      - {verdict: not_detected_reversed, when: high < 0, report: {resolution: (high - low) / 2}}
      - {verdict: not_detected, report: {resolution: (high - low) / 2}}
  signs:  # ours
    cases:
      - {verdict: unresolved, when: lamda.low <= 0 <= lamda.high or bodmas.low <= 0 <= bodmas.high}
      - {verdict: agree, when: (lamda.low > 0) == (bodmas.low > 0)}
      - {verdict: disagree}

questions:
  RQ1:
    hypothesis: >-
      A random split scores far above time-aware evaluation. That this is mostly leakage is not
      tested, and will not be claimed.
    experiment: E1
    by: [data, model]
    units: [window, seed]
    arms:
      aware: {split: time}
      per_slot: {split: random_per_slot}
      pooled: {split: random_window}
    estimates:
      gap:
        value: mean(per_slot.aut - aware.aut)
        meaning: AUT of the random split matched per slot, minus time-aware AUT
      gap_window_level:
        value: mean(pooled.f1 - aware.aut)
        meaning: F1 of the random split pooled over a window, minus time-aware AUT
      time_aware: {value: mean(aware.aut), rule: null, meaning: Time-aware A-AUT}
    primary: [gap]
    interval:
      method: two_stage_bootstrap
      blocks: window
      within: seed
      block_length: overlap
      replicates: 10000
      level: 0.95
      seed: 20261215
    rule: band
    flags: {leakage_alarm: aut > leakage_alarm}
    parts:
      by_position:
        rows: slots
        by: [data, model, position]
        arms: {aware: {split: time}, per_slot: {split: random_per_slot}}
        estimates:
          time_aware_f1: {value: mean(aware.f1), meaning: Time-aware F1 at this evaluation slot}
          random_split_f1: {value: mean(per_slot.f1), meaning: F1 of the random split at this slot}
        flags: null
        interval: null
        rule: null
      sensitivity:
        experiment: [E0_ratio, E0_single]
        by: [experiment, data, model]
        arms: null
        estimates:
          a_aut:
            value: mean(aut)
            meaning: A-AUT, the mean AUT over windows
          spread:
            value: mean(sd(aut, per=seed))
            meaning: Sample standard deviation of AUT over windows
          below_target:
            value: sum(below_target_slots) / sum(test_slots)
            meaning: Share of slots below the target malware ratio
        interval: null
        rule: null

  RQ2:
    hypothesis: AUT falls about steadily with delay, and rises with budget with diminishing returns.
    experiment: E2
    by: [data, model]
    units: [window, seed]
    arms:
      never: {policy: never}
      d0_b05: {delay: 0, budget: 0.5}
      d0_b1: {delay: 0, budget: 1}
      d0_b2: {delay: 0, budget: 2}
      d0_b5: {delay: 0, budget: 5}
      d3_b1: {delay: 3, budget: 1}
      d3_b5: {delay: 3, budget: 5}
    estimates:
      C-D1:
        value: mean(d0_b1.aut - d3_b1.aut)
        meaning: A-AUT lost when labels come 3 slots late, at a budget of 1%
      C-D2:
        value: mean(d0_b5.aut - d3_b5.aut)
        meaning: A-AUT lost when labels come 3 slots late, at a budget of 5%
      C-P:
        value: mean(d0_b5.aut - never.aut)
        meaning: A-AUT gained over never retraining, at a budget of 5% and no delay
      C-B:
        value: mean(d0_b5.aut - d0_b05.aut)
        meaning: A-AUT gained by a budget of 5% over one of 0.5%, at no delay
      queries_per_slot_b05: {value: mean(d0_b05.queries_per_slot), interval: null, test: null, rule: null,
        meaning: Labels per slot at a budget of 0.5%}
      labels_per_window_b05: {value: mean(d0_b05.queries), interval: null, test: null, rule: null,
        meaning: Labels per window at a budget of 0.5%}
      queries_per_slot_b1: {value: mean(d0_b1.queries_per_slot), interval: null, test: null, rule: null,
        meaning: Labels per slot at a budget of 1%}
      labels_per_window_b1: {value: mean(d0_b1.queries), interval: null, test: null, rule: null,
        meaning: Labels per window at a budget of 1%}
      queries_per_slot_b5: {value: mean(d0_b5.queries_per_slot), interval: null, test: null, rule: null,
        meaning: Labels per slot at a budget of 5%}
      labels_per_window_b5: {value: mean(d0_b5.queries), interval: null, test: null, rule: null,
        meaning: Labels per window at a budget of 5%}
    primary: [C-D1, C-D2, C-P, C-B]
    interval:
      method: two_stage_bootstrap
      blocks: window
      within: seed
      block_length: overlap  # ceil(test / stride)
      replicates: 10000
      level: 0.95
      seed: 20261215
    test: {method: wilcoxon, per: seed}  # a supporting check; no p-value decides a verdict
    adjust: {method: holm, family: 16}
    rule: contrast
    flags: {leakage_alarm: aut > leakage_alarm}
    parts:
      five_seeds: {where: seed <= 4, adjust: null}
      chow:
        experiment: E2_chow
        where: seed <= 4
        arms:
          never: {policy: never}
          d0_b1: {delay: 0, budget: 1}
          d0_b5: {delay: 0, budget: 5}
          d3_b1: {delay: 3, budget: 1}
          d3_b5: {delay: 3, budget: 5}
        estimates: [C-D1, C-D2, C-P, queries_per_slot_b1, labels_per_window_b1, queries_per_slot_b5,
                    labels_per_window_b5]
        adjust: null
      plain_units:
        estimates:
          q05: {value: mean(d0_b05.queries_per_slot), interval: null,
            meaning: Labels per slot at a budget of 0.5%}
          q1: {value: mean(d0_b1.queries_per_slot), interval: null,
            meaning: Labels per slot at a budget of 1%}
          q2: {value: mean(d0_b2.queries_per_slot), interval: null,
            meaning: Labels per slot at a budget of 2%}
          q5: {value: mean(d0_b5.queries_per_slot), interval: null,
            meaning: Labels per slot at a budget of 5%}
          labels_per_window_b05: {value: mean(d0_b05.queries), interval: null,
            meaning: Labels per window at a budget of 0.5%}
          labels_per_window_b1: {value: mean(d0_b1.queries), interval: null,
            meaning: Labels per window at a budget of 1%}
          labels_per_window_b2: {value: mean(d0_b2.queries), interval: null,
            meaning: Labels per window at a budget of 2%}
          labels_per_window_b5: {value: mean(d0_b5.queries), interval: null,
            meaning: Labels per window at a budget of 5%}
          lost_per_slot_b1:
            value: C_D1 / 3
            meaning: AUT lost per slot of delay, at a budget of 1%
          lost_per_slot_b5:
            value: C_D2 / 3
            meaning: AUT lost per slot of delay, at a budget of 5%
          gain_over_never:
            value: 100 * C_P / q5.value
            meaning: AUT gained per 100 more labels per slot, scaled from the step from never retraining to 5%
          gain_05_5:
            value: 100 * C_B / (q5.value - q05.value)
            meaning: AUT gained per 100 more labels per slot, scaled from the budget's step from 0.5% to 5%
          gain_05_1:
            value: 100 * mean(d0_b1.aut - d0_b05.aut) / (q1.value - q05.value)
            meaning: AUT gained per 100 more labels per slot, scaled from the budget's step from 0.5% to 1%
          gain_1_2:
            value: 100 * mean(d0_b2.aut - d0_b1.aut) / (q2.value - q1.value)
            meaning: AUT gained per 100 more labels per slot, scaled from the budget's step from 1% to 2%
          gain_2_5:
            value: 100 * mean(d0_b5.aut - d0_b2.aut) / (q5.value - q2.value)
            meaning: AUT gained per 100 more labels per slot, scaled from the budget's step from 2% to 5%
          concavity:
            value: gain_05_1 - gain_2_5
            meaning: How much more AUT 100 labels gain from 0.5% to 1% than from 2% to 5%
        key_figures: [lost_per_slot_b1, lost_per_slot_b5, gain_over_never, gain_05_5, gain_05_1, gain_1_2,
                      gain_2_5, concavity, q05, q1, q2, q5]
        flags: null
        test: null
        adjust: null
        rule: null
      slopes:
        where: seed <= 4 and policy == 'periodic'
        by: [data, model, budget]
        arms: {d0: {delay: 0}, d1: {delay: 1}, d2: {delay: 2}, d3: {delay: 3}}
        estimates:
          slope:
            value: mean(-0.3 * d0.aut - 0.1 * d1.aut + 0.1 * d2.aut + 0.3 * d3.aut)
            meaning: Least-squares slope of A-AUT over delays 0 to 3
          lost_per_slot:
            value: -slope
            meaning: AUT lost per slot of delay, by the least-squares slope
          queries_per_slot: {value: mean(d0.queries_per_slot), interval: null, meaning: Labels per slot}
          labels_per_window: {value: mean(d0.queries), interval: null, meaning: Labels per window}
        key_figures: [lost_per_slot, queries_per_slot]
        flags: null
        test: null
        adjust: null
        rule: null
      grid:
        where: seed <= 4
        by: [data, model, policy, delay, budget]
        arms: null
        estimates:
          a_aut:
            value: mean(aut)
            meaning: A-AUT, the mean AUT over windows
          spread: {value: "mean(sd(aut, per=seed))", interval: null,
            meaning: Sample standard deviation of AUT over windows}
          labels_per_slot: {value: mean(queries_per_slot), interval: null, meaning: Labels per slot}
          labels_per_window: {value: mean(queries), interval: null, meaning: Labels per window}
          drops_per_series: {value: mean(drops), interval: null, meaning: Drops of F1 per window and seed}
          share_recovered: {value: sum(recovered) / sum(drops), interval: null,
            meaning: Share of drops from which F1 recovered}
          recovery_time: {value: sum(recovery_slots) / sum(recovered), interval: null,
            meaning: Slots from a drop until F1 recovered}
          pool_repeats: {value: sum(seen_in_pool) / sum(evaluated), interval: null,
            meaning: Share of evaluated rows whose features were already in the pool}
        flags: null
        test: null
        adjust: null
        rule: null
      flagged:  # every cell, also those that no contrast reads
        experiment: [E2, E2_chow]
        units: null
        arms: null
        estimates:
          highest_aut:
            value: max(aut)
            meaning: Highest AUT of any window
          below_target:
            value: sum(below_target_slots) / sum(test_slots)
            meaning: Share of slots below the target malware ratio
        flags: {leakage_alarm: aut > leakage_alarm, below_target_ratio: below_target_slots > 0}
        interval: null
        test: null
        adjust: null
        rule: null

  RQ3:
    hypothesis: >-
      Selection by uncertainty or credibility loses its lead over random as delay grows. The metrics
      are each selector's lead in AUT at equal labels, its interaction with delay, with an interval,
      and an ablation of the reserved slice. If no selector leads at any delay, that is reported.
    defined_in: 2

  RQ4:
    hypothesis: >-
      Periodic retraining is a hard baseline, which drift monitors may fail to beat. The metrics are
      AUT at matched labels and at matched refits, and the precision, recall and delay of alarms.
      Thresholds are frozen, every monitor is reported, and a negative result counts as a result.
    defined_in: 3

  RQ5:  # descriptive: no pooled test
    hypothesis: The two platforms agree in direction and differ in size.
    from: {question: RQ2, independent: {seed: 20261216}}
    by: [model, estimate]
    arms:
      lamda: {data: lamda, estimate: [C-D1, C-D2, C-P, C-B]}
      bodmas: {data: bodmas, estimate: [C-D1, C-D2, C-P, C-B]}
    estimates:
      ratio:
        value: lamda / bodmas
        meaning: The effect on lamda as a multiple of that on bodmas
        interval: {when: bodmas.low > 0 or bodmas.high < 0}
    decide: signs

  RQ5_later:
    hypothesis: On selection and monitors too, the platforms agree in direction and differ in size.
    defined_in: 4
