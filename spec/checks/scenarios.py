"""Mistakes in a scenario that show in the plan alone."""

import ast
from collections.abc import Callable, Collection, Iterator
from functools import partial
from math import prod

from ..base import Location, Problem
from ..compiled.names import contexts_of
from ..compiled.steps import groups_of
from ..expressions.evaluator import TRUTHS
from ..expressions.syntax import (
    ELEMENTWISE,
    BadExpression,
    function_of,
    is_statistic,
    names_in,
    operands,
    parse,
    spelled,
    walk,
    where_of,
)
from ..plan.plan import Plan
from ..plan.scenarios import Scenario
from ..scenarios.language import DRAWS, SWITCHES, Signature, assumed, levels_of
from ..scenarios.reach import combinations, planned_factors
from ..spelling import name_key, nearest, slips
from .samples import experiment_problems

MAX_COMBINATIONS, MAX_ROWS = 1000, 10_000_000
INSTEAD = dict.fromkeys(
    ["binomial", "binom", "rbinom"], " For 0 or 1, write bernoulli(probability)."
)
INSTEAD |= dict.fromkeys(["rnorm", "norm", "gauss"], " Write normal(mean, sd).")


def scenario_problems(scenario: Scenario, plan: Plan) -> Iterator[Problem]:
    found = [*_origin_problems(scenario, plan), *_list_problems(scenario)]
    if not found:
        found = [*_name_problems(scenario, plan), *_expression_problems(scenario, plan)]
    yield from found or _size_problems(scenario, plan)
    for index, name in enumerate(scenario.questions):
        if name not in plan.questions:
            message = f"There is no question '{name}'.{nearest(name, plan.questions)}"
            yield Problem(("questions", index), message)
    yield from _truth_problems(scenario, plan)


def _origin_problems(scenario: Scenario, plan: Plan) -> Iterator[Problem]:
    if (scenario.data is None) != bool(scenario.experiments):
        yield Problem((), "A scenario stands in for either `data` or an `experiment`.")
    for at, message in experiment_problems(scenario.experiments, scenario.level, plan):
        yield Problem(("level",) if at == ("rows",) else at, message)
    if (name := scenario.data) is None:
        return
    readers = {key: spec for key, spec in plan.experiments.items() if name in spec.data_names()}
    if name not in plan.data:
        yield Problem(("data",), f"There is no data entry '{name}'.{nearest(name, plan.data)}")
    elif readers and not any(spec.rows_are_data for spec in readers.values()):
        message = f"No cell runs in a simulation. Write `experiment: {next(iter(readers))}`."
        yield Problem(("data",), message)
    if scenario.level:
        yield Problem(("level",), "`level` goes with `experiment`.")


def _list_problems(scenario: Scenario) -> Iterator[Problem]:
    lists = {("given", name): x for name, x in scenario.given.items() if isinstance(x, list)}
    if prod(map(len, lists.values())) > MAX_COMBINATIONS:
        yield Problem(("given",), f"The lists make more than {MAX_COMBINATIONS:,} combinations.")
    lists |= {("rows", name): x for name, x in scenario.rows.items() if isinstance(x, list)}
    for at, values in lists.items():
        if not values or len(set(values)) < len(values):
            yield Problem(at, "List at least one value, and each once.")


def _name_problems(scenario: Scenario, plan: Plan) -> Iterator[Problem]:
    taken = dict.fromkeys(map(name_key, [*plan.constants, "true", "false"]), "a constant")
    taken |= dict.fromkeys(map(name_key, planned_factors(scenario, plan)), "a factor of the cells")
    for key in ("given", "rows", "columns"):
        for name in getattr(scenario, key):
            if name_key(name) in taken:
                yield Problem(
                    (key, name), f"'{name}' is already {taken[name_key(name)]}. Rename it."
                )
            taken[name_key(name)] = f"under `{key}`"


def _expression_problems(scenario: Scenario, plan: Plan) -> Iterator[Problem]:
    values = [*assumed(plan, scenario.given)]
    for name, factor in scenario.rows.items():
        if isinstance(factor, str):
            yield from _caught(("rows", name), partial(_check, factor, values, []))
    values += ["experiment"] if isinstance(scenario.experiment, list) else []
    columns = [*map(spelled, [*planned_factors(scenario, plan), *scenario.rows])]
    for name, text in scenario.columns.items():
        check = partial(_check, str(text), values, columns, DRAWS | SWITCHES)
        yield from _caught(("columns", name), check)
        columns.append(spelled(name))


def _truth_problems(scenario: Scenario, plan: Plan) -> Iterator[Problem]:
    owners = {f"{c.label}.{name}": c for c in contexts_of(plan) for name in c.question.estimates}
    for key, text in scenario.truth.items():
        if key not in owners:
            hint = nearest(key, owners) or f" There are: {', '.join([*owners][:20])}."
            yield Problem(("truth", key), f"There is no estimate '{key}'.{hint}")
            continue
        question = owners[key].question
        values = [*assumed(plan, scenario.given), *map(spelled, [*question.by, *question.vary])]
        yield from _caught(("truth", key), partial(_check, str(text), values, []))


def _size_problems(scenario: Scenario, plan: Plan) -> Iterator[Problem]:
    for given in combinations(scenario):
        count = 1
        for name, factor in scenario.rows.items():
            try:
                count *= len(levels_of(factor, assumed(plan, given)))
            except BadExpression as error:
                yield Problem(("rows", name), str(error))
                return
        if count > MAX_ROWS:
            yield Problem(
                ("rows",), f"They cross to {count:,} rows, and the limit is {MAX_ROWS:,}."
            )
            return


def _caught(location: Location, check: Callable[[], None]) -> Iterator[Problem]:
    try:
        check()
    except BadExpression as error:
        yield Problem(location, str(error))


def _check(
    text: str, values: list[str], columns: list[str], calls: dict[str, Signature] | None = None
) -> None:
    for node in walk(parse(text)):
        if function_of(node):
            _check_call(node, calls or {}, columns)
    for name in (".".join(each) for each in names_in(parse(text)) if each not in TRUTHS):
        if name not in (known := [*values, *columns]):
            advice = "A column sees those above it, and text needs quotes" if calls else ""
            hint = nearest(name, known) or f" {advice or 'Put it under `given`'}."
            raise BadExpression(f"'{name}' is not defined here.{hint}")


def _check_call(node: ast.expr, calls: dict[str, Signature], columns: Collection[str]) -> None:
    name, count = str(function_of(node)), len(operands(node))
    if name in calls and count not in calls[name].counts:
        raise BadExpression(f"Write {name}({calls[name].written}).")
    if name in ELEMENTWISE and count != 1:
        raise BadExpression(f"Write {name}(x).")
    if name not in calls and is_statistic(node):
        known = [*calls, *ELEMENTWISE, "min", "max"]
        # `binomial` is no slip for `normal`, though half its letters are alike.
        near = nearest(name, [each for each in known if slips(name, each) is not None])
        hint = INSTEAD.get(name) or near or f" There are: {', '.join(known)}."
        raise BadExpression(f"{name}() cannot stand here.{hint}")
    if where_of(node) is not None:
        raise BadExpression(f"`where=` belongs to a summary, and not to {name}().")
    for group in groups_of(node):
        if name not in DRAWS:
            raise BadExpression(f"`per=` belongs to a draw, and not to {name}().")
        if group not in columns:
            raise BadExpression(f"There is no column '{group}' above.{nearest(group, columns)}")
