"""Skeletons of addenda and decision records, and what is left to fill in there."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import partial
from typing import Any

from ..base import PLACEHOLDER
from ..errors import BadInput
from ..json_schemas import modeline
from ..layout import DECISION_FILE
from ..loading.document import read_document
from ..loading.files import decision_files, version_files
from ..plan.plan import Plan
from .diff import Difference

PLAIN_PATH = re.compile(r"[\w./-]+")

ADDENDUM = """\
{modeline}format: 1
version: {number}
title: <FILL IN what this addendum does>

# The first lines come from the ledger.
known_at_lock: >-
{known}  <FILL IN what you have read of this, and anything else that you know>
"""
NO_CHANGES = """\
# A registered value is altered only here. `from` is the value in force.
# changes:
#   - {path: constants.margin, from: 0.01, to: 0.02, reason: Why it changes.}
"""
NO_QUESTION = """\
# New entries go under constants, data, experiments, samples, rules and questions, as in v1.yaml.
# An experiment may be `like` an earlier one, and replace whole keys.
"""
QUESTION = """\
# New constants, data, experiments, samples and rules go under their keys, as in v1.yaml.
questions:
  {name}:
    {hypothesis}    experiment: <FILL IN one of {experiments}>
    # units: [seed]
    # arms: {{old: {{method: old}}, new: {{method: new}}}}
    estimates:
      effect: <FILL IN an expression such as mean(new.score - old.score)>
    # interval: {{method: bootstrap, replicates: 10000, level: 0.95, seed: 0}}
    rule: <FILL IN one of {rules}>
"""
RECORDS_ADDENDUM = """\
{modeline}# Written by `prereg lock`, to lock decision records. It changes no value of the plan.
format: 1
version: {number}
title: {title}
known_at_lock: {known}
"""
NO_SUCCESSION = "# supersedes: []  # earlier records that this one replaces"
DECISION = """\
{modeline}id: {name}
title: {title}
status: proposed  # accepted: the next `prereg lock` locks it, and it binds
date: {day}
# deciders: [A. Name (decides), B. Name (proposes)]
# phase: 1
{supersedes}
context: <FILL IN what makes a decision necessary>
options:
  A: <FILL IN the first option>
  B: <FILL IN the second option>
choice: A
consequences:
  - <FILL IN what follows from the choice>
# evidence: [The tests, code or results that support the choice]
# references: [The documents that it draws on]

# Values that the plan must have from now on.
# fixes:
#   experiments.E3.holdout: 0.2

