"""Questions, and the rules that decide them."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field, PrivateAttr

from ..base import Model, Scalar
from ..expressions.syntax import YIELDING, BadExpression, function_of, parse, spelled
from ..methods.adjustments import Adjust
from ..methods.entry import listed
from ..methods.intervals import Interval
from ..methods.models import Regression
from ..methods.statistics import STATISTICS
from ..methods.tests import Test
from .samples import SamplePlan, chain_of, starts_behind

# A word and not an absent key, so that a dump without defaults still tells it from null.
INHERIT = "inherit"
DEFAULT_ALPHA = 0.05
Alpha = Annotated[float, Field(gt=0, le=0.5)]


class Case(Model):
    verdict: str = Field(description="The verdict that this case gives.")
    when: str | None = Field(None, description="Its condition. The last case has none.")
    then: str | None = Field(None, description="What you commit to doing on this verdict.")
    publish: str | None = Field(None, description="The question's table to publish on it.")
    report: dict[str, str] = Field(
        default={}, description="Figures to show beside this verdict: names and expressions."
    )

    @property
    def condition(self) -> ast.expr | None:
        return None if self.when is None else parse(self.when)

    @property
    def figures(self) -> dict[str, ast.expr]:
        return {name: parse(text) for name, text in self.report.items()}


class Example(Model):
    given: dict[str, Scalar | None] = Field(description="Names and values; null is undefined.")
    verdict: str = Field(description="The verdict that the rule must give.")


class Rule(Model):
    cases: list[Case] = Field(min_length=1, description="In order; the first that holds wins.")
    examples: list[Example] = Field([], description="Worked cases, checked at every validation.")

    @property
    def conditions(self) -> list[ast.expr]:
        return [case.condition for case in self.cases if case.condition]


class Estimand(Model):
    """An estimate with settings of its own."""

    value: str = Field(description="The expression to estimate.")
    # Only as written: folding moves it to `Plan.meanings`. Read it with `meaning_of_estimate`.
    meaning: str | None = Field(
        default=None,
        exclude=True,
        description="What it measures, in words. Changing it costs no standing.",
    )
    interval: Interval | Literal["inherit"] | None = Field(
        default=INHERIT, description="Its interval, in place of the question's; null for none."
    )
    test: Test | Literal["inherit"] | None = Field(
        default=INHERIT, description="Its test, in place of the question's; null for none."
    )
    rule: str | None = Field(
        default=INHERIT, description="Its rule, in place of the question's; null for none."
    )


class OwnStatistic(Model):
    """A function of the study's own, with settings."""

    function: str = Field(description="`file.py:function` or `file.R:function`.")
    blanks: bool = Field(
        default=False, description="Whether it is given blanks, as NaN or None, to deal with."
    )
    frame: bool = Field(
        default=False, description="Whether its columns come as one pandas data frame."
    )
    ids: list[str] | None = Field(
        default=None,
        description="The columns that get new names in what a bootstrap draws twice. Unset: those "
        "of the plan's clusters, units and people.",
    )


class Independent(Model):
    seed: int = Field(
        default=0, ge=0, description="The seed that shuffles each stratum's replicates."
    )


class Source(Model):
    question: str = Field(description="A question, or one of its parts: `RQ4.matched`.")
    independent: Independent = Field(
        Independent.model_construct(),
        description="How the replicates of different strata are made independent.",
    )


class Overall(Model):
    count: dict[str, str] = Field(
        description="Names for the number of strata that meet a condition."
    )
    rule: str = Field(description="The rule. It sees those counts, and `n`, the number of strata.")


