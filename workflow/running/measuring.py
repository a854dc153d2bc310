"""Running cells, with every attempt on record."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain

from ...engine.execution.work import Outcome, Setup
from ...engine.execution.workers.devices import DEVICE_VARIABLE
from ...engine.kinds import Kind, kind_of
from ...engine.versions import library_versions
from ...guard.ledger.events import Attempt, Completed, Interrupted, Started, of_type
from ...guard.recording import Recorder
from ...guard.standing.cells import shrink
from ...guard.standing.cells.attempts import CellRecord
from ...spec.errors import BadInput, Incomplete, PreregError, Refused
from ...spec.layout import REGISTERED
from ...spec.plan.cells import Cell
from ...spec.plan.plan import Plan
from ..checkout import Checkout, Observer
from ..inputs import files_of
from ..seen_tables import table_digests
from ..stages.supplying import Run, off_the_record
from .attempt_events import event_of
from .live import Progress, live_folder
from .untouched import while_untouched


@dataclass(frozen=True)
class Compute:
    workers: int | None = None
    scheduler: str | None = None
    devices: Sequence[str] = ()  # each running task has one to itself

    def check(self, plan: Plan, experiments: Sequence[str], *, registered: bool = True) -> None:
        if self.workers is not None and self.workers < 1:
            raise BadInput(f"--workers must be at least 1, not {self.workers}.")
        for name in experiments if self.devices else ():
            if DEVICE_VARIABLE in plan.experiments[name].variable_names():
                raise Refused(
                    f"Refusing to run: experiments.{name}.variables registers {DEVICE_VARIABLE}. "
                    "Leave out --devices."
                )
        for name in experiments if registered and self.workers else ():
            if (count := plan.experiments[name].workers) not in (None, self.workers):
                raise Refused(
                    f"Refusing to run: experiments.{name}.workers: registered {count}, now "
                    f"{self.workers}. Leave out --workers."
                )


def outcomes(
    setup: Setup, cells: Sequence[Cell], compute: Compute, observer: Observer
) -> Generator[Outcome]:
    """All cells that may run side by side go in one batch, so that they share their work."""
    from ...engine.execution.schedule import execute
    from ...engine.execution.workers import open_workers

    batches: dict[int | None, dict[Kind, list[Cell]]] = {}
    for cell in cells:
        spec = setup.plan.experiments[cell.experiment]
        batches.setdefault(compute.workers or spec.workers, {}).setdefault(
            kind_of(spec), []
        ).append(cell)
    title = ", ".join(dict.fromkeys(cell.experiment for cell in cells))
    with observer.progress(len(cells), title) as advance:
        for count, kinds in batches.items():
            jobs = chain.from_iterable(kind.jobs(setup, kinds[kind]) for kind in kinds)
            with (
                open_workers(
                    setup, count=count, scheduler=compute.scheduler, devices=compute.devices
                ) as workers,
                closing(execute(jobs, workers)) as ended,
            ):
                for outcome in ended:
                    yield outcome
                    if outcome.state != "started":
                        advance()


def runner(compute: Compute, observer: Observer) -> Run:
    return lambda setup, cells: outcomes(setup, cells, compute, observer)


def measure(
    checkout: Checkout,
    recorder: Recorder,
    setup: Setup,
    arm: str,
    records: Sequence[CellRecord],
    compute: Compute,
    *,
    blind: bool = False,
) -> list[str]:
    """Run cells, and say in our own words why any did not complete. `blind` keeps only failures."""
    unfinished = []
    by_key = {record.cell.key: record for record in records}
    experiments = {record.cell.experiment for record in records}
    libraries = {
        name: library_versions(setup.plan.experiments[name].libraries()) for name in experiments
    }
    paths = {path for record in records for path in record.data | record.code}
    pinned = files_of(checkout, {path: dict(setup.pins[path]) for path in paths})
    run, cells = runner(compute, checkout.observer), [record.cell for record in records]
    private = checkout.private(setup.plan)
    halting = {
        name for name in experiments if arm == REGISTERED and shrink.may_halt(recorder.events, name)
    }
    refuse_after_halt(recorder, setup.plan, halting)
    progress = Progress.of(arm, records)
    progress.show(checkout.study)
    if not blind:
        setup = replace(setup, live=os.path.relpath(live_folder(checkout.study), setup.root))
    with (
        closing(off_the_record(setup, records, run) if blind else run(setup, cells)) as ended,
        noting_interruptions(recorder),
    ):
        for outcome in while_untouched(checkout, pinned, ended):
            name = outcome.cell.experiment
            if outcome.state in ("failed", "interrupted"):
                unfinished.append(f"{outcome.cell}: {outcome.reason or outcome.state}")
            if blind and outcome.state != "failed":
                progress.note(checkout.study, outcome)
                continue
            record = by_key[outcome.cell.key]
            event = event_of(recorder, setup.plan, private, arm, record, outcome, blind=blind)
            if isinstance(event, Completed):
                if (spec := setup.plan.experiments[name]).rows_are_data:
                    registration = replace(checkout.registration(), events=recorder.events)
                    event.table = table_digests(
                        checkout.study, setup, spec.data_names()[0], registration
                    )
                event.libraries, event.halt = (
                    event.libraries or libraries[name],
                    event.halt if name in halting else None,
                )
            recorder.log(event)
            progress.note(checkout.study, outcome)
            if isinstance(event, Completed) and (halt := event.halt):
                raise Incomplete(
                    f"{outcome.cell}: {halt}\n{after_halt(recorder, setup.plan, name)}"
                )
    return unfinished


@contextmanager
def noting_interruptions(recorder: Recorder) -> Iterator[None]:
    """After a kill or a failed write, the `started` events alone tell of them."""
    first = len(recorder.events)
    try:
        yield
    except (KeyboardInterrupt, PreregError):
        last = {
            Cell(e.experiment, e.factors).key: e for e in of_type(recorder.events[first:], Attempt)
        }
        for event in of_type(last.values(), Started):
            recorder.log(Interrupted(**vars(event), reason="the run was stopped"))
        raise


def refuse_after_halt(recorder: Recorder, plan: Plan, experiments: set[str]) -> None:
    for name in sorted(experiments):
        if halts := shrink.open_halts(recorder.events, name):
            raise Refused(
                f"Refusing to run {name}: {halts[0].halt}\n{after_halt(recorder, plan, name)}"
            )


def after_halt(recorder: Recorder, plan: Plan, experiment: str) -> str:
    taken = shrink.steps_taken(plan, recorder.events, experiment)
    go_on = f'`prereg deviate --experiment {experiment} --reason "..."` goes on as it is.'
    for step in plan.experiments[experiment].shrink[len(taken) :]:
        shrinking = f'`prereg deviate --shrink --reason "..."` takes its next step ({step.name})'
        return f"The plan stops the run here. {shrinking}; {go_on}"
    return f"The plan stops the run here, and has no step left to shrink it by. {go_on}"