# Experiments that, with those `like` them, no question may mix.
# incomparable: [E2, E3]
"""


def placeholders(files: Mapping[str, bytes]) -> list[str]:
    """What is left to fill in. A record that is not accepted is not locked, so it may wait."""
    return [
        f"{name}:{number}: replace {match[0]}"
        for name in [*version_files(files).values(), *decision_files(files).values()]
        for number, line in enumerate(files[name].decode(errors="replace").split("\n"), 1)
        for match in PLACEHOLDER.finditer(line)
        if not DECISION_FILE.fullmatch(name) or is_accepted(name, files[name])
    ]


def is_accepted(name: str, content: bytes) -> bool:
    status = read_document(name, content).root.child("status")
    return status is not None and status.content == "accepted"


def escaped(text: str) -> str:
    """YAML allows no control character in a file, and takes some others for line breaks."""
    return "".join(c if c.isprintable() or c == "\t" else f"\\U{ord(c):08x}" for c in text)


def written(value: Any) -> str:
    return escaped(json.dumps(value, ensure_ascii=False))


def commented(lines: Iterable[str]) -> str:
    return "".join(f"# {escaped(line)}\n" for line in lines)


def decision_skeleton(name: str, title: str, day: date, supersedes: list[str]) -> str:
    return DECISION.format(
        modeline=modeline("decision", "../schema"),
        name=name,
        title=written(title),
        day=day,
        supersedes=f"supersedes: {written(supersedes)}" if supersedes else NO_SUCCESSION,
    )


def records_addendum(number: int, titles: Mapping[str, str], known: list[str]) -> str:
    """Write the whole addendum of a version that locks decision records and changes nothing."""
    return RECORDS_ADDENDUM.format(
        modeline=modeline("registration"),
        number=number,
        title=written("; ".join(f"{name}: {title}" for name, title in titles.items())),
        known=written(" ".join(["From the ledger, with no statement by the authors:", *known])),
    )


def addendum_skeleton(
    plan: Plan, known: list[str], changes: list[Difference], limits: list[Any], question: str | None
) -> str:
    number = plan.version + 1
    due = [n for n, q in plan.questions.items() if q.defined_in == number and n != question]
    parts = [
        ADDENDUM.format(
            modeline=modeline("registration"),
            number=number,
            known="".join(f"  {escaped(' '.join(line.split()))}\n" for line in known),
        ),
        f"known_limits:\n{limit_items(limits, '  ')}" if limits else "",
        f"changes:\n{change_items(changes, '  ')}" if changes else NO_CHANGES,
        question_skeleton(plan, question) if question else NO_QUESTION,
        commented(f"{name} was announced for this version." for name in due),
    ]
    return "\n".join(filter(None, parts))


def question_skeleton(plan: Plan, name: str) -> str:
    return QUESTION.format(
        name=name,
        hypothesis=commented([f"Announced: {plan.questions[name].hypothesis or name}"]),
        experiments=", ".join([*plan.experiments, "a new one"]),
        rules=escaped(", ".join([*plan.rules, "a new one"])),
    )


def change_items(changes: list[Difference], indent: str) -> str:
    return "".join(
        f"{indent}- path: {path if PLAIN_PATH.fullmatch(path) else written(path)}\n"
        f"{indent}  from: {written(old)}\n"
        f"{indent}  to: {written(new)}\n"
        f"{indent}  reason: <FILL IN why it changes>\n"
        for path, old, new in changes
    )


def limit_items(limits: list[Any], indent: str) -> str:
    return "".join(f"{indent}- {written(limit)}\n" for limit in limits)


def with_edits(name: str, draft: bytes, changes: list[Difference], limits: list[Any]) -> str:
    """Put changes and limits ahead of a draft addendum's own, and leave its other text alone."""
    before = read_document(name, draft).root
    own = before.mapping.get("changes")
    present = (
        {item.mapping["path"].value for item in own.items if item.child("path")} if own else ()
    )
    changes = [c for c in changes if not (c.path.startswith("pins.") and c.path in present)]
    stated = before.mapping.get("known_limits")
    if stated:
        limits = [limit for limit in limits if limit not in [item.value for item in stated.items]]
    text = draft.decode().removesuffix("\n") + "\n"
    if changes:
        text = with_items(name, text, "changes", partial(change_items, changes))
    if limits:
        text = with_items(name, text, "known_limits", partial(limit_items, limits))
    return text


def with_items(name: str, draft: str, key: str, items: Callable[[str], str]) -> str:
    """Add to the start of a list. `items` writes the new ones at a given indentation."""
    own = read_document(name, draft.encode()).root.mapping.get(key)
    lines = draft.split("\n")
    refusal = BadInput(
        f"Cannot add to the `{key}` of {name}. Write them as a list with `- ` at the start "
        "of each item, or move the draft aside, and repeat the command."
    )
    if own is None:
        lines.append(f"{key}:\n{items('  ')}")
    elif own.items:
        lines[own.start.line] = items(" " * (own.place.column - 1)) + lines[own.start.line]
    elif own.value:  # no list, and not to be overwritten
        raise refusal
    else:
        lines[own.start.line - 1] = f"{key}:\n{items('  ')}".rstrip()
    text = "\n".join(lines)
    try:
        read_document(name, text.encode())
    except BadInput:
        raise refusal from None
    return text
