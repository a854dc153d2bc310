"""Whether `coef`, `marginal`, `anova` and the like ask for what their model has."""

from collections.abc import Iterator

from ..compiled.combinations import setting_value
from ..compiled.estimates import estimate_of
from ..compiled.names import Context
from ..expressions.models.fits import (
    READINGS,
    Reading,
    formula_of,
    formulas_of,
    is_mixed,
    model_groups,
)
from ..expressions.models.formula import Formula, Term, label, parts_of, term_name
from ..expressions.syntax import BadExpression
from ..methods.models import Regression
from ..spelling import name_key, nearest


def check_reading(context: Context, reading: Reading) -> None:
    model, takes_term = context.question.models[reading.model], reading.takes_term
    texts = [isinstance(getattr(each, "value", None), str) for each in reading.arguments]
    if texts != [True] * takes_term or (takes_term and reading.settings):
        raise BadExpression(f"Write {READINGS[reading.function]}.")
    if reading.function == "predicted" and not model.entry.family:
        raise BadExpression(f"A {model.method} model predicts no mean. Use coef() or marginal().")
    if reading.function == "eta_squared" and (is_mixed(model) or not model.entry.has_squares):
        raise BadExpression(
            "eta_squared() needs sums of squares: a `repeated_anova`, or a `linear` model with no "
            "random term."
        )
    for index, formula in enumerate(formulas_of(model)):
        whose = f"The {'fallback' if index else 'formula'} '{model.formulas[index]}'"
        if takes_term:
            _check_term(model, formula, whose, reading)
        for name, node in reading.settings.items():
            _check_setting(model, formula, whose, name, setting_value(context, node))


def _check_term(model: Regression, formula: Formula, whose: str, reading: Reading) -> None:
    parts = formula.respelt(parts_of(reading.term))
    written = tuple(name for name, _ in parts)
    if (term := formula.term(written)) is None or not (term or model.entry.has_intercept):
        names = [term_name(each) for each in formula.terms if each or model.entry.has_intercept]
        hint = nearest(term_name(written), names) or f" It has: {', '.join(names[:12])}."
        raise BadExpression(f"{whose} has no term '{term_name(written)}'.{hint}")
    if reading.is_of_whole_term:
        _check_whole_term(model, reading.function, term, [level for _, level in parts])
        return
    for name, level in parts:
        if not (levels := _levels(model, name)):
            continue
        if level is None:
            raise BadExpression(f"'{name}' has levels. Say which, as in '{name}[{levels[1]}]'.")
        _check_level(name, level, levels)
        if level == levels[0] and formula.term(set(written) - {name}) is not None:
            raise BadExpression(
                f"'{level}' is the reference of '{name}', so it has no coefficient. "
                f"Did you mean '{name}[{levels[1]}]'?"
            )


def _check_whole_term(
    model: Regression, function: str, term: Term, levels: list[str | None]
) -> None:
    if any(levels):
        raise BadExpression(f"{function}() tests a whole term. Write '{term_name(term)}'.")
    if not term:
        raise BadExpression("Test the intercept with coef() or marginal(), and `wald`.")
    if model.entry.outcome != "number" and model.errors not in ("classical", "quasi", "cr2"):
        raise BadExpression(
            f"anova() of a {model.method} model is a likelihood ratio, which would ignore "
            f"`errors: {model.errors}`. Test coef() with `wald`."
        )


def _check_setting(
    model: Regression, formula: Formula, whose: str, name: str, value: object
) -> None:
    if formula.predictor(name) is None:
        raise BadExpression(f"{whose} has no predictor '{name}'.{nearest(name, formula.fixed)}")
    if value is None:
        raise BadExpression(f"Set '{name}' to a number, a constant, or a level in quotes.")
    if levels := _levels(model, str(formula.predictor(name))):
        _check_level(name, label(value), levels)


def _levels(model: Regression, name: str) -> list[str]:
    return [label(level) for level in model.levels.get(name, [])]


def _check_level(name: str, level: str, levels: list[str]) -> None:
    if level not in levels:
        hint = nearest(level, levels) or f" It has: {', '.join(levels[:12])}."
        raise BadExpression(f"'{name}' has no level '{level}'.{hint}")


def _idle_shuffle(context: Context, name: str, column: str) -> Iterator[str]:
    """Shuffling a covariate leaves the effect in place, so its p would say nothing of it."""
    readings = estimate_of(context, name).readings
    if len(readings) == 1 and readings[0].arguments:
        formula = formula_of(context.question.models[readings[0].model])
        term = formula.term(dict(parts_of(readings[0].term)))
        if term and formula.predictor(column) not in (None, *term):
            yield f"{name} is about '{term_name(term)}', so shuffling '{column}' does not test it."


def refit_objections(context: Context, name: str) -> Iterator[str]:
    """Resampling may not take for independent the rows that the model itself says are not."""
    interval, test = context.question.interval_of(name), context.question.test_of(name)
    is_wald = estimate_of(context, name).test_form in ("combination", "term")
    yield from _idle_shuffle(context, name, test.shuffle) if test and test.shuffle else ()
    for fit in dict.fromkeys(reading.model for reading in estimate_of(context, name).readings):
        model = context.question.models[fit]
        groups = model_groups(model, context.person)
        if model.out_of and test and test.shuffle:
            counts = map(name_key, [formula_of(model).outcome, model.out_of])
            if name_key(test.shuffle) in counts:
                yield f"Shuffling '{test.shuffle}' breaks up `out_of`. Shuffle a predictor."
        cluster = interval.cluster if interval else None
        is_drawn = interval and interval.draws_rows
        if interval and interval.method is None and context.question.from_:
            yield f"The model {fit} is not fitted on inherited replicates. Use the interval `wald`."
        elif (is_drawn or cluster) and len(model.clusters) > 1:
            yield (
                f"The model {fit} is clustered in two ways, and the bootstrap of {name} would "
                "allow for one at most. Use the interval `wald`."
            )
        elif is_drawn and groups:
            yield (
                f"The model {fit} groups its rows by '{groups[0]}', and the bootstrap of {name} "
                f"would draw single rows. Give it `cluster: {groups[0]}`."
            )
        elif is_wald and cluster and name_key(cluster) not in map(name_key, groups):
            yield (
                f"The interval of {name} resamples '{cluster}', and the model {fit}, "
                f"which gives its test, counts every row. Add (1 | {cluster}) or "
                "`errors: cluster` to it, or set `test: null`."
            )
        elif is_drawn and model.order and interval and not interval.block:
            yield (
                f"The model {fit} takes its rows for a series, and the bootstrap of {name} would "
                f"draw single rows. Give it `block`, and `order: {model.order}`."
            )
