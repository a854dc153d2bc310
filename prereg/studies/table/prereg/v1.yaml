# A starter that runs as it stands, on synthetic data. Make it your own, then `prereg lock`.
format: 1
version: 1
title: Does the treatment raise the score? (synthetic data)
known_at_lock: The data are synthetic, and came with this starter.  # say what you have seen

constants:
  smallest_effect: 2  # in points; a smaller gain would not matter

data:
  # CSV, Excel or Parquet. Not collected yet? Add `rows: 40`, and lock before the file exists.
  scores: {path: data/synthetic_scores.csv}

experiments:
  trial: {kind: table, data: scores}

rules:
  gain:
    cases:  # the first that holds wins; `low` and `high` are the ends of the interval
      - {verdict: supported, when: low > smallest_effect}
      - {verdict: refuted, when: high < smallest_effect}
      - {verdict: inconclusive}

questions:
  H1:
    hypothesis: The treatment raises the mean score by more than two points.
    experiment: trial
    arms:  # independent groups; if the same people are in both, add `units: [participant]`
      control: {group: control}
      treated: {group: treated}
    estimates:
      gain: mean(treated.score) - mean(control.score)
    interval: {method: t, level: 0.95}
    test: {method: t}
    rule: gain
