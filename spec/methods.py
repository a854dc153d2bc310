"""How an estimate gets its interval and its p-value."""

from typing import Literal

from pydantic import Field, field_validator

from .base import Model

MAX_REPLICATES = 1_000_000
BOOTSTRAPS = ("bootstrap", "two_stage_bootstrap")


class Interval(Model):
    method: Literal["two_stage_bootstrap", "bootstrap", "t", "wilson", "clopper_pearson"] | None = (
        Field(
            None,
            description="Unset in an estimate: the question's, with this `when` and `keep`. "
            "Unset in a question with `from`: percentiles of that question's replicates.",
        )
    )
    level: float = Field(0.95, ge=0.5, lt=1, description="The two-sided confidence level.")
    replicates: int = Field(10_000, ge=1, le=MAX_REPLICATES, description="Bootstrap replicates.")
    seed: int = Field(0, ge=0, description="The seed of the bootstrap's draws.")
    cluster: str | None = Field(None, description="`bootstrap` draws whole groups of this column.")
    blocks: str | None = Field(None, description="The ordered column that is drawn in blocks.")
    within: str | None = Field(None, description="The column that is redrawn in each pick.")
    block_length: int | Literal["overlap"] = Field(
        1, description="Picks per block; `overlap` is ceil(test / stride) of the data's windows."
    )
    when: str | None = Field(None, description="A condition; unless it holds there is no interval.")
    keep: str | None = Field(None, description="A condition that a replicate must meet to count.")

    @field_validator("level", mode="before")
    @classmethod
    def _is_no_alpha_or_percentage(cls, level: object) -> object:
        if isinstance(level, int | float) and (0 < level < 0.5 or 50 <= level < 100):
            meant = 1 - level if level < 1 else level / 100
            raise ValueError(
                f"A confidence level is at least 0.5 and below 1. Did you mean {meant:.10g}?"
            )
        return level


class Test(Model):
    method: Literal["wilcoxon", "t", "z", "mann_whitney", "mcnemar", "permutation"] = Field(
        description="The test of the hypothesis that the estimate is zero."
    )
    alternative: Literal["two_sided", "greater", "less"] = Field(
        "two_sided", description="The direction, always of the estimate as written."
    )
    per: str | None = Field(None, description="A column within which values are averaged first.")
    exact: bool = Field(
        True,
        description="Whether `wilcoxon` and `mann_whitney` on small samples, and `mcnemar`, "
        "use the exact distribution.",
    )
    digits: int = Field(
        13, ge=1, le=17, description="Significant digits to which rank tests compare values."
    )
    replicates: int = Field(
        10_000, ge=1, le=MAX_REPLICATES, description="Random permutations, unless all are fewer."
    )
    seed: int = Field(0, ge=0, description="The seed of the random permutations.")


class Adjust(Model):
    method: Literal["holm", "bonferroni", "sidak", "bh"] = Field(
        description="The correction, over all tested estimates of all strata."
    )
    family: int | None = Field(
        None, ge=1, le=1_000_000, description="The family's size; a missing member counts as p = 1."
    )
