"""What an addendum, a withdrawn lock or a post-hoc arm changed, as planned and as done."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ....guard.git.lfs import unpacked_blobs
from ....guard.ledger.events import Opened, Withdrew
from ....guard.locks.record import parse_record
from ....report.wording.values import phrase
from ....spec.results.result import Result
from ..answers import Answers

LONGEST = 300  # characters of a value; the report has all


def both_values(path: str, old: Any, new: Any) -> tuple[str, str]:
    if re.match(r"about(\.authors|$)", path):  # the table goes to reviewers, who may be blind
        what = "authors" if "." in path else "prose"
        return f"{path}: the earlier {what}", f"{path}: other {what}"
    return f"{path}: {value_of(path, old)}", f"{path}: {value_of(path, new)}"


def value_of(path: str, value: Any) -> str:
    text = phrase(value)
    if path.startswith("pins."):
        return f"the version with digest {text[:12]}"
    return text if len(text) <= LONGEST else f"{text[:LONGEST]} ... (cut short)"


def sides(pairs: Sequence[tuple[str, str]]) -> tuple[str, str]:
    return "; ".join(old for old, _ in pairs), "; ".join(new for _, new in pairs)


def of_withdrawal(answers: Answers, event: Withdrew) -> tuple[str, str]:
    old, new = sides([*withdrawn_changes(answers, event)])
    if not old:
        return f"The plan of {event.name}.", f"{event.name} was withdrawn."
    return f"By {event.name}, {new}.", f"{event.name} was withdrawn. Back to {old}."


def withdrawn_changes(answers: Answers, event: Withdrew) -> Iterator[tuple[str, str]]:
    """From its lock record, which stays in history when the tag has gone."""
    history = answers.checkout.evidence.history
    held = {edit.blob for edit in history.ours + history.others}.intersection(event.records)
    answers.lacking.update({*event.records} - held)
    for _, content in sorted(unpacked_blobs(answers.checkout.study.git, held)):
        record = parse_record(content)
        for version in record["resolved"].get("versions", [])[-1:] if record else ():
            yield from (both_values(c["path"], c["from"], c["to"]) for c in version["changes"])


def of_posthoc(event: Opened, results: Sequence[Result]) -> tuple[str, str]:
    """Say what a post-hoc arm left of the plan, and what it did instead."""
    changes, pin_notes = [], []
    for result in results:
        if result.label == event.label and result.because[:1] == [stripped(event)]:
            changes += result.posthoc_changes
            # `because` has the reason, a line for each change, and then one for each other pin.
            pin_notes += result.because[1 + len(result.posthoc_changes) :]
    old, new = sides([both_values(c.path, c.registered, c.used) for c in dict.fromkeys(changes)])
    done = [f"The post-hoc arm {event.label} was run beside the registered analysis."]
    done += [f"It used {new}."] if new else []
    done += dict.fromkeys(pin_notes)
    return old or "Not in the plan.", " ".join(done)


def stripped(event: Opened) -> str:
    return (event.reason or "").strip()
