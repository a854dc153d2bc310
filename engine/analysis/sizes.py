"""Limits on the size of a question, judged from its counts before anything is estimated."""

from collections.abc import Sequence

from ...spec.compiled.names import Context
from ...spec.errors import BadInput
from ...spec.methods.tests import TESTS
from .selection.strata import Selection

MAX_FIGURES = 500_000  # strata x estimates
MAX_KEPT = 500_000_000  # strata x the bootstrap replicates of all estimates: 4 GB
MAX_DRAWN = 10**11  # rows x the replicates of one interval or test


def require_room(context: Context, strata: Sequence[Selection]) -> None:
    """Refuse a question that would fill the memory, or take days."""
    question, where = context.question, f"questions.{context.label}"
    if len(strata) * len(question.estimates) > MAX_FIGURES:
        raise BadInput(
            f"{where}: it has {len(question.estimates):,} estimates in each of {len(strata):,} "
            f"strata, and the limit is {MAX_FIGURES:,} in all. Shorten `by` or `estimates`."
        )
    intervals = [question.interval_of(name) for name in question.estimates]
    tests = [question.test_of(name) for name in question.estimates]
    bootstraps = [each.replicates for each in intervals if each and each.obeys("replicates")]
    shuffles = [
        each.replicates for each in tests if each and "replicates" in TESTS[each.method].keys
    ]
    kept = len(strata) * sum(bootstraps)
    if kept > MAX_KEPT:
        raise BadInput(
            f"{where}: its strata and estimates have {kept:,} replicates in all, and the limit is "
            f"{MAX_KEPT:,}. Lower `replicates`, or shorten `by`."
        )
    rows = sum(len(members) for stratum in strata for members in stratum.rows.values())
    replicates = max([*bootstraps, *shuffles], default=0)
    if rows * replicates > MAX_DRAWN:
        raise BadInput(
            f"{where}: it draws {rows:,} rows {replicates:,} times, and the limit is "
            f"{MAX_DRAWN:,} rows in all. Lower `replicates`, or summarise the rows in a sample."
        )
