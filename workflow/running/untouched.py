"""No cell goes on record before its pinned files have been found untouched."""

from collections.abc import Iterable, Iterator, Sequence

from ...engine.execution.pace import Pace
from ...engine.execution.work import Outcome
from ...spec.errors import PreregError, Refused
from ..checkout import Checkout


def while_untouched(
    checkout: Checkout, files: Sequence[str], outcomes: Iterable[Outcome]
) -> Iterator[Outcome]:
    """With many files and quick cells, one look serves several. It sees an undone write too."""
    held: list[Outcome] = []
    pace = Pace(len(files))
    try:
        for outcome in outcomes:
            if outcome.state == "started":
                yield outcome
            else:
                held.append(outcome)
            if held and pace.is_due():
                ended, held = held, []
                with pace.looking():
                    require_pins(checkout, files)
                yield from ended
    except (KeyboardInterrupt, PreregError, OSError):
        yield from () if not held or checkout.hasher.written_since(files) else held
        raise
    if held:
        require_pins(checkout, files)
        yield from held


def require_pins(checkout: Checkout, files: Sequence[str]) -> None:
    if touched := checkout.hasher.written_since(files):
        raise Refused(
            f"{touched[0]} changed during the run, or was written to. The run was stopped, so that "
            "no result mixes two versions of it. Finished cells are kept; `prereg check` tells "
            "whether the file still matches its pin."
        )
