"""Mistakes in a sample that show in the plan alone."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..base import Location, Problem
from ..compiled.names import fixed_value, is_worded
from ..compiled.shapes import check_call
from ..compiled.steps import (
    columns_in,
    columns_read,
    functions_behind,
    groups_of,
    person_of_sample,
    steps_along,
    steps_behind,
    values_in,
)
from ..compiled.stopping import stop_rule
from ..expressions.syntax import (
    BadExpression,
    function_of,
    is_condition,
    is_ordering,
    is_statistic,
    name_of,
    operands,
    parse,
    spelled,
    walk,
    where_of,
)
from ..methods.statistics import STATISTICS
from ..plan.plan import Plan
from ..plan.samples import (
    AddStep,
    AnyStep,
    FirstStep,
    FunctionStep,
    JoinStep,
    KeepStep,
    RecodeStep,
    SamplePlan,
    SizeStep,
    SpreadStep,
    SummariseStep,
    chain_of,
    samples_behind,
    starts_behind,
)
from ..spelling import name_key, nearest
from .filenames import function_objection
from .interims import interim_problems

CORRELATIONS = ("pearson", "spearman")  # beside the summaries of one column
MAX_JOINS = 100


def sample_problems(sample: SamplePlan, plan: Plan) -> Iterator[Problem]:
    name = next(name for name, each in plan.samples.items() if each is sample)
    found = list(_start_problems(name, sample, plan))
    for number, step in enumerate(sample.steps):
        found += (Problem(("steps", number, *at), text) for at, text in _step_problems(step, plan))
    found += _size_problems(sample)
    found += _circle_problems(name, plan)
    found = found or list(_column_problems(name, plan))
    if sample.size and not found:
        found += _collecting_problems(name, plan)
    yield from found
    if sample.interims and not found:
        yield from interim_problems(stop_rule(plan, name))


def _circle_problems(name: str, plan: Plan) -> Iterator[Problem]:
    for number, step in enumerate(plan.samples[name].steps):
        if isinstance(step, JoinStep) and name in samples_behind(plan.samples, step.join):
            message = (
                f"`join` goes in a circle: '{step.join}' rests on '{name}'. Join a sample that "
                "starts before this step."
            )
            yield Problem(("steps", number, "join"), message)
    if _joins_made(plan, name) > MAX_JOINS:
        message = f"It takes more than {MAX_JOINS} joins, with those of the samples that it joins."
        yield Problem(("steps",), message)


def _joins_made(plan: Plan, name: str) -> int:
    """Count a sample's joins. One that is reached in two ways is made twice."""
    counts: dict[str, int] = {}
    for each, sample in samples_behind(plan.samples, name).items():
        counts[each] = len(sample.joined) + sum(counts.get(p, 0) for p in sample.parents)
    return counts[name]


def _size_problems(sample: SamplePlan) -> Iterator[Problem]:
    yield from _repeats(("order",), sample.order)
    for key in ("order", "interims"):
        if getattr(sample, key) and sample.size is None:
            yield Problem((key,), f"`{key}` needs `size`, the number of people to collect.")


def _collecting_problems(name: str, plan: Plan) -> Iterator[Problem]:
    """Who counts, and with which values, must not turn on who comes later."""
    starts = starts_behind(plan.samples, name)
    specs = [plan.experiments.get(each) for start in starts for each in start.experiments]
    if not specs or None in specs:  # that is a mistake of the sample that names them
        return
    if not all(spec and spec.rows_are_data for spec in specs):
        message = (
            "`size` counts people as they arrive in a table, and this experiment's rows are fixed "
            "by its cells. Use a `first` step."
        )
        yield Problem(("size",), message)
        return
    *steps, cut = steps_behind(plan, name)
    assert isinstance(cut.step, SizeStep)
    for placed in steps:
        counted = cut.step
        if placed.sample not in chain_of(plan.samples, name):  # it is joined
            person = person_of_sample(plan, placed.sample)
            if not person and not isinstance(placed.step, FunctionStep):  # its rows do not grow
                continue
            counted = counted.model_copy(update={"person": person})
        try:
            why = _across_people(placed.step, counted)
        except BadExpression:  # it is reported where it stands
            continue
        if why:
            at = ("steps", placed.number) if placed.sample == name else ("size",)
            message = (
                f"Step {placed.number + 1} of {placed.sample} {why}, so a later arrival could "
                f"change the first {cut.step.size:,}. Move it to a sample that starts from {name}."
            )
            if not cut.step.person:
                message += " If it is about one person, name the data's `person`."
            yield Problem(at, message)


