"""Labels that a scenario compares with, and that their column never holds."""

import ast
from collections.abc import Collection, Iterator

from ..base import Problem
from ..compiled.names import contexts_of, fixed_value
from ..expressions.syntax import (
    function_of,
    is_ordering,
    name_of,
    operands,
    parse,
    sides_of,
    spelled,
    walk,
)
from ..plan.cells import cells_of
from ..plan.plan import Plan
from ..plan.scenarios import Scenario
from ..spelling import nearest
from .language import assumed, levels_of
from .reach import combinations

Held = dict[str, Collection]  # by name, all values that it can have, where those are known
# Of these functions, the arguments that are handed on.
HANDED_ON = {"choice": slice(None), "where": slice(1, None), "cut": slice(1, None, 2)}


def label_problems(plan: Plan, scenario: Scenario) -> Iterator[Problem]:
    held = _factors(plan, scenario)
    for name, text in scenario.columns.items():
        yield from (Problem(("columns", name), x) for x in _unheld(plan, str(text), held))
        if values := _values(plan, parse(str(text)), held):
            held[spelled(name)] = values
    # A sample may give a `by` column other labels than it was made with.
    direct = [c.label for c in contexts_of(plan) if not (c.question.sample or c.question.from_)]
    for key, text in scenario.truth.items():
        if key.rpartition(".")[0] in direct:
            yield from (Problem(("truth", key), x) for x in _unheld(plan, str(text), held))


def _factors(plan: Plan, scenario: Scenario) -> Held:
    """A `given` with one value is a switch, which may be off."""
    held: Held = {name: x for name, x in scenario.given.items() if isinstance(x, list) and x[1:]}
    held |= {"experiment": scenario.experiments} if isinstance(scenario.experiment, list) else {}
    cells = [cell.factors for name in scenario.experiments for cell in cells_of(plan, name)]
    for name in {name for cell in cells for name in cell}:
        held[name] = dict.fromkeys(cell[name] for cell in cells if name in cell)
    settings = [assumed(plan, given) for given in combinations(scenario)]
    for name, factor in scenario.rows.items():
        held[name] = max((levels_of(factor, each) for each in settings), key=len)
    return {spelled(name): values for name, values in held.items()}


def _values(plan: Plan, node: ast.expr, held: Held) -> Collection | None:
    if (value := fixed_value(plan, node)) is not None:
        return [value]
    if name := name_of(node):
        return held.get(name[0])
    handed_on = HANDED_ON.get(function_of(node) or "", slice(0))
    found = [_values(plan, each, held) for each in operands(node)[handed_on]]
    return dict.fromkeys(x for each in found for x in each or ()) if all(found) else None


def _unheld(plan: Plan, text: str, held: Held) -> Iterator[str]:
    pairs = (pair for node in walk(parse(text)) if not is_ordering(node) for pair in sides_of(node))
    for side, other in pairs:
        name, label = ".".join(name_of(side) or ()), fixed_value(plan, other)
        if name not in held or label is None or label in held[name]:
            continue
        words = [str(value) for value, _ in zip(held[name], range(1000), strict=False)]
        if label not in words:  # numbers in a list with text become text
            hint = nearest(label, words) if isinstance(label, str) else ""
            yield f"'{name}' is never {label!r}.{hint or f' It holds {_first(words)}.'}"


def _first(words: list[str]) -> str:
    return ", ".join(words[:8]) + (", ..." if words[8:] else "")
