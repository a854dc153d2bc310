"""A table's schema: what each column is, from `dialect.types` and the file alone.

No question has a say in it. An operation that takes another type than the column has asks for a
conversion, as in `mean(hour)` of `08` or `group == 'Drug'` of labelled codes. That serves the one
operation, and leaves the column as it is for every other.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from ...spec.errors import BadInput
from ...spec.expressions.evaluator import Need

ColumnType = Literal["number", "text", "boolean", "date"]
# Gives the column for an operation, or None where its values serve as they are.
Conversion = Callable[[Need], pl.Series | None]

ISO_DATE = r"\d{4}-\d\d-\d\d(T[\d:.]+)?"
MICROSECONDS_A_DAY = 86_400_000_000


def _nothing(_: object) -> None:
    return None


@dataclass(frozen=True)
class ColumnSchema:
    type: ColumnType
    labels: Mapping[str, str] = field(default_factory=dict)  # of SPSS and Stata, by code
    role: Literal["person"] | None = None
    convert: Conversion = _nothing
    locate: Callable[[str], str | None] = _nothing  # the file and line of a label
    # Words the key that would register it as some type. None where no file holds it.
    registering: Callable[[str], str] | None = None
    is_registered: bool = False
    # Why it is text although most of it is not. It can only be compared with text.
    fault: str | None = None
    # What the file leaves open, for `lock` to ask: wherever it is used, or in a formula.
    open_value: str | None = None
    open_term: str | None = None

    def at(self, rows: np.ndarray | pl.Series) -> "ColumnSchema":
        """Pass the schema on to some of the rows."""

        def convert(need: Need) -> pl.Series | None:
            converted = self.convert(need)
            return None if converted is None else converted.gather(rows)

        return replace(self, convert=convert)

    def converts_as(self, other: "ColumnSchema") -> bool:
        """Whether two readings of a column, with equal values, also have equal conversions."""
        if (self.type, self.labels, self.open_term) != (other.type, other.labels, other.open_term):
            return False
        # A model may take a column of yes and no for categories, unless its type is registered.
        if self.type == "boolean" and self.is_registered != other.is_registered:
            return False
        # `NA` is the one label that a word of the plan can keep from being a blank.
        ours, theirs = (each.convert(frozenset(["NA"])) for each in (self, other))
        if ours is None or theirs is None:
            return ours is theirs
        return ours.equals(theirs)


Schema = Mapping[str, ColumnSchema]  # by the column's name in its frame


def schema_of(values: pl.Series) -> ColumnSchema:
    """Describe a column that no file holds: one that a program wrote, or that a step made."""
    if values.dtype == pl.Boolean:
        return ColumnSchema("boolean")
    if values.dtype.is_numeric() or values.dtype == pl.Null:
        return ColumnSchema("number")

    def convert(need: Need) -> pl.Series | None:
        if need != "number":
            return None
        text = iso_text(values)
        is_dated = text.count() and text.str.contains(f"^{ISO_DATE}$").all()
        return days_of(text) if is_dated else None

    is_date = values.dtype in (pl.Date, pl.Datetime)
    return ColumnSchema("date" if is_date else "text", convert=convert)


def end_to_end(
    parts: Sequence[tuple[pl.Series, ColumnSchema]], whole: pl.Series, *, across_files: bool = False
) -> ColumnSchema:
    """Describe `whole`, which is these columns one after the other."""
    schemas = [schema for values, schema in parts if values.count()]

    labels = [pair for schema in schemas for pair in schema.labels.items()]
    do_codes_clash = len(set(labels)) > len(dict(labels))

    def convert(need: Need) -> pl.Series | None:
        if do_codes_clash and need == "number" and across_files:
            raise BadInput(clashing_codes(whole.name))
        converted = [schema.convert(need) for _, schema in parts]
        is_alike = len({schema.type for schema in schemas}) < 2
        if all(each is None for each in converted) and (is_alike or need != "number"):
            return None
        pairs = zip(parts, converted, strict=True)
        frames = [pl.DataFrame({"x": own if new is None else new}) for (own, _), new in pairs]
        return pl.concat(frames, how="vertical_relaxed").to_series()

    def first(texts: Sequence[str | None]) -> str | None:
        return next(filter(None, texts), None)

    types: set[ColumnType] = {schema.type for schema in schemas}
    return ColumnSchema(
        types.pop() if len(types) == 1 else schema_of(whole).type,
        dict(labels),
        convert=convert,
        locate=lambda label: first([schema.locate(label) for schema in schemas]),
        is_registered=bool(schemas) and all(schema.is_registered for schema in schemas),
        fault=first([schema.fault for schema in schemas]),
        open_value=first([schema.open_value for schema in schemas]),
        open_term=first([schema.open_term for schema in schemas]),
    )


def clashing_codes(name: str) -> str:
    return (
        f"The files give one code of '{name}' different labels, so its codes are no quantity. "
        "Compare it with its labels, or `recode` them to numbers in a sample."
    )


def dates_of(days: np.ndarray) -> pl.Series:
    """Turn days since 1970 into ISO text, to the millisecond that such a number still holds."""
    milliseconds = pl.Series(days * (MICROSECONDS_A_DAY / 1000), nan_to_null=True).round()
    return iso_text(milliseconds.cast(pl.Int64, strict=False).cast(pl.Datetime("ms")))


def iso_text(values: pl.Series) -> pl.Series:
    """Write values as text. Dates become ISO 8601 in UTC, which sorts by time."""
    if not isinstance(values.dtype, pl.Datetime):
        return values.cast(pl.String)
    times = values.dt.convert_time_zone("UTC") if values.dtype.time_zone else values
    are_days = (times == times.dt.truncate("1d")).all()
    return times.dt.to_string("%Y-%m-%d" if are_days else "%Y-%m-%dT%H:%M:%S%.f")


def days_of(dates: pl.Series) -> pl.Series:
    """Count the days from 1970 to each date in ISO text. Hours are a fraction."""
    instants = dates.str.replace(r"^(.{10})$", "${1}T00:00:00")
    times = instants.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False)
    return times.dt.epoch("us") / MICROSECONDS_A_DAY
