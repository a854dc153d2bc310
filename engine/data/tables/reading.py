"""From an entry of `data` to the rows that a question starts from, with their schema."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import polars as pl

from ....spec.compiled.wanted import WantedColumns
from ....spec.digest import digest_of
from ....spec.loading.tree import PlanMistake
from ....spec.plan.data import Data
from ....spec.spelling import name_key, nearest
from ....spec.stored import brief, without
from ...execution.work import SCHEMAS, Setup
from ..formats.sheet import Found
from ..rows import Rows
from ..schema import ColumnSchema, ColumnType, Schema
from .source import DataSet
from .typed import TypedColumn

PEOPLE = "participant|subject|subj|person|patient|respondent|user|worker|student|child|animal|ppt"
NUMBERED = "id|no|nr|num|number|code"
# Also as the exports of Gorilla, Prolific, REDCap and CDISC name it.
PERSON = re.compile(
    rf"({PEOPLE})((private|public)?({NUMBERED}))?|(prolific)?p?id|(record|study)id|usubjid"
)
FEW_ANSWERS = 3  # with no more values than this, `patient` or `student` is an answer and no id


class TableInUse(NamedTuple):
    """What a lock shows and stores of a table."""

    schema: Schema
    stored: dict[str, dict]  # the schema, for the record
    reading: str  # the digest under which it is stored
    file: str  # the digest of the first file, whose dialect holds it
    dialect: Found
    likely_person: Callable[[], str | None]


class TableReader:
    """Opens a table once for all questions, and types each column once."""

    def __init__(self, setup: Setup, entry: str) -> None:
        self.setup, self.entry, self.data = setup, entry, setup.plan.data[entry]
        self._columns: dict[str, tuple[pl.Series, ColumnSchema]] = {}
        self.in_use: dict[str, ColumnSchema] = {}  # those that the plan has named so far

    @cached_property
    def source(self) -> DataSet:
        return DataSet(self.setup, self.entry)

    def read(self, wanted: WantedColumns) -> Rows:
        """Read the columns under the plan's names, and any others under the file's."""
        people = self.data.person_columns()
        for name in people:
            self._require(name, ("data", self.entry, "person"), [])
        for name, location in wanted.required.items():
            self._require(name, location, wanted.made)
        present = [name for name in wanted.optional if name in self.source]
        named = [*wanted.required, *present]
        names = self._distinct([*named, *(self.file_names() if wanted.every else ()), *people])
        self._type([name for name in names if name not in self._columns])
        schema = {name: self._columns[name][1] for name in names}
        in_use = self._distinct([*self.in_use, *people, *named])
        self._type([name for name in in_use if name not in self._columns])
        self.in_use = {name: self._columns[name][1] for name in in_use}
        values = {name: self._columns[name][0] for name in names}
        return Rows(pl.DataFrame(values, height=len(self.source.rows)), schema=schema)

    def file_names(self) -> list[str]:
        """List the columns as the files name them, but for those that are nameless or twice."""
        return [
            name.strip()
            for headers in self.source.all_headers
            for name in headers.table.names
            if name_key(name) and len(headers.positions(name.strip())) == 1
        ]

    def summary(self) -> TableInUse:
        first = self.source.tables[0]
        return TableInUse(
            schema=self.in_use,
            stored=as_stored(self.in_use),
            reading=self._reading,
            file=self.setup.pins[str(self.data.path)][first.file.name],
            dialect=first.found,
            likely_person=cache(self._likely_person),
        )

    def _likely_person(self) -> str | None:
        """Guess by its name at a column of people who have several rows. It only words a hint."""
        if self.data.person is not None:
            return None
        for name in self.file_names():
            if PERSON.fullmatch(name_key(name)):
                values = self.source.column(name).values.drop_nulls()
                if FEW_ANSWERS < values.n_unique() < len(values):
                    return name
        return None

    def _require(self, name: str, location: tuple, made: list[str]) -> None:
        if name in self.source:
            return
        if hint := nearest(name, made):
            raise PlanMistake(location, f"There is no column {name!r}.{hint}")
        raise PlanMistake(location, str(self.source.headers[0].lacks(name)))

    def _distinct(self, names: Iterable[str]) -> list[str]:
        """Keep the first spelling of each column. A file may itself tell `q_1` from `q1`."""
        spellings: dict[tuple, str] = {}
        for name in names:
            spellings.setdefault((name_key(name), self.source.position(name)), name)
        return list(spellings.values())

    def _type(self, names: list[str]) -> None:
        people = set(map(name_key, self.data.person_columns()))
        for column in self.source.columns(names, self.source.rows) if names else ():
            key = name_key(column.name)
            typed = TypedColumn(column, self._stored_types.get(column.name))
            role = "person" if key in people else None
            self._columns[column.name] = typed.values, replace(typed.schema(), role=role)

    @cached_property
    def _reading(self) -> str:
        """A digest of all that the types follow from: the files, and how the entry reads them."""
        files = [dict(self.setup.pins.get(path, {})) for path in self.data.paths()]
        return digest_of([files, without(brief(self.data, "data"), Data.idle_keys)])[:16]

    @cached_property
    def _stored(self) -> Mapping[str, dict]:
        return self.source.tables[0].found.get(SCHEMAS, {}).get(self._reading, {})

    @cached_property
    def _stored_types(self) -> dict[str, ColumnType]:
        return {name: column["type"] for name, column in self._stored.items()}


def as_stored(schema: Schema) -> dict[str, dict]:
    """Write a schema for the record. Value labels stay in the pinned file, which may be private."""
    stored: dict[str, dict] = {}
    for name, column in schema.items():
        if column.fault:  # it has no type of its own
            continue
        stored[name] = {"type": column.type}
        if column.labels:
            stored[name]["labels"] = len(column.labels)
        if column.role:
            stored[name]["role"] = column.role
    return stored
