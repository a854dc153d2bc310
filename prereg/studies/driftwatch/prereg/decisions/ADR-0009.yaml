id: ADR-0009
title: A row that calibrates never trains
status: accepted
version: 2  # locked with the addendum that defines E3
date: 2026-10-15
context: >-
  E3 needs conformal p-values, and they are valid only if the model has not been fitted on the
  calibration rows. A model finds its own training rows ordinary, so calibrating on them makes the
  p-values of fresh rows too small. Until E3, every label that arrived went into the training pool.
options:
  A: >-
    Keep the two apart. The newest fifth of the first window calibrates, and later only a random slice
    of each slot's budget does. Every arm then trains on fewer rows than in E2.
  B: Let calibration rows train as well. The pool is as in E2, and the p-values are biased low.
  C: Keep the reserved slice apart, but fit the first model on its whole window, hold-out included.
choice: A
consequences:
  - No timestamp is split between the hold-out and the training rows.
  - A row that a selector chose never calibrates, and all arms spend the same number of labels.
  - A slot recalibrates after a refit or new calibration rows; with too few, the skip is counted.
  - No value of E3 is set beside one of E2, and what E2 showed of label influence does not carry over.
  - The pool of E2 is unchanged.
fixes:
  experiments.E3.calibration_in_pool: false
  experiments.E3.holdout: 0.20
  experiments.E3.min_per_class: 20
incomparable: [E2, E3]  # and the experiments that are `like` them
