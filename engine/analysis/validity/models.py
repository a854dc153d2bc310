"""Counting what a model's own standard errors rest on, and the variation that it leaves out."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....spec.compiled.estimates import CompiledEstimate
from ....spec.expressions.models.fits import formula_of, is_mixed
from ....spec.expressions.models.formula import Formula, Term
from ....spec.methods.models import Regression
from ....spec.validity import structure
from ....spec.validity.counts import ModelCounts
from ....spec.validity.flaw import Flaw
from ....spec.validity.limits import MODEL_LIMITS
from ...methods.labels import is_nested
from ..models.fit import StratumFit
from ..models.reading import fitted_means
from .dependence import known_person_columns
from .sight import Sight, distinct, if_known
from .terms import TestedTerm, cell_sizes, has_levels, model_unevenness, tested_terms


def model_flaws(sight: Sight, estimate: CompiledEstimate, name: str) -> Iterator[Flaw]:
    fit = sight.scope.fit(name)
    model = fit.model
    formula = if_known(lambda: fit.used.layout.formula) or formula_of(model)
    terms = tested_terms(estimate, name, formula)
    counts = _counts(sight, fit, formula, terms)
    if estimate.test_form == "term" and terms:
        counts = replace(counts, tested_df=if_known(lambda: _tested_df(sight, terms[0])))
    yield from MODEL_LIMITS[model.method](estimate, model, counts)
    random = [each.group for each in formula.random]
    people = if_known(lambda: _fixed_people(sight, model, formula))
    for term in terms:
        for group in dict.fromkeys([*random, people] if people else random):
            slope = if_known(lambda: _missing_slope(sight, formula, term, group))  # noqa: B023
            if slope:
                yield structure.missing_slope(name, slope, group, is_random=group in random)
    if model.errors == "classical" and _is_overdispersed(counts):
        yield structure.overdispersed(name, model, is_mixed=bool(formula.random))
    if leaves_errors_open(model) and (model.weights or _may_be_overdispersed(sight, formula)):
        yield structure.unstated_errors(name, model)


def _fixed_people(sight: Sight, model: Regression, formula: Formula) -> Term:
    """Give the term that has an intercept for each person, if nothing else allows for them."""
    columns = known_person_columns(sight.scope)
    term = tuple(filter(None, map(formula.predictor, columns)))
    if model.repeated or not term or len(term) < len(columns) or set(term) - set(formula.fixed):
        return ()
    if any(set(term) < set(each) for each in formula.terms):
        return ()  # each has an effect of their own, so the model is about these very people
    people = sight.labels(*term)
    is_clustered = any(is_nested(people, sight.labels(each)) for each in model.clusters)
    return () if is_clustered or distinct(people) < 2 else term


def _may_be_overdispersed(sight: Sight, formula: Formula) -> bool:
    """Once the outcomes are there, their dispersion tells."""
    return not (sight.has_outcomes or if_known(lambda: _is_yes_or_no(sight, formula.outcome)))


def leaves_errors_open(model: Regression) -> bool:
    """A mixed model has no other errors to choose."""
    is_stated = "errors" in model.model_fields_set
    is_doubtful = model.fixes_variance or bool(model.weights)
    return is_doubtful and not is_stated and not is_mixed(model)


def _is_yes_or_no(sight: Sight, outcome: str) -> bool:
    """Such a column cannot vary more than its mean."""
    sight.require_known(outcome)
    return bool(np.isin(sight.scope.units.column(None, outcome, "number"), (0, 1)).all())


def _is_overdispersed(counts: ModelCounts) -> bool:
    """Ask for more than chance gives, too. A random effect of the tested term absorbs it."""
    if not (counts.dispersion and counts.rows and counts.coefficients) or counts.tested_levels:
        return False
    by_chance = 1 + 2 * math.sqrt(2 / (counts.rows - counts.coefficients))
    return counts.dispersion > max(structure.DOUBLING_DISPERSION, by_chance)


def _counts(
    sight: Sight, fit: StratumFit, formula: Formula, terms: list[TestedTerm]
) -> ModelCounts:
    rows = if_known(lambda: len(fit.units.complete(None))) if sight.has_all_rows else None
    sizes = if_known(lambda: cell_sizes(sight, terms, np.arange(rows))) if rows else None
    clusters = if_known(lambda: [sight.labels(each) for each in fit.model.clusters]) or []
    in_arms = if_known(lambda: [n for each in clusters for n in cell_sizes(sight, terms, each)])
    levels = if_known(lambda: [distinct(sight.labels(*each.group)) for each in formula.random])
    return ModelCounts(
        formula,
        rows=rows,
        coefficients=if_known(lambda: _coefficients(fit)),
        smallest_group=min(sizes or [], default=None),
        largest_group=max(sizes or [], default=None),
        clusters=min(map(distinct, clusters), default=None),
        clusters_in_smaller_arm=min(in_arms or [], default=None),
        tested_clusters=if_known(lambda: _tested_clusters(sight, terms, clusters)),
        unevenness=if_known(lambda: _unevenness(sight, fit.model, terms, clusters)),
        levels=min(levels or [], default=None),
        tested_levels=if_known(lambda: _tested_levels(sight, formula, terms)),
        people=if_known(lambda: _people(sight, fit.model)),
        within_df=if_known(lambda: _within_df(sight, fit.model, terms)),
        events=if_known(lambda: _events(fit)),
        dispersion=if_known(lambda: _dispersion(fit)),
    )


def _unevenness(
    sight: Sight, model: Regression, terms: list[TestedTerm], clusters: list[np.ndarray]
) -> float | None:
    if not sight.has_all_rows:
        return None
    return max((model_unevenness(sight, model, terms, each) for each in clusters), default=None)


def _coefficients(fit: StratumFit) -> int:
    layout = if_known(lambda: fit.used.layout) or fit.layout(fit.model.formula)
    return layout.coding.width


def _people(sight: Sight, model: Regression) -> int | None:
    if not (model.repeated and sight.has_all_rows):
        return None
    return distinct(sight.labels(*sight.scope.context.person))


def _within_df(sight: Sight, model: Regression, terms: list[TestedTerm]) -> int | None:
    if not model.repeated:
        return None
    factors = {name for term in terms for name in term.columns if name in model.repeated}
    return math.prod(distinct(sight.labels(name)) - 1 for name in factors)


def _events(fit: StratumFit) -> int | None:
    layout = fit.used.layout
    match fit.model.entry.outcome:
        case "binary":
            trials = layout.columns.keyed.get("out_of", np.ones(len(layout.y)))
            return int(min(layout.y.sum(), trials.sum() - layout.y.sum()))
        case "count":
            return int(layout.y.sum())
        case "time":
            return int(layout.columns.keyed["event"].sum())
    return None


def _dispersion(fit: StratumFit) -> float | None:
    if not fit.model.fixes_variance:
        return None
    _, layout, fitted = fit.used
    limit = fitted.limit
    means = fitted_means(layout, layout.columns.values, fitted.coefficients, fitted.effects, limit)
    matrices = layout.matrices
    variances = matrices.family.variance(means) * matrices.mean_weight / matrices.prior_weights
    is_positive = variances > 0
    squares = (matrices.y - means)[is_positive] ** 2 / variances[is_positive]
    residual_df = len(layout.y) - layout.coding.width
    if limit is not None:  # separated rows show nothing of the dispersion
        residual_df += limit.free.shape[1] - (~limit.remains).sum()
    return float(squares.sum() / residual_df)


def _tested_df(sight: Sight, term: TestedTerm) -> int:
    factors = [name for name in term.columns if has_levels(sight, term.model, name)]
    return math.prod(distinct(sight.labels(name)) - 1 for name in factors)


def _tested_clusters(
    sight: Sight, terms: list[TestedTerm], clusters: list[np.ndarray]
) -> int | None:
    found = []
    for groups in clusters:
        if any(term.columns and not _varying_within(sight, term, groups) for term in terms):
            found.append(distinct(groups))
    return min(found, default=None)


def _tested_levels(sight: Sight, formula: Formula, terms: list[TestedTerm]) -> int | None:
    found = []
    for random in formula.random:
        groups = sight.labels(*random.group)
        for term in terms:
            varying = _varying_within(sight, term, groups)
            if not varying or _has_slope(formula, varying, random.group):
                found.append(distinct(groups))
    return min(found, default=None)


def _varying_within(sight: Sight, term: TestedTerm, groups: np.ndarray) -> Term:
    return tuple(name for name in term.columns if not is_nested(groups, sight.labels(name)))


def _has_slope(formula: Formula, columns: Term, group: Term) -> bool:
    slopes = (term for each in formula.random if each.group == group for term in each.terms)
    return any(set(columns) <= set(slope) for slope in slopes)


def _missing_slope(sight: Sight, formula: Formula, term: TestedTerm, group: Term) -> Term:
    """Give the part of a term that needs a random slope in these groups, and could have one."""
    groups = sight.labels(*group)
    varying = _varying_within(sight, term, groups)
    if not varying or _has_slope(formula, varying, group):
        return ()
    cells = sight.labels(*varying)
    # A finer random term, such as `person:arm`, makes each of its groups one observation.
    observations = np.arange(len(groups))
    for each in formula.random:
        finer = sight.labels(*each.group)
        is_inside = is_nested(finer, groups) and is_nested(finer, cells)
        if is_inside and distinct(finer) < distinct(observations):
            observations = finer
    effects = np.ones(groups.max() + 1, int)  # that each group would have with the slope
    for name in varying:
        values = _distinct_within(groups, sight.labels(name))
        effects *= values if has_levels(sight, term.model, name) else np.minimum(values, 2)
    could_have_one = (effects > 1) & (_distinct_within(groups, observations) > effects)
    return varying if could_have_one.mean() >= 0.5 else ()


def _distinct_within(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.bincount(np.unique(groups * len(groups) + labels) // len(groups))
