"""The rows of a scenario. They follow from the plan, the seed and the run's number alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ...spec.checks.scenarios import MAX_ROWS
from ...spec.digest import digest_of
from ...spec.expressions.syntax import BadExpression, is_condition, spelled
from ...spec.loading.tree import PlanMistake
from ...spec.plan.cells import cells_of
from ...spec.plan.plan import Plan
from ...spec.scenarios.language import Given, assumed, levels_of
from ...spec.scenarios.reach import (
    Origin,
    combinations,
    makers,
    origin_of,
    origins_read,
    planned_factors,
    served,
)
from ..analysis.samples.stage import as_series
from ..analysis.selection.frame import RowTable
from ..arrays import is_text
from ..data.rows import Rows, RowSource, tidy
from .draws import DrawScope, series_of

BLOCK_VALUES, BLOCK_RUNS = 2**17, 500  # runs are drawn in blocks no larger; part of every result
MAX_COLUMNS = 2_000  # so that a block of the largest size holds 2 GB
MAX_VALUES = 100_000_000  # rows x columns of one run


class Setting(NamedTuple):
    """A scenario with one combination of its `given`."""

    scenario: str
    given: Given
    seed: int = 0


@dataclass(frozen=True)
class MadeRows:
    """Those of several runs."""

    fixed: pl.DataFrame  # with a place for each drawn column
    drawn: Mapping[str, np.ndarray]  # runs x rows

    def frame(self, run: int) -> pl.DataFrame:
        own = {n: _typed(x[run], self.fixed.schema[n] == pl.Boolean) for n, x in self.drawn.items()}
        return pl.DataFrame({**self.fixed.to_dict(), **own}, height=self.fixed.height)

    def only(self, runs: np.ndarray) -> "MadeRows":
        return replace(self, drawn={name: values[runs] for name, values in self.drawn.items()})


def _typed(values: np.ndarray, is_truth: bool) -> pl.Series:
    return series_of(values) if is_text(values) else as_series(values, is_truth=is_truth)


class Maker:
    """Of the rows of one origin."""

    def __init__(self, plan: Plan, setting: Setting, origin: Origin) -> None:
        self.name = makers(plan, setting.scenario)[origin]
        self.scenario, self.seed = plan.scenarios[self.name], setting.seed
        given = {k: setting.given.get(k, x) for k, x in combinations(self.scenario)[0].items()}
        self.key = [self.name, [*origin], given]
        self.values = {"experiment": origin.name} | assumed(plan, given)
        cells = [cell.factors for cell in cells_of(plan, origin.name)] if origin.level else [{}]
        self.factors = self._crossed(cells)
        table = RowTable(f"scenarios.{self.name}", self.factors)
        for name in [*planned_factors(self.scenario, plan), *self.scenario.rows]:
            self.values[spelled(name)] = table.column(name)

    def _crossed(self, cells: list[dict]) -> pl.DataFrame:
        try:
            levels = {name: levels_of(x, self.values) for name, x in self.scenario.rows.items()}
        except BadExpression as error:  # with the `given` of a scenario that borrows these rows
            raise PlanMistake(("scenarios", self.name, "rows"), str(error)) from None
        sizes = [len(cells), *map(len, levels.values())]
        if (count := prod(sizes)) > MAX_ROWS:
            message = f"With the cells they make {count:,} rows, and the limit is {MAX_ROWS:,}."
            raise PlanMistake(("scenarios", self.name, "rows"), message)
        self._require_room(count)
        of_cell, *positions = np.unravel_index(np.arange(count), sizes)
        columns = [each.gather(of_cell) for each in tidy((cell, [{}]) for cell in cells)]
        for (name, values), at in zip(levels.items(), positions, strict=True):
            columns.append(pl.Series(name, values, strict=False).gather(at))
        return pl.DataFrame(columns or None, height=count)

    def _require_room(self, rows: int) -> None:
        columns = len(self.scenario.columns)
        if columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
            raise PlanMistake(
                ("scenarios", self.name, "columns"),
                f"It draws {columns:,} columns of {rows:,} rows. The limits are {MAX_COLUMNS:,} "
                f"columns and {MAX_VALUES:,} values. Keep only the columns that the plan reads.",
            )

    def make(self, block: int, runs: int) -> MadeRows:
        values, fixed, drawn = dict(self.values), self.factors.to_dict(), {}
        for name in self.scenario.columns:
            column = values[spelled(name)] = self._column(name, values, block, runs)
            fixed[name] = _typed(np.atleast_2d(column)[0], is_condition(self.scenario.tree(name)))
            drawn |= {name: column} if column.ndim == 2 else {}
        return MadeRows(pl.DataFrame(fixed or None, height=self.factors.height), drawn)

    def _column(self, name: str, values: dict[str, Any], block: int, runs: int) -> np.ndarray:
        """Each has its own generator, so that a new column leaves the others as they were."""
        generator = np.random.default_rng([int(digest_of([*self.key, name]), 16), block, self.seed])
        scope = DrawScope(values, (runs, self.factors.height), generator)
        try:
            value = scope.evaluate(self.scenario.tree(name))
        except BadExpression as error:
            raise PlanMistake(("scenarios", self.name, "columns", name), str(error)) from None
        value = np.asarray(value, object if is_text(value) else float)
        return np.broadcast_to(value, np.broadcast_shapes(value.shape, scope.shape[1:]))


@dataclass(frozen=True)
class Block:
    """All rows of some runs."""

    plan: Plan
    made: Mapping[Origin, MadeRows]
    size: int

    def only(self, runs: np.ndarray) -> "Block":
        return Block(self.plan, {o: rows.only(runs) for o, rows in self.made.items()}, len(runs))

    def source(self, run: int) -> RowSource:
        return self._source({origin: Rows(x.frame(run)) for origin, x in self.made.items()})

    def together(self) -> RowSource:
        return self._source({o: Rows(x.frame(0), drawn=x.drawn) for o, x in self.made.items()})

    def _source(self, rows: Mapping[Origin, Rows]) -> RowSource:
        return lambda experiment, level, _: rows[origin_of(self.plan, experiment, level)]


class Blocks:
    """Block n holds the runs from n times `size` on, whichever questions are asked."""

    def __init__(self, plan: Plan, setting: Setting) -> None:
        origins = origins_read(plan, [each.label for each in served(plan, setting.scenario)])
        self.plan, self.makers = plan, {origin: Maker(plan, setting, origin) for origin in origins}
        rows = sum(maker.factors.height for maker in self.makers.values())
        self.values = sum(
            maker.factors.height * max(len(maker.scenario.columns), 1)
            for maker in self.makers.values()
        )  # of one run
        self.size = max(1, min(BLOCK_RUNS, BLOCK_VALUES // rows))

    def draw(self, number: int, size: int | None = None) -> Block:
        size = size or self.size
        return Block(self.plan, {o: m.make(number, size) for o, m in self.makers.items()}, size)
