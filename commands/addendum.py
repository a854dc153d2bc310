"""`prereg addendum`: the skeleton of the next version of the plan."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from ..guard.files import content_digest, write_whole
from ..guard.layout import plan_file
from ..guard.locks import locked_files
from ..guard.milestones import entries
from ..guard.pins import late_paths, pin_digest
from ..guard.places import POINTER
from ..report.text import counted, say, warn
from ..spec.diff import Difference
from ..spec.edits import as_changes, as_comments
from ..spec.errors import BadInput
from ..spec.load import load_plan
from ..spec.plan import Plan
from ..spec.skeleton import addendum_skeleton, with_changes
from .common import Opened, known, open_for_writing
from .inputs import pin_of


def main(arguments: Namespace) -> int:
    with open_for_writing() as opened:
        # Edits of the plan and its pins are what an addendum is for.
        opened.refuse("write an addendum", unless=lambda finding: finding.topic != "tag")
        if not opened.evidence.held:
            raise BadInput(f"Nothing is locked yet. Edit {plan_file(1)}, and run `prereg lock`.")
        path = plan_file(len(opened.evidence.held) + 1)
        edits = edited_files(opened) if arguments.from_edits else {}
        text = addendum(opened, path, arguments, edits)
        # The addendum first: only then is it safe to undo the edits.
        write_whole(opened.study.root / path, text.encode())
        say(f"Wrote {path}. Replace each <FILL IN ...>, then run `prereg lock`.")
        for name in edits:
            restore(opened, name)
        try:
            load_plan(opened.study.plan_files() | locked_files(opened.evidence.held))
        except BadInput as error:
            warn(f"Before it can be locked: {error}")
    return 0


def addendum(opened: Opened, path: str, arguments: Namespace, edits: dict[str, list[bytes]]) -> str:
    plan, locked = opened.registration().plan(), locked_files(opened.evidence.held)
    latest = {name: texts[-1] for name, texts in edits.items() if texts}
    changes = [*as_changes(locked, latest), *changed_pins(opened)]
    if arguments.from_edits and not (edits or changes):
        raise BadInput("No locked file has been edited. `prereg addendum` writes a plain skeleton.")
    typed = "".join(as_comments(name, locked[name], t) for name in edits for t in edits[name])
    if draft := opened.evidence.plan_files().get(path):
        if arguments.question or not (edits or changes):
            raise BadInput(f"{path} exists already. Edit it, and run `prereg lock`.")
        return with_changes(path, draft, changes) + typed
    if arguments.question:
        changes += rescheduled(plan, arguments.question)
    return addendum_skeleton(plan, already_known(opened), changes, arguments.question) + typed


def rescheduled(plan: Plan, name: str) -> list[Difference]:
    question = plan.questions[known(name, plan.questions, "question")]
    if question.is_defined:
        raise BadInput(
            f"{name} is defined already. To alter it, run `prereg addendum` and use `changes`."
        )
    move = Difference(f"questions.{name}.defined_in", question.defined_in, plan.version + 1)
    return [move] if move.old != move.new else []


def already_known(opened: Opened) -> list[str]:
    """One sentence for each run and deviation on record, and for data that have come since."""
    facts = Counter(entry.what for entry in entries(opened.evidence.ledger))
    lines = [what if n == 1 else f"{what} ({counted(n, 'time')})" for what, n in facts.items()]
    late = sorted(late_paths(opened.registration().plan()))
    lines += [f"{path} has arrived." for path in late if opened.evidence.pinned_now.get(path)]
    return lines or ["The ledger holds no run."]


def changed_pins(opened: Opened) -> Iterator[Difference]:
    off_pin = {f.subject for f in opened.findings if f.topic == "pin" and f.code}
    for path, pin in opened.registration().edition().pins.items():
        now = pin_of(opened, path) if path in off_pin else pin
        if now and now != pin and POINTER not in now.values():
            yield Difference(f"pins.{path}", pin_digest(pin), pin_digest(now))


def edited_files(opened: Opened) -> dict[str, list[bytes]]:
    """Each locked file that differs, with its texts in the index and then the working tree."""
    evidence, edits = opened.evidence, {}
    for path, content in locked_files(evidence.held).items():
        digests = dict.fromkeys(place.digests.get(path) for place in evidence.places[-2:])
        if others := [digest for digest in digests if digest != content_digest(content)]:
            edits[path] = [evidence.contents.get(digest, b"") for digest in others if digest]
    return edits


def restore(opened: Opened, path: str) -> None:
    evidence, git = opened.evidence, opened.study.git
    lock = next(lock for lock in evidence.held if path in lock.files)
    git.run("checkout", "--ignore-skip-worktree-bits", lock.tag.commit, "--", git.prefix + path)
    say(f"Restored {path} as {lock.name} locked it. What you typed is in the addendum.")
    if git.run("diff", "--cached", "--name-only", "--", git.prefix + path):
        say("The edit had been committed, so commit this repair before you lock.")
