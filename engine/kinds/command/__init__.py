"""The `command` experiment: the researcher's own program, once per cell."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from ....spec.kinds.command import CommandExperiment
from ....spec.model.cells import Cell
from ...execution.work import Design, Job, Measured, Setup, Steps, Task
from .folder import Stamp, code_of, data_of, stamp
from .inspection import check_command
from .program import run_program

CELL_VARIABLE = b"PREREG_CELL"


def inspect(setup: Setup, experiment: str) -> Design:
    check_command(setup, experiment)
    return Design()


def jobs(setup: Setup, cells: Sequence[Cell]) -> Iterator[Job]:
    known: dict[str, tuple[Measured, dict[str, Stamp]]] = {}
    for cell in cells:
        experiment = cast(CommandExperiment, setup.plan.experiments[cell.experiment])
        if cell.experiment not in known:
            stamps = {file: stamp(setup.root / file) for file in data_of(setup, experiment)}
            known[cell.experiment] = constants_read(setup, cell.experiment, experiment), stamps
        blank, stamps = known[cell.experiment]
        task = Task(
            f"command {cell.key.decode()}",
            run_program,
            (cell, stamps),
            seconds=experiment.timeout,
            memory=experiment.memory_bytes(),
            external=True,
        )
        yield Job(cell, steps(task, blank))


def steps(task: Task, blank: Measured) -> Steps:
    [(rows, log)] = yield [task]
    return replace(blank, rows={"rows": rows}, log=log)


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
