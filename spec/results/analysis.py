"""What the analysis of one question finds. An undefined number is None."""

import math
from collections.abc import Iterable
from typing import ClassVar, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from ..base import Model, Scalar
from .models import ModelFit, Unstored
from .notation import Notation
from .reasons import ReasonCode, Why

NOT_COMPUTED = "not_computed"
NOT_TESTED = "not_tested"  # the question's gate was shut
IN_AN_ARM = "in one of the arms"  # the condition that a stray row does not meet
FEWEST = 3  # people that a public figure must cover: the mean and SD of two give both away
INFINITIES = {-math.inf: "-inf", math.inf: "inf"}  # as text, since JSON has no such numbers
Record = dict[str, Scalar | None]
Count = Unstored[int | None]  # of people, up to FEWEST


class Ruling(Model):
    """How a rule came to its verdict."""

    rule: str = Field(description="The rule's name.")
    case: int = Field(description="The first case that held, counted from 0.")
    given: Record = Field(description="Each name that the rule reads, with its value.")
    then: str | None = Field(None, description="The consequence registered for that case.")
    publish: str | None = Field(None, description="The table that the case publishes.")
    figures: Record = Field(default={}, description="The figures that the case reports.")
    fewest: Count = None  # behind any name that it reads


class Estimate(Model):
    value: float | None = Field(None, description="The point estimate.")
    low: float | None = Field(None, description="The lower end of the interval.")
    high: float | None = Field(None, description="The upper end of the interval.")
    unbounded: list[Literal["low", "high"]] = Field(
        default=[], description="The ends that are infinite, and so have no number."
    )
    level: float | None = Field(default=None, description="The interval's confidence level.")
    p: float | None = Field(None, description="The test's p-value.")
    p_adjusted: float | None = Field(None, description="The p-value adjusted for its family.")
    se: float | None = Field(
        default=None, description="The standard error: the test's, or else the interval's."
    )
    statistic: float | None = Field(default=None, description="The test's statistic, such as t.")
    df: float | None = Field(
        default=None, description="Degrees of freedom; of an F, the numerator's."
    )
    df2: float | None = Field(default=None, description="Those of the denominator of an F.")
    verdict: str | None = Field(None, description="The verdict of the estimate's rule.")
    reason: str | None = Field(None, description="Why a number or the verdict is missing.")
    reason_code: ReasonCode = None
    why: Why = None
    ruling: Ruling | None = Field(None, description="How the verdict came about.")
    lost: float | None = Field(None, description="The share of replicates undefined or not kept.")
    bias: float | None = Field(None, description="The mean of the replicates minus the value.")
    flags: list[str] = Field([], description="The flags that it raises.")
    flaws: dict[str, str] = Field(
        default={}, description="For those flags that mark a flaw of its method, what is wrong."
    )
    primary: bool = Field(default=False, description="Whether the plan marks it as primary.")
    fewest: Count = None  # behind any part of it

    @property
    def ends(self) -> tuple[float | None, float | None]:
        """Give the interval, with an infinity where it is unbounded."""
        low = -math.inf if "low" in self.unbounded else self.low
        high = math.inf if "high" in self.unbounded else self.high
        return low, high


class Excluded(Model):
    unit: Record = Field(description="The unit or row that was left out.")
    reason: str = Field(description="The condition that it did not meet.")
    values: Record = Field(description="The values that the condition read.")
    count: int = Field(default=1, description="How many rows or units this entry stands for.")
    of: Literal["row", "unit"] = Field(default="row", description="What `count` counts.")


class Flagged(Model):
    flag: str = Field(description="The flag's name.")
    unit: Record = Field(description="The row that raised it, and was kept.")
    values: Record = Field(description="The values that the condition read.")
    count: int = Field(default=1, description="How many rows or units this entry stands for.")


class StepCounts(Model):
    sample: str = Field(description="The sample that the step belongs to.")
    step: str = Field(description="What it does, in words.")
    reason: str | None = Field(None, description="The reason that the plan gives for it.")
    excludes: bool = Field(description="Whether it can leave rows out, and not only reshape them.")
    rows_before: int = Field(description="The number of rows before it.")
    rows: int = Field(description="The number of rows after it.")
    units_before: int | None = Field(None, description="The units before it, if any are named.")
    units: int | None = Field(None, description="The units after it, if any are named.")
    undecided: int = Field(0, description="Of the rows left out, those with a blank condition.")


