# A starter that runs as it stands, on synthetic numbers. Make it your own, then `prereg lock`.
format: 1
version: 1
title: Does the new method beat the baseline? (synthetic data)
known_at_lock: Nothing has been run. The program's scores are synthetic.  # say what you have seen

constants:
  smallest_gain: 0.01  # a smaller gain would not matter

experiments:
  sweep:
    kind: command
    command: [python, experiment.py, "{method}", "{seed}"]  # any language; once per cell
    code: [experiment.py]  # pinned by the lock; the program sees only these files
    measures: [score]  # what it writes, as JSON, to the file named by PREREG_OUTPUT
    cells:  # every combination
      - {method: [baseline, new], seed: [0, 1, 2, 3, 4, 5, 6, 7]}

rules:
  gain:
    cases:  # the first that holds wins; `low` and `high` are the ends of the interval
      - {verdict: supported, when: low > smallest_gain}
      - {verdict: refuted, when: high < smallest_gain}
      - {verdict: inconclusive}

questions:
  H1:
    hypothesis: The new method scores more than 0.01 above the baseline.
    experiment: sweep
    units: [seed]  # the arms are paired on these
    arms:
      baseline: {method: baseline}
      new: {method: new}
    estimates:
      gain: mean(new.score - baseline.score)
    interval: {method: t, level: 0.95}
    rule: gain
