"""The rows of one entry of `data`: its files end to end, joined and filtered."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from ....spec.base import Scalar
from ....spec.errors import BadInput, WrongSize
from ....spec.plan.data import Data, Join
from ....spec.spelling import name_key
from ...execution.work import Setup, Shuffle
from ..formats.readers import file_of, open_table
from ..formats.sheet import Sheet, is_strict
from ..labels import as_planned, near_misses
from .column import Column, column_of
from .dates import is_dates, times
from .headers import Headers, listed
from .joining import end_to_end, found_in, partners_by_key, picked, require_column, whole_column
from .numbers import numbers_or_truths
from .rename import check_labels, with_new_labels, with_new_names
from .shuffle import donors_for
from .typed import registered_type


class DataSet:
    def __init__(self, setup: Setup, name: str) -> None:
        self.name, self.data = name, setup.plan.data[name]
        join = self.data.join
        files = tables_of(setup, self.data, self.data.path)
        files += tables_of(setup, self.data, join.path)[:1] if join else []
        self.headers = with_new_names([Headers(table) for table in files], self.data)
        self.joined = self.headers.pop() if join else None
        self.tables = [headers.table for headers in self.headers]
        self.starts = np.cumsum([0, *(table.height for table in self.tables)])
        self.rows = np.arange(self.starts[-1])  # positions in the files, end to end
        self.undecided: dict[str, int] = {}  # rows that `only` left out for a missing value
        self.labels = {name_key(name): new for name, new in self.data.renamed_labels().items()}
        self.blind: set[str] = set()  # the keys of the columns that are shuffled
        for column, labels in self.data.renamed_labels().items():
            check_labels(self.as_spelled(column), labels)
        if join and self.joined:
            self.partners = self.partners_in(self.joined, join)
        if name in setup.shuffles:
            self.shuffle(setup.shuffles[name])
        for column, wanted in self.data.only.items():
            self.keep(column, wanted if isinstance(wanted, list) else [wanted])
        if name not in setup.any_size:
            self.check_size()

    def __contains__(self, name: str) -> bool:
        return self.is_own(name) or self.is_joined(name)

    @property
    def all_headers(self) -> list[Headers]:
        return [*self.headers, self.joined] if self.joined else self.headers

    def position(self, name: str) -> tuple[int, ...]:
        """Find where a column stands in the first file that has it."""
        found = (headers.positions(name) for headers in self.all_headers)
        return tuple(next(filter(None, found), ()))

    def is_own(self, name: str) -> bool:
        return any(name in headers for headers in self.headers)

    def is_joined(self, name: str) -> bool:
        return self.joined is not None and not self.is_own(name) and name in self.joined

    def column(self, name: str) -> Column:
        return self.columns([name], self.rows)[0]

    def columns(self, names: Sequence[str], rows: np.ndarray) -> list[Column]:
        """At some ascending positions."""
        in_sight = [name for name in names if not (self.blind and self.keys_of(name) & self.blind)]
        found = dict(zip(in_sight, self.true_columns(in_sight, rows), strict=True))
        return [found.get(name) or self.shuffled_column(name, rows) for name in names]

    def keys_of(self, name: str) -> set[str]:
        """Give the keys of the headers that a name stands for, also as an alias or by number."""
        return {
            name_key(headers.table.names[at])
            for headers in self.all_headers
            for at in headers.positions(name)
        }

    def shuffle(self, shuffle: Shuffle) -> None:
        """Deal the blind columns anew, among all the people of the files and before `only`."""
        names = sorted({*self.data.blind, *(name for name in shuffle.columns if name in self)})
        ids = self.texts(self.data.person_columns())
        people = [repr(each if any(each) else row) for row, each in enumerate(ids)]
        self.people = len(set(people))
        if shuffle.columns and not names:
            raise self.headers[0].lacks(min(shuffle.columns))
        if shuffle.columns:
            self.donors = donors_for(self.texts(names), people, shuffle.counted)
            self.blind = {key for name in names for key in self.keys_of(name)}

    def texts(self, names: Sequence[str]) -> list[tuple[str, ...]]:
        columns = [each.text.fill_null("") for each in self.true_columns(names, self.rows)]
        return list(zip(*columns, strict=True)) or [()] * len(self.rows)

    def shuffled_column(self, name: str, rows: np.ndarray) -> Column:
        [whole] = self.true_columns([name], np.arange(self.starts[-1]))
        donors = self.donors[rows]
        return replace(
            whole,
            values=whole.values.gather(donors),
            labels=None if whole.labels is None else whole.labels.gather(donors),
            place=lambda _: f"{self.data.path}, in a row that the blind hides",
        )

    def true_columns(self, names: Sequence[str], rows: np.ndarray) -> list[Column]:
        own = self.own_columns([name for name in names if not self.is_joined(name)], rows)
        return [self.relabelled(own.get(name) or self.joined_column(name, rows)) for name in names]

    def relabelled(self, column: Column) -> Column:
        labels = self.labels.get(name_key(column.name))
        return with_new_labels(column, labels) if labels else column

    def as_spelled(self, name: str) -> Column:
        if self.joined and self.is_joined(name):
            return whole_column(self.joined, name)
        return self.own_columns([name], self.rows)[name]

    def own_columns(self, names: Sequence[str], rows: np.ndarray) -> dict[str, Column]:
        shares = np.split(rows, np.searchsorted(rows, self.starts[1:-1]))
        used = [at for at, share in enumerate(shares) if len(share)]
        for name in names:
            require_column(self.headers, name)
        pieces = [picked(self.headers[at], names, shares[at] - self.starts[at]) for at in used]
        file, found = self.tables[used[0]].file, found_in([self.tables[at] for at in used])
        return {
            name: column_of(name, end_to_end(parts), file, found, lambda i: self.place(rows[i]))
            for name, *parts in zip(names, *pieces, strict=True)
        }

    def joined_column(self, name: str, rows: np.ndarray) -> Column:
        assert self.joined is not None
        table, partners = self.joined.table, self.partners.gather(rows)

        def place(row: int) -> str:
            if partners[row] is None:
                return f"{self.place(rows[row])}, which has no match in {table.file.name}"
            return f"{table.file.name}, {table.place(partners[row])}"

        [values] = table.read([self.joined.position(name)], 0, table.height)
        return column_of(name, values.gather(partners), table.file, table.found, place)

    def place(self, position: int) -> str:
        at = int(np.searchsorted(self.starts, position, side="right")) - 1
        table = self.tables[at]
        return f"{table.file.name}, {table.place(int(position - self.starts[at]))}"

    def partners_in(self, joined: Headers, join: Join) -> pl.Series:
        """Each row's position in the joined table, or null."""
        if join.key is None:
            if joined.table.height != len(self.rows):
                raise BadInput(
                    f"{join.path} has {joined.table.height:,} rows and {self.data.path} has "
                    f"{len(self.rows):,}, so they cannot be joined row by row. Check that both "
                    "are whole, or register `join.key`."
                )
            return pl.Series(self.rows)
        its_keys = self.relabelled(whole_column(joined, join.its_key or join.key))
        return partners_by_key(
            self.column(join.key), its_keys, self.wanted_in(joined), join.duplicates
        )

    def wanted_in(self, joined: Headers) -> np.ndarray:
        """Mark the rows of the joined table that `only` would keep."""
        is_wanted = np.ones(joined.table.height, bool)
        blind = set(map(name_key, self.data.blind))  # their true values may choose nothing
        for name, value in self.data.only.items():
            if self.is_joined(name) and name_key(name) not in blind:
                wanted = value if isinstance(value, list) else [value]
                column = self.relabelled(whole_column(joined, name)).without_na(wanted)
                text = text_beside(column, wanted)
                is_wanted &= np.any([equal_to(column, text, each) for each in wanted], axis=0)
        return is_wanted

    def keep(self, name: str, wanted: Sequence[Scalar]) -> None:
        column = self.column(name).without_na(wanted)
        words = {value for value in wanted if isinstance(value, str)}
        text = text_beside(column, wanted)
        if is_strict(column.found) and not registered_type(column):
            for label, word in near_misses(text, words):
                column.worded().refuse(
                    text == label,
                    f"differs only in letter case from the plan's {word!r}. Register `rename: "
                    f"{{{name}: {{{label}: {word}}}}}`, or `{column.file.key}.types: "
                    f"{{{name}: text}}` if they are two values.",
                )
        matches = [equal_to(column, text, value) for value in wanted]
        for value, match in zip(wanted, matches, strict=True):
            if not match.any():
                seen = column.worded().text.drop_nulls().unique(maintain_order=True).to_list()
                raise BadInput(
                    f"No row of {self.data.path} has {value!r} in {name!r}, as "
                    f"`data.{self.name}.only` asks. It has {listed(seen)}; `rename` respells one."
                )
        if missing := column.text.null_count():
            self.undecided[f"missing_{name}"] = missing
        self.rows = self.rows[np.any(matches, axis=0)]

    def check_size(self) -> None:
        sizes = self.data.sizes()
        if sizes and not sizes[0] <= len(self.rows) <= sizes[-1]:
            raise WrongSize(
                f"{self.data.path} has {len(self.rows):,} rows, but `data.{self.name}.rows` "
                f"registers {' to '.join(f'{size:,}' for size in sizes)}. It is not analysed at "
                "any other size: complete the data, or change the size in an addendum."
            )


