# Do two separate samples of 64 CT scans of scrolls rank the scans alike by quality?
# The design is Sven Hardy Benson's (MIT): see data/README.md.
#
# This study reads the volumes. They are compressed with `volcomp`, a codec that stock zarr-python
# lacks. It comes from the `python/` folder of github.com/SuperOptimizer/volume-compressor, which
# needs its C library built. Until it is registered with zarr, every cell fails and says so.
# For your own volumes, change `location`, `volumes` and `min_eligible` (with the rule's examples)
# before you lock. `prereg init --from stability` starts from the published scores.
format: 1
version: 1
title: Scan-score stability, version 2
known_at_lock: >-
  The first resample failed the gate with rho 0.628, and its second run scored 5.46 points
  higher. Its grid order drew a whole run from one or two slabs of a scroll. The questions
  `variance` and `earlier` recompute the figures that led to this design. The original study
  has since published its outcome (FAIL; rho 0.7497 on 48 volumes, and 0.7446 on 55 at 24
  chunks), so a run of this file is a replication. PROTOCOL_VIOLATION was in that study's
  code, and not in its frozen text.
known_limits:
  - A stable score need not be a useful one. Nothing here shows that a scroll can be read.
  - questions: [H1, H2, overlap]
    limit: >-
      A sparse volume may not have 96 chunks to give. It is then ineligible, hence INSUFFICIENT.
  - questions: [H1, H2, overlap]
    limit: The shards come in balanced order, but the positions tried inside a shard are fixed.
  - questions: [H1, H2, overlap]
    limit: >-
      The original reader seems to have addressed other chunks in shards at the array's edge, and
      did not verify an index's checksum. This one follows Zarr v3, so scores may differ.
  - questions: [H1, H2, overlap]
    limit: >-
      The volumes are stored with the lossy codec volcomp. Reading them needs the `python/` folder
      of github.com/SuperOptimizer/volume-compressor, with its C library built.
  - questions: [H1, H2, overlap]
    limit: >-
      The volumes are too large to pin. Each run records a digest of the bytes that it read, which
      `prereg verify --rerun` compares.

constants:
  gate_rho:
    value: 0.85
    meaning: The least rho that passes the gate
  min_eligible:
    value: 48
    meaning: The fewest eligible volumes that allow PASS or FAIL
  earlier_rho:
    value: 0.628
    meaning: Spearman's rho in grid order at 24 chunks per run, on all 64 volumes

data:
  campaign: {path: data/campaign.csv}
  earlier_resample: {path: data/earlier_resample.csv}

experiments:
  campaign: {kind: table, data: campaign}
  earlier_resample: {kind: table, data: earlier_resample}
  resample:
    kind: scan
    location: https://dl.ash2txt.org  # or a folder, from this study's
    array: "0"  # the pyramid's finest level
    chunks: [48, 24]  # per run: the primary arm and the secondary
    sampling:
      spread: 7  # 7 x 7 x 7 candidate shards
      bases: [2, 3, 5]  # Halton points order them, so that the interior fills first
      min_present: 0.05  # emptier shards are skipped
      tries: 6
      per_shard: 2
    metrics:
      saturated: 255
      percentiles: [1, 99]
      dead_neighbours: 0.5
      dead_chunk: 0.5
      decimals: 4
    score:  # the sum of weight * min(1, metric / full_at)
      terms:
        - {metric: nonzero, weight: 40, full_at: 0.9}
        - {metric: gradient, weight: 30, full_at: 12}
        - {metric: range, weight: 20, full_at: 200}
        - {metric: saturation, weight: -25, full_at: 0.05}
        - {metric: dead, weight: -30, full_at: 2}  # 15 points for each dead plane, 30 at most
      clamp: [0, 100]
      decimals: 1
    volumes:
      - community-uploads/forrest/volcomp/PHerc0009B/volumes/20250521125136-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0009B/volumes/20250820154339-2.401um-0.3m-77keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0009B/volumes/20260319104112-2.401um-0.3m-77keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0125/volumes/20250821151825-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0139/volumes/20250728140407-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0139/volumes/20250820105138-2.403um-0.2m-77keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0139/volumes/20250822062710-2.403um-0.2m-77keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0139/volumes/20260102150214-2.399um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0139/volumes/20260319133050-2.403um-0.2m-77keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0139/volumes/20260319133554-2.403um-0.2m-77keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0139/volumes/20260413113053-1.129um-0.2m-59keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0172/volumes/20241024131839-7.910um-53keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0175A/volumes/20250521115057-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0175B/volumes/20250521125822-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0191/volumes/20250821151635-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0211/volumes/20250821151803-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0257/volumes/20250821151750-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0268/volumes/20251110183117-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0306B/volumes/20250521133212-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0332/volumes/20251211183505-2.399um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0343/volumes/20250521140437-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0343P/volumes/20250521134555-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0343P/volumes/20260304131111-2.215um-0.4m-111keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0358/volumes/20250821151737-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0483A/volumes/20250521140913-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0483B/volumes/20251124083638-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0490A/volumes/20250521151210-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0490B/volumes/20250521151215-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0500P2/volumes/20250526151718-2.215um-0.4m-111keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0500P2/volumes/20250528085330-4.317um-1.2m-111keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0500P2/volumes/20250820143440-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0500P2/volumes/20250821110041-0.500um-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0500P2/volumes/20250821110041-0.550um-0.1m-65keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0800/volumes/20250521135224-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0813/volumes/20250821151723-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0814/volumes/20250804134230-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0814/volumes/20260309142202-2.399um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0814/volumes/20260521123630-1.129um-0.2m-59keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0826/volumes/20250821151701-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0841/volumes/20250821151531-9.366um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0841/volumes/20260319124803-2.403um-0.2m-77keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0846A/volumes/20250728152254-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0846A/volumes/20260319102732-2.403um-0.2m-77keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc0846B/volumes/20250804142305-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc1203/volumes/20250820131727-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc1203/volumes/20260319130212-2.403um-0.2m-77keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc1218/volumes/20250521120456-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc1299/volumes/20260309130042-2.399um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc1447/volumes/20250521151220-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc1451/volumes/20250521151225-8.640um-1.2m-116keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc1451/volumes/20260319101107-2.399um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc1545/volumes/20250821151648-9.362um-1.2m-113keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc1667/volumes/20251217075048-2.399um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHerc1667/volumes/20260323082859-1.129um-0.2m-59keV-masked.zarr
      - community-uploads/forrest/volcomp/PHercMAN5/volumes/20260311104824-2.399um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHercMANB/volumes/20260323091048-2.399um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHercMANBp/volumes/20251216152116-2.399um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHercMANBp/volumes/20260427100434-1.129um-0.2m-59keV-masked.zarr
      - community-uploads/forrest/volcomp/PHercParis3/volumes/20260427095331-2.400um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHercParis4/volumes/20260310170716-45.532um-11.0m-74keV-masked.zarr
      - community-uploads/forrest/volcomp/PHercParis4/volumes/20260310173927-45.532um-11.0m-110keV-masked.zarr
      - community-uploads/forrest/volcomp/PHercParis4/volumes/20260323153942-2.400um-0.2m-137keV-masked.zarr
      - community-uploads/forrest/volcomp/PHercParis4/volumes/20260411134726-2.400um-0.2m-78keV-masked.zarr
      - community-uploads/forrest/volcomp/PHercParis4/volumes/20260608103018-1.129um-0.2m-78keV-masked.zarr

