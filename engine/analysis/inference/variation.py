"""No variation, no inference; and the one case in which its absence is the finding."""

import numpy as np

from ....spec.compiled.estimates import estimate_of
from ...arrays import is_text
from ...rounding import settled
from ..scope import Observed

NO_VARIATION = "The values do not vary, beyond rounding, so they show nothing of their uncertainty."
SCALE_STEPS = 10  # a rating of 0 to 10 is the finest that is not taken for continuous


def agree_exactly(scope: Observed, name: str) -> bool:
    """Whether each column that an estimate reads is continuous, and has a twin on the same units.

    Such arms are the same by construction. Ratings or right answers can agree by chance.
    """
    context = scope.context
    scope.units.table.require_one_run()
    read = [(r.owner, r.name) for r in estimate_of(context, name).columns]
    columns = [scope.column(arm, column) for arm, column in read]
    samples = [arm if context.is_independent else None for arm, _ in read]
    if not columns or any(map(is_text, columns)):
        return False
    keys = [(sample, (each + 0.0).tobytes()) for sample, each in zip(samples, columns, strict=True)]
    has_twins = all(keys.count(key) > 1 for key in keys)
    return has_twins and all(_is_continuous(settled(scope.with_noise(each))) for each in columns)


def _is_continuous(values: np.ndarray) -> bool:
    levels = np.unique(values)
    if len(levels) <= 2:
        return len(levels) == len(values) == 2 and bool((2 * levels % 1).any())
    halves = 2 * (levels - levels[0])
    if len(levels) == len(values) or (halves % 1).any() or halves[-1] > 2**53:
        return True
    return halves[-1] / np.gcd.reduce(halves.astype(np.int64)) > SCALE_STEPS
