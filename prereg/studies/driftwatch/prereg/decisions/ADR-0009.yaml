id: ADR-0009
title: A row that calibrates never trains
status: accepted
version: 2  # locked with the addendum that defines E3
date: 2026-10-15
deciders:
  - Yathindra (researcher, decides)
  - Claude Code (engineering lead, proposes)
phase: 8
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
  - Later calibration labels come only from the reserved slice, which is 20% of each slot's budget (0, 10, 20 and 40% in the ablation).
  - A row that a selector chose never calibrates, and all arms spend the same number of labels in every slot.
  - The monitors of E4 read the same p-values, so these rules hold there too.
  - No sensitivity cell is registered. Option B can be run as a stated check, outside the plan.
  - A slot recalibrates after a refit or new calibration rows; with too few, the skip is counted.
  - No value of E3 is set beside one of E2, and what E2 showed of label influence does not carry over.
  - The pool of E2 is unchanged.
evidence:  # paths are those of the original study's repository
  - The code, in src/driftwatch/conformal/recalibrate.py and src/driftwatch/sim/runner_e3.py.
  - Tests for contamination, in tests/test_conformal.py and tests/test_runner_e3.py. One breaks the router on purpose, to show that they can fail.
references:
  - ADR-0007, which fixed the training pool of E0 to E2.
  - Item 9 of the leakage review in Phase 6, carried over as item 12 of reports/G2.md.
  - .claude/rules/conformal-monitors.md
fixes:
  experiments.E3.calibration_in_pool: false
  experiments.E3.holdout: 0.20
  experiments.E3.min_per_class: 20
  experiments.E3.cells.0.reserved: 0.2
  experiments.E3.cells.1.reserved: [0, 0.1, 0.4]
  experiments.E3.cells.2.reserved: 0.2
  questions.RQ3.equal: [queries_by_slot]
  experiments.E4.calibration_in_pool: false
  experiments.E4.holdout: 0.20
  experiments.E4.min_per_class: 20
  experiments.E4.cells.0.reserved: 0.2
  experiments.E4.cells.1.reserved: 0.2
  experiments.E4.cells.2.reserved: 0.2
incomparable: [E2, E3]  # and the experiments that are `like` them
