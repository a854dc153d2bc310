"""Mistakes in a question's models that show in the plan alone."""

import keyword
from collections.abc import Iterator
from itertools import product

from ..base import Problem
from ..compiled.names import Context
from ..expressions.models.fits import formulas_of, placed_formulas
from ..expressions.models.formula import Formula, Term, label, parse_formula
from ..expressions.syntax import BadExpression, spelled
from ..methods.entry import listed
from ..methods.models import COLUMN_KEYS, ERRORS, MODELS, Regression
from ..spelling import name_key, nearest


def model_problems(context: Context) -> Iterator[Problem]:
    question = context.question
    if question.models and question.arms:
        message = (
            "A model reads rows, and no `arms`. Put their column in the formula, and choose rows "
            "with `where`. In a part, `models: {}` or `arms: {}` removes the question's."
        )
        yield Problem(("models",), message)
    for name, model in question.models.items():
        if not name.isidentifier() or keyword.iskeyword(name):
            yield Problem(("models", name), "Use letters, digits and `_` in a model's name.")
        unread = list(_formula_problems(model))
        found = [*_key_problems(model), *(unread or _level_problems(model))]
        for location, message in found or _repeated_problems(context, model):
            yield Problem(("models", name, *location), message)


def _key_problems(model: Regression) -> Iterator[Problem]:
    entry, errors = model.entry, ERRORS[model.errors]
    if model.errors not in entry.errors:
        yield Problem(("errors",), f"`method: {model.method}` takes {' or '.join(entry.errors)}.")
    needed = dict.fromkeys(entry.needs, "method") | dict.fromkeys(errors.needs, "errors")
    for key in (*COLUMN_KEYS, "lags", "repeated"):
        if getattr(model, key) is None and (by := needed.get(key)):
            yield Problem((by,), f"`{by}: {getattr(model, by)}` needs `{key}`.")
        elif "==" in str(getattr(model, key)):
            yield Problem((key,), f"`{key}` names a column. Make one in a sample with `add`.")
        elif getattr(model, key) is not None and key not in (*needed, *entry.allows):
            yield Problem((key,), f"`{key}` has no effect here; it belongs to {_owner(key)}.")
    yield from _cluster_problems(model)
    if model.weights and model.errors == "cr2":
        yield Problem(("errors",), "`errors: cr2` takes no `weights`. Use `errors: cluster`.")


def _repeated_problems(context: Context, model: Regression) -> Iterator[Problem]:
    if not model.repeated:
        return
    keys = set(map(name_key, model.repeated))
    for formula, name in product(formulas_of(model), model.repeated):
        if formula.predictor(name) not in (None, name):
            yield Problem(("repeated",), f"Write '{formula.predictor(name)}', as the formula does.")
            return
    if len(keys) < len(model.repeated) or name_key(formulas_of(model)[0].outcome) in keys:
        yield Problem(("repeated",), "List each factor once, and not the outcome.")
    elif not context.person or keys.intersection(map(name_key, context.person)):
        message = (
            "`repeated` needs to know whose rows these are. Name the column of people, and no "
            "repeated factor, as the data's `person` or the sample's `units`."
        )
        yield Problem(("repeated",), message)
    elif model.method == "repeated_anova":
        for location, text in placed_formulas(model):
            message = _uncrossed(parse_formula(text), model.repeated)
            if message:
                yield Problem(location, message)


def _uncrossed(formula: Formula, repeated: list[str]) -> str | None:
    """Say so if some term between people does not interact with all the repeated factors."""
    for name in repeated:
        if name not in formula.fixed:
            return f"The formula lacks '{name}' of `repeated`.{nearest(name, formula.fixed)}"
    between: dict[Term, None] = {(): None}
    for term in formula.terms:
        between[tuple(name for name in term if name not in repeated)] = None
    if len(formula.terms) == len(between) * 2 ** len(repeated):
        return None
    terms = [":".join(map(spelled, term)) for term in between if term]
    factors = [f"({' + '.join(terms)})"] if terms else []
    crossed = " * ".join([*factors, *map(spelled, repeated)])
    return (
        "A repeated-measures ANOVA crosses every term with the repeated factors. Write "
        f"{spelled(formula.outcome)} ~ {crossed}, or use `method: mmrm`."
    )


