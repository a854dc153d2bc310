# A starter that runs as it stands, on synthetic data. Make it your own, then `prereg lock`.
format: 1
version: 1
title: Does the drug lower blood pressure? (synthetic data)
known_at_lock: The data are synthetic, and came with this starter.  # say what you have seen

constants:
  smallest_effect: 2  # in mmHg; a smaller fall would not matter

data:
  # One row per patient. You can lock before the file exists.
  # List real records in .gitignore, and no single row of them is ever committed.
  # After the lock, `prereg run --all --blind` shuffles the arms, and `prereg unblind` opens them.
  patients: {path: data/synthetic_patients.csv, person: patient, blind: [arm]}

experiments:
  trial: {kind: table, data: patients}

samples:
  randomised:
    experiment: trial
    size: 140
    order: [patient]
    # One interim analysis. `alpha` and the intervals are adjusted for it, also at the end.
    interims: {at: [70], stop: H1.gain.verdict == 'supported', spending: obrien_fleming}
  measured:
    sample: randomised
    steps:  # a model drops no row on its own, so say who is left out
      - {keep: not undefined(week12), reason: Missed the visit at week 12}

rules:
  lower:
    cases:  # the first that holds wins; `low` and `high` are the ends of the interval
      - {verdict: supported, when: low > smallest_effect}
      - {verdict: refuted, when: high < smallest_effect}
      - {verdict: inconclusive}
  fewer:
    cases:
      - {verdict: supported, when: high < 1}
      - {verdict: not_shown}

questions:
  H1:
    hypothesis: Adjusted for the baseline, the drug lowers the pressure by more than 2 mmHg.
    sample: measured
    models:
      ancova:
        method: linear
        formula: week12 ~ arm + baseline
        levels: {arm: [placebo, drug]}  # the first is the reference
    estimates:
      gain: marginal(ancova, arm='placebo') - marginal(ancova, arm='drug')
    interval: {method: wald}
    test: {method: wald}
    rule: lower
  H2:
    hypothesis: Among all who were randomised, the drug delays admission to hospital.
    sample: randomised
    gate: H1.gain.verdict == 'supported'  # a fixed sequence, which needs no adjustment
    models:
      time: {method: cox, formula: weeks ~ arm, event: admitted, levels: {arm: [placebo, drug]}}
    estimates:
      hazard_ratio: exp(coef(time, 'arm[drug]'))
    interval: {method: wald}
    test: {method: wald}
    rule: fewer
