"""The numbers of one stratum: each estimate's value, interval and p-value."""

import ast
import contextlib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...spec.expressions.deciding import Decided, Unavailable
from ...spec.expressions.shapes import Comparison, Vector, comparison_of, shape_of
from ...spec.expressions.syntax import operands, parse
from ...spec.methods.intervals import INTERVALS, Interval
from ...spec.methods.statistics import STATISTICS
from ...spec.methods.tests import TESTS, Test
from ..arrays import numbers
from ..methods.base import Compared, Undefined, implementation
from ..methods.summaries import mean, per_group, quantile
from ..methods.two_stage import grid_of
from .scope import Inherited, Observed, Replicated, Resampled
from .selection.units import ArmName

INTERVAL = ("low", "high", "lost", "bias")
P_VALUES = ("p", "p_adjusted")
NUMBERS = ("value", *INTERVAL, *P_VALUES)


@dataclass
class Estimation:
    """An estimate while it is worked out."""

    numbers: dict[str, float] = field(default_factory=lambda: dict.fromkeys(NUMBERS, math.nan))
    missing: dict[str, str] = field(default_factory=dict)  # number -> why it is unavailable
    reasons: list[str] = field(default_factory=list)
    replicates: np.ndarray | None = None
    flags: list[str] = field(default_factory=list)
    decided: Decided = field(default_factory=Decided)

    def number(self, key: str) -> float:
        if key in self.missing:
            raise Unavailable(self.missing[key])
        return self.numbers[key]

    def give_up(self, keys: Sequence[str], error: Unavailable | Undefined) -> None:
        self.numbers |= dict.fromkeys(keys, math.nan)
        self.reasons.append(str(error))
        if isinstance(error, Unavailable):
            self.missing |= dict.fromkeys(keys, str(error))
        if "low" in keys:
            self.replicates = None

    @contextlib.contextmanager
    def attempting(self, keys: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except (Unavailable, Undefined) as error:
            self.give_up(keys, error)


def estimate_values(scope: Observed, estimations: Mapping[str, Estimation]) -> None:
    for name, estimation in estimations.items():
        with estimation.attempting(NUMBERS):
            estimation.numbers["value"] = scope.estimate(name).item()
            if math.isnan(estimation.numbers["value"]):
                raise Undefined(
                    f"{scope.context.expressions[name]} is undefined on these data: there are too "
                    "few units, or it divides by zero, as a correlation with a constant does."
                )


def infer(scope: Observed, estimations: Mapping[str, Estimation]) -> None:
    """Add intervals and p-values to the estimates that have a value."""
    question = scope.context.question
    valued = {name: f for name, f in estimations.items() if not math.isnan(f.numbers["value"])}
    intervals = {name: found for name in valued if (found := question.interval_of(name))}
    alike: dict[tuple, dict[str, Interval]] = defaultdict(dict)
    for name, interval in intervals.items():
        if interval.resamples:
            design = interval.model_copy(update={"when": None, "keep": None, "level": 0})
            alike[design, samples_of(scope, name, interval.keep)][name] = interval
        else:
            with valued[name].attempting(INTERVAL):
                valued[name].numbers |= closed_form(scope, name, interval)
    for (design, samples), group in alike.items():
        _bootstrap(scope, design, samples, group, valued)
    _withhold(scope, intervals, valued)
    for name, estimation in valued.items():
        if test := question.test_of(name):
            with estimation.attempting(P_VALUES):
                estimation.numbers["p"] = tested(scope, name, test)


def samples_of(scope: Observed, name: str, condition: str | None = None) -> tuple[ArmName, ...]:
    """The samples that an estimate, and a condition on its replicates, read."""
    context = scope.context
    if not context.is_independent:
        return (None,)
    texts = [context.expressions[name], *([condition] if condition else [])]
    reached = [r for text in texts for r in context.reached(parse(text), "stratum")]
    arms = {r.owner for r in reached if r.kind == "column"}
    return tuple(arm for arm in context.question.arms if arm in arms or not arms)


def _comparison(scope: Observed, name: str) -> Comparison:
    comparison = comparison_of(scope.context, parse(scope.context.expressions[name]))
    assert comparison, "validation refuses every other shape"
    return comparison


def closed_form(scope: Observed, name: str, interval: Interval) -> dict[str, float]:
    samples = [numbers(scope.vector(node)) for node in _comparison(scope, name).samples]
    low, high = implementation(INTERVALS[str(interval.method)])(samples, interval.level)
    return {"low": float(low), "high": float(high)}


def _bootstrap(
    scope: Observed,
    design: Interval,
    samples: Sequence[ArmName],
    intervals: Mapping[str, Interval],
    estimations: Mapping[str, Estimation],
) -> None:
    """Estimates with one design share each batch of draws, and the statistics on it."""
    parts: dict[str, list] = {name: [] for name in intervals}
    try:
        for which, replicated in _replicated(scope, design, samples):
            for name in [name for name in intervals if not estimations[name].reasons]:
                with estimations[name].attempting(INTERVAL):
                    parts[name].append((which, _kept(replicated, name, intervals[name].keep)))
    except (Unavailable, Undefined) as error:
        for name in intervals:
            estimations[name].give_up(INTERVAL, error)
    done = [name for name in intervals if not estimations[name].reasons]
    is_coarse = bool(done) and bool(design.blocks) and grid_of(scope.units, design).is_coarse
    for name in done:
        _percentiles(estimations[name], _joined(design, parts[name]), intervals[name].level)
        estimations[name].flags += ["coarse"] if is_coarse else []


def _replicated(
    scope: Observed, design: Interval, samples: Sequence[ArmName]
) -> Iterator[tuple[slice | np.ndarray, Replicated]]:
    if design.method is None:
        yield slice(None), Inherited(scope)
    else:
        for draw in implementation(INTERVALS[design.method])(scope.units, design, samples):
            yield draw.replicates, Resampled(scope, draw)


def _kept(replicated: Replicated, name: str, keep: str | None) -> np.ndarray:
    values = replicated.estimate(name)
    if keep is not None:
        values = np.where(replicated.number(parse(keep)) == 1, values, np.nan)
    return values.ravel()


def _joined(design: Interval, parts: Sequence[tuple]) -> np.ndarray:
    if design.method is None:
        return parts[0][1]
    replicates = np.empty(design.replicates)
    for which, values in parts:
        replicates[which] = values
    return replicates


def _percentiles(estimation: Estimation, replicates: np.ndarray, level: float) -> None:
    kept = replicates[~np.isnan(replicates)]
    estimation.numbers["lost"] = (len(replicates) - len(kept)) / len(replicates)
    if not len(kept):
        estimation.reasons.append("Every replicate was undefined or not kept.")
        return
    ordered = np.sort(kept)
    low, high = (quantile(ordered, share).item() for share in ((1 - level) / 2, (1 + level) / 2))
    bias = float(kept.mean()) - estimation.numbers["value"]
    estimation.numbers |= {"low": low, "high": high, "bias": bias}
    estimation.replicates = replicates


def _withhold(
    scope: Observed, intervals: Mapping[str, Interval], estimations: Mapping[str, Estimation]
) -> None:
    """Every `when` is judged before any takes effect, so that their order does not matter."""
    errors: dict[str, Unavailable | Undefined] = {}
    for name, interval in intervals.items():
        try:
            if interval.when is not None and scope.number(parse(interval.when)).item() != 1:
                errors[name] = Undefined(f"No interval is given unless {interval.when}.")
        except Unavailable as error:
            errors[name] = error
    for name, error in errors.items():
        estimations[name].give_up(INTERVAL, error)


def tested(scope: Observed, name: str, test: Test) -> float:
    centre, nodes = _comparison(scope, name)
    samples = [_averaged(scope, node, numbers(scope.vector(node)), test) for node in nodes]
    scales = [_averaged(scope, node, _scale(scope, node), test) for node in nodes]
    compared = Compared(implementation(STATISTICS[centre]), samples, scales)
    return implementation(TESTS[test.method])(test, compared)


def _averaged(scope: Observed, node: ast.expr, values: np.ndarray, test: Test) -> np.ndarray:
    if test.per is None:
        return values
    shape = shape_of(scope.context, node, "unit") or Vector(None)
    return per_group(mean, values, *scope.groups(shape.sample, test.per))


def _scale(scope: Observed, node: ast.expr) -> np.ndarray:
    """A difference carries the rounding error of its operands, however small it is itself."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return np.maximum(*(_scale(scope, child) for child in operands(node)))
    return abs(numbers(scope.vector(node)))