rules:
  gate:
    cases:  # the first that holds wins
      - verdict: PROTOCOL_VIOLATION
        when: overlap.shared > 0
        then: Publish no ranks. The runs were not disjoint, so rho would flatter the score.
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
      - {given: {overlap.shared: 0, n: 48, rho: 0.85}, verdict: PASS}
      - {given: {overlap.shared: 0, n: 48, rho: 0.8499}, verdict: FAIL}
      - {given: {overlap.shared: 0, n: 47, rho: 0.99}, verdict: INSUFFICIENT}
      - {given: {overlap.shared: 0, n: 64, rho: null}, verdict: INSUFFICIENT}
      - {given: {overlap.shared: 1, n: 64, rho: 0.99}, verdict: PROTOCOL_VIOLATION}

questions:
  H1:
    hypothesis: At 48 chunks per run, two disjoint samples rank the volumes alike (rho >= 0.85).
    experiment: resample
    units: [volume]
    arms:
      A: {chunks: 48, run: A}
      B: {chunks: 48, run: B}
      pooled: {chunks: 48, run: pooled}  # the score of both runs' chunks together
    # An ineligible volume is listed with the values named here: its counts and its errors.
    eligible: >-
      A.decoded == A.chunks and B.decoded == B.chunks
      and undefined(A.error) and undefined(B.error)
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
      secondary_rho:
        value: H2.rho
        meaning: Spearman's rho at 24 chunks per run, on the volumes eligible there
      secondary_volumes:
        value: H2.n
        meaning: Volumes eligible at 24 chunks per run, on which the secondary rho rests
    primary: [rho]
    key_figures: [mean_abs_diff, shift, shift_sd, top10, secondary_rho, secondary_volumes]
    tables:  # one row per eligible volume; the verdict says which table is published
      ranking:
        rank: rank(pooled.score)
      rank_bands:
        best: min(rank(A.score), rank(B.score), rank(pooled.score))
        worst: max(rank(A.score), rank(B.score), rank(pooled.score))
    decide: gate

  H2:
    hypothesis: >-
      At 24 chunks per run the same design beats the grid order's rho of 0.628, which parts the
      effect of the design from that of more chunks. Descriptive, with no gate.
    experiment: resample
    units: [volume]
    arms:
      A: {chunks: 24, run: A}
      B: {chunks: 24, run: B}
    eligible: >-
      A.decoded == A.chunks and B.decoded == B.chunks
      and undefined(A.error) and undefined(B.error)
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
      over_earlier:
        value: rho - earlier_rho
        meaning: That rho less the grid order's, which rests on all 64 volumes
    key_figures: [rho, over_earlier]

  overlap:
    hypothesis: Runs A and B share no chunk, in either arm and in any volume, eligible or not.
    experiment: resample
    units: [volume, chunks]
    arms:
      A: {run: A}  # the count stands in each row of a cell, so one row is enough
    estimates:
      shared:
        value: sum(A.shared_chunks)
        meaning: Chunks that both runs read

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