def _cluster_problems(model: Regression) -> Iterator[Problem]:
    if not isinstance(model.cluster, list):
        return
    count = len(model.cluster)
    if count not in (1, 2) or len(set(map(name_key, model.cluster))) < count:
        yield Problem(("cluster",), "Name one column, or two different ones: `[item, seed]`.")
    elif count == 2 and model.errors == "cr2":
        yield Problem(
            ("cluster",), "`errors: cr2` takes one column. For two, use `errors: cluster`."
        )


def _owner(key: str) -> str:
    methods = [f"`method: {n}`" for n, each in MODELS.items() if key in each.needs + each.allows]
    return " and ".join(methods + [f"`errors: {n}`" for n in ERRORS if key in ERRORS[n].needs])


def _formula_problems(model: Regression) -> Iterator[Problem]:
    outcomes = []
    for location, text in placed_formulas(model):
        try:
            outcomes.append(parse_formula(text).outcome)
            _check_formula(model, parse_formula(text), outcomes[0])
            if model.repeated and parse_formula(text).random and location == ("formula",):
                raise BadExpression("`repeated` takes the place of (x | g). Leave that term out.")
        except BadExpression as error:
            yield Problem(location, str(error))


def _check_formula(model: Regression, formula: Formula, outcome: str) -> None:
    if formula.outcome != outcome:
        raise BadExpression(f"A fallback keeps the outcome, '{outcome}'.")
    if outcome in (*formula.predictors, *formula.groups):
        raise BadExpression(f"'{outcome}' stands on both sides of `~`.")
    if not formula.terms:
        raise BadExpression("It has no fixed term. Write 1 for an intercept.")
    if not model.entry.has_intercept and (() not in formula.terms or not formula.fixed):
        raise BadExpression(f"`method: {model.method}` needs a predictor, and takes no 0 or - 1.")
    if formula.random and not model.entry.mixed:
        mixed = ", ".join(name for name in MODELS if MODELS[name].mixed and not MODELS[name].needs)
        other = " Use `errors: cluster`." if "cluster" in model.entry.errors else ""
        raise BadExpression(f"Only these methods take (x | g): {mixed}.{other}")
    if formula.random and model.errors != "classical":
        raise BadExpression(f"A mixed model takes no `errors: {model.errors}`. Keep one of them.")
    if formula.random and model.weights:
        raise BadExpression("A mixed model takes no `weights`. Use `errors: cluster` for (x | g).")
    effects = [(term, each.group) for each in formula.random for term in each.terms]
    if len(set(effects)) < len(effects):
        raise BadExpression("A random effect stands twice. Write (1 | g) + (0 + x | g).")


def _level_problems(model: Regression) -> Iterator[Problem]:
    formulas = formulas_of(model)
    outcome, kind = formulas[0].outcome, model.outcome
    known = [
        outcome,
        *listed(model.repeated),
        *(name for each in formulas for name in each.predictors),
    ]
    for name, levels in model.levels.items():
        at = ("levels", name)
        if name not in known:
            yield Problem(at, f"The formula has no term '{name}'.{nearest(name, known)}")
        elif len(set(map(label, levels))) < max(len(levels), 2):
            yield Problem(at, "List at least two levels, and each of them once.")
        elif name == outcome and kind not in ("binary", "ordered"):
            yield Problem(at, f"The outcome of `{model.method}` is a number, with no levels.")
        elif name == outcome and kind == "binary" and len(levels) > 2:
            yield Problem(at, "A logistic model's outcome has two levels. Use `method: ordinal`.")
