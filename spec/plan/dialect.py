"""What a registration may say about how a table is spelled. Whatever it leaves out is detected."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from ..base import Model, Problem


class Dialect(Model):
    encoding: str = Field(default="utf-8", description="A text file's encoding, such as `cp1252`.")
    separator: str | None = Field(
        default=None,
        pattern=r"^[\t !#-~]$",
        description='The character between fields; a tab is `"\\t"`.',
    )
    header: int | None = Field(
        default=None, ge=1, description="The line, or the row of the sheet, that names the columns."
    )
    subheaders: int | None = Field(
        default=None,
        ge=0,
        description="How many rows under the header, such as units, are not data.",
    )
    footer: int | None = Field(
        default=None, ge=0, description="How many lines at the end, such as totals, are not data."
    )
    sheet: str | None = Field(
        default=None, description="The sheet, in a workbook that has several."
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None,
        description="The decimal mark. It settles whether `1,234` is above a thousand.",
    )
    dates: str | None = Field(
        default=None,
        pattern=r"^(day_first|month_first|year_first|.*%.*)$",
        description="`day_first`, `month_first` or `year_first`, which settle `03/04/20`, or a "
        "strftime format; `%s` is seconds since 1970.",
    )
    missing: list[str | int] = Field(
        default=[],
        description="Further spellings of a missing value, in any column, such as `-999`.",
    )
    types: dict[str, Literal["number", "text", "boolean", "date"]] = Field(
        default={}, description="Columns whose type the values alone do not tell."
    )

    def problems(self) -> Iterator[Problem]:
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError):
            yield Problem(("encoding",), "This is no known encoding. Try `cp1252` or `utf-16`.")


# Not validated, since a worker would then spend a sixth of its start on loading pydantic's plugins.
DETECTED = Dialect.model_construct()
