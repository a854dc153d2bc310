format: 1
version: 2
title: "RQ3: selection under delay"
known_at_lock: >-  # add what you have seen by the time that you lock this
  What v1 states, and ADR-0009, which was accepted on 15 October 2026. The original's plan and that
  record do not say which results had been read when its addendum was locked.
known_limits:
  - questions: [RQ3, RQ4]
    limit: Every arm of E3 trains on fewer rows than in E2, so its values compare only within E3.
  - questions: [RQ3]
    limit: >-
      With nothing reserved, the ablation trains on no new row. That arm shows a trap, not a method.

experiments:
  E3:
    like: E2
    holdout: 0.20
    calibration_in_pool: false  # fixed by ADR-0009; `--posthoc` with `--set` runs its option B
    buffer: 1000
    min_per_class: 20
    zero_reserved: calibrate
    set_alpha: 0.10
    cells:
      - policy: periodic
        period: 3
        selector: [random, uncertainty, credibility]
        reserved: 0.2
        score: probability
        delay: [0, 3]
        budget: [1, 2]
        seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
      # The ablation: other reserved shares, and another conformal score.
      - {policy: periodic, period: 3, selector: credibility, reserved: [0, 0.1, 0.4], score: probability,
         delay: 0, budget: 2, seed: [0, 1, 2, 3, 4]}
      - {policy: periodic, period: 3, selector: credibility, reserved: 0.2, score: centroid,
         delay: 0, budget: 2, seed: [0, 1, 2, 3, 4]}
    shrink: []

questions:
  RQ3:
    experiment: E3
    where: reserved == 0.2 and score == 'probability'
    by: [data, model, budget, selector]
    units: [window, seed]
    arms:
      s0: {delay: 0}
      s3: {delay: 3}
      r0: {delay: 0, selector: random}
      r3: {delay: 3, selector: random}
    shared: [r0, r3]
    equal: [queries_by_slot]  # ADR-0009: the same labels spent in every slot
    estimates:
      advantage_d0: {value: mean(s0.aut - r0.aut), test: null,
        meaning: "A-AUT gained over random selection, at no delay"}
      advantage_d3: {value: mean(s3.aut - r3.aut), test: null,
        meaning: "A-AUT gained over random selection, when labels come 3 slots late"}
      interaction:
        value: mean((s0.aut - r0.aut) - (s3.aut - r3.aut))
        meaning: How much of the lead over random selection is lost to 3 slots of delay
      queries_per_slot: {value: mean(s0.queries_per_slot), interval: null, test: null, rule: null,
        meaning: Labels per slot}
      labels_per_window: {value: mean(s0.queries), interval: null, test: null, rule: null,
        meaning: Labels per window}
    primary: [interaction]
    interval:
      method: two_stage_bootstrap
      blocks: window
      within: seed
      block_length: overlap
      replicates: 10000
      level: 0.95
      seed: 20261215
    test: {method: wilcoxon, per: seed}
    adjust: {method: holm, family: 16}
    rule: contrast
    flags:
      leakage_alarm: aut > leakage_alarm
      no_advantage_at_any_delay: advantage_d0.low <= 0 and advantage_d3.low <= 0
    parts:
      ablation:
        where: seed <= 4 and delay == 0 and budget == 2
        by: [data, model, reserved, score]
        arms:
          credibility: {selector: credibility}
          random: {selector: random, reserved: 0.2, score: probability}
        shared: [random]
        estimates:
          advantage:
            value: mean(credibility.aut - random.aut)
            meaning: A-AUT gained by credibility over random selection
          queries_per_slot: {value: mean(credibility.queries_per_slot), interval: null, rule: null,
            meaning: Labels per slot}
          labels_per_window: {value: mean(credibility.queries), interval: null, rule: null,
            meaning: Labels per window}
        flags: {leakage_alarm: aut > leakage_alarm}
        test: null
        adjust: null
      diagnostics:
        where: null
        by: [data, model, selector, reserved, score]
        units: null
        arms: null
        shared: null
        estimates:
          mean_coverage: mean(coverage)
          mean_set_size: mean(set_size)
          mean_empty_share: mean(empty_share)
          mean_credibility: mean(credibility)
          skipped_calibrations: mean(calibration_skips)
          slots_without_calibration: mean(fallback_slots)
        flags: {leakage_alarm: aut > leakage_alarm}
        interval: null
        test: null
        adjust: null
        rule: null
      selected:
        rows: slots
        by: [data, model, selector]
        units: null
        arms: null
        shared: null
        estimates: {malware_share: sum(trained_positives) / sum(trained)}
        equal: null
        flags: null
        interval: null
        test: null
        adjust: null
        rule: null