class Question(Model):
    hypothesis: str | None = Field(None, description="What the study expects, in words.")
    defined_in: int | None = Field(None, ge=2, description="The addendum that will define it.")
    experiment: str | list[str] | None = Field(
        None, description="The experiment to analyse. A list adds the column `experiment`."
    )
    sample: str | None = Field(None, description="The sample to analyse, in place of `experiment`.")
    from_: Source | None = Field(
        None, alias="from", description="Another question, whose estimates are the rows."
    )
    rows: str | None = Field(None, description="Which of the experiment's rows, such as `slots`.")
    gate: str | None = Field(
        None, description="A condition on other questions; where it fails, this is `not_tested`."
    )
    where: str | None = Field(None, description="A condition on rows; the others are listed.")
    by: list[str] = Field([], description="Columns whose values make strata, never pooled.")
    vary: dict[str, list[Scalar]] = Field(
        default={},
        description="Constants, or `{names}` in a formula, with the values to try. Each "
        "combination is a stratum.",
    )
    arms: dict[str, dict[str, Scalar | list[Scalar]]] = Field(
        {}, description="Named selections of rows by column values; a list means any of."
    )
    shared: list[str] = Field([], description="Control arms, which appear in every stratum.")
    units: list[str] = Field(
        [], description="The columns that pair the arms. Without them, arms are independent."
    )
    verbatim: list[str] = Field(
        [], description="Columns whose labels differ wherever their spelling does, however little."
    )
    eligible: str | None = Field(None, description="A condition on units; the others are listed.")
    equal: list[str] = Field(
        default=[], description="Columns in which compared arms must agree, in every unit."
    )
    functions: dict[str, str | OwnStatistic] = Field(
        {},
        description="Your own statistics: a name for expressions, and `file.py:function` or "
        "`file.R:function`.",
    )
    models: dict[str, Regression] = Field(
        {}, description="Models by name, for `coef`, `marginal`, `anova` and the like."
    )
    estimates: dict[str, str | Estimand] = Field({}, description="What to estimate, by name.")
    primary: list[str] = Field(
        default=[], description="The estimates that answer the question. Outputs lead with them."
    )
    key_figures: list[str] = Field(
        default=[], description="Estimates that the report opens with, after verdicts and plot."
    )
    interval: Interval | None = Field(None, description="The interval of each estimate.")
    test: Test | None = Field(None, description="The test of each estimate.")
    adjust: Adjust | None = Field(None, description="The correction for multiple tests.")
    alpha: Alpha | None = Field(
        default=None, description="Its significance level, which rules may read. Unset: the plan's."
    )
    rule: str | None = Field(None, description="The rule that judges each estimate.")
    decide: str | None = Field(None, description="The rule that judges each stratum.")
    overall: Overall | None = Field(None, description="One verdict over all strata: k of n.")
    flags: dict[str, str] = Field(
        {}, description="Named conditions that mark a unit or an estimate, and keep it."
    )
    tables: dict[str, dict[str, str]] = Field(
        {}, description="Tables with one row per eligible unit: column names and expressions."
    )
    parts: dict[str, Question] = Field(
        {}, description="Secondary analyses. Each inherits the question and replaces whole keys."
    )

    _start: SamplePlan | None = PrivateAttr(None)
    _starts: list[SamplePlan] = PrivateAttr([])

    def follow(self, samples: Mapping[str, SamplePlan]) -> None:
        """Called by the loader, so that `experiments` also holds those behind a sample."""
        self._start = next(iter(chain_of(samples, self.sample).values()), None)
        self._starts = starts_behind(samples, self.sample)

    @property
    def starts(self) -> Sequence[Question | SamplePlan]:
        """Its `start`, and those of all that its samples join."""
        return self._starts or [self.start]

    @property
    def start(self) -> Question | SamplePlan:
        """What names its `experiment` and `rows`: itself, or the first sample behind it."""
        return self if self.sample is None or self._start is None else self._start

    @property
    def is_defined(self) -> bool:
        """False while the question is only announced."""
        return any(source is not None for source in (self.experiment, self.sample, self.from_))

    @property
    def experiments(self) -> list[str]:
        """All that it reads. Its rows are those of `start.experiments`; the rest are joined."""
        names = (name for start in self.starts for name in listed(start.experiment))
        return list(names) if len(self.starts) == 1 else list(dict.fromkeys(names))

    def by_rank(self) -> list[str]:
        """The estimates, with the primary ones first."""
        return list(dict.fromkeys([*self.primary, *self.estimates]))

    def own(self, name: str) -> OwnStatistic:
        entry = self.functions[name]
        return OwnStatistic(function=entry) if isinstance(entry, str) else entry

    @property
    def targets(self) -> dict[str, str]:
        """The `file.py:function` of each function of the study's own."""
        return {name: self.own(name).function for name in self.functions}

    def expression_of(self, estimate: str) -> str:
        """A function of the plan's own comes first, also where ours has a syntax of its own."""
        text = self._estimand(estimate).value
        for name in self.functions.keys() & YIELDING:
            text = re.sub(rf"\b{name}\s*\(", f"own.{name}(", text)
        return text

    def interval_of(self, estimate: str) -> Interval | None:
        own = self._estimand(estimate).interval
        if own == INHERIT:
            is_beside = self.interval and self.interval.is_of_coefficients
            return None if is_beside and self._brings_p(estimate) else self.interval
        if own and own.method is None and self.interval and self.interval.method:
            return self.interval.model_copy(update={"when": own.when, "keep": own.keep})
        return own

    def test_of(self, estimate: str) -> Test | None:
        own = self._estimand(estimate).test
        if own != INHERIT:
            return own
        if self.test and not (self.test.is_of_coefficients and self._brings_p(estimate)):
            return self.test
        return Test(method="own") if self._brings_p(estimate) else None

    def function_of(self, estimate: str) -> str | None:
        """Name the function that an estimate is one call of."""
        return function_of(parse(self.expression_of(estimate)))

    def _brings_p(self, estimate: str) -> bool:
        try:
            function = self.function_of(estimate) or ""
        except BadExpression:
            return False
        if function == "anova" and function not in self.functions:
            return True
        return function in STATISTICS.keys() - self.functions and bool(STATISTICS[function].test)

    def shuffled_by(self, test: Test) -> tuple[str | None, str | None]:
        """The arm, if it names one, and the column of a test's `shuffle`."""
        head, _, column = (test.shuffle or "").partition(".")
        arms = [arm for arm in self.arms if column and spelled(arm) == spelled(head)]
        return (arms[0], column) if arms else (None, test.shuffle)

    def rule_of(self, estimate: str) -> str | None:
        own = self._estimand(estimate).rule
        return self.rule if own == INHERIT else own

    def _estimand(self, name: str) -> Estimand:
        estimate = self.estimates[name]
        return Estimand(value=estimate) if isinstance(estimate, str) else estimate
