"""What the fit of a model found."""

from typing import Annotated, TypeVar

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ..base import Model
from .reasons import ReasonCode, Why

T = TypeVar("T")
Unstored = Annotated[SkipJsonSchema[T], Field(exclude=True)]  # it decides what is public


class Coefficient(Model):
    value: float = Field(description="On the scale of the model's link.")
    se: float | None = Field(default=None, description="Its standard error.")
    statistic: float | None = Field(default=None, description="The value over its standard error.")
    df: float | None = Field(default=None, description="Those of t; none for a normal statistic.")
    p: float | None = Field(default=None, description="Two-sided, against zero, and not adjusted.")


class FailedFormula(Model):
    formula: str = Field(description="A formula that was tried and not used.")
    reason: str = Field(description="Why not.")


class ModelFit(Model):
    method: str = Field(description="The model's method.")
    formula: str | None = Field(default=None, description="The formula that was used, if any.")
    reason: str | None = Field(default=None, description="Why the fit or a part of it is missing.")
    reason_code: ReasonCode = None
    why: Why = None
    passed_over: list[FailedFormula] = Field(default=[], description="The other formulas tried.")
    singular: bool = Field(default=False, description="Whether a random effect has no variance.")
    saturated: bool = Field(default=False, description="Whether some row alone decides a term.")
    groups: dict[str, int] = Field(default={}, description="How many groups or clusters it has.")
    references: dict[str, str] = Field(default={}, description="Each category's first level.")
    coefficients: dict[str, Coefficient] = Field(default={}, description="By the name of `coef`.")
    parameters: dict[str, float] = Field(
        default={}, description="Standard deviations, correlations and thresholds."
    )
    shows_few: Unstored[bool] = False  # whether it or one of its cells has few people
    shared_levels: Unstored[tuple[str, ...]] = ()  # shown to be many people's: `ward[north]`
