"""A plan's size and flaws, found before it runs and without revealing any outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from ..spec.addenda.decisions import waiting
from ..spec.errors import BadInput, WrongSize
from ..spec.expressions.depends import experiments_for, unused_constants
from ..spec.expressions.evaluator import TRUTHS
from ..spec.expressions.syntax import names_in, parse, spelled
from ..spec.model.base import Scalar
from ..spec.model.cells import cells_of
from ..spec.model.plan import Plan
from ..spec.spelling import nearest
from .analysis.dry_run import dry_run
from .analysis.inference.repeats import names_people
from .data.rows import Rows, tidy
from .data.seals import require_seals
from .execution.work import Design, Setup
from .kinds import kind_of


@dataclass(frozen=True)
class Review:
    experiments: dict[str, dict[str, Scalar]]  # facts by experiment
    flaws: list[str]
    trials: Sequence[str] = ()  # what `lock` has tried on made-up data, and what not


def review(setup: Setup, questions: Sequence[str], experiments: Sequence[str] = ()) -> Review:
    """Raises BadInput for whatever would make a run fail, for all experiments at once."""
    plan = setup.plan
    needed = [*experiments, *(name for q in questions for name in experiments_for(plan, q))]
    designs = inspected(setup, list(dict.fromkeys(needed)))

    reader = cache(lambda name: kind_of(plan.experiments[name]).Reader(setup, name))

    def outline(question: str, experiment: str, level: str) -> Rows:
        if plan.experiments[experiment].rows_are_data:
            return Rows(reader(experiment).read(question, names_people))
        rows = designs[experiment].outline or [c.factors for c in cells_of(plan, experiment)]
        return Rows(tidy((row, [{}]) for row in rows))

    flaws = [named(name, flaw) for name, design in designs.items() for flaw in design.flaws]
    for name in questions:
        rows = cache(partial(outline, name))
        flaws += [named(name, flaw) for flaw in dry_run(plan, name, rows, setup.root)]
    flaws += [named(name, flaw) for name in designs for flaw in idle_steps(plan, name)]
    flaws += waiting(plan)
    if not any(experiment.sees_constants for experiment in plan.experiments.values()):
        flaws += [f"Nothing uses the constant {name}." for name in unused_constants(plan)]
    facts = {
        name: {
            "kind": plan.experiments[name].kind,
            "cells": len(cells_of(plan, name)),
            **design.facts,
        }
        for name, design in designs.items()
    }
    return Review(facts, list(dict.fromkeys(flaws)))


def inspected(setup: Setup, experiments: Sequence[str]) -> dict[str, Design]:
    designs, errors = {}, []
    for name in experiments:
        try:
            entries = setup.plan.experiments[name].data_names()
            require_seals(setup.root, setup.plan, setup.pins, entries)
            designs[name] = kind_of(setup.plan.experiments[name]).inspect(setup, name)
        except BadInput as error:
            errors.append(error)
    if errors:
        is_size = any(isinstance(error, WrongSize) for error in errors)
        message = "\n".join(dict.fromkeys(map(str, errors)))
        raise WrongSize(message) if is_size else BadInput(message)
    return designs


def idle_steps(plan: Plan, experiment: str) -> Iterator[str]:
    spec = plan.experiments[experiment]
    known = [spelled(name) for each in (*spec.grid(), plan.constants) for name in each]
    for step in (step for step in spec.shrink if step.drop):
        names = ("_".join(name) for name in names_in(parse(step.drop)) if name not in TRUTHS)
        for name in (name for name in names if name not in known):
            hint = nearest(name, known)
            yield f"the shrink step '{step.name}' names '{name}', which is no factor.{hint}"


def named(name: str, flaw: str) -> str:
    return flaw if flaw.startswith(name) else f"{name}: {flaw}"
