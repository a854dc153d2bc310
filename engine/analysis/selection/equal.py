"""The columns in which the arms that an estimate compares must agree, unit by unit."""

from collections.abc import Sequence

import numpy as np

from ....spec.reasons import Reason, first_of
from ...arrays import Arrays, is_text, undefined
from ...lockstep import Diverged
from .listing import described
from .units import Units


def difference(units: Units, arms: Sequence[str]) -> Reason | None:
    """Find the first two arms that differ where both have a value."""
    for name in units.context.question.equal:
        for arm in arms[1:]:
            ours, theirs = units.column(arms[0], name), units.column(arm, name)
            if max(ours.ndim, theirs.ndim) > 1:
                raise Diverged
            if len(apart := np.flatnonzero(_differ(ours, theirs))):
                unit = described(units.identities(None, apart[:1])[0])
                a, b = (
                    units.table.cells(name, units.rows[x][apart[:1]])[0] for x in (arms[0], arm)
                )
                return Reason(
                    "unequal_arms",
                    "The arms '{one}' and '{other}' must be equal in {column}, and differ for "
                    "{count:,} of {total:,} units{first}.",
                    one=arms[0],
                    other=arm,
                    column=name,
                    count=len(apart),
                    total=len(ours),
                    first=first_of(f"{unit}, {a!r} against {b!r}"),
                )
    return None


def objection(units: Units, arms: Sequence[str]) -> Reason | None:
    """Why these arms may not be compared. A blank is not known to be equal."""
    if len(arms) < 2:
        return None
    holes = (units.hole(arm, name) for name in units.context.question.equal for arm in arms)
    return difference(units, arms) or next(filter(None, holes), None)


def _differ(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    known = ~undefined(ours) & ~undefined(theirs)
    if is_text(ours):
        return known & (ours != theirs)
    noise = np.maximum(Arrays().with_noise(ours).noise, Arrays().with_noise(theirs).noise)
    return known & (abs(ours - theirs) > noise)
