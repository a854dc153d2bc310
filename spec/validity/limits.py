"""Where each interval, test and model holds. The limits are measured by `benchmarks/`.

Every method has an entry here, which yields the flaws of a design. That of a model is asked only
where an estimate's interval or test uses the model's own standard errors.
"""

import math
from collections.abc import Callable, Iterable, Iterator

from ..compiled.estimates import CompiledEstimate
from ..compiled.forms import FORMS, terms_of
from ..compiled.shapes import comparison_of
from ..expressions.syntax import function_of
from ..methods.models import Regression
from .counts import Counts, ModelCounts, is_below
from .flaw import Flaw

Limit = Callable[[CompiledEstimate, Counts], Iterable[Flaw]]
ModelLimit = Callable[[CompiledEstimate, Regression, ModelCounts], Iterable[Flaw]]

CLUSTER_MEANS = "summarise each cluster in a sample, and give those rows a `linear` model"

FEWEST_RESAMPLED = 11
FOR_EACH_GROUP = 3.5  # further units, for each further arm or group that is drawn apart
FEWEST_BLOCKS = 8
FEWEST_RESAMPLED_CASES = 8
FEWEST_CASES = 30  # for DeLong's variance of one AUC, which may be high
FEWEST_COMPARED_CASES = 6  # for that of a difference, or of an AUC of 0.5
FEWEST_CLUSTERS = 15  # for a slope between them
UNEVEN, UNEVEN_FOR_CR2 = 0.06, 0.35  # of 10 clusters in an arm, 6.25 and 2.2 effective ones
FEWEST_LEVELS = 14
FEWEST_STUDIES = 10
FEWEST_CURVE_EVENTS, FEWEST_LOPSIDED_EVENTS, FEWEST_CURVE_UNITS = 12, 7, 6
FEWEST_SPARE_COUNTS = 10  # rows beyond the coefficients, from which theta is estimated
CLOSE_CORRELATION = 0.45
FEWEST_EVENTS, RARE = 8, 0.1
FEWEST_EXPECTED_EVENTS, LOPSIDED_PROPORTIONS = 2.5, 2.5  # the second is a ratio of sizes
MANY_COEFFICIENTS, ROWS_FOR_EACH = 6, 5
FEWEST_TIMES, TIMES_FOR_EACH_LAG = 20, 6

# A small group's variance is poorly known, and the larger the other group, the more that counts.
# For each size of the smaller group: the size of the other from which on a method errs.
LOPSIDED_WELCH = {2: 10}
LOPSIDED_LOG_RANK = {1: 10, 2: 30}
LOPSIDED_COX = {1: 10}
LOPSIDED_HC3 = {2: 10, 3: 25, 4: 100}
LOPSIDED_CLUSTERS = {2: 2, 3: 8, 4: 13, 5: 22, 6: 40, 7: 65, 8: 125, 9: 300}
LOPSIDED_BOOTSTRAP = {2: 2, 3: 3, 4: 4, 5: 5, 6: 6, 7: 35, 8: 75, 9: 200}


def no_limit(*_: object) -> Iterable[Flaw]:
    """Stand for a method that no count of the design makes err twice as often as it says."""
    return ()


def _is_lopsided(smaller: int | None, other: int | None, limits: dict[int, int]) -> bool:
    if smaller is None or other is None or smaller not in limits:
        return False
    return other >= limits[smaller]


def _instead_of_bootstrap(estimate: CompiledEstimate) -> str:
    """Name only an interval that takes the estimate as it is written."""
    context, tree = estimate.context, estimate.tree
    comparison = comparison_of(context, tree)
    if estimate.combination:
        return "use `interval: {method: wald}`, with `errors: cr2` if rows come in clusters"
    if comparison and comparison.centre == "mean":
        return "use `interval: {method: t}`"
    for form, method in [("correlation", "fisher_z"), ("cohen_d", "noncentral_t")]:
        if FORMS[form].fits(context, tree) and not estimate.unit_columns:
            return f"use `interval: {{method: {method}}}`"
    return "collect more units, or give the estimate `interval: null`"


