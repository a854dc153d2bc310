"""A permutation test of any estimate: it is worked out again on shuffled rows."""

from collections.abc import Iterator

import numpy as np

from ....spec.checks.resampling import shuffles_arms
from ....spec.expressions.forms import brings_p
from ....spec.expressions.models.combinations import readings_in
from ....spec.expressions.models.fits import model_groups
from ....spec.expressions.syntax import parse
from ....spec.expressions.unit import shuffled_per
from ....spec.methods.entry import listed
from ....spec.methods.tests import Test
from ...analysis.inference.replicates import Permuted
from ...analysis.inference.samples import UnclearUnit
from ...analysis.scope import Observed
from ...analysis.selection.units import ArmName, is_nested
from ..base import MOST_LOST, Figures, Undefined, sided
from ..labels import codes_of
from .bootstrap import batches_of
from .picks import Picker, shuffled, strata_of

NEAR = 1e-9  # of the usual size of the estimate: an iterative fit repeats itself no better


def test(scope: Observed, name: str, test: Test) -> Figures:
    seen, noise = scope.rounded_estimate(name)
    parts = [
        np.broadcast_to(each.estimate(name).ravel(), n)
        for each, n in permutations(scope, name, test)
    ]
    found = np.concatenate(parts)
    kept = found[~np.isnan(found)]
    if (lost := 1 - len(kept) / len(found)) > MOST_LOST:
        raise Undefined(f"The estimate is undefined on {lost:.0%} of the permutations: no p.")
    gaps, bound = kept - seen.item(), max(np.max(noise), NEAR * np.median(abs(kept)))
    less, greater = ((1 + side.sum()) / (1 + len(kept)) for side in (gaps <= bound, gaps >= -bound))
    # A chi-square or an F grows with a difference in either direction.
    is_unsigned = brings_p(scope.context, parse(scope.context.expressions[name]))
    return Figures(
        p=greater if is_unsigned and test.alternative != "less" else sided(test, less, greater)
    )


def permutations(scope: Observed, name: str, test: Test) -> Iterator[tuple[Permuted, int]]:
    """In batches, each with its size."""
    context, units = scope.context, scope.units
    moves_rows = shuffles_arms(context, test)
    arms: list[ArmName] = [*context.arms_read(name)]
    only, column = context.question.shuffled_by(test)
    if only or not (context.is_independent or moves_rows):
        arms = [only]
    test = test.model_copy(update={"shuffle": column})
    per = next(iter(shuffled_per(context, name, test)), None) or _model_unit(scope, name, test)
    picker = (_between_arms if moves_rows else _of_column)(scope, arms, test, per)
    sizes, generator = [units.size(arm) for arm in arms], np.random.default_rng(test.seed)
    for batch in batches_of(test.replicates, sum(sizes)):
        index = picker(generator, count := batch.stop - batch.start)
        places = dict(zip(arms, np.split(index, np.cumsum(sizes)[:-1], -1), strict=True))
        yield Permuted(scope, places, None if moves_rows else test.shuffle), count


def _model_unit(scope: Observed, name: str, test: Test) -> str | None:
    """Of a model's groups: the largest with one value to shuffle, else one to shuffle inside."""
    models = [scope.context.question.models[r.model] for r in readings_in(scope.context, name)]
    groups = {g: scope.groups(None, g) for model in models for g in model_groups(model)}
    if not groups:
        return None
    values = strata_of(scope.units, [None], listed(test.shuffle))
    whole = [group for group, (labels, _) in groups.items() if is_nested(labels, values)]
    inside = [group for group in groups if group in listed(test.within)]
    return min(whole, key=lambda group: groups[group][1]) if whole else [*inside, *groups][0]


def _of_column(scope: Observed, arms: list[ArmName], test: Test, per: str | None) -> Picker:
    strata = strata_of(scope.units, arms, listed(test.within))
    groups = strata_of(scope.units, arms, listed(per))
    if per is None or is_nested(strata, groups):
        return shuffled(strata)
    if not is_nested(
        groups, strata_of(scope.units, arms, [str(test.shuffle), *listed(test.within)])
    ):
        raise UnclearUnit(
            f"The unit is '{per}', and '{test.shuffle}' or a column of `within` varies inside one. "
            f"To shuffle inside each, add '{per}' to `within`."
        )
    first = np.unique(groups, return_index=True)[1]
    whole = shuffled(strata[first])
    return lambda generator, count: first[whole(generator, count)][:, groups]


def _between_arms(scope: Observed, arms: list[ArmName], test: Test, per: str | None) -> Picker:
    """In a crossed design only the shuffled column changes: the others that make the arms hold."""
    units, wanted = scope.units, scope.context.question.arms
    find = units.table.find
    telling = dict.fromkeys(c for arm in arms for c in wanted[str(arm)] if test.shuffle)
    held = [column for column in telling if find(column) != find(str(test.shuffle))]
    strata = strata_of(units, arms, [*held, *listed(test.within)])
    if not scope.context.is_independent:
        return _swaps(strata.reshape(len(arms), -1), scope.groups(None, per)[0] if per else None)
    groups = strata_of(units, arms, listed(per))
    if per and not is_nested(strata, groups) and groups.max() + 1 < len(groups):
        raise UnclearUnit(
            f"The unit is '{per}', and shuffling rows between arms would tear one apart. Summarise "
            f"by '{per}' in a sample first, or add it to `within` if each is in both arms."
        )
    return shuffled(strata)


def _swaps(strata: np.ndarray, groups: np.ndarray | None) -> Picker:
    """Paired arms change places within each unit, and alike for all units of a group."""
    arms, size = strata.shape
    groups = np.arange(size) if groups is None else groups
    first = np.unique(groups, return_index=True)[1]
    of_groups = shuffled(codes_of(strata[:, first] * len(first) + np.arange(len(first))).ravel())

    def picks(generator: np.random.Generator, count: int) -> np.ndarray:
        sources = of_groups(generator, count).reshape(count, arms, -1) // len(first)
        return (sources[..., groups] * size + np.arange(size)).reshape(count, -1)

    return picks
