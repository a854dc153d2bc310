"""Where each interval, test and model holds. The limits are measured by `benchmarks/`.

Every method has an entry here, which yields the flaws of a design. That of a model is asked only
where an estimate's interval or test uses the model's own standard errors.
"""

from collections.abc import Callable, Iterable, Iterator

from ..compiled.estimates import CompiledEstimate
from ..methods.models import Regression
from .counts import Counts, ModelCounts, is_below
from .flaw import Flaw

Limit = Callable[[CompiledEstimate, Counts], Iterable[Flaw]]
ModelLimit = Callable[[CompiledEstimate, Regression, ModelCounts], Iterable[Flaw]]

FEWEST_RESAMPLED = 10


def no_limit(*_: object) -> Iterable[Flaw]:
    """Stand for a method that no count of the design makes err twice as often as it says."""
    return ()


def _bootstrap(estimate: CompiledEstimate, counts: Counts) -> Iterator[Flaw]:
    if is_below(counts.units, FEWEST_RESAMPLED):
        yield Flaw(
            "few_units",
            f"a bootstrap of fewer than {FEWEST_RESAMPLED} units is too narrow",
            "49% with 2 units, 21% with 3 and 19% with 5",
            "use `interval: {method: t}`",
        )


INTERVAL_LIMITS: dict[str, Limit] = {
    "bootstrap": _bootstrap,
    "two_stage_bootstrap": no_limit,  # too few blocks raise its flag `coarse`
    "t": no_limit,
    "wald": no_limit,  # see its model
    "wilson": no_limit,
    "clopper_pearson": no_limit,
    "corrected_t": no_limit,
    "fisher_z": no_limit,
    "delong": no_limit,
    "own": no_limit,
}
TEST_LIMITS: dict[str, Limit] = {
    "wilcoxon": no_limit,
    "t": no_limit,
    "z": no_limit,
    "mann_whitney": no_limit,
    "mcnemar": no_limit,
    "permutation": no_limit,
    "binomial": no_limit,
    "fisher_exact": no_limit,
    "corrected_t": no_limit,
    "fisher_z": no_limit,
    "delong": no_limit,
    "wald": no_limit,  # see its model
    "own": no_limit,
}
MODEL_LIMITS: dict[str, ModelLimit] = {
    "linear": no_limit,
    "logistic": no_limit,
    "poisson": no_limit,
    "ordinal": no_limit,
    "cox": no_limit,
    "meta": no_limit,
}