def _bootstrap(estimate: CompiledEstimate, counts: Counts) -> Iterator[Flaw]:
    interval = estimate.interval
    instead = _instead_of_bootstrap(estimate)
    yield from _two_proportions(counts)
    is_split = counts.smallest_group != counts.units
    groups = max(counts.strata or 1, 2 if is_split else 1)
    if interval and interval.block:
        if is_below(counts.units, FEWEST_BLOCKS * interval.block):
            yield Flaw(
                "few_units",
                f"a bootstrap of fewer than {FEWEST_BLOCKS} blocks is too narrow",
                "19% with 3 blocks, and 12% with 5",
                "collect a longer series, or shorten `block` if the dependence allows",
            )
    elif is_below(counts.units, FEWEST_RESAMPLED):
        yield Flaw(
            "few_units",
            f"a bootstrap of fewer than {FEWEST_RESAMPLED} units or clusters is too narrow",
            "50% with 2 units, 26% with 3, 17% with 5 and 11% with 10",
            instead,
        )
    elif is_split and _is_lopsided(counts.smallest_group, counts.largest_group, LOPSIDED_BOOTSTRAP):
        yield Flaw(
            "small_group",
            "a bootstrap with so few units or clusters in one group is too narrow",
            "23% with groups of 3 and 40, and 13% with 5 and 40",
            instead,
        )
    elif is_below(counts.units, FEWEST_RESAMPLED + FOR_EACH_GROUP * (groups - 1)):
        yield Flaw(
            "small_group",
            "a bootstrap within such small groups is too narrow",
            "23% within 10 groups of 2, and 14% within 10 groups of 3",
            f"merge the groups of `within`, or {instead}",
        )
    elif (counts.unevenness or 0) >= UNEVEN:
        yield Flaw(
            "few_clusters",
            "a bootstrap is too narrow where a few large clusters hold most of the rows",
            "15% with 3 clusters of 100 rows and 12 of 10",
            CLUSTER_MEANS if estimate.readings else "take one value for each cluster, with `per=`",
        )
    elif is_below(counts.cases, FEWEST_RESAMPLED_CASES):
        yield Flaw(
            "few_cases",
            f"a bootstrap of an AUC with fewer than {FEWEST_RESAMPLED_CASES} in a class is too "
            "narrow",
            "11% with 5 cases",
            "collect more cases: no interval holds with so few",
        )


def _two_proportions(counts: Counts) -> Iterator[Flaw]:
    """An arm without events seems to have no variance. One of its own size makes up for that."""
    is_lopsided = (counts.largest_group or 0) >= LOPSIDED_PROPORTIONS * (counts.smallest_group or 1)
    if is_lopsided and is_below(counts.expected_events, FEWEST_EXPECTED_EVENTS):
        yield Flaw(
            "few_events",
            "`t` and `bootstrap` do not hold for a proportion near 0 or 1 in a small arm beside a "
            "large one",
            "20% with groups of 15 and 150 at a risk of 0.1",
            "use the interval `wilson`, and the test `fisher_exact`",
        )


def _student(_: CompiledEstimate, counts: Counts) -> Iterator[Flaw]:
    yield from _two_proportions(counts)
    if _is_lopsided(counts.smallest_group, counts.largest_group, LOPSIDED_WELCH):
        yield Flaw(
            "small_group",
            "Welch's t cannot tell the variance of a group of two beside a large one",
            "10% with groups of 2 and 10, and 13% with 2 and 30",
            "add units to it, or if the groups vary alike, fit a `linear` model",
        )
    if is_below(counts.events, min(FEWEST_EVENTS, RARE * (counts.units or 0))):
        yield Flaw(
            "few_events",
            "Student's t does not hold for a proportion near 0 or 1",
            "15% for a proportion of 0.03 in 100 units, and 12% for one of 0.05",
            "use the interval `wilson` or `clopper_pearson`, and the test `binomial`",
        )


def _delong_interval(estimate: CompiledEstimate, counts: Counts) -> Iterator[Flaw]:
    return _delong(counts, may_be_high=len(terms_of(estimate.tree)) == 1)


