"""The counts of a design, for one estimate in one stratum. The lock and the run use the same.

None stands for a count that does not apply, or is not known yet. It never makes a flaw.
"""

from dataclasses import dataclass

from ..expressions.models.formula import Formula


@dataclass(frozen=True)
class Counts:
    """What one interval or one test rests on."""

    # What it takes to be independent: rows or paired units, or the groups of `cluster`, `per` or
    # `order`. A group that is in two arms counts once.
    units: int | None = None
    # Those of them in the smallest independent arm, or at the rarest level of a model's tested
    # term. With one sample and no such term, all of them.
    smallest_group: int | None = None
    largest_group: int | None = None
    # Of a bootstrap's clusters, if each weighs as much as its rows: see `ModelCounts`.
    unevenness: float | None = None
    strata: int | None = None  # the groups of a bootstrap's `within`
    cases: int | None = None  # rows in the rarer class of an AUC's label
    # The rarer of 0 and 1 in a single proportion, or in a survival curve. Only after the lock.
    events: int | None = None
    # Of two proportions: the rarer outcomes that the smaller arm would have at their common rate.
    expected_events: float | None = None  # only after the lock
    # The multiple correlation of a shuffled predictor with a model's other terms, inside `within`.
    # None if it is no more than random assignment gives.
    shuffled_correlation: float | None = None


@dataclass(frozen=True)
class ModelCounts:
    """What a model's own standard errors rest on, for the terms that an estimate reads."""

    formula: Formula  # the one that was fitted; before the lock, the first
    rows: int | None = None  # of a meta-analysis, its studies
    coefficients: int | None = None
    smallest_group: int | None = None  # rows at the rarest level of a tested term that has levels
    largest_group: int | None = None
    clusters: int | None = None  # of `cluster`; of two such columns, the smaller count
    # Clusters that hold the rarest level of a tested term: the treated ones, if few are treated.
    clusters_in_smaller_arm: int | None = None
    tested_clusters: int | None = None  # the clusters, if a tested slope is constant within each
    # 1 / effective clusters - 1 / clusters, in the arm where it is largest. Equal sizes give 0.
    unevenness: float | None = None
    tested_df: int | None = None  # the coefficients that an `anova` tests at once
    levels: int | None = None  # of the random effect that has the fewest
    # The same among the random effects that a tested term rests on: it is constant within their
    # levels, or has a random slope there.
    tested_levels: int | None = None
    people: int | None = None  # of a model with `repeated`
    within_df: int | None = None  # the contrasts within a person that `anova` tests at once
    # The rarer outcome of a logistic model, or the events of a Cox or Poisson model.
    events: int | None = None  # only after the lock
    dispersion: float | None = None  # Pearson's, of a Poisson fit. Only after the lock


def is_below(count: float | None, limit: float) -> bool:
    return count is not None and count < limit
