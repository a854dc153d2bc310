"""The models that a question can fit. Each function is `(matrices) -> fitted`."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field, PrivateAttr

from ..base import Model, Scalar
from .entry import in_words, listed, one_of

SANDWICH = ("classical", "hc3", "cluster", "cr2", "hac")
MIXED_TOLERANCE = 1e-3
Outcome = Literal["number", "binary", "count", "ordered", "time"]


class ModelMethod(NamedTuple):
    function: str  # `module.name` under engine/methods
    words: str
    outcome: Outcome
    errors: tuple[str, ...] = SANDWICH
    needs: tuple[str, ...] = ()  # keys that name a column, and must be there
    allows: tuple[str, ...] = ()  # keys that may be
    mixed: str | None = None  # the function for a formula with `(x | g)`
    refit: str | None = None  # a function that fits many replicates at once
    family: str | None = "gaussian"  # in engine/methods/models/families.py; None: predicts no mean
    ratio: str | None = None  # what a sentence calls `exp` of a coefficient
    tolerance: float = 1e-5  # how far its figures may differ on another machine
    takes_runs: tuple[str, ...] = ()  # the errors with which `function` fits many runs at once
    has_squares: bool = False  # whether its terms have sums of squares, unless it is mixed

    @property
    def has_intercept(self) -> bool:
        """Without a family, thresholds or a baseline hazard take the intercept's place."""
        return self.family is not None


MODELS = {
    "linear": ModelMethod(
        "models.linear.least_squares",
        "linear regression",
        "number",
        allows=("weights",),
        mixed="models.mixed.linear",
        refit="models.linear.refit",
        tolerance=0,
        takes_runs=("classical", "hc3", "cluster"),
        has_squares=True,
    ),
    "logistic": ModelMethod(
        "models.glm.fit",
        "logistic regression",
        "binary",
        (*SANDWICH, "quasi"),
        allows=("out_of", "weights"),
        mixed="models.mixed.generalised",
        refit="models.glm.refit",
        family="binomial",
        ratio="OR",
    ),
    "poisson": ModelMethod(
        "models.glm.fit",
        "Poisson regression",
        "count",
        (*SANDWICH, "quasi"),
        allows=("offset", "weights"),
        mixed="models.mixed.generalised",
        refit="models.glm.refit",
        family="poisson",
        ratio="IRR",
    ),
    "negative_binomial": ModelMethod(
        "models.negative_binomial.fit",
        "negative binomial regression",
        "count",
        allows=("offset", "weights"),
        family="poisson",  # its link, and its limit where counts vary no more than their mean
        ratio="IRR",
    ),
    "ordinal": ModelMethod(
        "models.ordinal.fit",
        "proportional odds regression",
        "ordered",
        ("classical", "cluster"),
        family=None,
        ratio="OR",
        tolerance=1e-4,
    ),
    "cox": ModelMethod(
        "models.cox.fit",
        "Cox regression with Efron's ties",
        "time",
        ("classical", "cluster"),
        needs=("event",),
        allows=("within",),
        ratio="HR",
        family=None,
    ),
    "meta": ModelMethod(
        "models.meta.fit",
        "random-effects meta-analysis by REML",
        "number",
        ("classical", "hartung_knapp"),
        needs=("se",),
    ),
    "repeated_anova": ModelMethod(
        "models.repeated_anova.fit",
        "repeated-measures ANOVA",
        "number",
        ("classical",),
        needs=("repeated",),
        tolerance=0,
        has_squares=True,
    ),
    "mmrm": ModelMethod(
        "models.mmrm.fit",
        "mixed model for repeated measures (MMRM)",
        "number",
        ("classical",),
        needs=("repeated",),
        mixed="models.mixed.linear",  # for a fallback
    ),
}


class Errors(NamedTuple):
    words: str
    needs: tuple[str, ...] = ()


