"""The samples that a test or a formula is given: one value for each unit of analysis."""

import ast

import numpy as np

from ....spec.compiled.shapes import Comparison, Vector, shape_of
from ....spec.expressions.evaluator import Rounded
from ....spec.methods.entry import Method
from ...arrays import numbers
from ...methods.base import UnclearUnit
from ...rounding import settled_together
from ..scope import Observed


def shapes_of(scope: Observed, comparison: Comparison) -> list[Vector]:
    return [shape_of(scope.context, node, "unit") or Vector(None) for node in comparison.samples]


def is_paired(scope: Observed, comparison: Comparison, method: Method) -> bool:
    """Whether two arms are made of the same groups, as when each person gave trials to both."""
    shapes = shapes_of(scope, comparison)
    if len(shapes) == 1 or not (per := shapes[0].per or shapes[1].per):
        return False
    a, b = (np.unique(scope.units.labels(shape.sample, per)) for shape in shapes)
    if not (both := len(np.intersect1d(a, b))):
        return False
    if both < max(len(a), len(b)):
        raise UnclearUnit(
            f"{both:,} of {len(np.union1d(a, b)):,} values of '{per}' occur in both arms, so the "
            "arms are neither paired nor independent. Keep those of one kind with `where`, or pair "
            "the arms with `units` and `eligible`, or use a bootstrap with `cluster` and no test."
        )
    if 1 not in method.samples or comparison.centre != "mean" or shapes[0].per != shapes[1].per:
        raise UnclearUnit(
            f"Each '{per}' occurs in both arms, so they are not independent samples. Pair them "
            f"with `units`, or compare means per '{per}' by `t` or `permutation`."
        )
    return True


def samples_for(
    scope: Observed, comparison: Comparison, method: Method, shift: float = 0
) -> list[Rounded]:
    """Values that differ by rounding alone are equal in them, also across the two.

    `shift` is taken off the first, which makes a test against 0 one against that value.
    """
    samples = [_sample(scope, node) for node in comparison.samples]
    if is_paired(scope, comparison, method):
        a, b = samples
        samples = [Rounded(a.value - b.value, np.maximum(a.noise, b.noise))]
    if shift:
        samples[0] = scope.with_noise(
            samples[0].value - shift, np.fmax(samples[0].noise, scope.with_noise(shift).noise)
        )
    return [
        Rounded(x, each.noise) for x, each in zip(settled_together(samples), samples, strict=True)
    ]


def _sample(scope: Observed, node: ast.expr) -> Rounded:
    values, noise = scope.on_units(node, "number")
    return Rounded(numbers(values), np.broadcast_to(noise, np.shape(values)))
