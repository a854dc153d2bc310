"""Writing the skeleton of the next version of the plan."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...guard.check.snapshots import POINTER
from ...guard.files import content_digest, write_whole
from ...guard.git.writing import check_out
from ...guard.locks.pins import late_paths, pin_digest
from ...guard.locks.reading import locked_files
from ...guard.standing.timeline import entries
from ...guard.study import Study
from ...report.text import counted
from ...spec.addenda.diff import Difference
from ...spec.addenda.edits import added_limits, as_changes, as_comments, not_carried
from ...spec.addenda.skeleton import addendum_skeleton, with_edits
from ...spec.errors import BadInput
from ...spec.layout import plan_file
from ...spec.load import load_plan
from ...spec.plan.plan import Plan
from ..checkout import Checkout, known, open_for_writing
from ..inputs import pin_of


class Addendum(NamedTuple):
    path: str
    restored: dict[str, str]  # locked file -> the tag that it was restored from
    to_commit: list[str]  # those whose edit had been committed
    mistakes: str | None  # what keeps it from being locked
    not_carried: list[str]  # edits that survive only as a comment


def write_addendum(study: Study, question: str | None, *, from_edits: bool) -> Addendum:
    with open_for_writing(study) as checkout:
        # Edits of the plan and its pins are what an addendum is for.
        checkout.refuse("write an addendum", unless=lambda finding: finding.topic != "tag")
        if not (locks := checkout.evidence.in_force):
            raise BadInput(f"Nothing is locked yet. Edit {plan_file(1)}, and run `prereg lock`.")
        path, mistakes = plan_file(len(locks) + 1), None
        edits = edited_files(checkout) if from_edits else None
        # The addendum first: only then is it safe to undo the edits.
        write_whole(study.root / path, addendum(checkout, path, question, edits).encode())
        restored = {file: lock for lock in locks for file in lock.files if file in (edits or ())}
        for file, lock in restored.items():
            check_out(study.git, lock.tag.commit, file)
        try:
            load_plan(study.plan_files() | locked_files(locks))
        except BadInput as error:
            mistakes = str(error)
    tags = {file: lock.name for file, lock in restored.items()}
    left = list(not_carried(locked_files(locks), latest_texts(edits or {})))
    return Addendum(path, tags, list(filter(study.git.is_uncommitted, tags)), mistakes, left)


def addendum(
    checkout: Checkout, path: str, question: str | None, edits: dict[str, list[bytes]] | None
) -> str:
    from_edits, edits = edits is not None, edits or {}
    plan, locked = checkout.registration().plan(), locked_files(checkout.evidence.in_force)
    draft = checkout.evidence.plan_files().get(path, b"")
    if carried := [name for name in edits if is_carried(name, locked[name], edits[name], draft)]:
        edits = {name: texts for name, texts in edits.items() if name not in carried}
        if not edits:
            return draft.decode()
    latest = latest_texts(edits)
    limits = added_limits(locked, latest)
    changes = [*as_changes(locked, latest), *changed_pins(checkout)]
    if from_edits and not (edits or changes):
        raise BadInput("No locked file has been edited. `prereg addendum` writes a plain skeleton.")
    typed = "".join(as_comments(name, locked[name], t) for name in edits for t in edits[name])
    if draft:
        if question or not (edits or changes):
            raise BadInput(f"{path} exists already. Edit it, and run `prereg lock`.")
        return with_edits(path, draft, changes, limits) + typed
    if question:
        changes += rescheduled(plan, question)
    return addendum_skeleton(plan, already_known(checkout), changes, limits, question) + typed


def latest_texts(edits: dict[str, list[bytes]]) -> dict[str, bytes]:
    return {name: texts[-1] for name, texts in edits.items() if texts}


def is_carried(name: str, locked: bytes, texts: list[bytes], draft: bytes) -> bool:
    """Whether a command that stopped half-way has put these edits into the draft already."""
    return bool(texts) and as_comments(name, locked, texts[-1]).encode() in draft


def rescheduled(plan: Plan, name: str) -> list[Difference]:
    question = plan.questions[known(name, plan.questions, "question")]
    if question.is_defined:
        raise BadInput(
            f"{name} is defined already. To alter it, run `prereg addendum` and use `changes`."
        )
    move = Difference(f"questions.{name}.defined_in", question.defined_in, plan.version + 1)
    return [move] if move.old != move.new else []


def already_known(checkout: Checkout) -> list[str]:
    """One sentence for each run and deviation on record, and for data that have come since."""
    facts = Counter(entry.what for entry in entries(checkout.evidence.ledger))
    lines = [what if n == 1 else f"{what} ({counted(n, 'time')})" for what, n in facts.items()]
    late = sorted(late_paths(checkout.registration().plan()))
    lines += [f"{path} has arrived." for path in late if checkout.evidence.pinned_now.get(path)]
    return lines or ["The ledger holds no run."]


def changed_pins(checkout: Checkout) -> Iterator[Difference]:
    off_pin = {f.subject for f in checkout.findings if f.topic == "pin" and f.code}
    locked = checkout.registration().pinned_plan()
    for path, pin in locked.pins.items():
        now = pin_of(checkout, locked.plan, path) if path in off_pin else pin
        if now and now != pin and POINTER not in now.values():
            yield Difference(f"pins.{path}", pin_digest(pin), pin_digest(now))


def edited_files(checkout: Checkout) -> dict[str, list[bytes]]:
    """Each locked file that differs, with its texts in the index and then the working tree."""
    evidence, edits = checkout.evidence, {}
    for path, content in locked_files(evidence.in_force).items():
        digests = dict.fromkeys(snapshot.digests.get(path) for snapshot in evidence.snapshots[-2:])
        if others := [digest for digest in digests if digest != content_digest(content)]:
            edits[path] = [evidence.contents.get(digest, b"") for digest in others if digest]
    return edits
