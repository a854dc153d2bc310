"""The flaws that more rows do not mend: the analysis leaves out a source of variation."""

from ..expressions.syntax import spelled
from ..methods.models import Regression
from .flaw import Flaw

# A variance that is this many times the assumed one turns 5% of false positives into 10%.
DOUBLING_DISPERSION = 1.42
# A crossed factor with fewer levels than this is not averaged out within the groups of another.
FEW_CROSSED_LEVELS = 10
POISSON_RATE = "16% if the variance is twice the mean, and 39% if it is five times"
TRIALS_RATE = "18% with rows of 10 trials whose log odds vary with an SD of 0.8"


def unstated_errors(name: str, model: Regression) -> Flaw:
    if model.weights:
        return Flaw(
            "unstated_errors",
            f"the model {name} has `weights` and does not say which `errors` it wants, and the "
            "classical ones do not hold for sampling weights",
            "19% with weights whose logs have an SD of 1",
            "give it `errors: hc3` or `cluster`, or `errors: classical` if the weights are "
            "inverse variances",
        )
    if model.out_of:
        return Flaw(
            "overdispersed",
            f"the model {name} does not say which `errors` it wants, and the classical ones hold "
            "only if the trials of a row are independent",
            TRIALS_RATE,
            "give it `errors: quasi`, or `errors: classical` if you know that they are",
        )
    return Flaw(
        "overdispersed",
        f"the Poisson model {name} does not say which `errors` it wants, and the classical ones "
        "hold only if counts vary no more than their mean",
        POISSON_RATE,
        "give it `errors: quasi`, or `errors: classical` if you know that they do not vary more",
    )


def overdispersed(name: str, model: Regression, *, is_mixed: bool) -> Flaw:
    kind, rate = ("logistic", TRIALS_RATE) if model.out_of else ("Poisson", POISSON_RATE)
    return Flaw(
        "overdispersed",
        f"the counts vary more than the {kind} model {name} allows for",
        rate,
        "add a random intercept for each row" if is_mixed else "give it `errors: quasi`",
    )


def missing_slope(
    model: str, term: tuple[str, ...], group: tuple[str, ...], *, is_random: bool
) -> Flaw:
    slope, within = " * ".join(map(spelled, term)), ":".join(map(spelled, group))
    random = f"`(1 + {slope} | {within})`"
    for_fixed = f"use `errors: cluster` by '{within}', or put {random} in place of its fixed term"
    return Flaw(
        "missing_slope",
        f"'{slope}' varies within '{within}' over repeated rows, and the model {model} takes its "
        "effect to be the same in each",
        "15% to 36% where the effect varies",
        f"give the model {random}" if is_random else for_fixed,
    )


def repeated_people(columns: list[str]) -> Flaw:
    person = ":".join(map(spelled, columns))
    return Flaw(
        "repeated_people",
        f"rows repeat a '{person}', and the analysis takes them to be independent",
        "17% with 3 rows of each person that correlate at 0.5",
        "summarise by it in a sample, or name it in a test's `per`, an interval's `cluster` or a "
        f"model's (1 | {person})",
    )


def crossed_units(ignored: str, other: str) -> Flaw:
    return Flaw(
        "crossed_units",
        f"the `units` cross '{other}' with '{ignored}', and the analysis takes those that share a "
        f"'{ignored}' to be independent",
        "31% with 300 items by 3 seeds",
        f"take one value for each '{ignored}', as in `mean(mean(x, per={spelled(ignored)}))` with "
        "`t`, or give a model both as random terms. Only if its values are fixed conditions, which "
        "seeds and other random draws are not, summarise over them in a sample",
    )
