format: 1
version: 3
title: "RQ4: drift monitors against periodic retraining"
known_at_lock: E2 and E3 had been run and read. No cell of E4 had run.
known_limits:
  - The thresholds of the monitors are frozen here. Every monitor is reported, whatever it shows.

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
  versus_periodic:
    cases:
      - {verdict: reversed_within_margin, when: high < 0 and low >= -margin}
      - {verdict: reversed, when: high < 0}
      - {verdict: detected_within_margin, when: low > 0 and high <= margin}
      - {verdict: detected, when: low > 0}
      - {verdict: equivalent, when: low >= -margin and high <= margin}
      - {verdict: not_detected}
  versus_matched:
    cases:
      - {verdict: not_informative_identical_schedule, when: same_schedule == 1}
      - {verdict: reversed_within_margin, when: high < 0 and low >= -margin}
      - {verdict: reversed, when: high < 0}
      - {verdict: detected_within_margin, when: low > 0 and high <= margin}
      - {verdict: detected, when: low > 0}
      - {verdict: equivalent, when: low >= -margin and high <= margin}
      - {verdict: not_detected}

questions:
  RQ4:
    experiment: E4
    by: [data, model, delay, monitor]
    units: [window, seed]
    arms: {alarmed: {policy: monitor}, matched: {policy: matched}, periodic: {policy: periodic}}
    shared: [periodic]
    estimates:
      M-P: mean(alarmed.aut - periodic.aut)  # at equal labels spent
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
    rule: versus_periodic
    parts:
      matched:
        estimates:
          M-C: mean(alarmed.aut - matched.aut)  # at an equal number of refits
          same_schedule:
            value: mean(alarmed.refit_slots == matched.refit_slots)
            interval: null
            test: null
            rule: null
        rule: versus_matched
      quality:  # the never arm is primary
        where: policy == 'never' or policy == 'monitor'
        by: [data, model, policy, delay, monitor]
        arms: null
        shared: null
        estimates:
          precision: sum(matched_alarms) / sum(alarms)
          recall: sum(matched_drops) / sum(drops)
          detection_delay: sum(alarm_lag) / sum(matched_drops)
          alarm_rate: sum(alarms) / sum(watched_slots)
          undecided_slots: {value: sum(undecided), interval: null}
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
        flags: {leakage_alarm: aut > leakage_alarm}
        interval: null
        test: null
        adjust: null
        rule: null