def tables_of(setup: Setup, data: Data, path: str | None) -> list[Sheet]:
    names = setup.pins.get(path or "")
    if not names:
        origin = f" Get it from: {data.source}" if data.source else ""
        raise BadInput(f"{path} is not there yet. Put it in the study's folder.{origin}")
    own = [name for name in names if is_own(data, path, name)] or names
    tables = [open_table(file_of(setup.root, data, name), setup.dialects.get(name)) for name in own]
    if not any(table.height for table in tables):
        raise BadInput(f"{path} has no rows. Check that it is the right file.")
    return tables


def is_own(data: Data, path: str | None, name: str) -> bool:
    """A pattern may catch the joined file too."""
    return not data.join or path == data.join.path or Path(name) != Path(data.join.path)


def text_beside(column: Column, wanted: Sequence[Scalar]) -> pl.Series:
    """Give a column's text as it is compared with these values of the plan."""
    words = {value for value in wanted if isinstance(value, str)}
    return as_planned(column.worded().text, words) if words else column.text


def equal_to(column: Column, text: pl.Series, value: Scalar) -> np.ndarray:
    if not isinstance(value, str):
        return numbers_or_truths(column).eq_missing(float(value)).to_numpy()
    if re.fullmatch(r"\d{4}-\d\d-\d\d", value) and is_dates(column):
        text = times(column).dt.to_string("%Y-%m-%d")  # a day includes its hours
    return text.eq_missing(value).to_numpy()
