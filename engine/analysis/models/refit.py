"""A model on a batch of replicates: the formula that fitted the data, with the levels they have."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....spec.expressions.models.fits import Reading
from ...methods.base import Undefined, function_at
from ...methods.models.base import Matrices, Solution
from ...methods.models.fitting import first_aliased, fit
from ...threads import fixed_threads
from .fit import Used
from .layout import BATCH_CELLS, Layout
from .reading import from_coefficients, value_of

Drawn = Callable[[str, np.ndarray], np.ndarray]  # a column and its values -> replicates x rows


class Refits:
    """Only a test of a term needs the errors."""

    def __init__(self, used: Used, values: Drawn, labels: Drawn, *, has_errors: bool) -> None:
        self.used, self.has_errors, layout = used, has_errors, used.layout
        # Telling apart the copies of a group takes a sort, and clusters only matter to the errors.
        labels = labels if has_errors or layout.formula.random or layout.model.within else values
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
        self._fits: dict[int, tuple[Solution, np.ndarray] | None] = {}

    def _layout(self, which: int | slice) -> Layout:
        values, keyed, groups = ({k: x[which] for k, x in part.items()} for part in self.parts)
        columns = replace(self.used.layout.columns, values=values, keyed=keyed, groups=groups)
        return replace(self.used.layout, columns=columns)

    def read(self, reading: Reading) -> np.ndarray:
        """NaN where a replicate has no fit."""
        found, layout = np.full(self.count, np.nan), self.used.layout
        # Threads would only wait for each other in these many small fits.
        with np.errstate(all="ignore"), fixed_threads(layout.model.method):
            if layout.model.entry.refit and not (layout.formula.random or self.has_errors):
                starts = range(0, self.count, self._batch_size)
                found = np.concatenate([self._read_batch(start, reading) for start in starts])
            for replicate in np.flatnonzero(np.isnan(found)).tolist():
                with contextlib.suppress(Undefined):
                    found[replicate] = self._read_one(replicate, reading)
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
        return refit(replace(matrices, x=matrices.x @ basis), start) @ basis.T

    def _read_one(self, replicate: int, reading: Reading) -> float:
        layout = self._layout(replicate)
        if replicate not in self._fits:
            self._fits[replicate] = None
            self._fits[replicate] = _reduced_fit(layout, has_errors=self.has_errors)
        if (found := self._fits[replicate]) is None:
            return np.nan
        fitted, other = found
        value = value_of(layout, fitted, reading).item()
        if other is fitted.coefficients:
            return value
        again = from_coefficients(layout, reading, other, fitted.effects).item()
        return value if abs(again - value) <= 1e-7 * (abs(value) + layout.y.std()) else np.nan


def _reduced_fit(layout: Layout, *, has_errors: bool) -> tuple[Solution, np.ndarray]:
    """A fit, and other coefficients that fit as well: a replicate may lack a small site.

    What both agree on can still be estimated.
    """
    matrices = layout.whole()
    x, kept = matrices.x, np.arange(matrices.x.shape[1])
    while len(kept) and (aliased := first_aliased(x[:, kept])) is not None:
        kept = np.delete(kept, aliased)
    if not len(kept) or (has_errors and len(kept) < x.shape[1]):
        raise Undefined("A term is aliased.")
    model = layout.model if has_errors else layout.model.model_copy(update={"errors": "classical"})
    fitted = fit(replace(matrices, model=model, x=x[:, kept]))
    if len(kept) == x.shape[1]:
        return fitted, fitted.coefficients
    coefficients, idle = np.zeros(x.shape[1]), np.random.default_rng(0).uniform(1, 2, x.shape[1])
    coefficients[kept], idle[kept] = fitted.coefficients, 0
    idle[kept] = -np.linalg.lstsq(x[:, kept], x @ idle)[0]
    return replace(fitted, coefficients=coefficients), coefficients + idle * layout.y.std()