def _delong_test(estimate: CompiledEstimate, counts: Counts) -> Iterator[Flaw]:
    return _delong(counts, may_be_high=len(terms_of(estimate.tree)) == 1 and estimate.null != 0.5)


def _delong(counts: Counts, *, may_be_high: bool) -> Iterator[Flaw]:
    if is_below(counts.cases, FEWEST_COMPARED_CASES):
        yield Flaw(
            "few_cases",
            f"DeLong's method does not hold with fewer than {FEWEST_COMPARED_CASES} in a class",
            "11% to 23% for one AUC with 5 cases, and 13% for a difference with 3",
            "collect more cases, or test the scores of the two classes with `mann_whitney`",
        )
    elif may_be_high and is_below(counts.cases, FEWEST_CASES):
        yield Flaw(
            "few_cases",
            f"DeLong's method does not hold for a high AUC with fewer than {FEWEST_CASES} in a "
            "class",
            "16% with 10 cases and 11% with 20, at an AUC of 0.9",
            "use a `bootstrap` with `kind: bca` and the label under `within`, which needs "
            f"{FEWEST_RESAMPLED_CASES} cases",
        )


def _survival_curve(estimate: CompiledEstimate, counts: Counts) -> Iterator[Flaw]:
    smaller, larger = counts.smallest_group, counts.largest_group
    if "survival" not in (estimate.interval_form, estimate.test_form) or not (smaller and larger):
        return
    events = smaller // 2 if counts.events is None else counts.events  # at most, before the lock
    if len(terms_of(estimate.tree)) == 1:
        is_short = events < FEWEST_CURVE_EVENTS
    else:
        is_lopsided = larger >= 2 * smaller and events < FEWEST_LOPSIDED_EVENTS
        is_short = is_lopsided or smaller < FEWEST_CURVE_UNITS
    if is_short:
        yield Flaw(
            "few_events",
            "a survival curve's variance is poorly known with so few events, or so few at risk",
            "11% for one curve of 10 units, 17% for two of 4, and 14% to 31% for 5 against 40",
            "collect more units, or give `log_rank` a `permutation` test that shuffles the groups",
        )


def _own_p(estimate: CompiledEstimate, counts: Counts) -> Iterator[Flaw]:
    is_log_rank = estimate.test_form == "omnibus" and function_of(estimate.tree) == "log_rank"
    if is_log_rank and _is_lopsided(counts.smallest_group, counts.largest_group, LOPSIDED_LOG_RANK):
        yield Flaw(
            "small_group",
            "the log-rank test does not hold for a group of one or two beside a large one",
            "10% with groups of 2 and 40",
            "give it a `permutation` test that shuffles the groups",
        )


def _permutation(estimate: CompiledEstimate, counts: Counts) -> Iterator[Flaw]:
    if estimate.test and estimate.test.residuals:
        return
    if (counts.shuffled_correlation or 0) >= CLOSE_CORRELATION:
        yield Flaw(
            "correlated_shuffle",
            "shuffling a predictor also breaks its close tie to the model's other terms",
            "11% at a correlation of 0.6, 16% at 0.7 and 38% at 0.9",
            "give the test `residuals: true` if the model is linear, or else use `wald`",
        )


def _regression(_: CompiledEstimate, model: Regression, counts: ModelCounts) -> Iterator[Flaw]:
    if model.clusters:
        yield from _clustered(model, counts)
    elif model.errors == "hac":
        yield from _newey_west(model, counts)
    elif model.errors == "hc3" and model.entry.outcome != "binary":  # a tiny group separates
        yield from _hc3(counts)
    if model.entry.outcome != "number":
        yield from _large_sample(model, counts)


