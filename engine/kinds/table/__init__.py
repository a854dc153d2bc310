"""The `table` experiment. It stores no measurement, because its file may be private."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import polars as pl

from ....spec.errors import BadInput
from ....spec.expressions.depends import questions_for
from ....spec.loading.tree import PlanMistake
from ....spec.model.cells import Cell
from ....spec.spelling import loosely, nearest
from ...data.tables.column import Column
from ...data.tables.source import DataSet
from ...data.tables.typed import Usage, typed
from ...execution.work import Design, Job, Measured, Setup, Steps
from .traced import FileUsages

Wanted = Callable[[str], bool]


def inspect(setup: Setup, experiment: str) -> Design:
    data = setup.plan.data[data_of(setup, experiment)]
    if is_awaited(setup, experiment):
        return Design({"rows to arrive": " to ".join(map(str, data.sizes())) or "sealed"})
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


class Reader:
    """Opens the table once for all questions, and types a column once for each use of it."""

    def __init__(self, setup: Setup, experiment: str) -> None:
        self.setup, self.experiment = setup, experiment
        self.known: dict[tuple[str, str], pl.Series] = {}  # by name and use

    @cached_property
    def source(self) -> DataSet:
        return DataSet(self.setup, data_of(self.setup, self.experiment))

    def read(self, question: str | None = None, also: Wanted | None = None) -> pl.DataFrame:
        """The columns that a question uses, or all of them do. Empty until the file arrives.

        A column's type can follow its use, so a question that is added later must have no say in
        it. `also` chooses more columns by their names.
        """
        if is_awaited(self.setup, self.experiment):
            return pl.DataFrame()
        plan, source = self.setup.plan, self.source
        questions = questions_for(plan, question) if question else plan.questions
        used = FileUsages(plan, self.experiment, questions)
        require_columns(source, used)
        keys = [key for key, name in used.names.items() if key in used.required or name in source]
        found = self.typed({used.names[key]: used.usage[key] for key in keys})
        spare = other_names(source, [*found, *used.made]) if also else []
        names = other_names(source, found) if used.every else list(filter(also, spare))
        others = source.columns(names, source.rows) if names else []
        return pl.DataFrame(found | {c.name: as_it_is(c) for c in others}, height=len(source.rows))

    def typed(self, usages: dict[str, Usage]) -> dict[str, pl.Series]:
        keys = {name: (name, repr(usage)) for name, usage in usages.items()}
        new = [name for name in keys if keys[name] not in self.known]
        for column in self.source.columns(new, self.source.rows):
            self.known[keys[column.name]] = typed(column, usages[column.name])
        return {name: self.known[key] for name, key in keys.items()}


def is_awaited(setup: Setup, experiment: str) -> bool:
    data = setup.plan.data[data_of(setup, experiment)]
    return data.may_arrive_later() and not all(setup.pins.get(path) for path in data.paths())


def data_of(setup: Setup, experiment: str) -> str:
    return setup.plan.experiments[experiment].data_names()[0]


def require_columns(source: DataSet, used: FileUsages) -> None:
    for key, place in used.places.items():
        if (name := used.names[key]) not in source:
            hint = nearest(name, used.made)
            why = f"There is no column {name!r}.{hint}" if hint else source.headers[0].lacks(name)
            raise PlanMistake(place, str(why))


def other_names(source: DataSet, read: Iterable[str]) -> list[str]:
    """Without those that are nameless or stand twice."""
    files, taken = [*source.headers, *filter(None, [source.joined])], {"", *map(loosely, read)}
    names = (n.strip() for h in files for n in h.table.names if len(h.positions(n.strip())) == 1)
    return list({loosely(name): name for name in names if loosely(name) not in taken}.values())


def as_it_is(column: Column) -> pl.Series:
    """The plan does not say how a function uses a column, so one of mixed values stays text."""
    try:
        return typed(column, Usage())
    except BadInput:
        return column.text
