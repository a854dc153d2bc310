"""The `table` experiment: its rows are those of a file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from .base import Problem
from .experiment import Experiment
from .spelling import nearest

if TYPE_CHECKING:
    from .plan import Plan


class TableExperiment(Experiment):
    kind: Literal["table"] = Field(description="The kind of experiment.")
    data: str = Field(description="The entry of `data` that holds the rows.")

    def data_names(self) -> list[str]:
        return [self.data]

    def problems(self, plan: Plan) -> Iterator[Problem]:
        if self.data not in plan.data:
            hint = nearest(self.data, plan.data)
            yield Problem(("data",), f"There is no entry {self.data!r} under `data`.{hint}")
