"""Questions, and the rules that decide them."""

from pydantic import Field

from .base import Model


class Rule(Model):
    pass


class Question(Model):
    hypothesis: str | None = Field(None, description="What the study expects, in words.")
    defined_in: int | None = Field(None, description="The addendum that will define it.")
