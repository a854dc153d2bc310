"""Handing artifacts to later cells. One that is lost is made again, and must match."""

import os
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NamedTuple

from ...engine.data.artifacts import folder_of, intact_files
from ...engine.execution.work import Given, Outcome, Setup
from ...guard.ledger.events import Completed, of_type
from ...guard.standing.cells.attempts import CellRecord, Supplies, Supply
from ...spec.errors import BadInput
from ...spec.layout import RESULTS
from ...spec.plan.cells import Cell
from ...spec.reasons import stated

Run = Callable[[Setup, Sequence[Cell]], Generator[Outcome]]
NOT_SHARED = (
    "The artifacts of {} were written, and are not on this machine. On a cluster, put the study "
    "on a disk that all machines share."
)


class Stored(NamedTuple):
    artifacts: Mapping[str, str]
    folder: str
    files: dict


def stored(setup: Setup, cell: Cell, artifacts: Mapping[str, str]) -> Stored | None:
    files = intact_files(
        setup.root / (folder := folder_of(setup.store, cell, artifacts)), artifacts
    )
    return None if files is None else Stored(artifacts, folder, files)


def at_hand(setup: Setup, record: CellRecord) -> Stored | None:
    found = (stored(setup, record.cell, each.artifacts) for each in of_type(record.live, Completed))
    return next(filter(None, found), None)


def just_made(setup: Setup, cell: Cell, artifacts: Mapping[str, str]) -> Stored:
    if not (found := stored(setup, cell, artifacts)):
        raise BadInput(NOT_SHARED.format(cell))
    return found


def sources_of(records: Sequence[CellRecord]) -> dict[bytes, CellRecord]:
    found = (supply.source for record in records for supply in record.needs.given.values())
    return {source.cell.key: source for source in found if source}


def handing(setup: Setup, records: Sequence[CellRecord], kept: Mapping[bytes, Stored]) -> Setup:
    def given(supply: Supply) -> Given:
        found = supply.source and kept[supply.source.cell.key]
        return Given(supply.values, found.folder, found.files) if found else Given(supply.values)

    needs = {r.cell.key: r.needs.given for r in records if r.needs.given}
    return replace(setup, given={k: {n: given(s) for n, s in v.items()} for k, v in needs.items()})


def gathered(
    setup: Setup, records: Sequence[CellRecord], run: Run, announce: Callable[[CellRecord], None]
) -> dict[bytes, Stored]:
    """The artifacts that these cells need. `announce` hears of each cell that must run again."""
    sources = sources_of(records)
    kept = {key: found for key in sources if (found := at_hand(setup, sources[key]))}
    if lost := [record for key, record in sources.items() if key not in kept]:
        for record in lost:
            announce(record)
        earlier = handing(setup, lost, gathered(setup, lost, run, announce))
        faults = {}
        with closing(run(earlier, [record.cell for record in lost])) as ended:
            for outcome in (each for each in ended if each.state != "started"):
                try:
                    kept[outcome.cell.key] = remade(setup, sources[outcome.cell.key], outcome)
                except BadInput as error:  # all are named at once, as each try is a training
                    faults[outcome.cell.key] = str(error)
        if faults:
            raise BadInput("\n".join(faults[key] for key in sources if key in faults))
    return kept


def remade(setup: Setup, record: CellRecord, outcome: Outcome) -> Stored:
    made, recorded = outcome.measured and outcome.measured.artifacts, record.attempt.artifacts
    if made and any(made == each.artifacts for each in of_type(record.live, Completed)):
        return just_made(setup, record.cell, made)
    names = ", ".join(path for path in recorded if not made or made.get(path) != recorded[path])
    why = "it came out otherwise" if made else outcome.why()
    cell = "".join(f" --cell {name}={value}" for name, value in record.cell.factors.items())
    raise BadInput(
        f"The artifact {names} of {record.cell} is lost or altered, and could not be made again: "
        f"{why}. Put back {folder_of(setup.store, record.cell, recorded)}/ from a backup, or from "
        f"whoever ran it. Or measure the cell anew, as a deviation: `prereg invalidate "
        f'{record.cell.experiment}{cell} --reason "..."`.'
    )


def as_supplied(record: CellRecord, kept: Mapping[bytes, Stored]) -> CellRecord:
    """Of two clones' equal attempts, the record names the one whose artifacts are here."""

    def narrowed(source: CellRecord) -> CellRecord:
        artifacts = kept[source.cell.key].artifacts
        return replace(
            source, live=[e for e in of_type(source.live, Completed) if e.artifacts == artifacts]
        )

    given = {
        name: each._replace(source=each.source and narrowed(each.source))
        for name, each in record.needs.given.items()
    }
    return replace(record, needs=Supplies(given))


@contextmanager
def passing_store(setup: Setup, *, shared: bool) -> Iterator[Setup]:
    """For artifacts of which nothing is kept. A cluster's machines share only the study."""
    if not (shared and any(spec.kept_files() for spec in setup.plan.experiments.values())):
        yield replace(setup, store=str(setup.scratch))
        return
    (setup.root / RESULTS).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=setup.root / RESULTS, prefix=".trial-") as place:
        yield replace(setup, store=os.path.relpath(place, setup.root))


def off_the_record(
    setup: Setup, records: Sequence[CellRecord], run: Run, kept: Mapping[bytes, Stored] = {}
) -> Generator[Outcome]:
    """Stage by stage, each on the artifacts that the one before has just made."""
    left, kept, sources = {r.cell.key: r for r in records}, dict(kept), sources_of(records)
    while ready := [r for r in left.values() if sources_of([r]).keys() <= kept.keys()]:
        cells = [left.pop(record.cell.key).cell for record in ready]
        with closing(run(handing(setup, ready, kept), cells)) as ended:
            for outcome in ended:
                if outcome.measured and outcome.cell.key in sources:
                    made = outcome.measured.artifacts
                    kept[outcome.cell.key] = just_made(setup, outcome.cell, made)
                yield outcome
    for record in left.values():
        reason = stated("failed", "a cell that it needs did not complete")
        yield Outcome(record.cell, "failed", reason=reason)
