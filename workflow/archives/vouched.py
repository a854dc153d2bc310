"""What the record of a copy without history vouches for: the plan, pins, results and prose."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from posixpath import dirname

from ...guard.check.rendered import is_rendered
from ...guard.git.attributes import ATTRIBUTES
from ...guard.ledger.reading import last_written
from ...guard.locks.pins import covers
from ...guard.study import is_plan
from ...report.prose.versions import prose_files
from ...report.simulation.prose import tables_of
from ...spec.errors import BadInput
from ...spec.layout import LEDGER_FILE, PAPER, PLANS, PROSE, RECORD_FILE, RESULTS
from ..checkout import Checkout, chosen_questions
from ..results.answers import Answers
from ..results.stored import result_folders
from .manifest import STUDY

SHOWN = 5  # files that are named one by one
OUR_OWN = (f"{PLANS}/schema/", f"{PLANS}/{ATTRIBUTES}", f"{RESULTS}/{ATTRIBUTES}")


def is_pinned(checkout: Checkout, file: str) -> bool:
    return any(covers(path, file) for path in checkout.evidence.in_force[-1].paths)


def unvouched(
    checkout: Checkout, paths: Collection[str], read: Callable[[str], bytes]
) -> list[str]:
    written = {path for event in checkout.evidence.ledger.events() for path in event.files}
    return [
        path
        for path in sorted(paths)
        if not (path in written or path.startswith(OUR_OWN) or is_pinned(checkout, path))
        and not (is_plan(path) or RECORD_FILE.fullmatch(path) or LEDGER_FILE.fullmatch(path))
        and not (path.startswith(PROSE) and is_rendered(read(path)))
    ]


def passes_for_ours(path: str) -> bool:
    return path.startswith((f"{RESULTS}/", *PROSE))


def pages_of(plans: Mapping[str, bytes], old: Mapping[str, bytes]) -> dict[str, bytes]:
    with suppress(BadInput):  # of a draft
        return prose_files(plans, tables_of(old))
    return {}


def against_record(answers: Answers, paths: Collection[str]) -> tuple[list[str], list[str]]:
    """The problems, and what was not checked. `verify` has compared the digests already."""
    checkout = answers.checkout
    others = unvouched(checkout, paths, lambda path: (checkout.study.root / path).read_bytes())
    problems = [
        f"{STUDY}/{path} is not what prereg wrote: the record does not vouch for it."
        for path in filter(passes_for_ours, others)
    ]
    problems += [
        f"{STUDY}/{page} was removed: the plan gives that page."
        for page in pages_of(checkout.evidence.plan_files(), {})
        if page not in paths and not is_pinned(checkout, page)
    ]
    due = [RESULTS, PAPER, *map(answers.folder, measured(answers))]
    problems += [
        f"{STUDY}/{path} is absent, or not as last written. `prereg report` writes it again."
        for folder in due
        for path in not_current(checkout, folder)
    ]
    # Nothing writes these again, and their authors are free to delete them.
    rest = (f for f in result_folders(answers.registration.events) if f not in due)
    absent = sorted({dirname(path) for folder in rest for path in not_current(checkout, folder)})
    unchecked = [
        *some("Nothing vouches for", [path for path in others if not passes_for_ours(path)]),
        *some("The ledger names results that are absent or outdated, in", absent),
    ]
    return problems, unchecked


def measured(answers: Answers) -> list[str]:
    questions = chosen_questions(answers.registration.plan(), [])
    return [each for each in questions if any(cell.live for cell in answers.cells(each))]


def not_current(checkout: Checkout, folder: str) -> Iterator[str]:
    """After a merge there is a last event for each clone, and either one's file will do."""
    last = last_written(list(checkout.evidence.ledger.events()), folder)
    for path in sorted({path for event in last for path in event.files}):
        if checkout.hasher.digest(path) not in {event.files.get(path) for event in last}:
            yield path


def some(words: str, paths: list[str]) -> list[str]:
    more = f" and {len(paths) - SHOWN:,} more" if len(paths) > SHOWN else ""
    return [f"{words} {', '.join(paths[:SHOWN])}{more}."] if paths else []