def _across_people(step: AnyStep, cut: SizeStep) -> str | None:
    def is_within_person(groups: Iterable[str]) -> bool:
        return bool(cut.person) and set(map(name_key, cut.person)) <= set(map(name_key, groups))

    if isinstance(step, FunctionStep):
        return "is a function, which sees all people at once"
    if isinstance(step, FirstStep):
        # A quota for each group, filled in the order of arrival, is settled person by person.
        is_quota = step.per and list(map(name_key, step.by)) == list(map(name_key, cut.order))
        return None if is_quota or is_within_person(step.per) else "picks among people"
    if isinstance(step, SummariseStep | SpreadStep):
        groups = [step.by]
    else:
        nodes = [node for tree in step.trees().values() for node in walk(tree)]
        groups = [groups_of(node) for node in nodes if is_statistic(node)]
    return None if all(map(is_within_person, groups)) else "summarises across people"


def experiment_problems(names: list[str], rows: str | None, plan: Plan) -> Iterator[Problem]:
    for name in names:
        if name not in plan.experiments:
            message = f"There is no experiment '{name}'.{nearest(name, plan.experiments)}"
            yield Problem(("experiment",), message)
        elif rows and rows not in (levels := plan.experiments[name].levels()):
            yield Problem(("rows",), f"{name} has no such rows. It has: {', '.join(levels)}.")


def no_sample(name: str, plan: Plan) -> Problem:
    hint = " It is an experiment: write `experiment`." if name in plan.experiments else ""
    return Problem(
        ("sample",), f"There is no sample '{name}'.{hint or nearest(name, plan.samples)}"
    )


def _start_problems(name: str, sample: SamplePlan, plan: Plan) -> Iterator[Problem]:
    if (sample.sample is None) != bool(sample.experiments):
        yield Problem((), "A sample starts from either an `experiment` or another `sample`.")
    yield from experiment_problems(sample.experiments, sample.rows, plan)
    if sample.sample is None:
        return
    if sample.sample not in plan.samples:
        yield no_sample(sample.sample, plan)
    elif next(iter((chain := chain_of(plan.samples, name)).values())).sample == name:
        yield Problem(("sample",), f"`sample` goes in a circle: {', '.join(sorted(chain))}.")
    if sample.rows:
        yield Problem(("rows",), "`rows` belongs to the sample that names the experiment.")


def _step_problems(step: AnyStep, plan: Plan) -> Iterator[Problem]:
    found = []
    for location, text in step.expressions():
        try:
            _check(parse(text), plan)
        except BadExpression as error:
            found.append(Problem(location, str(error)))
    for key in ("by", "per", "recode", "stack", "into", "add", "summarise"):
        yield from _repeats((key,), getattr(step, key, ()))
    for name in step.made():
        if spelled(name) in (*map(spelled, plan.constants), "true", "false"):
            yield Problem((step.action,), f"'{name}' is a constant. Give the column another name.")
    yield from found or OWN_PROBLEMS.get(type(step), lambda *_: ())(step, plan)


def _repeats(at: Location, names: Iterable[str]) -> Iterator[Problem]:
    seen: set[str] = set()
    for name in names:
        written = spelled(name).casefold()  # a list may tell `q_1` from `q1`, as a file may
        if written in seen:
            yield Problem(at, f"'{name}' stands twice, letter case and spacing aside. Keep one.")
        seen.add(written)


