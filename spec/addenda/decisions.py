"""Decision records: which of them bind the plan, and the two keys by which they do."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

from ..base import Location
from ..compiled.depends import experiments_for
from ..loading.paths import BadPath, spelling_hint
from ..loading.tree import Mistake, Node, dotted
from ..loading.validate import validated
from ..plan.plan import SECTIONS, Decision, Plan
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


def successors(decisions: Mapping[str, Decision]) -> dict[str, str]:
    """Map each superseded record to the first accepted one that supersedes it."""
    found = {}
    for name, decision in decisions.items():
        if decision.status == "accepted":
            for earlier in decision.supersedes:
                found.setdefault(earlier, name)
    return found


def binding(decisions: Mapping[str, Decision]) -> dict[str, Decision]:
    """Select the records that are accepted and not superseded."""
    superseded = successors(decisions)
    return {
        name: decision
        for name, decision in decisions.items()
        if decision.status == "accepted" and name not in superseded
    }


def succession_mistakes(records: DecisionRecords) -> Iterator[Mistake]:
    """Check that each record supersedes only earlier, accepted ones, which rules out a circle."""
    earlier: dict[str, Decision] = {}
    for name, (decision, node) in records.items():
        for old in decision.supersedes:
            if old not in earlier:
                message = f"There is no record {old!r} before {name}.{nearest(old, earlier)}"
            elif decision.status == "accepted" and earlier[old].status != "accepted":
                message = f"{old} is {earlier[old].status}, and binds nothing. Take it out here."
            else:
                continue
            yield Mistake(node.place_of(("supersedes",)), message, ("supersedes",))
        earlier[name] = decision


def broken_fixes(records: DecisionRecords, folding: Folding) -> Iterator[Mistake]:
    """Where the plan breaks a record's `fixes`. Later records win; absent entries are skipped."""
    draft = folding.draft
    later: list[tuple[str, Location]] = []
    in_force = binding({name: record.decision for name, record in records.items()})
    for name, decision in reversed(in_force.items()):
        for path, value in decision.fixes.items():
            at = records[name].node.mapping["fixes"].mapping[path].start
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
        "`changes`, or accept a later record that supersedes this one or fixes it anew."
    )
    message = f"{name} fixes this at {shown(value)}, but the plan has {shown(present)}."
    return message + (hint or advice)


def mixed_experiments(plan: Plan, question: str) -> Iterator[str]:
    for name, decision in binding(plan.decisions).items():
        if decision.incomparable:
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
    for name, decision in binding(plan.decisions).items():
        paths = [*decision.fixes, *(f"experiments.{e}" for e in decision.incomparable)]
        for path in paths:
            section, _, rest = path.partition(".")
            entries = getattr(plan, section, {})
            if section in SECTIONS and not any(f"{rest}.".startswith(f"{e}.") for e in entries):
                entry = rest.partition(".")[0]
                note = f"{name} names {section}.{entry}, and binds it once it is registered."
                notes.append(note + nearest(entry, entries))
    return list(dict.fromkeys(notes))