class Sparse(Model):
    """Leaves out the keys that only some plans have a use for, so others' results lack them."""

    sparse: ClassVar[tuple[str, ...]] = ()

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler):  # noqa: ANN202
        # With a return type, pydantic would take that for the schema.
        return {key: value for key, value in dump(self).items() if value or key not in self.sparse}


class FlowStep(StepCounts, Sparse):
    sparse: ClassVar = ("joined",)

    joined: list[StepCounts] = Field(
        default=[], description="Of a `join`: the steps that the joined rows had passed."
    )


def whole_flow(flow: Iterable[FlowStep]) -> list[StepCounts]:
    """List the steps, with those of a joined sample before its join."""
    found = []
    for step in flow:
        found += [*step.joined, StepCounts(**step.model_dump(exclude={"joined"}))]
    return found


class Interim(Sparse):
    sparse = ("undecided", "tag")

    n: int = Field(description="The number of people in this analysis.")
    alpha: float = Field(description="Its nominal significance level.")
    stopped: bool = Field(description="Whether the study ended with it.")
    undecided: bool = Field(
        default=False, description="Whether it went on because `stop` could not be evaluated."
    )
    tag: str | None = Field(
        default=None, description="The tag it was made under, if the plan now has it otherwise."
    )


class Descriptive(Model):
    column: str = Field(description="The column that is described.")
    arm: str | None = Field(description="The arm, if the question has arms.")
    levels: Record = Field(description="Otherwise, the values of a model's categories.")
    n: int = Field(description="The number of units.")
    mean: float | None = Field(description="Their mean; undefined if one is blank.")
    sd: float | None = Field(description="Their standard deviation, with n - 1.")
    fewest: Count = None
    is_shared: Unstored[bool] = False  # whether its levels are shown to be many people's


class Stratum(Sparse):
    sparse = ("flow",)

    by: Record = Field(description="The values of the question's `by` columns and `vary` names.")
    n: int = Field(description="The number of eligible units.")
    verdict: str | None = Field(None, description="The verdict of the question's `decide` rule.")
    reason: str | None = Field(None, description="Why the verdict is `not_computed`.")
    reason_code: ReasonCode = None
    why: Why = None
    ruling: Ruling | None = Field(None, description="How the verdict came about.")
    excluded: list[Excluded] = Field([], description="What `where` and `eligible` left out.")
    flagged: list[Flagged] = Field([], description="Rows that raised a flag.")
    estimates: dict[str, Estimate] = Field(description="The estimates by name.")
    models: dict[str, ModelFit] = Field(default={}, description="The fit of each model by name.")
    descriptives: list[Descriptive] = Field(default=[], description="n, mean and SD per arm.")
    tables: dict[str, list[Record]] = Field({}, description="Per-unit tables by name.")
    flow: list[FlowStep] = Field(
        default=[], description="The flow of its own sample, where `vary` makes several."
    )
    is_shared: Unstored[bool | None] = None  # whether its `by` is shown to be many people's


class Analysis(Sparse):
    sparse = ("interims", "stopped_early", "varied")

    strata: list[Stratum] = Field(description="One entry per stratum; they are never pooled.")
    verdict: str | None = Field(None, description="The verdict over all strata, or of a gate.")
    reason: str | None = Field(None, description="Why that verdict is `not_computed` or gated.")
    reason_code: ReasonCode = None
    why: Why = None
    ruling: Ruling | None = Field(None, description="How that verdict came about.")
    excluded: list[Excluded] = Field([], description="What `where` left out of no stratum above.")
    flow: list[FlowStep] = Field(default=[], description="What each step of the sample left.")
    interims: list[Interim] = Field(
        default=[], description="The analyses of a sample with `interims`. The last one counts."
    )
    stopped_early: bool = Field(
        default=False, description="Whether `stop` held. Estimates then tend to be too large."
    )
    varied: list[str] = Field(default=[], description="The names under `vary`.")
    notation: dict[str, Notation] = Field(default={}, description="How to word each estimate.")
    parts: dict[str, "Analysis"] = Field(default={}, description="Secondary analyses by name.")