def _check(expression: ast.expr, plan: Plan) -> None:
    for node in walk(expression):
        if len(name := name_of(node) or ()) > 1:
            raise BadExpression(f"A step sees columns and constants. Write {'_'.join(name)}.")
        check_call(node, set(), in_step=True)
        if is_statistic(node):
            _check_summary(node, plan)
        words = [v for child in operands(node) if isinstance(v := fixed_value(plan, child), str)]
        if isinstance(node, ast.IfExp):
            _check_branches(node, plan)
        elif any(is_worded(plan, x) for x in operands(node)) and not isinstance(node, ast.Compare):
            raise BadExpression("Text can be compared, but it is not a number.")
        if is_ordering(node) and any(re.fullmatch(r"[-+]?\d*\.?\d+", word) for word in words):
            raise BadExpression("Text is ordered letter by letter. Remove the number's quotes.")


def _check_branches(node: ast.IfExp, plan: Plan) -> None:
    if is_worded(plan, node.test):
        raise BadExpression("Text is no condition. Compare it with something.")
    for branch in (node.body, node.orelse) if is_worded(plan, node) else ():
        is_column = name_of(branch) and values_in(plan, branch)
        if not (is_column or is_worded(plan, branch) or isinstance(branch, ast.IfExp)):
            raise BadExpression(
                f"One branch is text, and `{ast.unparse(branch)}` is not. Give both the same type."
            )


def _check_summary(node: ast.expr, plan: Plan) -> None:
    function, arguments = str(function_of(node)), operands(node)
    entry = STATISTICS.get(function)
    if not entry or not (entry.per or function in CORRELATIONS):
        raise BadExpression(f"{function}() belongs in an estimate, and not in a step.")
    if arguments and columns_in(plan, arguments[0]) and not _bare(arguments[0], plan):
        raise BadExpression(
            f"This {function}() would count each group once for each of its rows. "
            "Make one row of each group first, with `summarise`."
        )
    if "".join("x" if values_in(plan, each) else "k" for each in arguments) not in entry.ways:
        words = ", ".join("column" if kind == "x" else "number" for kind in entry.ways[0])
        raise BadExpression(f"Write {function}({words}).")
    condition = where_of(node)
    if condition is not None and not values_in(plan, condition):
        raise BadExpression(f"`where={ast.unparse(condition)}` reads no column. Name one in it.")
    if function == "count" and is_condition(arguments[0]):
        raise BadExpression("count() counts all values. For how many meet a condition, use sum().")


def _bare(node: ast.expr, plan: Plan) -> list[str]:
    """The columns that stand outside any summary."""
    if name_of(node):
        return values_in(plan, node)
    return [] if is_statistic(node) else [n for x in operands(node) for n in _bare(x, plan)]


def _keep_problems(step: KeepStep, plan: Plan) -> Iterator[Problem]:
    node = step.condition
    if not values_in(plan, node):
        yield Problem(("keep",), "This reads no column. A constant hides one of the same name.")
    elif not is_condition(node) and not name_of(node):
        yield Problem(("keep",), f"'{step.keep}' is no condition. Compare it with something.")


def _recode_problems(step: RecodeStep, _: Plan) -> Iterator[Problem]:
    if len({isinstance(value, str) for value in step.values.values() if value is not None}) > 1:
        yield Problem(("values",), "The new values are all numbers or all text. Blank is null.")


def _add_problems(step: AddStep, plan: Plan) -> Iterator[Problem]:
    """The order of a mapping's keys is no part of the plan, so it must not change a result."""
    for place, (name, tree) in enumerate(step.new_columns().items(), 1):
        later = {name_key(each) for each in list(step.add)[place:]}
        for column in (each for each in columns_in(plan, tree) if name_key(each) in later):
            message = f"This step makes '{column}' further down. Move that up, or to a later step."
            yield Problem(("add", name), message)


def _summarise_problems(step: SummariseStep, plan: Plan) -> Iterator[Problem]:
    by = set(map(name_key, step.by))
    for location, tree in step.trees().items():
        if name_key(str(location[1])) in by:
            yield Problem(location, "This is a column of `by` already. Rename it.")
        elif any(map(groups_of, walk(tree))):
            yield Problem(location, "Here `by` makes the groups. Remove `per=`.")
        elif bare := [name for name in _bare(tree, plan) if name_key(name) not in by]:
            message = f"A group has many '{bare[0]}'. Write mean({bare[0]}), or add it to `by`."
            yield Problem(location, message)


def _spread_problems(step: SpreadStep, _: Plan) -> Iterator[Problem]:
    yield from _repeats(("spread",), [*step.columns, step.across, *step.by])


