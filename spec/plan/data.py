"""Where a study's data are and how to read them."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from ..base import Model, Problem, Scalar
from ..methods.entry import listed
from ..spelling import name_key
from .dialect import DETECTED, Dialect
from .slots import Slots, Windows

NO_PERSON = "none"


class Join(Model):
    """A second table, which supplies the columns that the first one lacks."""

    path: str = Field(description="The file, from the study's folder.")
    key: str | None = Field(
        None,
        description="The column to match on, in any letter case. Unset: row i describes row i.",
    )
    its_key: str | None = Field(None, description="That column's name here, if it differs.")
    duplicates: Literal["first", "last"] | None = Field(
        None, description="Which of several matches that `only` leaves counts. Unset: an error."
    )
    dialect: Dialect = Field(DETECTED, description="How this file is spelled.")


class Time(Model):
    """One column, or the parts of a date. A time without an offset is UTC."""

    column: str | None = Field(default=None, description="The column of dates or timestamps.")
    within_month: str | None = Field(
        default=None,
        description="A column of YYYY-MM. Where `column` is missing or lies outside that month, "
        "the month's first instant stands in.",
    )
    year: str | None = Field(default=None, description="The column of years.")
    month: str | None = Field(
        default=None, description="The column of months, as numbers or names."
    )
    day: str | None = Field(
        default=None, description="The column of days. Unset: the first of the month."
    )

    def problems(self) -> Iterator[Problem]:
        whole = self.column and not (self.year or self.month or self.day)
        parts = self.year and self.month and not (self.column or self.within_month)
        if not (whole or parts):
            yield Problem((), "Give either `column`, or `year` and `month` (and `day`).")


class Label(Model):
    column: str = Field(description="The column that holds the class.")
    positive: Scalar = Field(description="The value of the positive class.")
    negative: Scalar | None = Field(
        None, description="The value of the other class. Unset: the commonest other value."
    )


class Id(Model):
    column: str = Field(description="The column whose lower-cased text orders rows of equal time.")
    pattern: str | None = Field(
        None, description="A regular expression that each lower-cased id must match in full."
    )


class Data(Model):
    # With these no measurement changes.
    idle_keys: ClassVar = ("like", "source", "rows", "private", "person", "blind", "stand_in")

    like: str | None = Field(None, description="Another entry whose keys this one inherits.")
    path: str | None = Field(None, description="A file or a pattern, from the study's folder.")
    source: str | None = Field(None, description="Where to get the file; shown if it is missing.")
    rows: int | list[int] | None = Field(
        None, description="The size, or lowest and highest size, of a file that is yet to arrive."
    )
    sha256: str | None = Field(
        None,
        pattern=r"^[0-9a-fA-F]{64}$",
        description="Seals the file: it may arrive after the lock, and no other is accepted.",
    )
    private: bool | None = Field(
        None,
        description="Whether its single rows are kept out of the record. Unset: if git ignores it.",
    )
    person: str | Annotated[list[str], Field(min_length=1)] | None = Field(
        None,
        description="The column or columns that tell one person (or animal, or firm) from another, "
        "or `none` if the rows are about no one.",
    )
    blind: list[str] = Field(
        [],
        description="Columns, such as the arm, whose true values no command uses until `prereg "
        "unblind`. That pins the file, which may arrive after the lock.",
    )
    stand_in: str | None = Field(
        None, description="A file that `run --blind` reads while the real one is absent."
    )
    dialect: Dialect = Field(DETECTED, description="How the file is spelled, where it is unclear.")
    rename: dict[str, str | dict[str, str | int]] = Field(
        {},
        description="From the file's spelling to the plan's, one to one. Text renames a column; a "
        "mapping renames labels of the column that the plan names so.",
    )
    join: Join | None = Field(None, description="A table with further columns for the same rows.")
    only: dict[str, Scalar | Annotated[list[Scalar], Field(min_length=1)]] = Field(
        {},
        description="Columns and values that make a row part of this data set; a list is any of.",
    )
    time: str | Time | None = Field(None, description="The column, or columns, of each row's time.")
    label: Label | None = Field(None, description="The binary class of each row.")
    id: Id | None = Field(None, description="Orders rows of equal time. Unset: the file's order.")
    features: list[str] = Field(
        [],
        description="Numeric columns, patterns such as `feat_*`, or the matrix of an `.npz` file.",
    )
    sparse: bool = Field(False, description="Hold the features as a sparse matrix.")
    drop_invalid: list[Literal["time", "label", "id"]] = Field(
        [], description="Drop and count a row where one of these is malformed. Otherwise: an error."
    )
    drop_midnights_shared_by: int | None = Field(
        None,
        ge=2,
        description="Drop, as placeholders, the rows stamped with a midnight that at least this "
        "many rows share.",
    )
    slots: Slots | None = Field(None, description="How time is cut into slots.")
    windows: Windows | None = Field(None, description="The rolling windows over the slots.")

    def paths(self) -> list[str]:
        """The files, folders and patterns to pin."""
        return [path for path in (self.path, self.join and self.join.path) if path]

    def person_columns(self) -> list[str]:
        return [] if self.person == NO_PERSON else listed(self.person)

    def may_arrive_later(self) -> bool:
        return self.rows is not None or self.sha256 is not None or bool(self.blind)

    def sizes(self) -> list[int]:
        return listed(self.rows)

    def blinding_in_words(self, name: str) -> str:
        instead = f" While the file is absent, {self.stand_in} stands in." if self.stand_in else ""
        return (
            f"The data {name} are blind in {', '.join(self.blind)}. Until the unblinding goes on "
            "record, the analysis is shown only with those values shuffled among people. Any "
            f"correction of the data or change of the plan in that time is disclosed.{instead}"
        )

    def renamed_columns(self) -> dict[str, str]:
        return {old: new for old, new in self.rename.items() if isinstance(new, str)}

    def renamed_labels(self) -> dict[str, dict[str, str]]:
        return {
            column: {old: str(new) for old, new in labels.items()}
            for column, labels in self.rename.items()
            if isinstance(labels, dict)
        }

    def problems(self) -> Iterator[Problem]:
        """What the types alone cannot catch. Locations are relative to the entry."""
        if not self.path:
            yield Problem((), "Add `path`, the file to read.")
        if self.rows is not None and not is_range(self.sizes()):
            yield Problem(("rows",), "Give a number of rows, or `[lowest, highest]`, from 1 up.")
        if self.sha256 and self.join:
            yield Problem(("sha256",), "It would leave the joined file unsealed. Seal one table.")
        if self.join and self.join.its_key and not self.join.key:
            yield Problem(("join",), "`its_key` needs `key`, the column of the first table.")
        keys = [*self.person_columns(), *([self.join.key or ""] if self.join else [])]
        if set(map(name_key, self.blind)) & set(map(name_key, keys)):
            yield Problem(("blind",), "A column of `person` or `join.key` cannot be blind.")
        if self.stand_in and not self.blind:
            yield Problem(("stand_in",), "It serves a blind review. Name the `blind` columns.")
        if self.stand_in in self.paths():
            yield Problem(("stand_in",), "That is the real file. Name another.")
        if self.join and self.join.duplicates and not self.join.key:
            yield Problem(("join",), "`duplicates` needs `key`, the column to match on.")
        if "id" in self.drop_invalid and not self.id:
            yield Problem(("drop_invalid",), "There is no `id` to be invalid. Add one.")
        if self.label and self.label.positive == self.label.negative:
            yield Problem(("label", "negative"), "The two classes need different values.")
        for names in (self.renamed_columns(), *self.renamed_labels().values()):
            if len({new.strip().casefold() for new in names.values()}) < len(names):
                yield Problem(("rename",), "Two spellings get one name. Give each its own.")
        parts = {
            ("dialect",): self.dialect,
            ("join", "dialect"): self.join and self.join.dialect,
            ("time",): self.time if isinstance(self.time, Time) else None,
            ("slots",): self.slots,
            ("windows",): self.windows,
        }
        for at, part in parts.items():
            for location, message in part.problems() if part else ():
                yield Problem((*at, *location), message)


def is_range(sizes: list[int]) -> bool:
    return len(sizes) in (1, 2) and 1 <= sizes[0] <= sizes[-1]
