"""The calls by which an estimate reads one of its question's models."""

import ast
from collections.abc import Container, Iterator
from typing import NamedTuple

from ...methods.models import Regression
from ..syntax import function_of
from .formula import Formula, parse_formula

# Each with the way to write it.
READINGS = {
    "coef": "coef(model, 'a[level]:b')",
    "marginal": "marginal(model, a='level')",
    "predicted": "predicted(model, a='level')",
    "anova": "anova(model, 'a')",
    "eta_squared": "eta_squared(model, 'a')",
}


class Reading(NamedTuple):
    function: str
    model: str
    arguments: list[ast.expr]  # after the model
    settings: dict[str, ast.expr]  # columns, and the values that they are set to

    @property
    def is_of_whole_term(self) -> bool:
        """Whether it is about all of a term's coefficients at once."""
        return self.function in ("anova", "eta_squared")

    @property
    def takes_term(self) -> bool:
        return self.function == "coef" or self.is_of_whole_term

    @property
    def term(self) -> str:
        """Give the term of a reading that takes one."""
        return str(getattr(self.arguments[0], "value", ""))


def reading_of(node: ast.expr, models: Container[str]) -> Reading | None:
    """None also for a function of the study's own that has one of these names."""
    match node:
        case ast.Call(args=[ast.Name(id=model), *rest], keywords=keywords) if (
            function_of(node) in READINGS and model in models
        ):
            settings = {str(each.arg): each.value for each in keywords}
            return Reading(str(function_of(node)), model, rest, settings)
    return None


def formula_of(model: Regression) -> Formula:
    return parse_formula(model.formula)


def formulas_of(model: Regression) -> list[Formula]:
    """Give its formula, and then each fallback."""
    return [parse_formula(text) for text in model.formulas]


def model_columns(
    model: Regression, person: list[str]
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Every column that a model may read, and where it is named."""
    for location, text in placed_formulas(model):
        yield from ((location, name) for name in parse_formula(text).columns)
    for key, name in model.named_columns.items():
        yield ("cluster" if key in model.cluster_columns else key,), name
    if model.repeated:
        yield from ((("repeated",), name) for name in [*model.repeated, *person])


def placed_formulas(model: Regression) -> list[tuple[tuple[str | int, ...], str]]:
    fallbacks = [(("fallback", index), text) for index, text in enumerate(model.fallback)]
    return [(("formula",), model.formula), *fallbacks]


def model_groups(model: Regression, person: list[str]) -> list[str]:
    """The columns within whose groups it allows rows to be alike."""
    groups = (name for formula in formulas_of(model) for name in formula.groups)
    return list(dict.fromkeys([*groups, *model.clusters, *(person if model.repeated else ())]))


def is_mixed(model: Regression) -> bool:
    return any(formula.random for formula in formulas_of(model))
