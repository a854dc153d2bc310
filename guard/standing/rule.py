"""The one rule for a result's standing.

A result is `registered` if its question was fixed before every look at its numbers, and those
numbers come from the pinned code and data.

`looks.py` lists the looks, `matching.py` picks those at the question's numbers, `revisions.py`
finds the locks that fixed or changed it, and `departures.py` what did not run as pinned.
`stages.py` adds what is peculiar to held-out data and to cells that need others.
"""

from collections.abc import Iterable, Sequence

from ...spec.results.result import Deviation, Standing
from .looks import Look
from .revisions import Revision

ORDER: list[Standing] = [
    "registered",
    "amended_while_blind",
    "deviated",
    "seen_before_lock",
    "amended_after_results",
]


def judge(
    pairs: Iterable[tuple[Revision, Look]], departures: Sequence[Deviation]
) -> tuple[Standing, list[str]]:
    """The standing, and the reasons why it is not `registered`.

    Each revision is paired with each look at the numbers that it bears on.
    """
    reasons: dict[str, Standing] = {}
    for revision, look in pairs:
        if bends(look, revision):
            reasons[f"{revision.what} after {look.what}."] = standing_after(look, revision)
    for departure in departures:
        reasons[departure.what] = "deviated"
    return ORDER[max(map(ORDER.index, reasons.values()), default=0)], list(reasons)


def bends(look: Look, revision: Revision) -> bool:
    """Whether what the look showed could have shaped the revision."""
    return look.locks < revision.version and look.shows not in revision.harmless_after


def standing_after(look: Look, revision: Revision) -> Standing:
    # That an interim went on tells of the true effect, which is what a new size would turn on.
    if look.shows == "blind" and not (look.is_interim and revision.changes_stopping):
        return "amended_while_blind"
    return "seen_before_lock" if look.is_pilot and revision.is_first else "amended_after_results"