def _join_problems(step: JoinStep, plan: Plan) -> Iterator[Problem]:
    name, known = step.join, [*plan.samples, *plan.experiments]
    if name not in known:
        hint = " It is data: give it a `table` experiment." if name in plan.data else ""
        message = f"There is no sample or experiment '{name}'.{hint or nearest(name, known)}"
        yield Problem(("join",), message)
    elif known.count(name) > 1:
        yield Problem(("join",), f"'{name}' is both a sample and an experiment. Rename the sample.")
    else:
        columns = _joined_columns(plan, step)
        for key in step.pairs.values():
            message = None if columns is None else no_column(key, columns)
            if message:
                yield Problem(("by",), f"In {name}: {message}")
    if isinstance(step.by, dict):
        yield from _repeats(("by",), step.by.values())


def _function_problems(step: FunctionStep, _: Plan) -> Iterator[Problem]:
    if objection := function_objection(step.function):
        yield Problem(("function",), objection)


OWN_PROBLEMS: dict[type, Callable[[Any, Plan], Iterable[Problem]]] = {
    KeepStep: _keep_problems,
    RecodeStep: _recode_problems,
    AddStep: _add_problems,
    SummariseStep: _summarise_problems,
    SpreadStep: _spread_problems,
    JoinStep: _join_problems,
    FunctionStep: _function_problems,
}


def _column_problems(name: str, plan: Plan) -> Iterator[Problem]:
    known = starting_columns(plan, next(iter(chain_of(plan.samples, name).values())))
    steps = steps_along(plan, name)
    adds_unnamed = any(isinstance(each.step, JoinStep | SpreadStep) for each in steps)
    if known is not None and not functions_behind(plan, name) and not adds_unnamed:
        ever = [*known, *(made for each in steps for made in each.step.made())]
        for index, unit in enumerate(plan.samples[name].units):
            if message := no_column(unit, ever):
                yield Problem(("units", index), message)
    for placed in steps:
        step = placed.step
        for at, column in columns_read(plan, step) if placed.sample == name else ():
            above = step.made()[: step.made().index(str(at[1]))] if at[0] == "add" else []
            if known is not None and (message := no_column(column, [*known, *above])):
                yield Problem((*placed.location[2:], *at), message)
        known = _after(plan, step, known)


def no_column(name: str, known: list[str]) -> str | None:
    if name_key(name) in map(name_key, known):
        return None
    hint = nearest(name, known) or f" There are: {', '.join(sorted(known)[:30])}."
    return f"There is no column '{name}'.{hint}"


def starting_columns(plan: Plan, start: Any) -> list[str] | None:
    """Of a question or a sample that names experiments. None where only the data can tell."""
    known = set() if isinstance(start.experiment, str) else {"experiment"}
    for experiment in (plan.experiments.get(name) for name in start.experiments):
        columns = experiment and experiment.columns(start.rows or experiment.levels()[0])
        if columns is None:
            return None
        known |= columns
    return sorted(known) if start.experiments else None


def finished_columns(plan: Plan, name: str) -> list[str] | None:
    known = starting_columns(plan, next(iter(chain_of(plan.samples, name).values())))
    for each in steps_along(plan, name):
        known = _after(plan, each.step, known)
    return known


def _joined_columns(plan: Plan, step: JoinStep) -> list[str] | None:
    if step.join not in plan.samples:
        return starting_columns(plan, SamplePlan.model_validate({"experiment": step.join}))
    behind = samples_behind(plan.samples, step.join)
    if any(problem for name in behind for problem in _circle_problems(name, plan)):
        return None
    return finished_columns(plan, step.join)


def _after(plan: Plan, step: AnyStep, known: list[str] | None) -> list[str] | None:
    if isinstance(step, FunctionStep | SpreadStep):
        return None
    if known is None and not isinstance(step, SummariseStep):
        return None
    if isinstance(step, JoinStep):
        added = _joined_columns(plan, step)
        if added is None:
            return None
        keys = set(map(name_key, step.pairs.values()))
        return [*(known or []), *(name for name in added if name_key(name) not in keys)]
    return list(dict.fromkeys([*step.left(known or []), *step.made()]))
