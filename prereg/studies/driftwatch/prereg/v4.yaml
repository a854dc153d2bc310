format: 1
version: 4
title: "RQ5 on selection and monitors"
known_at_lock: >-  # add what you have seen by the time that you lock this
  What v1 to v3 state. The original's plan puts this addendum a phase after that of RQ4, and does
  not say which results had been read by then.
known_limits:
  - questions: [RQ5_later]
    limit: The original has no such addendum. The rule is ours, and is that of RQ5.
  - questions: [RQ5_later]
    limit: >-
      RQ5_later is made of the estimates of RQ3 and RQ4. If either has run before this addendum is
      locked, it is no prediction, and its standing is `amended_after_results`.

questions:
  RQ5_later:  # a question of its own, because ADR-0009 keeps E3 away from the E2 contrasts of RQ5
    from: {question: RQ3, independent: {seed: 20261216}}
    by: [model, budget, selector, estimate]
    arms:
      lamda: {data: lamda, estimate: [interaction, advantage_d0, advantage_d3]}
      bodmas: {data: bodmas, estimate: [interaction, advantage_d0, advantage_d3]}
    estimates:
      ratio:
        value: lamda / bodmas
        meaning: The effect on lamda as a multiple of that on bodmas
        interval: {when: bodmas.low > 0 or bodmas.high < 0}
    decide: signs
    parts:
      periodic:
        from: {question: RQ4, independent: {seed: 20261216}}
        arms: {lamda: {data: lamda, estimate: M-P}, bodmas: {data: bodmas, estimate: M-P}}
        by: [model, delay, monitor, estimate]
      matched:
        from: {question: RQ4.matched, independent: {seed: 20261216}}
        arms: {lamda: {data: lamda, estimate: M-C}, bodmas: {data: bodmas, estimate: M-C}}
        by: [model, delay, monitor, estimate]
