"""Where a study's data are and how to read them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pydantic import Field

from .base import Model, Problem

if TYPE_CHECKING:
    from .plan import Plan


class Slots(Model):
    every: str = Field(description="A slot's length, such as `2 weeks` or `1 month`.")
    start: str = Field(description="The first day of the first slot.")
    end: str = Field(description="The day after the last slot.")


class Windows(Model):
    train: int = Field(ge=1, description="Training slots per window.")
    test: int = Field(ge=1, description="Evaluation slots per window.")
    stride: int = Field(ge=1, description="Slots from one window's start to the next.")


class Data(Model):
    like: str | None = Field(None, description="Another entry whose keys this one inherits.")
    path: str | None = Field(None, description="A file or a pattern, from the study's folder.")
    source: str | None = Field(None, description="Where to get the file; shown if it is missing.")
    rows: int | list[int] | None = Field(
        None, description="The size, or lowest and highest size, of a file that is yet to arrive."
    )
    time: Any = None
    label: Any = None
    features: Any = None
    slots: Slots | None = Field(None, description="How time is cut into slots.")
    windows: Windows | None = Field(None, description="The rolling windows over the slots.")

    def paths(self) -> list[str]:
        """The files, folders and patterns to pin."""
        return [self.path] if self.path else []

    def may_arrive_later(self) -> bool:
        return self.rows is not None

    def problems(self, plan: Plan) -> Iterator[Problem]:
        """What the types alone cannot catch. Locations are relative to the entry."""
        yield from ()
