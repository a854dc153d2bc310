"""Bootstrap intervals: from the draws of any scheme to percentiles."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ....spec.compiled.deciding import Unavailable
from ....spec.compiled.estimates import estimate_of
from ....spec.compiled.shapes import shape_of
from ....spec.expressions.evaluator import DIGITS, Rounded
from ....spec.expressions.syntax import per_of, walk
from ....spec.methods.intervals import Interval
from ...methods.base import MOST_LOST, Undefined
from ...methods.resampling import bca
from ...methods.resampling.draw import Draw
from ...methods.summaries import quantile, sd
from ...rounding import is_constant
from ..estimating import INTERVAL, Estimation, samples_of
from ..scope import Observed
from ..selection.units import ArmName
from .draws import draws_of, grid_of, nested_groups, urn_of
from .replicates import Inherited, Replicated, Resampled
from .variation import agree_exactly

MANY_LOST = "many_lost"


def bootstrap(
    scope: Observed,
    design: Interval,
    samples: Sequence[ArmName],
    intervals: Mapping[str, Interval],
    estimations: Mapping[str, Estimation],
) -> None:
    """Estimates with one design share each batch of draws, and the statistics on it."""
    parts: dict[str, list] = {name: [] for name in intervals}
    voids: dict[str, list] = {name: [] for name in intervals}
    try:
        for which, replicated in _replicated(scope, design, samples, intervals):
            for name in [name for name in intervals if not estimations[name].reasons]:
                with estimations[name].attempting(INTERVAL):
                    kept = _kept(replicated, name)
                    parts[name].append((which, kept))
                    is_finite = np.isfinite(replicated.estimate(name)).ravel()
                    voids[name].append((which, np.isnan(kept) & ~is_finite))
    except (Unavailable, Undefined) as error:
        for name in intervals:
            estimations[name].give_up(INTERVAL, error)
    done = [name for name in intervals if not estimations[name].reasons]
    is_coarse = bool(done) and bool(design.blocks) and grid_of(scope.units, design).is_coarse
    for name in done:
        with estimations[name].attempting(("low", "high")):
            replicates = _joined(design, parts[name])
            _percentiles(scope, name, estimations[name], replicates, intervals[name])
            # Those with no number could fill a tail. Finite ones that `keep` drops are the plan's.
            tail = (1 - intervals[name].level) / 2
            if round(_joined(design, voids[name]).mean() - tail, DIGITS) > 0:
                estimations[name].flags.append(MANY_LOST)
        estimations[name].flags += ["coarse"] if is_coarse else []


def _replicated(
    scope: Observed, design: Interval, samples: Sequence[ArmName], intervals: Mapping[str, Interval]
) -> Iterator[tuple[slice | np.ndarray, Replicated]]:
    if design.method is None:
        yield slice(None), Inherited(scope)
        return
    draws = draws_of(scope.units, design, samples)
    yield from _on(scope, draws, intervals)


def _on(
    scope: Observed, draws: Iterator[Draw], intervals: Mapping[str, Interval]
) -> Iterator[tuple[slice | np.ndarray, Replicated]]:
    groups = {key: scope.groups(*key)[0] for key in _groupings(scope, intervals)}
    inside = None
    for draw in draws:
        inside = nested_groups(draw, scope.units, groups) if inside is None else inside
        yield from ((each.replicates, Resampled(scope, each)) for each in draw.keeping(inside))


def _groupings(scope: Observed, intervals: Mapping[str, Interval]) -> list[tuple[ArmName, str]]:
    """Each `per=` that is worked out on the replicates."""
    context = scope.context
    keeps = list(filter(None, (estimate_of(context, name).keep for name in intervals)))
    read = [r for keep in keeps for r in context.references(keep, "stratum")]
    names = [*intervals, *(r.name for r in read if r.kind == "estimate" and not r.owner)]
    roots = keeps + [node for name in names for node in estimate_of(context, name).varying.values()]
    shapes = (shape_of(context, n, "unit") for root in roots for n in walk(root) if per_of(n))
    return list(dict.fromkeys((each.sample, str(each.per)) for each in shapes if each))


def _kept(replicated: Replicated, name: str) -> np.ndarray:
    keep = estimate_of(replicated.context, name).keep
    values = replicated.estimate(name)
    if keep is not None:
        values = np.where(replicated.number(keep) == 1, values, np.nan)
    return values.ravel()


def _joined(design: Interval, parts: Sequence[tuple]) -> np.ndarray:
    if design.method is None:
        return parts[0][1]
    replicates = np.empty(design.replicates)
    for which, values in parts:
        replicates[which] = values
    return replicates


def _percentiles(
    scope: Observed, name: str, estimation: Estimation, replicates: np.ndarray, interval: Interval
) -> None:
    kept = replicates[~np.isnan(replicates)]
    lost = estimation.numbers["lost"] = (len(replicates) - len(kept)) / len(replicates)
    if not len(kept):
        raise Undefined("Every replicate was undefined or not kept.")
    is_bounded = np.isfinite(kept).all()  # else they have no mean and no SD
    if is_bounded:
        estimation.numbers["bias"] = float(kept.mean()) - estimation.numbers["value"]
    if lost > MOST_LOST:
        raise Undefined(f"{lost:.0%} of the replicates were undefined or not kept: no interval.")
    noise = np.max(scope.rounded_estimate(name).noise)
    rounding = np.fmax(noise, abs(kept) * 10.0**-DIGITS)
    is_flat = is_bounded and is_constant(Rounded(kept, rounding))
    if is_flat and not _is_exact(scope, name, interval):
        raise Undefined("All replicates are the same, so they show nothing of the uncertainty.")
    ordered, shares = np.sort(kept), ((1 - interval.level) / 2, (1 + interval.level) / 2)
    if interval.kind == "bca" and not is_flat:
        gaps = scope.cleaned(Rounded(kept - estimation.numbers["value"], noise))
        shares = bca.corrected(
            shares, (1 - np.sign(gaps).mean()) / 2, _acceleration(scope, name, interval)
        )
    low, high = (scope.cleaned(Rounded(quantile(ordered, s), noise)).item() for s in shares)
    if not (low < np.inf and high > -np.inf):
        raise Undefined("Nearly every replicate is infinite: no interval.")
    estimation.numbers |= {"low": low, "high": high}
    if is_bounded:
        estimation.numbers["se"] = 0.0 if is_flat else sd(kept).item()
    estimation.replicates = replicates


def _acceleration(scope: Observed, name: str, interval: Interval) -> float:
    def evaluate(draws: Iterator[Draw], count: int) -> np.ndarray:
        values = np.empty(count)
        for which, replicated in _on(scope, draws, {name: interval}):
            values[which] = replicated.estimate(name).ravel()
        return values

    return bca.acceleration(
        urn_of(scope.units, interval, samples_of(scope, name, with_keep=True)), evaluate
    )


def _is_exact(scope: Observed, name: str, interval: Interval) -> bool:
    """Inherited replicates are there only if their own interval was."""
    if interval.method is not None:
        return agree_exactly(scope, name)
    return any(r.name == "value" for r in estimate_of(scope.context, name).columns)
