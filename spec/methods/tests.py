"""The tests that a plan can name. Each function is `(test, compared) -> Figures`."""

from typing import Annotated, Any, Literal

from pydantic import Field

from .entry import DETAILS, MAX_REPLICATES, TEST_SHARE, Method, Settings, in_words, one_of

MEAN, CENTRES, RANKS = ("mean",), ("mean", "median"), ("per", "exact", "digits")
DIFFERENCE, SHARE = (-1.0, 1.0), (0.0, 1.0)


def _on_ranks(function: str, words: str, samples: int, symbol: str) -> Method:
    usual = Method(function, words, RANKS, CENTRES, (samples,), spread=False, lacks=("se", "df"))
    return usual._replace(symbol=symbol)


def _on_successes(function: str, words: str, samples: int, **others: Any) -> Method:
    usual = Method(function, words, (), MEAN, (samples,), binary=True, spread=False)
    return usual._replace(**{"nulls": DIFFERENCE, "lacks": ("se", "df")} | others)


TESTS = {
    "wilcoxon": _on_ranks("rank_tests.wilcoxon", "signed ranks", 1, "V"),
    "t": Method(
        "student.test",
        "Student's t, Welch's for two samples, or that of a correlation",
        ("per",),
        MEAN,
        forms={"pearson": "correlations.t_test"},
        symbol="t",
        takes_runs=("comparison", "pearson"),
    ),
    "z": _on_successes("proportions.z_test", "two proportions", 2, lacks=("df",), symbol="z"),
    "mann_whitney": _on_ranks("rank_tests.mann_whitney", "rank sums", 2, "U"),
    "mcnemar": _on_successes(
        "proportions.mcnemar",
        "paired proportions",
        1,
        keys=("exact",),
        only_zero="set `exact: false`",
        symbol="z",
        p_name="exact McNemar p",
    ),
    "permutation": Method(
        "resampling.permutation.test",
        "flipped signs, shuffled arms or a shuffled column",
        ("per", "replicates", "seed", "shuffle", "within", "residuals"),
        CENTRES,
        spread=False,
        forms={"any": "resampling.shuffles.test"},
        p_name="permutation p",
        lacks=DETAILS,
    ),
    "binomial": _on_successes(
        "proportions.binomial", "exact, for a proportion", 1, nulls=SHARE, p_name="exact binomial p"
    ),
    "fisher_exact": _on_successes(
        "proportions.fisher_exact",
        "exact, for two proportions",
        2,
        lacks=DETAILS,
        only_zero="use `z`",
        p_name="Fisher's exact p",
    ),
    "corrected_t": Method(
        "student.test",
        "Nadeau and Bengio's t, for folds that share training data",
        ("per", "test_share"),
        MEAN,
        (1,),
        needs=("test_share",),
        symbol="t",
        takes_runs=("comparison",),
    ),
    "fisher_z": Method(
        "",
        "for a correlation",
        forms={"correlation": "correlations.fisher_test"},
        symbol="z",
        takes_runs=("correlation",),
        lacks=("se", "df"),
    ),
    "delong": Method(
        "",
        "for an AUC, or the difference of two",
        forms={"auc": "scores.delong.test"},
        symbol="z",
        lacks=("df",),
    ),
    "wald": Method(
        "",
        "by the standard errors of a model or a survival curve",
        forms={"combination": "models.wald.test", "survival": "survival.test"},
        symbol="t",
        takes_runs=("combination",),
    ),
    "own": Method(
        "",
        "the p that the estimate's statistic or function brings",
        forms={
            "term": "own.term_test",
            "omnibus": "own.omnibus_test",
            "own": "own.test",
        },
        takes_runs=("term",),
    ),
}


class Test(Settings):
    method: Annotated[str, one_of(TESTS)] = Field(
        description=f"The test of the hypothesis that the estimate is `against`. {in_words(TESTS)}"
    )
    against: float | str | None = Field(
        default=None,
        description="The null value: a number, or an expression of constants. Unset: no effect.",
    )
    alternative: Literal["two_sided", "greater", "less"] = Field(
        default="two_sided", description="The direction, always of the estimate as written."
    )
    per: str | None = Field(
        default=None,
        description="The unit of analysis: a column within which values are averaged first. "
        "Unset: the interval's `cluster`.",
    )
    exact: bool = Field(
        default=True,
        description="Whether `wilcoxon` and `mann_whitney` on small samples, and `mcnemar`, "
        "use the exact distribution.",
    )
    digits: int = Field(
        default=13,
        ge=1,
        le=17,
        description="Significant digits to which rank tests compare values.",
    )
    replicates: int = Field(
        default=10_000,
        ge=1,
        le=MAX_REPLICATES,
        description="Random permutations, unless all are fewer.",
    )
    seed: int = Field(default=0, ge=0, description="The seed of the random permutations.")
    shuffle: str | None = Field(
        default=None,
        description="The column that `permutation` shuffles: `x`, or `arm.x`. Unset: the arms.",
    )
    within: str | list[str] | None = Field(
        default=None, description="Columns within whose groups `permutation` shuffles."
    )
    residuals: bool = Field(
        default=False,
        description="Whether `permutation` shuffles the residuals of a linear model without the "
        "tested effect, as Freedman and Lane do.",
    )
    test_share: float | None = Field(default=None, gt=0, lt=1, description=TEST_SHARE)

    @property
    def is_of_coefficients(self) -> bool:
        """A statistic that stands beside those in a question keeps its own p."""
        return "combination" in TESTS[self.method].forms
