"""Mistakes in a question's models that show in the plan alone."""

import keyword
from collections.abc import Iterator

from ..base import Problem
from ..expressions.models.fits import formulas_of, placed_formulas
from ..expressions.models.formula import Formula, label, parse_formula
from ..expressions.syntax import BadExpression
from ..methods.models import COLUMN_KEYS, ERRORS, MODELS, Regression
from ..plan.questions import Question
from ..spelling import name_key, nearest


def model_problems(question: Question) -> Iterator[Problem]:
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
        for location, message in [*_key_problems(model), *(unread or _level_problems(model))]:
            yield Problem(("models", name, *location), message)


def _key_problems(model: Regression) -> Iterator[Problem]:
    entry, errors = model.entry, ERRORS[model.errors]
    if model.errors not in entry.errors:
        yield Problem(("errors",), f"`method: {model.method}` takes {' or '.join(entry.errors)}.")
    needed = dict.fromkeys(entry.needs, "method") | dict.fromkeys(errors.needs, "errors")
    for key in (*COLUMN_KEYS, "lags"):
        if getattr(model, key) is None and (by := needed.get(key)):
            yield Problem((by,), f"`{by}: {getattr(model, by)}` needs `{key}`.")
        elif "==" in str(getattr(model, key)):
            yield Problem((key,), f"`{key}` names a column. Make one in a sample with `add`.")
        elif getattr(model, key) is not None and key not in (*needed, *entry.allows):
            yield Problem((key,), f"`{key}` has no effect here; it belongs to {_owner(key)}.")
    yield from _cluster_problems(model)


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
        mixed = ", ".join(name for name in MODELS if MODELS[name].mixed)
        other = " Use `errors: cluster`." if "cluster" in model.entry.errors else ""
        raise BadExpression(f"Only these methods take (x | g): {mixed}.{other}")
    if formula.random and model.errors != "classical":
        raise BadExpression(f"A mixed model takes no `errors: {model.errors}`. Keep one of them.")
    effects = [(term, each.group) for each in formula.random for term in each.terms]
    if len(set(effects)) < len(effects):
        raise BadExpression("A random effect stands twice. Write (1 | g) + (0 + x | g).")


def _level_problems(model: Regression) -> Iterator[Problem]:
    formulas = formulas_of(model)
    outcome, kind = formulas[0].outcome, model.entry.outcome
    known = [outcome, *(name for each in formulas for name in each.predictors)]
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
