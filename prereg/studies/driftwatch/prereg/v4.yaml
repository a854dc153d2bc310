format: 1
version: 4
title: "RQ5 on selection and monitors"
known_at_lock: E2, E3 and E4 had been run and read.
known_limits:
  - The original has no such addendum. The rule is ours, and is that of RQ5.

questions:
  RQ5_later:  # a question of its own, because ADR-0009 keeps E3 away from the E2 contrasts of RQ5
    from: {question: RQ3, independent: {seed: 20261216}}
    by: [model, budget, selector, estimate]
    arms: {lamda: {data: lamda}, bodmas: {data: bodmas}}
    estimates:
      ratio: {value: lamda / bodmas, interval: {when: bodmas.low > 0 or bodmas.high < 0}}
    decide: signs
    parts:
      periodic:
        from: {question: RQ4, independent: {seed: 20261216}}
        by: [model, delay, monitor, estimate]
      matched:
        from: {question: RQ4.matched, independent: {seed: 20261216}}
        where: estimate == 'M-C'
        by: [model, delay, monitor, estimate]