ERRORS = {
    "classical": Errors("classical standard errors"),
    "hc3": Errors("heteroskedasticity-consistent standard errors (HC3)"),
    "cluster": Errors("cluster-robust standard errors (CR1, G - 1 df)", ("cluster",)),
    "cr2": Errors(
        "Bell and McCaffrey's cluster-robust standard errors (CR2, Satterthwaite's df)",
        ("cluster",),
    ),
    "quasi": Errors("standard errors scaled by Pearson's dispersion (quasi-likelihood, n - k df)"),
    "hac": Errors("Newey-West standard errors", ("lags", "order")),
    "hartung_knapp": Errors("Hartung-Knapp standard errors"),
}
COLUMN_KEYS = ("cluster", "order", "event", "offset", "se", "within", "out_of", "weights")
CLUSTER_KEYS = ("cluster", "second_cluster")  # what the columns of `cluster` go by


class Regression(Model):
    """A model that is fitted once in each stratum."""

    method: Annotated[str, one_of(MODELS)] = Field(description=in_words(MODELS))
    formula: str = Field(
        description="As in R: `y ~ a * b + x + (1 + a | person)`. `vary` fills in each `{name}`."
    )
    levels: dict[str, list[Scalar]] = Field(
        {}, description="A column's categories, the reference first. Unset: text is sorted."
    )
    errors: Annotated[str, one_of(ERRORS)] = Field("classical", description=in_words(ERRORS))
    cluster: str | list[str] | None = Field(
        None, description="The column of `errors: cluster` or `cr2`. `cluster` also takes two."
    )
    lags: int | None = Field(None, ge=0, description="How many lags `errors: hac` allows for.")
    order: str | None = Field(None, description="The column that orders rows for `errors: hac`.")
    event: str | None = Field(None, description="For `cox`: 1 at an event, and 0 if censored.")
    offset: str | None = Field(
        None, description="For `poisson` and `negative_binomial`: the log of each row's exposure."
    )
    out_of: str | None = Field(
        None, description="For `logistic`: each row's trials. The outcome then counts successes."
    )
    weights: str | None = Field(
        None, description="Each row's weight. Sampling weights need `errors: hc3` or `cluster`."
    )
    repeated: list[str] | None = Field(
        None,
        min_length=1,
        description="For `repeated_anova` and `mmrm`: the factors that vary within a `person`.",
    )
    se: str | None = Field(None, description="For `meta`: each effect's standard error.")
    within: str | None = Field(
        None, description="For `cox`: a column whose values each have their own baseline hazard."
    )
    fallback: list[str] = Field(
        [], description="Simpler formulas, tried in order while the fit fails or is singular."
    )

    _vary: dict[str, list[Scalar]] = PrivateAttr({})

    def follow(self, vary: dict[str, list[Scalar]]) -> None:
        """Take its question's `vary`, which has the choices for each `{name}` in a formula."""
        self._vary = vary

    def choices_for(self, name: str) -> list[Scalar]:
        return self._vary.get(name, [])

    @property
    def entry(self) -> ModelMethod:
        return MODELS[self.method]

    @property
    def outcome(self) -> Outcome:
        """Say what its outcome column holds."""
        return "count" if self.out_of else self.entry.outcome

    @property
    def fixes_variance(self) -> bool:
        """Whether its counts' variance follows from their mean, which data can belie."""
        return self.method == "poisson" or bool(self.out_of)

    @property
    def takes_runs(self) -> bool:
        return self.errors in self.entry.takes_runs and not self.weights

    @property
    def factors(self) -> list[str]:
        """List the columns that are categories whatever they hold."""
        return list(dict.fromkeys([*self.levels, *listed(self.repeated)]))

    @property
    def formulas(self) -> list[str]:
        return [self.formula, *self.fallback]

    @property
    def clusters(self) -> list[str]:
        return listed(self.cluster)

    @property
    def cluster_columns(self) -> dict[str, str]:
        return dict(zip(CLUSTER_KEYS, self.clusters, strict=False))

    @property
    def named_columns(self) -> dict[str, str]:
        """Those outside the formula, by key."""
        others = {key: getattr(self, key) for key in COLUMN_KEYS if key != "cluster"}
        return self.cluster_columns | {key: column for key, column in others.items() if column}

    @property
    def grouping_columns(self) -> dict[str, str]:
        """Those of them whose values only tell groups of rows apart."""
        return self.cluster_columns | ({"within": self.within} if self.within else {})
