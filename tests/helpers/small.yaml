# The shipped study at a size for tests, on synthetic files laid out like the two downloads.
study: driftwatch
rename: {}
replace:
  v1.yaml:
    data.lamda.rows: null
    data.bodmas.rows: null
    data.bodmas.slots.end: 2020-02-10
    experiments.E2.min_positives: 8
    experiments.E2.models.lgbm.params.n_estimators: 5
    experiments.E2.models.lgbm.params.learning_rate: 0.5
    experiments.E2.models.lgbm.params.n_jobs: 1
    questions.RQ1.interval.replicates: 200
    questions.RQ2.interval.replicates: 200
  v2.yaml:
    questions.RQ3.interval.replicates: 200
  v3.yaml:
    experiments.E4.alarms.alpha: 0.2
    experiments.E4.monitors.ks: {method: ks, sample: 50, features: 2}
    experiments.E4.monitors.mmd.sample: 30
    experiments.E4.monitors.mmd.components: 2
    experiments.E4.monitors.mmd.permutations: 19
    experiments.E4.monitors.domain.sample: 40
    experiments.E4.monitors.domain.nulls: 4
    experiments.E4.monitors.domain.folds: 2
    experiments.E4.monitors.p_uniformity.sample: 50
    questions.RQ4.interval.replicates: 200
    questions.RQ4.parts.quality.interval.replicates: 200
