"""One formula on one stratum's columns: its matrices, and the contrast behind each reading."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np
import polars as pl

from ....spec.compiled.combinations import setting_value
from ....spec.compiled.names import Context
from ....spec.expressions.dates import period
from ....spec.expressions.models.fits import Reading
from ....spec.expressions.models.formula import (
    Formula,
    RandomTerm,
    coefficient_name,
    label,
    parts_of,
    term_name,
)
from ....spec.methods.entry import listed
from ....spec.methods.models import Regression
from ....spec.spelling import nearest
from ...data.schema import days_of
from ...methods.base import Undefined
from ...methods.labels import is_nested
from ...methods.models.base import Matrices, RandomBlock, centred_within
from ...methods.models.design import Coding
from ...methods.models.fitting import first_aliased, orthogonal
from ...methods.models.repeated import Repeated
from .columns import Mismatch, ModelColumns, Values

MAX_CELLS = 2**27  # of a design matrix: one GiB
BATCH_CELLS = 2**23  # of the design matrices of replicates or runs that are fitted together
MAX_COEFFICIENTS = 10_000
MAX_CONDITIONS = 1000  # of a person
MAX_SLOPES = 50  # the effects of each group in one random term. Each pair has a correlation
MAX_CROSSED = 10_000  # random effects that cross the largest term, which makes their matrix dense


@dataclass(frozen=True)
class Layout:
    context: Context
    model: Regression
    formula: Formula
    columns: ModelColumns

    @cached_property
    def coding(self) -> Coding:
        return Coding(self.formula.terms, self.columns.levels)

    @cached_property
    def y(self) -> np.ndarray:
        """With a first axis if any of the columns has one."""
        values = self.columns.values
        return np.broadcast_arrays(values[self.formula.outcome], *values.values())[0]

    @cached_property
    def matrices(self) -> Matrices:
        """Without the random terms, which `whole` adds for one set of rows."""
        columns = self.columns
        groups = {key: columns.groups[name] for key, name in self.model.grouping_columns.items()}
        x = self.coding.matrix(columns.values, self.y.shape)
        y = self.y / columns.keyed["out_of"] if self.model.out_of else self.y
        return Matrices(self.model, y, x, {**columns.keyed, **groups}, repeated=self.repeated)

    @cached_property
    def repeated(self) -> Repeated | None:
        """Of one set of rows."""
        if not self.model.repeated:
            return None
        levels = {name: self.columns.levels[name] for name in self.model.repeated}
        positions = [self.columns.values[name] for name in levels]
        conditions = np.ravel_multi_index(positions, [len(each) for each in levels.values()])
        return Repeated(self._labels(self.context.person), np.asarray(conditions), levels)

    @cached_property
    def basis(self) -> np.ndarray:
        """What makes the design orthogonal."""
        return orthogonal(self.matrices.x)[1]

    @cached_property
    def lone_rows(self) -> np.ndarray:
        """Those that decide a coefficient alone, which then gives their outcome away."""
        x = self.matrices.x @ self.basis
        if self.model.weights:  # one that outweighs all others decides alone too
            x = orthogonal(x * np.sqrt(self.matrices.prior_weights)[:, None])[0]
        return np.vecdot(x, x) > (1 - 1e-6) * len(x)

    def whole(self) -> Matrices:
        blocks = [self.block(term, self.columns.values) for term in self.formula.random]
        return replace(self.matrices, random=blocks)

    def block(self, term: RandomTerm, values: Values) -> RandomBlock:
        coding = Coding(term.terms, self.columns.levels)
        labels = self._labels(term.group)
        names = list(map(coefficient_name, coding.parts))
        return RandomBlock(
            term_name(term.group), names, coding.matrix(values, self.y.shape), labels
        )

    def _labels(self, group: Sequence[str]) -> np.ndarray:
        labels = np.zeros(len(self.y), int)
        for name in group:
            own = self.columns.groups[name]
            labels = np.unique(labels * (own.max() + 1) + own, return_inverse=True)[1]
        return labels

    def require_room(self) -> None:
        """Judge the size from counts of levels, before any matrix or name of a column is made."""
        width, rows = self.coding.width, self.y.shape[-1]
        most = min(MAX_COEFFICIENTS, MAX_CELLS // rows)
        if width > most:
            raise Undefined(
                f"It has {width:,} coefficients, and the limit for these rows is {most:,}. "
                "Take ids out of the formula, or make them random terms."
            )
        for name, levels in self.columns.levels.items():
            # Beside a column with one level it may add no coefficient, and is coded all the same.
            if len(levels) > MAX_COEFFICIENTS:
                raise Undefined(f"'{name}' has more than {MAX_COEFFICIENTS:,} levels, the limit.")
        if self.formula.random:
            self._require_room_for_random()
        conditions = prod(len(self.columns.levels[name]) for name in listed(self.model.repeated))
        if conditions > MAX_CONDITIONS:
            raise Undefined(f"`repeated` makes more than {MAX_CONDITIONS:,} conditions, the limit.")

    def _require_room_for_random(self) -> None:
        most = min(MAX_SLOPES, MAX_CELLS // len(self.y))
        groupings, counts = [], []
        for term in self.formula.random:
            width = Coding(term.terms, self.columns.levels).width
            if width > most:
                raise Undefined(
                    f"Each '{term_name(term.group)}' has {width:,} random effects, and the limit "
                    f"for these rows is {most:,}."
                )
            groupings.append(self._labels(term.group))
            counts.append(width * (int(groupings[-1].max()) + 1))
        largest = groupings[counts.index(max(counts))]
        crossed = 0
        for labels, count in zip(groupings, counts, strict=True):
            if not (is_nested(largest, labels) or is_nested(labels, largest)):
                crossed += count
        if crossed > MAX_CROSSED:
            raise Undefined(
                f"{crossed:,} random effects cross those of its largest term, and the limit is "
                f"{MAX_CROSSED:,}."
            )

    def require_estimable(self) -> None:
        for name, levels in self.columns.levels.items():
            if len(levels) < 2:
                raise Undefined(f"The term '{name}' is aliased: it has only one level.")
        if self.repeated:
            self._require_repeated(self.repeated)
        if self.coding.width >= self.y.shape[-1]:
            raise Undefined(f"It has {self.coding.width:,} coefficients, and needs more rows.")
        if (position := first_aliased(self.matrices.x)) is not None:
            raise Undefined(
                f"The term '{term_name(self.coding.term_at(position))}' is aliased: it follows "
                "from other terms, or some of its cells have no row."
            )
        if (strata := self.matrices.columns.get("within")) is not None:
            x = self.matrices.x
            # With its size put back, a column that centring wipes out is a second intercept.
            inside = centred_within(strata, x) + abs(x).max(0)
            if (position := first_aliased(inside)) is not None:
                raise Undefined(
                    f"The term '{term_name(self.coding.term_at(position))}' is aliased: it "
                    f"follows from '{self.model.within}' and the other terms."
                )

    def _require_repeated(self, repeated: Repeated) -> None:
        repeated.require_single_rows()
        if self.model.method != "repeated_anova":
            return
        for name in self.formula.fixed:
            is_constant = is_nested(repeated.people, self.columns.values[name])
            if not (is_constant or name in repeated.levels):
                raise Undefined(
                    f"'{name}' varies within a person. List it under `repeated` if it is a "
                    "factor, or use `method: mmrm`."
                )
        repeated.require_every_condition()

    def contrast(self, reading: Reading) -> np.ndarray:
        """The weight of each coefficient in a `coef` or a `marginal`."""
        if reading.function == "coef":
            return (np.arange(self.coding.width) == self._position(reading.term)).astype(float)
        settings = self.settings(reading)

        def coded(name: str, contrasts: np.ndarray) -> np.ndarray:
            if name in settings:
                return self.coding.coded(name, contrasts, np.array(settings[name]))
            return contrasts.mean(0) if name in self.columns.levels else self._typical(name)

        return self.coding.built(coded, self.y.shape[:-1])

    def shift(self, reading: Reading) -> np.ndarray | float:
        """What a reading has besides its contrast."""
        offset = self.columns.keyed.get("offset")
        return offset.mean(-1) if offset is not None and reading.function == "marginal" else 0.0

    def _typical(self, name: str) -> np.ndarray:
        """As in emmeans: the mean, but the two values of an indicator count equally."""
        values = self.columns.values[name]
        low, high = values.min(-1, keepdims=True), values.max(-1, keepdims=True)
        is_indicator = ((values == low) | (values == high)).all(-1, keepdims=True)
        return np.where(is_indicator, (low + high) / 2, values.mean(-1, keepdims=True))

    def _position(self, coefficient: str) -> int:
        wanted = frozenset(self.formula.respelt(parts_of(coefficient)))
        if wanted in self._positions:
            return self._positions[wanted]
        names = list(map(coefficient_name, self.coding.parts))
        columns = {name for name, _ in wanted}
        alike = [
            n for n, key in zip(names, self._positions, strict=True) if columns == {*dict(key)}
        ]
        hint = nearest(coefficient, alike) or f" It has: {', '.join(alike[:8])}."
        if any(level and name not in self.columns.levels for name, level in wanted):
            hint += " A column of numbers has categories only if `levels` lists them."
        raise Mismatch(f"The model has no coefficient '{coefficient}'.", hint=hint)

    @cached_property
    def _positions(self) -> dict[frozenset, int]:
        return {frozenset(parts): at for at, parts in enumerate(self.coding.parts)}

    def settings(self, reading: Reading) -> dict[str, float]:
        """A number for each column that is set, or the position of its level."""
        names = {str(self.formula.predictor(key)): x for key, x in reading.settings.items()}
        return {n: self._setting(n, setting_value(self.context, x)) for n, x in names.items()}

    def _setting(self, name: str, value: object) -> float:
        if (levels := self.columns.levels.get(name)) is None:
            day = period(value) if isinstance(value, str) and name in self.columns.dates else None
            if day and len(day) > len("2020-01"):
                return days_of(pl.Series([day])).item()
            if not isinstance(value, int | float):
                raise Mismatch(f"'{name}' holds numbers, and is set to the text {value!r}.")
            return float(value)
        if label(value) not in levels:
            hint = nearest(label(value), levels) or f" Its values include {levels[:8]}."
            raise Mismatch(f"'{name}' is never '{label(value)}'.", hint=hint)
        return levels.index(label(value))

    def set_to(self, reading: Reading) -> Values:
        settings = self.settings(reading).items()
        return {**self.columns.values, **{n: np.full(self.y.shape, x) for n, x in settings}}
