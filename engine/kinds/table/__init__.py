"""The `table` experiment. It stores no measurement, because its file may be private."""

from collections.abc import Iterable, Sequence

import polars as pl

from ....spec.expressions.depends import questions_for
from ....spec.model.cells import Cell
from ...data.tables.source import DataSet
from ...data.tables.typed import typed
from ...execution.work import Design, Job, Measured, Setup, Steps
from .usage import Usages


def inspect(setup: Setup, experiment: str) -> Design:
    data = setup.plan.data[data_of(setup, experiment)]
    if is_awaited(setup, experiment):
        return Design({"rows to arrive": " to ".join(map(str, data.sizes()))})
    source = DataSet(setup, data_of(setup, experiment))
    flaws = [
        f"`only` leaves {count:,} rows of {data.path} out as {reason}."
        for reason, count in source.undecided.items()
    ]
    return Design({"rows": len(source.rows)}, flaws)


def jobs(setup: Setup, cells: Sequence[Cell]) -> Iterable[Job]:
    return [Job(cell, opened()) for cell in cells]


def opened() -> Steps:
    """The cell only puts on record that the file has been used."""
    yield from ()
    return Measured({})


def read(setup: Setup, experiment: str, question: str | None = None) -> pl.DataFrame:
    """The columns that a question uses, or all of them do. Empty until the file arrives.

    A column's type can follow its use, so a question that is added later must have no say in it.
    """
    if is_awaited(setup, experiment):
        return pl.DataFrame()
    questions = questions_for(setup.plan, question) if question else setup.plan.questions
    source = DataSet(setup, data_of(setup, experiment))
    return rows_of(source, Usages(setup.plan, experiment, questions))


def is_awaited(setup: Setup, experiment: str) -> bool:
    data = setup.plan.data[data_of(setup, experiment)]
    return data.may_arrive_later() and not all(setup.pins.get(path) for path in data.paths())


def data_of(setup: Setup, experiment: str) -> str:
    return setup.plan.experiments[experiment].data_names()[0]


def rows_of(source: DataSet, used: Usages) -> pl.DataFrame:
    keys = [key for key, name in used.names.items() if key in used.required or name in source]
    columns = source.columns([used.names[key] for key in keys], source.rows)
    return pl.DataFrame(
        {c.name: typed(c, used.usage[key]) for key, c in zip(keys, columns, strict=True)},
        height=len(source.rows),
    )
