"""A model on a batch of replicates: the formula that fitted the data, with the levels they have."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ....spec.expressions.models.fits import Reading
from ...methods.base import Undefined, function_at
from ...methods.models.base import Matrices, Solution
from ...methods.models.fitting import first_aliased, library_failures
from ...methods.models.separation import fit_or_limit
from ...threads import fixed_threads
from .fit import Used
from .layout import BATCH_CELLS, Layout
from .reading import Weighted, from_coefficients, sum_of, value_of

Drawn = Callable[[str, np.ndarray], np.ndarray]  # a column and its values -> replicates x rows


class Refits:
    """Only a test of a term needs the errors."""

    def __init__(self, used: Used, values: Drawn, labels: Drawn, *, has_errors: bool) -> None:
        self.used, self.has_errors, layout = used, has_errors, used.layout
        # Telling apart the copies of a group takes a sort, and clusters only matter to the errors.
        is_grouped = layout.formula.random or layout.model.within or layout.model.repeated
        labels = labels if has_errors or is_grouped else values
        columns, named = layout.columns, layout.model.named_columns
        parts = [
            {name: values(name, each) for name, each in columns.values.items()},
            {key: values(named[key], each) for key, each in columns.keyed.items()},
            {name: labels(name, each) for name, each in columns.groups.items()},
        ]
        shape = np.broadcast_shapes((1, 1), *(x.shape for part in parts for x in part.values()))
        self.parts = [{k: np.broadcast_to(x, shape) for k, x in part.items()} for part in parts]
        self.count = shape[0]
        self._batch_size = max(BATCH_CELLS // (shape[1] * max(layout.coding.width, 1)), 1)
        self._coefficients: dict[int, np.ndarray] = {}  # by the first replicate of a batch
        self._fits: dict[int, Solution | None] = {}

    def _layout(self, which: int | slice) -> Layout:
        values, keyed, groups = ({k: x[which] for k, x in part.items()} for part in self.parts)
        columns = replace(self.used.layout.columns, values=values, keyed=keyed, groups=groups)
        return replace(self.used.layout, columns=columns)

    def read(self, reading: Reading) -> np.ndarray:
        """NaN where a replicate has no fit, and an infinity where it separates."""
        found, layout = np.full(self.count, np.nan), self.used.layout
        # Threads would only wait for each other in these many small fits.
        with np.errstate(all="ignore"), fixed_threads(layout.model.method):
            if layout.model.entry.refit and not (layout.formula.random or self.has_errors):
                starts = range(0, self.count, self._batch_size)
                found = np.concatenate([self._read_batch(start, reading) for start in starts])
            for replicate in np.flatnonzero(np.isnan(found)).tolist():
                found[replicate] = self._read_one(replicate, partial(value_of, reading=reading))
        return found[:, None]

    def _read_batch(self, first: int, reading: Reading) -> np.ndarray:
        layout = self._layout(slice(first, first + self._batch_size))
        if first not in self._coefficients:
            self._coefficients[first] = self._refit(layout.matrices)
        return from_coefficients(layout, reading, self._coefficients[first])

    def _refit(self, matrices: Matrices) -> np.ndarray:
        basis = self.used.layout.basis
        start = np.linalg.solve(basis, self.used.fitted.coefficients)
        refit = function_at(str(matrices.model.entry.refit))
        with contextlib.suppress(Undefined), library_failures():
            return refit(replace(matrices, x=matrices.x @ basis), start) @ basis.T
        return np.full((len(matrices.y), len(start)), np.nan)  # each is then fitted alone

    def read_sum(self, weighted: Weighted, replicate: int) -> float:
        return self._read_one(replicate, partial(sum_of, weighted=weighted))

    def _read_one(self, replicate: int, read: Callable[[Layout, Solution], Any]) -> float:
        layout = self._layout(replicate)
        with contextlib.suppress(Undefined):
            if replicate not in self._fits:
                self._fits[replicate] = None
                self._fits[replicate] = self._fit_one(layout)
            fitted = self._fits[replicate]
            if fitted is not None:
                return np.asarray(read(layout, fitted)).item()
        return np.nan

    def _fit_one(self, layout: Layout) -> Solution:
        matrices = layout.whole()
        if not self.has_errors:
            model = layout.model.model_copy(update={"errors": "classical"})
            matrices = replace(matrices, model=model)
        elif first_aliased(matrices.x) is not None:
            raise Undefined("A term is aliased.")
        return fit_or_limit(matrices, may_be_aliased=True)
