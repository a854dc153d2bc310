"""The `command` experiment: the researcher's own program, once per cell."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from ....spec.kinds.command import CommandExperiment
from ....spec.plan.cells import Cell
from ...execution.work import Design, Job, Measured, Setup, Steps, Task
from .folder import code_of
from .inspection import check_command
from .program import run_program

CELL_VARIABLE = b"PREREG_CELL"


def inspect(setup: Setup, experiment: str) -> Design:
    return Design(warnings=check_command(setup, experiment))


def jobs(setup: Setup, cells: Sequence[Cell]) -> Iterator[Job]:
    known: dict[str, Measured] = {}
    for cell in cells:
        experiment = cast(CommandExperiment, setup.plan.experiments[cell.experiment])
        if cell.experiment not in known:
            known[cell.experiment] = constants_read(setup, cell.experiment, experiment)
        task = Task(
            f"command {cell.key.decode()}",
            run_program,
            (cell,),
            seconds=experiment.timeout,
            memory=experiment.memory_bytes(),
            external=True,
        )
        yield Job(cell, steps(task, known[cell.experiment]))


def steps(task: Task, blank: Measured) -> Steps:
    [measured] = yield [task]
    return replace(measured, constants=blank.constants, reads_all=blank.reads_all)


def constants_read(setup: Setup, name: str, experiment: CommandExperiment) -> Measured:
    """A cell is stale when one of these changes, so a threshold of a rule is best left out."""
    code = code_of(setup, experiment)
    reads_all = (
        not code
        or CELL_VARIABLE in os.fsencode(str(experiment.command))
        or any(CELL_VARIABLE in (setup.root / file).read_bytes() for file in code)
    )
    read = [
        n for n in sorted(setup.constants(name)) if reads_all or n in experiment.constant_names()
    ]
    return Measured({}, constants=read, reads_all=reads_all)
