# Do two separate samples of 64 CT scans of scrolls rank the scans alike by quality?
# The design and the scores are Sven Hardy Benson's (MIT): see data/README.md.
# This study starts from the published scores; `prereg init --from scan` reads the volumes.
format: 1
version: 1
title: Scan-score stability, version 2, recomputed from the published scores
known_at_lock: >-
  Everything. The scores and the verdict (FAIL, rho 0.7497 on 48 eligible volumes) were
  published before this file was written, so it checks a result and predicts nothing.
known_limits:
  - A stable score need not be a useful one. Nothing here shows that a scroll can be read.
  - >-
    The scores at 24 chunks per run were not transcribed. H2 recomputes how many volumes were
    eligible, and takes rho as published.
  - The scores come without chunk identities, so the runs' disjointness is not checked here.

constants:
  chunks: 48  # per run, primary arm
  secondary_chunks: 24
  gate_rho: 0.85
  min_eligible: 48
  earlier_rho: 0.628  # 24 chunks per run in grid order; the question `earlier` recomputes it
  published_secondary_rho: 0.744614829999402

data:
  scores: {path: data/scores.csv}
  campaign: {path: data/campaign.csv}
  earlier_resample: {path: data/earlier_resample.csv}

experiments:
  resample: {kind: table, data: scores}
  campaign: {kind: table, data: campaign}
  earlier_resample: {kind: table, data: earlier_resample}

rules:
  gate:
    cases:  # the first that holds wins
      - verdict: INSUFFICIENT
        when: n < min_eligible or undefined(rho)
        then: Replace each volume's rank by its rank band.
        publish: rank_bands
      - verdict: PASS
        when: rho >= gate_rho
        then: Publish the ranking with the gate marked as passed. Ineligible volumes stay unranked.
        publish: ranking
      - verdict: FAIL
        then: Replace each volume's rank by its rank band.
        publish: rank_bands
    examples:  # checked at every validation
      - {given: {n: 48, rho: 0.85}, verdict: PASS}
      - {given: {n: 48, rho: 0.8499}, verdict: FAIL}
      - {given: {n: 47, rho: 0.99}, verdict: INSUFFICIENT}
      - {given: {n: 64, rho: null}, verdict: INSUFFICIENT}

questions:
  H1:
    hypothesis: At 48 chunks per run, two disjoint samples rank the volumes alike (rho >= 0.85).
    experiment: resample
    units: [volume]
    arms:
      A: {run: A}
      B: {run: B}
      pooled: {run: pooled}  # the score of both runs' chunks together
    eligible: A.decoded == chunks and B.decoded == chunks
    estimates:
      rho: spearman(A.score, B.score)
      mean_abs_diff: mean(abs(B.score - A.score))
      shift: mean(B.score - A.score)
      shift_sd: sd(B.score - A.score)
      top10: top_overlap(A.score, B.score, 10)
      secondary_rho_as_published: published_secondary_rho
    primary: [rho]
    tables:  # one row per eligible volume; the verdict says which table is published
      ranking:
        rank: rank(pooled.score)
      rank_bands:
        best: min(rank(A.score), rank(B.score), rank(pooled.score))
        worst: max(rank(A.score), rank(B.score), rank(pooled.score))
    decide: gate

  H2:
    hypothesis: >-
      At 24 chunks per run the same design beats the grid order's rho of 0.628. Descriptive,
      with no gate; rho is the published figure, not recomputed.
    experiment: resample
    units: [volume]
    arms:
      A: {run: A}
      B: {run: B}
    # A run of 24 chunks is the start of the run of 48, so the primary counts settle this.
    eligible: A.decoded >= secondary_chunks and B.decoded >= secondary_chunks
    estimates:
      volumes: count(A.decoded)
      published_over_earlier: published_secondary_rho - earlier_rho

  variance:
    hypothesis: >-
      Noise alone does not explain the earlier failure: independent draws of 24 chunks would
      be reliable enough to pass the gate. Descriptive.
    experiment: campaign
    units: [volume]
    estimates:
      within: mean(score_std * score_std)
      # The variance of the scores, less the part that sampling alone would cause.
      between: var(score) - mean(score_std * score_std / decoded)
      reliability_24: between / (between + within / 24)
      reliability_48: between / (between + within / 48)
      reliability_96: between / (between + within / 96)
      difference_sd_24: sqrt(2 * within / 24)

  earlier:
    hypothesis: >-
      Under the grid order the two runs differed systematically, and by more than independent
      draws would. Descriptive.
    experiment: earlier_resample
    units: [volume]  # all 64 count: that resample had no rule of eligibility
    arms:
      A: {run: A}
      B: {run: B}
    estimates:
      rho: spearman(A.score, B.score)  # ties get average ranks; the published 0.6283 gave none
      linear: pearson(A.score, B.score)
      mean_abs_diff: mean(abs(B.score - A.score))
      shift: mean(B.score - A.score)
      shift_sd: sd(B.score - A.score)
      top10: top_overlap(A.score, B.score, 10)
