"""A plan's size and weaknesses, found before it runs and without revealing any outcome."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from ..spec.addenda.decisions import waiting
from ..spec.base import Scalar
from ..spec.compiled.depends import experiments_for, unused_constants
from ..spec.compiled.wanted import WantedColumns
from ..spec.errors import BadInput, WrongSize
from ..spec.expressions.evaluator import TRUTHS
from ..spec.expressions.syntax import names_in, parse, spelled
from ..spec.plan.cells import cells_of
from ..spec.plan.plan import Plan
from ..spec.spelling import nearest
from .analysis.before_lock.dry_run import dry_run
from .analysis.before_lock.foreseen import PlacedFlaw
from .analysis.before_lock.open_choices import OpenChoice
from .data.rows import Rows, tidy
from .data.seals import require_seals
from .data.tables.reading import TableInUse, TableReader
from .execution.work import Design, Setup
from .kinds import kind_of


@dataclass(frozen=True)
class Review:
    experiments: dict[str, dict[str, Scalar]]  # facts by experiment
    warnings: list[str]
    flaws: Sequence[PlacedFlaw] = ()
    choices: Sequence[OpenChoice] = ()
    tables: Mapping[str, TableInUse] = field(default_factory=dict)  # by entry of `data`
    trials: Sequence[str] = ()  # what `lock` has tried on made-up data, and what not
    standings: Sequence[str] = ()  # what an addendum does to them


def review(setup: Setup, questions: Sequence[str], experiments: Sequence[str] = ()) -> Review:
    """Raises BadInput for whatever would make a run fail, for all experiments at once."""
    plan = setup.plan
    needed = [*experiments, *(name for q in questions for name in experiments_for(plan, q))]
    designs = inspected(setup, list(dict.fromkeys(needed)))

    readers: dict[str, TableReader] = {}

    def outline(experiment: str, level: str, wanted: WantedColumns) -> Rows:
        spec = plan.experiments[experiment]
        if not spec.rows_are_data:
            return planned_rows(experiment)
        [entry] = spec.data_names()
        if entry not in readers:
            readers[entry] = kind_of(spec).Reader(setup, experiment)
        return readers[entry].read(wanted)

    @cache
    def planned_rows(experiment: str) -> Rows:
        rows = designs[experiment].outline or [c.factors for c in cells_of(plan, experiment)]
        return Rows(tidy((row, [{}]) for row in rows))

    warnings = [
        f"{name}: {warning}" for name, design in designs.items() for warning in design.warnings
    ]
    choices: dict[str, OpenChoice] = {}  # each is asked once
    flaws = []
    for name in questions:
        found = dry_run(plan, name, outline, setup.root)
        warnings += found.warnings
        flaws += found.flaws
        for choice in found.choices:
            choices.setdefault(choice.message, choice)
    warnings += [f"{name}: {warning}" for name in designs for warning in idle_steps(plan, name)]
    warnings += waiting(plan)
    if not any(experiment.sees_constants for experiment in plan.experiments.values()):
        warnings += [f"Nothing uses the constant {name}." for name in unused_constants(plan)]
    facts = {
        name: {
            "kind": plan.experiments[name].kind,
            "cells": len(cells_of(plan, name)),
            **design.facts,
        }
        for name, design in designs.items()
    }
    tables = {entry: reader.summary() for entry, reader in readers.items() if reader.in_use}
    return Review(facts, list(dict.fromkeys(warnings)), flaws, list(choices.values()), tables)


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