def _clustered(model: Regression, counts: ModelCounts) -> Iterator[Flaw]:
    treated = counts.clusters_in_smaller_arm
    others = counts.clusters - treated if counts.clusters and treated else None
    unevenness = counts.unevenness or 0
    if treated == 1:
        yield Flaw(
            "few_clusters",
            "one cluster alone has a level of the tested term, so its variance is unknown",
            "71% with 1 treated cluster of 30, and 69% with `errors: cr2`",
            "put more clusters at that level: no clustered errors hold with one",
        )
    elif unevenness >= UNEVEN_FOR_CR2:
        yield Flaw(
            "few_clusters",
            "no clustered errors hold where one cluster has most of the rows of an arm",
            "50% with one cluster of 200 rows and nine of 10 in each, and about 10% with "
            "`errors: cr2`",
            CLUSTER_MEANS,
        )
    elif model.errors == "cluster":
        has_cr2 = "cr2" in model.entry.errors and not model.weights and len(model.clusters) == 1
        instead = "use `errors: cr2`" if has_cr2 else CLUSTER_MEANS
        if _is_lopsided(treated, others, LOPSIDED_CLUSTERS):
            yield Flaw(
                "few_clusters",
                "`errors: cluster` are too small where few clusters have a tested level",
                "29% with 2 treated clusters of 30, 17% with 3, and 12% with 2 of 4",
                instead,
            )
        elif is_below(treated, 2 * _joint_levels(counts)):
            yield Flaw(
                "few_clusters",
                "`anova` with `errors: cluster` needs, at each level of its term, twice as many "
                "clusters as there are levels",
                "14% with 4 arms of 5 clusters, and 28% with 8 arms of 5",
                instead,
            )
        elif treated is None and is_below(counts.tested_clusters, FEWEST_CLUSTERS):
            yield Flaw(
                "few_clusters",
                f"`errors: cluster` are too small for a slope between fewer than {FEWEST_CLUSTERS} "
                "clusters",
                "21% with 4 clusters, and 12% with 10",
                instead,
            )
        elif unevenness >= UNEVEN:
            yield Flaw(
                "few_clusters",
                "`errors: cluster` are too small where a few large clusters hold most of the rows",
                "14% with one cluster of 70 rows and nine of 10 in each arm",
                instead,
            )


def _newey_west(model: Regression, counts: ModelCounts) -> Iterator[Flaw]:
    if is_below(counts.rows, FEWEST_TIMES + TIMES_FOR_EACH_LAG * (model.lags or 0)):
        yield Flaw(
            "short_series",
            f"`errors: hac` need {FEWEST_TIMES} rows, and {TIMES_FOR_EACH_LAG} more for each lag",
            "12% with 20 rows and 2 lags, or with 50 rows and 10",
            "collect a longer series, or lower `lags` if the dependence allows",
        )


def _hc3(counts: ModelCounts) -> Iterator[Flaw]:
    if _is_lopsided(counts.smallest_group, counts.largest_group, LOPSIDED_HC3):
        yield Flaw(
            "small_group",
            "`errors: hc3` cannot tell the variance of a tiny group beside a large one",
            "17% with groups of 2 and 30, and 12% with 3 and 100",
            "add units to it, or if the groups vary alike, use `errors: classical`, and for counts "
            "`quasi`",
        )
    elif is_below(counts.smallest_group, _joint_levels(counts)):
        yield Flaw(
            "small_group",
            "`anova` with `errors: hc3` needs, at each level of its term, as many rows as there "
            "are levels",
            "13% with 8 groups of 5",
            "add rows, or if the groups vary alike, use `errors: classical`",
        )


def _joint_levels(counts: ModelCounts) -> int:
    """Give the levels of a term whose coefficients are tested at once, and 0 for a single one."""
    df = counts.tested_df or 0
    return df + 1 if df > 1 else 0


