"""How a sentence words an estimate."""

from pydantic import Field

from ..model.base import Model


class Notation(Model):
    measure: str | None = Field(default=None, description="Its usual name, such as `r` or `HR`.")
    interval: str | None = Field(default=None, description="The method of its interval.")
    test: str | None = Field(default=None, description="The test, or the statistic that brings it.")
    one_sided: bool = Field(default=False, description="Whether the test has a direction.")
    against: str | None = Field(default=None, description="The null value, if the plan sets one.")
