"""Scenarios: rows that are made up, to find out what the plan can show."""

import ast

from pydantic import Field

from ..base import Model, Scalar
from ..expressions.syntax import parse
from ..methods.entry import listed

RUNS, MAX_RUNS = 2000, 100_000_000


class Scenario(Model):
    """How rows are made up for `prereg simulate`. No result rests on it."""

    data: str | None = Field(None, description="The entry of `data` that its rows stand in for.")
    experiment: str | list[str] | None = Field(
        None, description="Or the experiments that they stand in for: `rows` for each planned cell."
    )
    level: str | None = Field(None, description="Which of an experiment's rows, such as `slots`.")
    questions: list[str] = Field([], description="Those that it serves. Unset: all that read it.")
    given: dict[str, Scalar | list[Scalar]] = Field(
        {}, description="Assumed values by name. Each combination of the lists is simulated."
    )
    rows: dict[str, int | str | list[Scalar]] = Field(
        {}, description="Factors, which cross: a list, or a number or expression n for 1 to n."
    )
    columns: dict[str, str | int | float] = Field(
        {}, description="Expressions with draws. Each sees the factors and the columns above it."
    )
    truth: dict[str, str | int | float] = Field(
        {}, description="The true value of estimates, such as `H1.gain`, for bias and coverage."
    )
    runs: int = Field(
        RUNS, ge=1, le=MAX_RUNS, description="Data sets for each combination, unless `--runs` says."
    )

    def tree(self, column: str) -> ast.expr:
        return parse(str(self.columns[column]))

    @property
    def experiments(self) -> list[str]:
        return listed(self.experiment)
