"""The flaws of an estimate's interval and test."""

from collections.abc import Iterator

from ....spec.compiled.estimates import CompiledEstimate
from ....spec.methods.intervals import Interval
from ....spec.methods.tests import Test
from ....spec.validity.counts import Counts
from ....spec.validity.flaw import Flaw
from ....spec.validity.limits import INTERVAL_LIMITS, TEST_LIMITS
from ....spec.validity.sequential import stopping_flaws
from .counts import counts_of
from .dependence import dependence_flaws
from .models import model_flaws
from .sight import Sight


def flaws_of(
    sight: Sight, estimate: CompiledEstimate, methods: list[Interval | Test]
) -> list[Flaw]:
    """`methods` are those of its interval and its test that give a number."""
    reads_rows = estimate.readings or any(each.kind == "column" for each in estimate.reached)
    found = list(stopping_flaws(estimate))
    if not reads_rows or not (methods or estimate.infers):
        return found
    found += dependence_flaws(sight, estimate)
    for settings in methods:
        found += limit_flaws(estimate, settings, counts_of(sight, estimate, settings))
    for name in models_relied_on(estimate, methods):
        found += model_flaws(sight, estimate, name)
    return list(dict.fromkeys(found))


def limit_flaws(
    estimate: CompiledEstimate, settings: Interval | Test, counts: Counts
) -> Iterator[Flaw]:
    if settings.method:  # without one, it takes the replicates of another question
        limits = TEST_LIMITS if isinstance(settings, Test) else INTERVAL_LIMITS
        yield from limits[settings.method](estimate, counts)


def models_relied_on(estimate: CompiledEstimate, methods: list[Interval | Test]) -> list[str]:
    """Name the models whose own standard errors these methods use."""
    forms = {
        estimate.test_form if isinstance(each, Test) else estimate.interval_form for each in methods
    }
    if forms.isdisjoint(("combination", "term")):
        return []
    return list(dict.fromkeys(reading.model for reading in estimate.readings))
