"""The `scan` kind: one task per volume, which serves the cells of all its arms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import cast

from ....spec.digest import digest_of
from ....spec.errors import BadInput
from ....spec.kinds.scan import RUNS, ScanExperiment
from ....spec.plan.cells import Cell, cells_of
from ...execution.work import Design, Job, Measured, Setup, Steps, Task


def inspect(setup: Setup, experiment: str) -> Design:
    """Reads no volume and touches no network."""
    scan = scan_named(setup, experiment)
    if absent := [name for name in ("zarr", "requests") if not find_spec(name)]:
        raise BadInput(
            f"experiments.{experiment}: reading volumes needs {' and '.join(absent)}. "
            "Install prereg with its `scan` extra: pip install '.[scan]' in its source folder."
        )
    if not scan.is_remote and not (setup.root / scan.location).is_dir():
        raise BadInput(
            f"experiments.{experiment}.location: there is no folder {scan.location}. "
            "Put the volumes there, or a link to them."
        )
    cells = cells_of(setup.plan, experiment)
    return Design(
        facts={"volumes": len(scan.volumes)},
        warnings=list(warnings(scan)),
        outline=[{**cell.factors, "run": run} for cell in cells for run in RUNS],
    )


def warnings(scan: ScanExperiment) -> Iterator[str]:
    most = scan.sampling.spread**3 // 2 * min(scan.sampling.per_shard, scan.sampling.tries)
    for chunks in scan.chunks:
        if chunks > most:
            yield f"No volume can give both runs {chunks} chunks: the sampling allows {most}."


def jobs(setup: Setup, cells: Sequence[Cell]) -> Iterator[Job]:
    by_reading: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        settings = scan_named(setup, cell.experiment).settings(setup.plan.data, cell.factors)
        by_reading[digest_of([settings, cell.factors["volume"]])].append(cell)
    for reading, arms in by_reading.items():
        experiment, volume = arms[0].experiment, arms[0].factors["volume"]
        sizes = sorted({int(cell.factors["chunks"]) for cell in arms})
        memory = scan_named(setup, experiment).memory_bytes()
        task = Task(digest_of([reading, sizes]), read, (experiment, volume, sizes), memory=memory)
        yield from (Job(cell, steps(task, int(cell.factors["chunks"]))) for cell in arms)


def steps(task: Task, chunks: int) -> Steps:
    (arms,) = yield [task]
    return arms[chunks]


def read(setup: Setup, experiment: str, volume: str, sizes: list[int]) -> dict[int, Measured]:
    from .resample import resample

    return resample(setup.root, scan_named(setup, experiment), volume, sizes)


def scan_named(setup: Setup, experiment: str) -> ScanExperiment:
    return cast(ScanExperiment, setup.plan.experiments[experiment])
