"""One model in one stratum: its formulas in turn, until one of them fits."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ....spec.compiled.deciding import Unavailable
from ....spec.expressions.evaluator import Rounded
from ....spec.expressions.models.fits import Reading, formulas_of
from ....spec.expressions.models.formula import label, parts_of, term_name
from ....spec.reasons import Reason, joined, prefixed, stated
from ...lockstep import as_operand
from ...methods.base import Figures, Undefined
from ...methods.models.base import Solution, variance_of
from ...methods.models.separation import fit_or_limit
from ..selection.strata import kept_rows
from ..selection.units import Units
from .columns import predictor_need, read_columns
from .layout import BATCH_CELLS, Layout
from .reading import Weighted, anova, squares_of, sum_of, value_of

SINGULAR = "Its fit is singular."
NOISE = 1e-9  # of a standard error: differences below it come of the arithmetic of the fit


class Used(NamedTuple):
    formula: str
    layout: Layout
    fitted: Solution

    def separation(self) -> Reason | None:
        """Name the terms that have no finite coefficients, if there are any."""
        limit, coding = self.fitted.limit, self.layout.coding
        if limit is None:
            return None
        positions = np.flatnonzero(~limit.is_estimable(np.eye(coding.width)))
        terms = dict.fromkeys(filter(None, map(coding.term_at, positions.tolist())))
        names = ", ".join(f"'{term_name(term)}'" for term in terms) or "the intercept"
        template = "It shows separation by {names}: some outcomes are predicted perfectly."
        return Reason("no_fit", template, names=names)


class StratumFit:
    def __init__(self, units: Units, name: str) -> None:
        self.units, self.name, self.model = units, name, units.context.question.models[name]
        self.failures: dict[str, Reason] = {}  # by formula
        self._tests: dict[str, Figures] = {}

    def layout(self, text: str) -> Layout:
        """Lay a formula out on the stratum's columns. Raises Undefined if it is too large."""
        formula = formulas_of(self.model)[self.model.formulas.index(text)]
        if formula.random or not self.model.takes_runs:
            self.units.table.require_one_run()
        columns = read_columns(self.units, self.name, formula)
        layout = Layout(self.units.context, self.model, formula, columns)
        layout.require_room()
        if layout.y.size * layout.coding.width > BATCH_CELLS:
            self.units.table.require_one_run()
        return layout

    @cached_property
    def outcome(self) -> Used | Unavailable:
        """The first sound fit; failing that, the last singular one, or else the last separated."""
        singular = separated = None
        try:
            for text in self.model.formulas:
                used = self._tried(text)
                if used and text not in self.failures:
                    return used
                if used and used.fitted.limit is None:
                    singular = used
                elif used:
                    separated = used
        except Unavailable as error:  # no simpler formula mends the data
            return singular or separated or error
        used = singular or separated
        if used:
            return used
        causes = joined(self.failures.values())
        return Unavailable(
            Reason("no_fit", "The model {name} has no fit. {causes}", name=self.name, causes=causes)
        )

    def _tried(self, text: str) -> Used | None:
        try:
            layout = self.layout(text)
            layout.require_estimable()
            fitted = fit_or_limit(layout.whole())
        except Undefined as error:
            self.failures[text] = error.reason
            return None
        used = Used(text, layout, fitted)
        separation = used.separation()
        if separation:
            self.failures[text] = separation
            return used if fitted.covariance.any() else None  # no row may be left to fit
        if fitted.is_singular:
            self.failures[text] = stated("no_fit", SINGULAR)
        return used

    @property
    def used(self) -> Used:
        if isinstance(self.outcome, Unavailable):
            raise self.outcome
        return self.outcome

    def read(self, reading: Reading) -> Rounded:
        _, layout, fitted = self.used
        if reading.function == "anova":
            return Rounded(
                np.array(self.term_test(reading).statistic)[..., None], self.noise(reading)
            )
        if reading.function == "eta_squared":
            return Rounded(np.array([self._eta_squared(reading)]), NOISE)
        self._require_references(layout, reading)
        value = value_of(layout, fitted, reading)
        self._require_finite(value)
        return Rounded(value[..., None], self.noise(reading))

    def _eta_squared(self, reading: Reading) -> float:
        self.units.table.require_one_run()
        try:
            return squares_of(self.used.layout, reading).eta_squared
        except Undefined as error:
            text = f"'{reading.term}' of {self.name} has no eta squared."
            raise Unavailable(prefixed(text, error.reason)) from None

    def read_sum(self, weighted: Weighted) -> Rounded:
        """Read a sum as one contrast, in which a separated term may cancel out."""
        _, layout, fitted = self.used
        for _, reading in weighted:
            self._require_references(layout, reading)
        value = sum_of(layout, fitted, weighted)
        self._require_finite(value)
        noise = sum(abs(weight) * self.noise(reading) for weight, reading in weighted)
        return Rounded(np.array([value]), noise)

    def _require_finite(self, value: np.ndarray | float) -> None:
        if self.used.fitted.limit is not None and not np.isfinite(value).all():
            text = f"The model {self.name} has no finite value for this estimate."
            raise Unavailable(prefixed(text, self.failures[self.used.formula]))

    def noise(self, reading: Reading) -> Any:
        return as_operand(NOISE * self._scale(reading))

    def _scale(self, reading: Reading) -> Any:
        _, layout, fitted = self.used
        if reading.function == "anova":
            return np.maximum(self.term_test(reading).statistic, 1)
        if reading.function == "predicted":
            return layout.y.std(-1)
        return abs(variance_of(layout.contrast(reading), fitted.covariance)) ** 0.5

    def term_test(self, reading: Reading) -> Figures:
        _, layout, fitted = self.used
        try:
            if reading.term not in self._tests:
                self._tests[reading.term] = anova(layout, fitted, reading)
        except Undefined as error:
            reason = prefixed(f"'{reading.term}' of {self.name} has no test.", error.reason)
            raise Unavailable(reason) from None
        return self._tests[reading.term]

    def _require_references(self, layout: Layout, reading: Reading) -> None:
        """A coefficient must not stand for another comparison in each stratum."""
        question = self.units.context.question
        if reading.function != "coef" or (question.eligible and not question.by):
            return
        table, term = self.units.table, layout.formula.term(dict(parts_of(reading.term))) or ()
        related = {name for each in layout.formula.terms if {*term} <= {*each} for name in each}
        for name in sorted(related & layout.columns.levels.keys() - self.model.levels.keys()):
            labels = table.series(name, predictor_need(self.units, self.name, name))
            first = labels.filter(kept_rows(self.units.context, table)).min()
            if label(first) != layout.columns.levels[name][0]:
                raise Unavailable(f"The reference level of '{name}' has no row in this stratum.")
