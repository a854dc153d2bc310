"""How a sentence words an estimate."""

from pydantic import Field

from ..base import Model


class Notation(Model):
    measure: str | None = Field(default=None, description="Its usual name, such as `r` or `HR`.")
    interval: str = Field(default="interval", description="`CI` for a confidence interval.")
    statistic: str | None = Field(default=None, description="The symbol of its test's statistic.")
    p: str = Field(default="p", description="What its p is called.")
    is_ratio: bool = Field(default=False, description="Whether no effect is 1, and not 0.")
    one_sided: bool = Field(default=False, description="Whether the test has a direction.")
    direction: str | None = Field(default=None, description="That direction: greater or less.")
    has_n: bool = Field(default=False, description="Whether n goes with the degrees of freedom.")
    against: str | None = Field(default=None, description="The null value, if the plan sets one.")