def _large_sample(model: Regression, counts: ModelCounts) -> Iterator[Flaw]:
    """Judge a model whose test takes its variances to be known."""
    if is_below(counts.tested_levels, FEWEST_LEVELS):
        yield Flaw(
            "few_clusters",
            f"a {model.method} mixed model cannot tell the variance of fewer than {FEWEST_LEVELS} "
            "groups, on which the tested term rests",
            "13% to 17% with 6 sites, and 10% with 10",
            "leave out the random terms and use `errors: cr2`, with those groups as `cluster`",
        )
    is_alone = _is_lopsided(counts.smallest_group, counts.largest_group, LOPSIDED_COX)
    if model.entry.outcome == "time" and is_alone:
        yield Flaw(
            "small_group",
            "a Cox model does not hold for a group of one",
            "11% with groups of 1 and 40",
            "add units to it, or merge it with another",
        )
    coefficients = counts.coefficients or 0
    is_crowded = is_below(counts.rows, ROWS_FOR_EACH * coefficients)
    if model.entry.outcome != "count" and coefficients >= MANY_COEFFICIENTS and is_crowded:
        yield Flaw(
            "many_terms",
            f"a {model.method} model needs {ROWS_FOR_EACH} rows for each coefficient",
            "12% to 14% with 30 rows and 10 covariates, in a Cox or an ordinal model",
            "adjust for fewer terms, or collect more rows",
        )


def _meta(_: CompiledEstimate, model: Regression, counts: ModelCounts) -> Iterator[Flaw]:
    moderators = (counts.coefficients or 1) - 1
    if model.errors == "classical" and is_below(counts.rows, FEWEST_STUDIES + moderators):
        yield Flaw(
            "few_studies",
            f"a meta-analysis of fewer than {FEWEST_STUDIES} studies, and one more for each "
            "moderator, cannot take their variance to be known",
            "18% with 2 studies, 16% with 3 and 11% with 5",
            "use `errors: hartung_knapp`",
        )


def _negative_binomial(
    estimate: CompiledEstimate, model: Regression, counts: ModelCounts
) -> Iterator[Flaw]:
    yield from _regression(estimate, model, counts)
    fewest = FEWEST_SPARE_COUNTS + (counts.coefficients or 0)
    if model.errors == "classical" and is_below(counts.rows, fewest):
        yield Flaw(
            "few_units",
            f"a negative binomial model needs {FEWEST_SPARE_COUNTS} more rows than coefficients",
            "12% with 6 rows, and 10% with 10",
            "use `method: poisson` with `errors: quasi`",
        )


def _mmrm(estimate: CompiledEstimate, _: Regression, counts: ModelCounts) -> Iterator[Flaw]:
    """Its F is Hotelling's T squared, without the allowance for an estimated covariance."""
    contrasts = counts.within_df or 0
    fewest = math.ceil(1 + 2 * contrasts**1.5)
    if estimate.test_form == "term" and contrasts > 1 and is_below(counts.people, fewest):
        yield Flaw(
            "few_units",
            f"anova() of an MMRM over so many visits needs {fewest} people",
            "14% with 8 people and 4 visits, and 20% with 20 people and 8",
            "test one difference of marginal() with `wald`, or use `method: repeated_anova`",
        )


INTERVAL_LIMITS: dict[str, Limit] = {
    "bootstrap": _bootstrap,
    "two_stage_bootstrap": no_limit,  # too few blocks raise its flag `coarse`
    "t": _student,
    "wald": _survival_curve,  # otherwise see its model
    "wilson": no_limit,
    "clopper_pearson": no_limit,
    "corrected_t": no_limit,
    "fisher_z": no_limit,
    "noncentral_t": no_limit,
    "delong": _delong_interval,
    "own": no_limit,
}
TEST_LIMITS: dict[str, Limit] = {
    "wilcoxon": no_limit,
    "t": _student,
    "z": no_limit,
    "mann_whitney": no_limit,
    "mcnemar": no_limit,
    "permutation": _permutation,
    "binomial": no_limit,
    "fisher_exact": no_limit,
    "corrected_t": no_limit,
    "fisher_z": no_limit,
    "delong": _delong_test,
    "wald": _survival_curve,  # otherwise see its model
    "own": _own_p,
}
MODEL_LIMITS: dict[str, ModelLimit] = {
    "linear": _regression,
    "logistic": _regression,
    "poisson": _regression,
    "negative_binomial": _negative_binomial,
    "ordinal": _regression,
    "cox": _regression,
    "meta": _meta,
    "repeated_anova": no_limit,
    "mmrm": _mmrm,
}
