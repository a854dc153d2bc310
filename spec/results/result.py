"""`result.json`: a question's analysis, and how far it can be trusted.

It holds no date and no event id, so that two clones that measured the same write the same bytes.
"""

from typing import Literal

from pydantic import Field

from ..model.base import Model, Scalar
from .analysis import Analysis

Standing = Literal["registered", "deviated", "amended_after_results", "posthoc", "pilot"]


class Deviation(Model):
    kind: Literal["deviation", "shrink", "invalidation", "libraries"] = Field(
        description="A logged deviation, a shrink step, cells run again, or mixed library versions."
    )
    what: str = Field(description="What departed from the plan.")
    reason: str = Field(description="The reason that was logged.")


class CellNote(Model):
    experiment: str = Field(description="The cell's experiment.")
    factors: dict[str, Scalar] = Field(description="The cell's factors.")
    state: str = Field(description="Such as `failed`, `planned`, `retried`, or a flag's name.")
    reason: str = Field(description="What happened to it.")


class Original(Analysis):
    """The question as it stood before it was amended."""

    tag: str = Field(description="The tag whose plan gives this analysis.")


class Result(Analysis):
    format: Literal[1] = Field(1, description="The version of this format.")
    question: str = Field(description="The question's name.")
    hypothesis: str | None = Field(description="The registered hypothesis.")
    tag: str | None = Field(description="The last tag that changed the question.")
    standing: Standing = Field(description="Whether it ran as locked, and if not, how.")
    label: str | None = Field(None, description="The name of the post-hoc arm.")
    because: list[str] = Field([], description="Why the standing is not `registered`.")
    disclosures: list[str] = Field([], description="What else a reviewer should know.")
    deviations: list[Deviation] = Field([], description="The deviations that apply.")
    missing: list[CellNote] = Field([], description="Planned cells that have no measurement.")
    noted: list[CellNote] = Field([], description="Measured cells that were flagged or retried.")
    original: Original | None = Field(None, description="The verdicts before an amendment.")
