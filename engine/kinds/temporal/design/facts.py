"""The dry run of a temporal experiment, and its counts of slots, windows and fits."""

import pickle
from collections.abc import Iterator
from concurrent.futures import Future

from .....spec.base import Scalar
from .....spec.errors import BadInput
from .....spec.plan.cells import cells_of
from ....data.streams import open_stream
from ....execution.work import CellFailed, Design, Reply, Setup, Task
from ....execution.workers import open_workers
from ..grid import Planned, plan_cells
from ..simulation.comparators import random_split
from ..timeline import skips
from .fit_count import distinct_fits
from .parameters import ignores_seed
from .warnings import warnings_of


def inspect(setup: Setup, experiment: str) -> Design:
    """Describe the design. If the study's own parts are to be tried, a worker does so."""
    if not setup.plan.experiments[experiment].code_paths():
        return design_of(setup, experiment)
    future: Future[Reply | BaseException] = Future()
    with open_workers(setup, count=1) as workers:
        workers.submit(Task(experiment, design_of, (experiment,)), future.set_result)
        reply = future.result()
    if isinstance(reply, BaseException):
        raise reply
    if reply.state != "complete":
        why = reply.reason.in_full() if reply.reason else reply.state
        raise BadInput(f"experiments.{experiment}: as its own parts were tried, {why}. Mend them.")
    return pickle.loads(reply.value)


def design_of(setup: Setup, experiment: str) -> Design:
    from .dry_run import try_parts

    open_streams(setup, experiment)
    cells = list(plan_cells(setup, cells_of(setup.plan, experiment)))
    warnings = [*try_parts(setup, experiment, cells), *warnings_of(setup, cells)]
    try_splits(cells)
    outline = [
        cell.cell.factors | {"window": window.id}
        for cell in cells
        for window in cell.timeline.windows
    ]
    return Design(dict(facts_of(setup, cells)), list(dict.fromkeys(warnings)), outline)


def open_streams(setup: Setup, experiment: str) -> None:
    """Names every data set that is missing or partial, and not only the first."""
    errors = []
    for name in setup.plan.experiments[experiment].data_names():
        try:
            open_stream(setup, name)
        except BadInput as error:
            errors.append(error)
    if errors:
        raise type(errors[0])("\n".join(map(str, errors)))


def try_splits(cells: list[Planned]) -> None:
    try:
        for cell in {cell.factors._replace(model=""): cell for cell in cells}.values():
            for window in cell.timeline.windows if cell.factors.split != "time" else ():
                random_split(cell.factors, cell.stream.label, window, cell.experiment.ratio)
    except CellFailed as failed:
        raise BadInput(failed.reason.in_full()) from None


def facts_of(setup: Setup, cells: list[Planned]) -> Iterator[tuple[str, Scalar]]:
    by_data = {cell.factors.data: cell for cell in cells}
    yield "windows", sum(len(cell.timeline.windows) for cell in by_data.values())
    fits, is_exact = distinct_fits(cells)
    yield "distinct fits" if is_exact else "distinct fits, at most", fits
    for name, cell in {cell.factors.model: cell for cell in cells}.items():
        if ignores_seed(setup, cell.experiment.models[name]):
            yield f"{name}: seeds", "change only the rows drawn; the model ignores them"
    for name, cell in by_data.items():
        yield from ((f"{name}: {fact}", value) for fact, value in data_facts(cell) if value)


def data_facts(cell: Planned) -> Iterator[tuple[str, Scalar]]:
    slots, windows = cell.timeline.slots, cell.timeline.windows
    evaluated = [slot for window in windows for slot in window.test]
    yield "slots", len(slots)
    yield "passing slots", sum(slot.skipped is None for slot in slots)
    if any(slot.skipped for slot in slots):
        yield "skipped slots", skips(slots)
    yield "windows", len(windows)
    yield "excluded windows (one evaluation slot)", cell.timeline.excluded
    yield "runs too short for a window", cell.timeline.short_runs
    yield "evaluated rows", sum(slot.evaluated for slot in evaluated)
    yield "evaluated slots below the target ratio", sum(slot.below_target for slot in evaluated)
    yield "rows outside the slots", len(cell.stream.label) - sum(len(slot.rows) for slot in slots)
    yield "rows dated by their month", cell.stream.stand_ins
    for reason, count in cell.stream.dropped.items():
        yield f"rows dropped ({reason.replace('_', ' ')})", count
