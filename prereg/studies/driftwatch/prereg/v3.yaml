format: 1
version: 3
title: "RQ4: drift monitors against periodic retraining"
known_at_lock: >-  # add what you have seen by the time that you lock this
  What v1 and v2 state. The original's plan puts this addendum a phase after that of RQ3, and does
  not say which results had been read by then.
known_limits:
  - questions: [RQ4]
    limit: >-
      The thresholds of the monitors are frozen here. Every monitor is reported, and a negative
      result is a result.

experiments:
  E4:
    like: E3
    alarms: {alpha: 0.01, min_gap: 2, count_from: 3, within: 2}
    monitors:
      ks: {method: ks, sample: 500, features: 20}
      mmd: {method: mmd, sample: 200, components: 16, permutations: 199, clip: 1.0e-6}
      domain: {method: domain, sample: 500, nulls: 99, null_seed: 0, folds: 5, C: 1.0, max_iter: 200}
      p_uniformity: {method: p_uniformity, sample: 500, min_per_class: 20}
    cells:  # every arm selects at random, and so queries the same rows
      - {policy: never, monitor: [ks, mmd, domain, p_uniformity], delay: 0, budget: 1, reserved: 0.2,
         seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
      - {policy: periodic, period: 3, delay: [0, 3], budget: 1, reserved: 0.2,
         seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
      - {policy: [monitor, matched], monitor: [ks, mmd, domain, p_uniformity], delay: [0, 3], budget: 1,
         reserved: 0.2, seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}

rules:
  versus_matched:  # `contrast`, after one more case
    cases:
      - {verdict: not_informative_identical_schedule, when: same_schedule == 1}
      - verdict: detected_within_margin
        when: low > 0 and high <= margin
        report: {no_change_larger_than: margin}
      - {verdict: detected, when: low > 0}
      - verdict: equivalent_reversed
        when: low >= -margin and high < 0
        report: {no_change_larger_than: margin, resolution: (high - low) / 2}
      - verdict: equivalent
        when: low >= -margin and high <= margin
        report: {no_change_larger_than: margin, resolution: (high - low) / 2}
      - {verdict: not_detected_reversed, when: high < 0, report: {resolution: (high - low) / 2}}
      - {verdict: not_detected, report: {resolution: (high - low) / 2}}

questions:
  RQ4:
    experiment: E4
    by: [data, model, delay, monitor]
    units: [window, seed]
    arms: {alarmed: {policy: monitor}, matched: {policy: matched}, periodic: {policy: periodic}}
    shared: [periodic]
    equal: [queries_by_slot]
    estimates:
      M-P:
        value: mean(alarmed.aut - periodic.aut)
        meaning: A-AUT gained by refitting on alarms and not periodically, at equal labels
      queries_per_slot: {value: mean(alarmed.queries_per_slot), interval: null, test: null, rule: null,
        meaning: Labels per slot}
      labels_per_window: {value: mean(alarmed.queries), interval: null, test: null, rule: null,
        meaning: Labels per window}
    primary: [M-P]
    interval:
      method: two_stage_bootstrap
      blocks: window
      within: seed
      block_length: overlap
      replicates: 10000
      level: 0.95
      seed: 20261215
    test: {method: wilcoxon, per: seed}
    adjust: {method: holm, family: 32}
    rule: contrast
    flags: {leakage_alarm: aut > leakage_alarm}
    parts:
      matched:
        estimates:
          M-C:
            value: mean(alarmed.aut - matched.aut)
            meaning: A-AUT gained by refitting on alarms over as many evenly spread refits
          same_schedule:
            value: mean(alarmed.refit_slots == matched.refit_slots)
            meaning: Share of windows and seeds in which both arms refit at the same slots
            interval: null
            test: null
            rule: null
          queries_per_slot: {value: mean(alarmed.queries_per_slot), interval: null, test: null, rule: null,
            meaning: Labels per slot}
          labels_per_window: {value: mean(alarmed.queries), interval: null, test: null, rule: null,
            meaning: Labels per window}
        primary: [M-C]
        rule: versus_matched
      quality:  # the never arm is primary
        where: policy == 'never' or policy == 'monitor'
        by: [data, model, policy, delay, monitor]
        arms: null
        shared: null
        estimates:
          precision:
            value: sum(matched_alarms) / sum(alarms)
            meaning: Share of alarms that match a drop of F1
          recall:
            value: sum(matched_drops) / sum(drops)
            meaning: Share of drops of F1 that an alarm matches
          detection_delay:
            value: sum(alarm_lag) / sum(matched_drops)
            meaning: Slots from a matched drop to its alarm
          alarm_rate:
            value: sum(alarms) / sum(watched_slots)
            meaning: Alarms per watched slot
          undecided_slots: {value: sum(undecided), interval: null}
        primary: [precision, recall, detection_delay]
        interval:
          method: two_stage_bootstrap
          blocks: window
          within: seed
          block_length: overlap
          replicates: 10000
          level: 0.95
          seed: 20261215
          when: sum(sum(drops, per=window) > 0) >= 3
          keep: sum(drops) > 0 and sum(alarms) > 0
        flags: {unstable: recall.lost > 0.025}
        test: null
        adjust: null
        rule: null
      flagged:
        by: [data, model]
        units: null
        arms: null
        shared: null
        estimates: {highest_aut: max(aut)}
        interval: null
        test: null
        adjust: null
        rule: null
