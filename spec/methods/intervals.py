"""The intervals that a plan can name.

One with `replicates` is a bootstrap, and its function is `(interval, labels) -> draws`.
Any other is `(interval, samples) -> Figures`.
"""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from .entry import DETAILS, MAX_REPLICATES, TEST_SHARE, Method, Settings, in_words, one_of

DRAWN = ("replicates", "seed", "keep")
INTERVALS = {
    "bootstrap": Method(
        "resampling.bootstrap.by_unit",
        "percentiles over resampled units",
        (*DRAWN, "cluster", "within", "block", "order", "kind"),
        lacks=("df",),
    ),
    "two_stage_bootstrap": Method(
        "resampling.two_stage.draws",
        "percentiles over moving blocks, resampled again within",
        (*DRAWN, "blocks", "within", "block_length"),
        lacks=("df",),
    ),
    "t": Method(
        "student.interval",
        "Student's t, or Welch's for two samples",
        centres=("mean",),
        takes_runs=("comparison",),
    ),
    "wald": Method(
        "",
        "from the standard errors of a model or a survival curve",
        forms={"combination": "models.wald.interval", "survival": "survival.interval"},
        takes_runs=("combination",),
    ),
    "wilson": Method(
        "proportions.wilson",
        "Wilson's for a proportion, Newcombe's for a difference",
        centres=("mean",),
        binary=True,
        spread=False,
        lacks=DETAILS,
    ),
    "clopper_pearson": Method(
        "proportions.clopper_pearson",
        "exact, for a proportion",
        centres=("mean",),
        samples=(1,),
        binary=True,
        spread=False,
        lacks=DETAILS,
    ),
    "corrected_t": Method(
        "student.interval",
        "Nadeau and Bengio's t, for folds that share training data",
        ("test_share",),
        ("mean",),
        (1,),
        needs=("test_share",),
        takes_runs=("comparison",),
    ),
    "fisher_z": Method(
        "",
        "for a correlation",
        forms={"correlation": "correlations.fisher_interval"},
        takes_runs=("correlation",),
        lacks=("df",),
    ),
    "noncentral_t": Method(
        "",
        "for Cohen's d",
        forms={"cohen_d": "effect_sizes.noncentral_interval"},
        lacks=("se",),
    ),
    "delong": Method(
        "",
        "for an AUC, or the difference of two",
        forms={"auc": "scores.delong.interval"},
        lacks=("df",),
    ),
    "own": Method(
        "", "the ends that the estimate's function returns", forms={"own": "own.interval"}
    ),
}


class Interval(Settings):
    method: Annotated[str, one_of(INTERVALS)] | None = Field(
        None,
        description=f"{in_words(INTERVALS)} Unset in an estimate: the question's, with this `when` "
        "and `keep`. Unset in a question with `from`: percentiles of that question's replicates.",
    )
    level: float = Field(0.95, ge=0.5, lt=1, description="The two-sided confidence level.")
    replicates: int = Field(10_000, ge=1, le=MAX_REPLICATES, description="Bootstrap replicates.")
    seed: int = Field(0, ge=0, description="The seed of the bootstrap's draws.")
    cluster: str | None = Field(
        None,
        description="`bootstrap` draws whole groups of this column. Unset: those of the estimate's "
        "`per=` or its test's `per`.",
    )
    blocks: str | None = Field(None, description="The ordered column that is drawn in blocks.")
    within: str | list[str] | None = Field(
        None,
        description="For `bootstrap`, columns whose groups are drawn apart and keep their sizes. "
        "For `two_stage_bootstrap`, the column that is redrawn in each pick.",
    )
    block: int | None = Field(
        default=None, ge=1, description="`bootstrap` draws runs of so many values of `order`."
    )
    order: str | None = Field(default=None, description="The column of times, for `block`.")
    kind: Literal["percentile", "bca"] = Field(
        default="percentile", description="`bca` corrects a `bootstrap` for bias and skew."
    )
    block_length: int | Literal["overlap"] = Field(
        1, description="Picks per block; `overlap` is ceil(test / stride) of the data's windows."
    )
    test_share: float | None = Field(default=None, gt=0, lt=1, description=TEST_SHARE)
    when: str | None = Field(None, description="A condition; unless it holds there is no interval.")
    keep: str | None = Field(None, description="A condition that a replicate must meet to count.")

    @property
    def resamples(self) -> bool:
        return self.method is None or self.obeys("replicates")

    @property
    def draws_rows(self) -> bool:
        """Without regard to any groups that they form."""
        return self.resamples and not (self.cluster or self.blocks)

    @property
    def is_of_coefficients(self) -> bool:
        """A statistic with its own p that stands beside those in a question has no interval."""
        return self.method is not None and "combination" in INTERVALS[self.method].forms

    def obeys(self, key: str) -> bool:
        return self.method is not None and key in INTERVALS[self.method].keys

    @field_validator("level", mode="before")
    @classmethod
    def _is_no_alpha_or_percentage(cls, level: object) -> object:
        if isinstance(level, int | float) and (0 < level < 0.5 or 50 <= level < 100):
            meant = 1 - level if level < 1 else level / 100
            raise ValueError(
                f"A confidence level is at least 0.5 and below 1. Did you mean {meant:.10g}?"
            )
        return level
