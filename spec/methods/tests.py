"""The tests that a plan can name. Each function is `(test, compared) -> p`."""

from typing import Annotated, Literal

from pydantic import Field

from ..model.base import Model
from .entry import MAX_REPLICATES, Method, in_words, one_of

MEAN, CENTRES, RANKS = ("mean",), ("mean", "median"), ("per", "exact", "digits")
TESTS = {
    "wilcoxon": Method("rank_tests.wilcoxon", "signed ranks", RANKS, CENTRES, (1,), spread=False),
    "t": Method("student.test", "Student's t, or Welch's for two samples", ("per",), MEAN),
    "z": Method("proportions.z_test", "two proportions", (), MEAN, (2,), binary=True, spread=False),
    "mann_whitney": Method(
        "rank_tests.mann_whitney", "rank sums", RANKS, CENTRES, (2,), spread=False
    ),
    "mcnemar": Method(
        "proportions.mcnemar",
        "paired proportions",
        ("exact",),
        MEAN,
        (1,),
        binary=True,
        spread=False,
    ),
    "permutation": Method(
        "permutation.test",
        "flipped signs, or shuffled arms",
        ("per", "replicates", "seed"),
        CENTRES,
        spread=False,
    ),
}


class Test(Model):
    method: Annotated[str, one_of(TESTS)] = Field(
        description=f"The test of the hypothesis that the estimate is zero. {in_words(TESTS)}"
    )
    alternative: Literal["two_sided", "greater", "less"] = Field(
        "two_sided", description="The direction, always of the estimate as written."
    )
    per: str | None = Field(
        None,
        description="The unit of analysis: a column within which values are averaged first. "
        "Unset: the interval's `cluster`.",
    )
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
