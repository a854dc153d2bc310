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
  - questions: [H2]
    limit: >-
      The scores at 24 chunks per run were not transcribed. H2 recomputes how many volumes were
      eligible, and takes rho as published.
  - questions: [H1, H2]
    limit: The scores come without chunk identities, so the runs' disjointness is not checked here.

constants:
  chunks: {value: 48, meaning: Chunks per run in the primary arm}
  secondary_chunks: {value: 24, meaning: Chunks per run in the secondary arm}
  gate_rho:
    value: 0.85
    meaning: The least rho that passes the gate
  min_eligible:
    value: 48
    meaning: The fewest eligible volumes that allow PASS or FAIL
  earlier_rho:
    value: 0.628
    meaning: Spearman's rho in grid order at 24 chunks per run, on all 64 volumes
  published_secondary_rho:
    value: 0.744614829999402
    meaning: Spearman's rho at 24 chunks per run, on 55 volumes, as published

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
      rho:
        value: spearman(A.score, B.score)
        meaning: Spearman's correlation between the scores of runs A and B
      mean_abs_diff:
        value: mean(abs(B.score - A.score))
        meaning: Mean absolute difference between a volume's two scores, in points
      shift:
        value: mean(B.score - A.score)
        meaning: Mean of run B's score less run A's, in points
      shift_sd:
        value: sd(B.score - A.score)
        meaning: Standard deviation of run B's score less run A's, in points
      top10:
        value: top_overlap(A.score, B.score, 10)
        meaning: Volumes that both runs put in their top ten
      secondary_rho_as_published:
        value: published_secondary_rho
        meaning: Spearman's rho at 24 chunks per run, on the 55 volumes eligible there, as published
      secondary_volumes:
        value: H2.n
        meaning: Volumes eligible at 24 chunks per run, on which the secondary rho rests
    primary: [rho]
    key_figures: [mean_abs_diff, shift, shift_sd, top10, secondary_rho_as_published, secondary_volumes]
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
      volumes:
        value: count(A.decoded)
        meaning: Volumes eligible at 24 chunks per run
      rho_as_published:
        value: published_secondary_rho
        meaning: Spearman's rho at 24 chunks per run, on 55 volumes, as published
      published_over_earlier:
        value: published_secondary_rho - earlier_rho
        meaning: That rho less the grid order's, which rests on all 64 volumes
    key_figures: [volumes, rho_as_published, published_over_earlier]

  variance:
    hypothesis: >-
      Noise alone does not explain the earlier failure: independent draws of 24 chunks would
      be reliable enough to pass the gate. Descriptive.
    experiment: campaign
    units: [volume]
    estimates:
      within:
        value: mean(score_std * score_std)
        meaning: Mean variance of the chunks' scores within a volume
      between:
        value: var(score) - mean(score_std * score_std / decoded)
        meaning: Variance between volumes, less the part that sampling alone would cause
      reliability_24:
        value: between / (between + within / 24)
        meaning: Correlation expected between two runs of 24 independent chunks
      reliability_48:
        value: between / (between + within / 48)
        meaning: Correlation expected between two runs of 48 independent chunks
      reliability_96:
        value: between / (between + within / 96)
        meaning: Correlation expected between two runs of 96 independent chunks
      difference_sd_24:
        value: sqrt(2 * within / 24)
        meaning: Standard deviation of the difference of two runs of 24 independent chunks
    key_figures: [reliability_24, difference_sd_24]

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
      rho:
        value: spearman(A.score, B.score)  # ties get average ranks; the published 0.6283 gave none
        meaning: Spearman's correlation between the scores of runs A and B
      linear:
        value: pearson(A.score, B.score)
        meaning: Pearson's correlation between the scores of runs A and B
      mean_abs_diff:
        value: mean(abs(B.score - A.score))
        meaning: Mean absolute difference between a volume's two scores, in points
      shift:
        value: mean(B.score - A.score)
        meaning: Mean of run B's score less run A's, in points
      shift_sd:
        value: sd(B.score - A.score)
        meaning: Standard deviation of run B's score less run A's, in points
      top10:
        value: top_overlap(A.score, B.score, 10)
        meaning: Volumes that both runs put in their top ten
    key_figures: [rho, linear, shift, shift_sd]
