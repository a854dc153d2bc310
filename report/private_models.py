"""A model of private data as it may be published."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import TypeVar

from ..spec.compiled.estimates import estimate_of
from ..spec.compiled.names import Context
from ..spec.expressions.models.formula import label, parts_of
from ..spec.reasons import stated
from ..spec.results.models import ModelFit
from ..spec.results.reasons import reason_keys

SATURATED = "Its coefficients are withheld: they would give away one or two people of private data."
UNNAMED = "Terms are withheld whose levels only the private data name. Give `person` or `levels`."
T = TypeVar("T")


def public_fit(fit: ModelFit, context: Context) -> ModelFit:
    """A label may be somebody's id, unless the plan holds it or many are shown to share it."""
    known = {*planned_levels(context), *fit.shared_levels}
    references = {n: level for n, level in fit.references.items() if f"{n}[{level}]" in known}
    coefficients, parameters = _named(fit.coefficients, known), _named(fit.parameters, known)
    changes = {"references": references, "coefficients": coefficients, "parameters": parameters}
    if fit.shows_few:
        changes |= {"coefficients": {}, "parameters": {}} | reason_keys(
            stated("withheld", SATURATED)
        )
    elif coefficients != fit.coefficients:
        changes |= reason_keys(stated("withheld", UNNAMED))
    return fit.model_copy(update=changes)


def planned_levels(context: Context) -> Iterator[str]:
    for model in context.question.models.values():
        yield from (f"{name}[{label(x)}]" for name, each in model.levels.items() for x in each)
    readings = (
        r for name in context.question.estimates for r in estimate_of(context, name).readings
    )
    for reading in (each for each in readings if each.function == "coef"):
        yield from (f"{name}[{level}]" for name, level in parts_of(reading.term) if level)


def _named(entries: Mapping[str, T], known: set[str]) -> dict[str, T]:
    def rest(name: str) -> str:
        return reduce(lambda text, part: text.replace(part, ""), sorted(known), name)

    return {name: entry for name, entry in entries.items() if "[" not in rest(name)}
