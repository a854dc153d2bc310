"""The mistakes in each entry of a plan that its types alone cannot catch."""

from collections.abc import Callable, Iterator
from math import prod
from typing import Any

from ..addenda.decisions import mixed_experiments
from ..addenda.fold import Draft
from ..base import Problem
from ..loading.invalid import InvalidEntry
from ..loading.tree import Mistake, Node
from ..plan.experiment import Experiment
from ..plan.plan import Plan
from .filenames import outside_study, path_objection
from .needs import need_problems
from .questions import question_problems
from .rules import rule_problems
from .samples import sample_problems
from .scenarios import scenario_problems

MAX_CELLS = 100_000
# By section. Each gives locations that are relative to the entry.
PROBLEMS: dict[str, Callable[[Any, Plan], Iterator[Problem]]] = {
    "data": lambda data, _: data.problems(),
    "experiments": lambda experiment, plan: experiment.problems(plan.data, plan.constants),
    "samples": sample_problems,
    "rules": rule_problems,
    "questions": question_problems,
    "scenarios": scenario_problems,
}


def entry_mistakes(plan: Plan, draft: Draft, *, others_found: bool) -> list[Mistake]:
    """Experiments come before questions, so that none of those expands a grid over the limit."""
    mistakes, failure = [], None
    for section in PROBLEMS:
        for name in getattr(plan, section):
            try:
                for mistake in mistakes_of(plan, section, name, draft.entry(section, name)):
                    mistakes.append(mistake)
            except Exception as error:
                failure = error  # it met another entry's mistake, unless there is none
    if failure and not mistakes and not others_found:
        raise failure
    return mistakes


def mistakes_of(plan: Plan, section: str, name: str, node: Node) -> Iterator[Mistake]:
    entry, at = getattr(plan, section)[name], (section, name)
    if section == "experiments" and cell_count(entry) > MAX_CELLS:
        getattr(plan, section)[name] = InvalidEntry()
        message = f"The grid has more than {MAX_CELLS:,} cells, which is the limit."
        yield Mistake(node.place_of(("cells",)), message, (*at, "cells"))
        return
    if section in ("data", "experiments"):
        paths = entry.paths() if section == "data" else entry.code_paths()
        if section == "data" and entry.stand_in:
            paths.append(entry.stand_in)
        yield from outside_study(paths, node, at)
    for location, message in PROBLEMS[section](entry, plan):
        yield Mistake(node.place_of(location), message, (*at, *location))
    for location, message in stage_problems(plan, name) if section == "experiments" else ():
        yield Mistake(node.place_of(location), message, (*at, *location))
    if section == "questions":
        yield from (Mistake(node.start, text, at) for text in mixed_experiments(plan, name))


def stage_problems(plan: Plan, experiment: str) -> Iterator[Problem]:
    for location, path in plan.experiments[experiment].written():
        yield from [Problem(location, message)] if (message := path_objection(path)) else []
    yield from need_problems(plan, experiment)


def cell_count(experiment: Experiment) -> int:
    return sum(
        prod(len(values) for values in entry.values() if isinstance(values, list))
        for entry in experiment.grid()
    )
