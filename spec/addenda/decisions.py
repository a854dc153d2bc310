"""Decision records, and the two keys by which an accepted one binds the plan."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from ..expressions.depends import experiments_for
from ..loading.paths import BadPath, spelling_hint
from ..loading.tree import Mistake, Node, dotted
from ..loading.validate import validated
from ..model.base import Location
from ..model.plan import SECTIONS, Decision, Plan
from ..spelling import nearest
from .diff import shown
from .fold import Draft, Folding


class DecisionRecord(NamedTuple):
    decision: Decision
    node: Node


DecisionRecords = dict[str, DecisionRecord]


def read_record(node: Node) -> DecisionRecord:
    return DecisionRecord(validated(Decision, node.without_nulls()), node)


def record_mistakes(name: str, record: DecisionRecord) -> Iterator[Mistake]:
    decision, objections = record.decision, {}
    if not re.fullmatch(r"\w[\w.-]*", name):
        objections["id"] = "Name the file with letters, digits and `-`, as in ADR-0001.yaml."
    elif decision.id != name:
        objections["id"] = f"By the file's name this is {name!r}."
    if decision.choice not in decision.options:
        objections["choice"] = f"It must name one of the options: {', '.join(decision.options)}."
    if len(set(decision.incomparable)) == 1:
        objections["incomparable"] = "Name two or more experiments."
    try:
        date.fromisoformat(decision.date)
    except ValueError:
        objections["date"] = f"Expected a day such as 2026-10-15, not {decision.date!r}."
    for key, message in objections.items():
        yield Mistake(record.node.place_of((key,)), message, (key,))


def broken_fixes(records: DecisionRecords, folding: Folding) -> Iterator[Mistake]:
    """Where the plan breaks a record's `fixes`. Later records win; absent entries are skipped."""
    draft = folding.draft
    later: list[tuple[str, Location]] = []
    for name, (decision, node) in reversed(records.items()):
        for path, value in decision.fixes.items() if decision.status == "accepted" else ():
            at = node.mapping["fixes"].mapping[path].start
            try:
                location = draft.locate(path)
            except BadPath as error:
                yield Mistake(at, str(error), ("fixes",))
                continue
            replaced = any(other != name and overlap(location, fixed) for other, fixed in later)
            later.append((name, location))
            if draft.root.at(location[:2]) and not replaced and not kept(location, value, folding):
                written = draft.resolved(location).at(location)
                message = breach(name, location, value, draft)
                yield Mistake(written.place if written else at, message, location)


def kept(location: Location, value: Any, folding: Folding) -> bool:
    """The plan has the value, or had it until an addendum openly changed this very path."""
    return folding.draft.has(location, value) or any(
        overlap(step.location, location) and step.before.has(location, value)
        for step in folding.steps
    )


def overlap(one: Location, other: Location) -> bool:
    return one[: len(other)] == other[: len(one)]


def breach(name: str, location: Location, value: Any, draft: Draft) -> str:
    present = draft.in_force(location)
    hint = spelling_hint(location, draft.resolved(location)) if present is None else ""
    advice = (
        f" Use that value. To depart from it, name `{dotted(location)}` in an addendum's "
        "`changes`, or accept a later record that fixes it anew."
    )
    message = f"{name} fixes this at {shown(value)}, but the plan has {shown(present)}."
    return message + (hint or advice)


def mixed_experiments(plan: Plan, question: str) -> Iterator[str]:
    for name, decision in plan.decisions.items():
        if decision.status == "accepted" and decision.incomparable:
            sides = {
                side: experiment
                for experiment in experiments_for(plan, question)
                if (side := listed_ancestor(plan, experiment, decision.incomparable))
            }
            if len(sides) > 1:
                used = [e if e == side else f"{e} (like {side})" for side, e in sides.items()]
                yield (
                    f"It draws on {' and '.join(used)}, which {name} declares incomparable. "
                    "Give each a question of its own."
                )


def listed_ancestor(plan: Plan, experiment: str | None, listed: list[str]) -> str | None:
    """The first listed experiment up its `like` chain: a listed one may be like another."""
    while experiment is not None and experiment not in listed:
        experiment = plan.experiments[experiment].like
    return experiment


def waiting(plan: Plan) -> list[str]:
    """What accepted records name but the plan does not hold yet. It may be misspelt."""
    notes = []
    for name, decision in plan.decisions.items():
        paths = [*decision.fixes, *(f"experiments.{e}" for e in decision.incomparable)]
        for path in paths if decision.status == "accepted" else ():
            section, _, rest = path.partition(".")
            entries = getattr(plan, section, {})
            if section in SECTIONS and not any(f"{rest}.".startswith(f"{e}.") for e in entries):
                entry = rest.partition(".")[0]
                note = f"{name} names {section}.{entry}, and binds it once it is registered."
                notes.append(note + nearest(entry, entries))
    return list(dict.fromkeys(notes))
