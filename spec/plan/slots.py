"""How time is cut into slots, and a run of slots into windows."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated, Literal

from pydantic import Field

from ..base import Model, Problem

MAX_SLOTS = 100_000
DAYS = {"day": 1, "week": 7}


class Slots(Model):
    every: str = Field(
        pattern=r"^[1-9]\d{0,3} (day|week|month)s?$",
        description="A slot's length in days, weeks or months, such as `2 weeks` or `1 month`.",
    )
    start: str = Field(description="The first day of the first slot, as YYYY-MM-DD (UTC).")
    end: str = Field(description="The day after the last slot, as YYYY-MM-DD (UTC).")

    @property
    def length(self) -> int:
        return int(self.every.split()[0])

    @property
    def unit(self) -> str:
        """`day`, `week` or `month`."""
        return self.every.split()[1].removesuffix("s")

    def edges(self) -> list[date]:
        """Slot i is [edges[i], edges[i + 1])."""
        return [self.edge(index) for index in range(self.count() + 1)]

    def ids(self) -> list[str]:
        """Such as `2w:2015-07-06` or `month:2018-11`. They seed draws, so they never change."""
        starts = [day.isoformat() for day in self.edges()[:-1]]
        if self.unit != "month":
            return [f"{self.length}{self.unit[0]}:{start}" for start in starts]
        prefix = "month" if self.length == 1 else f"{self.length}m"
        return [f"{prefix}:{start[:7]}" for start in starts]

    def edge(self, index: int) -> date:
        start = date.fromisoformat(self.start)
        if self.unit != "month":
            return start + timedelta(index * self.length * DAYS[self.unit])
        years, month = divmod(start.month - 1 + index * self.length, 12)
        return date(start.year + years, month + 1, 1)

    def count(self) -> int:
        """How many whole slots fit between start and end."""
        start, end = date.fromisoformat(self.start), date.fromisoformat(self.end)
        if self.unit != "month":
            return (end - start).days // (self.length * DAYS[self.unit])
        return (12 * (end.year - start.year) + end.month - start.month) // self.length

    def problems(self) -> Iterator[Problem]:
        unreadable = [key for key in ("start", "end") if not is_day(getattr(self, key))]
        for key in unreadable:
            yield Problem((key,), f"{getattr(self, key)!r} is not a day. Write it as YYYY-MM-DD.")
        if unreadable:
            return
        if self.unit == "month" and date.fromisoformat(self.start).day != 1:
            yield Problem(("start",), "Slots of months start on the first day of a month.")
        elif not 1 <= self.count() <= MAX_SLOTS:
            yield Problem(("end",), f"From start to end there must be 1 to {MAX_SLOTS:,} slots.")
        elif (last := self.edge(self.count())) != date.fromisoformat(self.end):
            yield Problem(("end",), f"This falls inside a slot. The last whole one ends at {last}.")


def is_day(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


class Windows(Model):
    train: int = Field(ge=1, description="Training slots per window.")
    test: Annotated[int, Field(ge=1)] | Literal["rest"] = Field(
        description="Evaluation slots per window. `rest` makes one window of each run of slots."
    )
    stride: int | None = Field(
        None, ge=1, description="Slots from one window's start to the next. Not with `test: rest`."
    )

    def cut(self, run: range) -> list[tuple[range, range]]:
        """The training and evaluation slots of each window in a run of adjacent slots."""
        test = max(len(run) - self.train, 1) if self.test == "rest" else self.test
        starts = range(0, len(run) - self.train - test + 1, self.stride or 1)
        return [(run[at:][: self.train], run[at + self.train :][:test]) for at in starts]

    def overlap(self) -> int:
        """How many windows can evaluate one slot: ceil(test / stride)."""
        return 1 if self.test == "rest" else -(-self.test // (self.stride or 1))

    def problems(self) -> Iterator[Problem]:
        if self.test == "rest" and self.stride is not None:
            yield Problem(
                ("stride",), "`test: rest` makes one window of each run. Remove `stride`."
            )
        if self.test != "rest" and self.stride is None:
            yield Problem((), "Add `stride`, the slots from one window's start to the next.")
