"""The calls by which an estimate reads one of its question's models."""

import ast
import re
from collections.abc import Container, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from ...base import Scalar
from ...methods.models import Regression
from ..syntax import function_of
from .formula import Formula, label, parse_formula

OPEN_NAME = re.compile(r"\{([\w-]+)\}")  # in a formula, for `vary` to fill in
WORD = re.compile(r"(?:\{[\w-]+\}|[\w.])+")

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


def open_names(text: str) -> list[str]:
    return list(dict.fromkeys(OPEN_NAME.findall(text)))


def filled(text: str, choices: Mapping[str, Scalar]) -> str:
    return OPEN_NAME.sub(lambda found: label(choices.get(found[1], found[0])), text)


def _first_choices(model: Regression, text: str) -> dict[str, Scalar]:
    return {name: first for name in open_names(text) for first in model.choices_for(name)[:1]}


def _parsed(model: Regression, text: str) -> Formula:
    """Parse a formula. One with open names is read as its first specification."""
    return parse_formula(filled(text, _first_choices(model, text)) if "{" in text else text)


def _with_every_column(model: Regression, text: str) -> list[str]:
    """Fill a formula in often enough for each column of any specification to occur."""
    if "{" not in text:
        return [text]
    first, texts = _first_choices(model, text), []
    for names in filter(None, map(open_names, WORD.findall(text))):
        for values in product(*map(model.choices_for, names)):
            texts.append(filled(text, first | dict(zip(names, values, strict=True))))
    return texts or [text]


def formula_of(model: Regression) -> Formula:
    return _parsed(model, model.formula)


def formulas_of(model: Regression) -> list[Formula]:
    """Give its formula, and then each fallback."""
    return [_parsed(model, text) for text in model.formulas]


def model_columns(
    model: Regression, person: list[str]
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Every column that a model may read, and where it is named."""
    for location, text in placed_formulas(model):
        formulas = map(parse_formula, _with_every_column(model, text))
        columns = dict.fromkeys(name for formula in formulas for name in formula.columns)
        yield from ((location, name) for name in columns)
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
