"""The `table` experiment. It stores no measurement, because its file may be private."""

from collections.abc import Iterable, Sequence

import polars as pl

from ....spec.compiled.steps import collected_tables
from ....spec.compiled.wanted import WantedColumns
from ....spec.plan.cells import Cell
from ...data.rows import Rows
from ...data.tables.reading import TableReader
from ...data.tables.source import DataSet
from ...execution.work import Design, Job, Measured, Setup, Steps


def inspect(setup: Setup, experiment: str) -> Design:
    data = setup.plan.data[data_of(setup, experiment)]
    if is_awaited(setup, experiment) and data.blind:
        return Design({"blind": ", ".join(data.blind)})
    if is_awaited(setup, experiment):
        unsized = "sealed" if data.sha256 else "until the sample has its size"
        return Design({"rows to arrive": " to ".join(map(str, data.sizes())) or unsized})
    source = DataSet(setup, data_of(setup, experiment))
    warnings = [
        f"`only` leaves {count:,} rows of {data.path} out as {reason}."
        for reason, count in source.undecided.items()
    ]
    return Design({"rows": len(source.rows)}, warnings)


def jobs(setup: Setup, cells: Sequence[Cell]) -> Iterable[Job]:
    return [Job(cell, opened()) for cell in cells]


def opened() -> Steps:
    """The cell only puts on record that the file has been used."""
    yield from ()
    return Measured({})


class Reader(TableReader):
    def __init__(self, setup: Setup, experiment: str) -> None:
        super().__init__(setup, data_of(setup, experiment))
        self.is_awaited = is_awaited(setup, experiment)

    def read(self, wanted: WantedColumns) -> Rows:
        """Give no rows and no columns until the file arrives."""
        return Rows(pl.DataFrame()) if self.is_awaited else super().read(wanted)


def is_awaited(setup: Setup, experiment: str) -> bool:
    data = setup.plan.data[data_of(setup, experiment)]
    is_late = data.may_arrive_later() or data in collected_tables(setup.plan)
    return is_late and not all(setup.pins.get(path) for path in data.paths())


def data_of(setup: Setup, experiment: str) -> str:
    return setup.plan.experiments[experiment].data_names()[0]
