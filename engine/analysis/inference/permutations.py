"""Shuffling a stratum's rows, so that any estimate can be worked out again on them."""

from collections.abc import Iterator

import numpy as np

from ....spec.checks.resampling import shuffles_arms
from ....spec.compiled.estimates import estimate_of
from ....spec.expressions.models.fits import model_groups
from ....spec.methods.entry import listed
from ....spec.methods.tests import Test
from ....spec.spelling import name_key
from ...methods.base import UnclearUnit
from ...methods.labels import is_nested
from ...methods.resampling.bootstrap import batches_of
from ...methods.resampling.picks import Picker, shuffled, swapped
from ..scope import Observed
from ..selection.units import ArmName
from .draws import strata_of
from .replicates import Permuted


def permutations(scope: Observed, name: str, test: Test) -> Iterator[tuple[Permuted, int]]:
    """Shuffle in batches, and give each batch with its size."""
    context, units = scope.context, scope.units
    moves_rows = shuffles_arms(context, test)
    arms: list[ArmName] = [*estimate_of(context, name).arms]
    only, column = context.question.shuffled_by(test)
    if only or not (context.is_independent or moves_rows):
        arms = [only]
    test = test.model_copy(update={"shuffle": column})
    per = next(iter(estimate_of(context, name).shuffled_per(test)), None) or _model_unit(
        scope, name, test
    )
    picker = (_between_arms if moves_rows else _of_column)(scope, arms, test, per)
    sizes, generator = [units.size(arm) for arm in arms], np.random.default_rng(test.seed)
    for batch in batches_of(test.replicates, sum(sizes)):
        index = picker(generator, count := batch.stop - batch.start)
        places = dict(zip(arms, np.split(index, np.cumsum(sizes)[:-1], -1), strict=True))
        yield Permuted(scope, places, None if moves_rows else test.shuffle), count


def _model_unit(scope: Observed, name: str, test: Test) -> str | None:
    """Choose the grouping of a model that a permutation must keep whole."""
    models = [
        scope.context.question.models[r.model] for r in estimate_of(scope.context, name).readings
    ]
    columns = [each for model in models for each in model_groups(model, scope.context.person)]
    groups = {column: scope.groups(None, column) for column in columns}
    if not groups:
        return None
    values = strata_of(scope.units, [None], listed(test.shuffle))
    whole = [group for group, (labels, _) in groups.items() if is_nested(labels, values)]
    within = set(map(name_key, listed(test.within)))
    inside = [group for group in groups if name_key(group) in within]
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
        return swapped(strata.reshape(len(arms), -1), scope.groups(None, per)[0] if per else None)
    groups = strata_of(units, arms, listed(per))
    if per and not is_nested(strata, groups) and groups.max() + 1 < len(groups):
        raise UnclearUnit(
            f"The unit is '{per}', and shuffling rows between arms would tear one apart. Summarise "
            f"by '{per}' in a sample first, or add it to `within` if each is in both arms."
        )
    return shuffled(strata)
