"""How a name can be taken out of a file, which depends on what holds the file still."""

from ...guard.ledger.publish import lasting_files
from ...guard.locks.reading import locked_files
from ...spec.layout import LEDGER_FILE, RECORD_FILE
from .manifest import STUDY
from .shareable import Shareable
from .vouched import pages_of, passes_for_ours

Remaining = dict[str, dict[str, list[str]]]  # by kind of file and path in the archive


def by_remedy(shareable: Shareable, found: dict[str, list[str]]) -> Remaining:
    evidence, kinds = shareable.checkout.evidence, {}
    plans = locked_files(evidence.in_force)
    lasting = {*plans, *pages_of(plans, {}), *lasting_files(evidence.ledger.events())}
    for path, names in found.items():
        kinds.setdefault(kind_of(shareable, path, lasting), {})[path] = names
    return kinds


def kind_of(shareable: Shareable, path: str, lasting: set[str]) -> str:
    folder, _, file = path.partition("/")
    if (
        folder != STUDY
        or file in lasting
        or RECORD_FILE.fullmatch(file)
        or LEDGER_FILE.fullmatch(file)
    ):
        return "locked"
    if shareable.is_pinned(file):
        return "pinned"
    return "written" if passes_for_ours(file) else "editable"
