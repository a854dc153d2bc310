"""What a reviewer checks after the verdict: what was left out, what changed, and in what order."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...guard.standing.timeline import Milestone
from ...spec.addenda.decisions import binding, listed_ancestor
from ...spec.addenda.diff import shown
from ...spec.compiled.depends import questions_for
from ...spec.plan.plan import KnownLimit, Plan
from ...spec.results.analysis import Analysis, Excluded, Flagged, Record
from ...spec.results.result import CellNote, Result
from ..documents.blocks import Block, Bullets, Heading, Paragraph, cut
from ..numbers import named, valued
from ..tables import Table, all_verdicts
from ..text import counted
from ..wording.legend import origin_of_limits
from ..wording.remarks import exclusion_lines, flag_lines, left_out
from ..wording.specifications import ADDED_UP

ROWS = 50
LISTED = ["stratum", "unit", "values", "count"]


def exclusions(analysis: Analysis) -> Iterator[Block]:
    pairs = left_out(analysis)
    yield Bullets(exclusion_lines(each for _, each in pairs))
    if pairs and analysis.varied:
        yield Paragraph(ADDED_UP)
    entries = Counter(each.reason for _, each in pairs)
    # The rarest reason comes first, so that a broad `where` cannot hide an ineligible unit.
    rows = [
        [*listed(by, each), each.reason if len(entries) > 1 else ""]
        for by, each in sorted(pairs, key=lambda pair: entries[pair[1].reason])[:ROWS]
    ]
    yield from cut(Table([*LISTED, "condition"], rows).pruned(), ROWS, len(pairs))


def flags(analysis: Analysis, most: int = ROWS) -> Iterator[Block]:
    pairs = [(stratum.by, each) for stratum in analysis.strata for each in stratum.flagged]
    yield Bullets(flag_lines(analysis.strata))
    rows = [[each.flag, *listed(by, each)] for by, each in pairs[:most]]
    yield from cut(Table(["flag", *LISTED], rows).pruned(), most, len(pairs))


def listed(by: Record, each: Excluded | Flagged) -> list[str]:
    count = "" if each.count == 1 and each.unit else str(each.count)
    return [named(by), named(each.unit), valued(each.values), count]


def cells(notes: Sequence[CellNote]) -> Iterator[Block]:
    rows = [
        [each.experiment, named(each.factors), each.state, each.reason] for each in notes[:ROWS]
    ]
    yield from cut(
        Table(["experiment", "cell", "state", "reason"], rows).pruned(), ROWS, len(notes)
    )


def record(
    result: Result, plan: Plan, milestones: Sequence[Milestone], experiments: Sequence[str]
) -> Iterator[Block]:
    deviations = Table(
        ["kind", "what", "reason"], [[d.kind, d.what, d.reason] for d in result.deviations]
    )
    sections: dict[str, list[Block]] = {
        "Exclusions after the sample" if result.flow else "Exclusions": [*exclusions(result)],
        "Missing cells": [*cells(result.missing)],
        "Flags": [*flags(result), *cells(result.noted)],
        "Deviations": [deviations] if deviations.rows else [],
        "Disclosures": [Bullets([*result.caveats, *incomparable(plan, experiments)])],
        "Known limits": [Bullets(known_limits(plan, milestones, result.question))],
    }
    yield from revisions(result)
    empty = [title for title, blocks in sections.items() if all(b == Bullets([]) for b in blocks)]
    for title, blocks in sections.items():
        if title not in empty:
            yield from [Heading(title), *blocks]
    if empty:
        yield Heading("Nothing on record")
        apart = " Each secondary analysis lists its own below." if result.parts else ""
        yield Paragraph(f"{', '.join(empty).capitalize()}: none.{apart}")


def revisions(result: Result) -> Iterator[Block]:
    """All that was otherwise before. None of it is cut short."""
    now = all_verdicts(result)
    changes = [[c.tag, c.path, shown(c.old), shown(c.new), c.reason] for c in result.changes]
    earlier = [
        [each.tag or "", each.standing, about, verdict, now.get(about, "none")]
        for each in result.earlier
        for about, verdict in each.verdicts.items()
    ]
    corrected = [
        [c.what, shown(c.earlier), c.earlier_release, shown(c.now), c.release]
        for c in result.corrections
    ]
    tables = {
        "Changes by addendum": Table(["tag", "item", "old", "new", "reason"], changes),
        "Earlier verdicts": Table(["under", "standing", "verdict on", "then", "now"], earlier),
        "Corrections": Table(["figure", "earlier", "by prereg", "now", "corrected by"], corrected),
    }
    for title, table in tables.items():
        yield from [Heading(title), table] if table.rows else []


def known_limits(
    plan: Plan, milestones: Sequence[Milestone], question: str | None = None
) -> list[str]:
    """List the limits with their locks: all, or those of a question and of what it reads."""
    concerned = set(questions_for(plan, question) if question else plan.questions)
    found = []
    for version in plan.versions:
        for each, worded in zip(version.known_limits, version.limits_in_words(), strict=True):
            origin = origin_of(each, version.version, milestones)
            if isinstance(each, KnownLimit) and question in each.questions:
                found.append(f"{each.limit.strip()} ({origin})")
            elif isinstance(each, str) or concerned.intersection(each.questions):
                found.append(f"{worded.strip()} ({origin})")
    return found


def origin_of(limit: str | KnownLimit, version: int, milestones: Sequence[Milestone]) -> str:
    """Word where a limit comes from. A pilot or a post-hoc arm may have one that no lock holds."""
    if version > len(milestones) or limit not in milestones[version - 1].known_limits:
        return "not locked"
    return origin_of_limits(version, milestones[version - 1].seen)


def incomparable(plan: Plan, experiments: Sequence[str]) -> list[str]:
    return [
        f"{name} ({decision.title}): results of {' and '.join(decision.incomparable)} "
        "may not be compared."
        for name, decision in binding(plan.decisions).items()
        if any(listed_ancestor(plan, each, decision.incomparable) for each in experiments)
    ]


def timeline(
    plan: Plan, milestones: Sequence[Milestone], experiments: Sequence[str]
) -> Iterator[Block]:
    """The tags, and what these experiments read and ran under each."""
    yield Heading("Timeline")
    if not milestones:
        yield Paragraph("Nothing is locked yet.")
        return
    yield Paragraph(
        "Each run names the id of its tag, which proves the order. Dates prove nothing."
    )
    for milestone in milestones:
        yield Heading(f"{milestone.tag}: {milestone.title}", 3)
        lines = events(milestone, paths_of(plan, experiments), experiments)
        yield Bullets([*lines, *decision_lines(milestone, milestones)])


def decision_lines(milestone: Milestone, milestones: Sequence[Milestone]) -> Iterator[str]:
    """Name the records that a lock holds, with those that they replace or are replaced by."""
    for decision in milestone.decisions:
        line = f"Decided {decision.id}: {decision.title.rstrip('.')}."
        if decision.supersedes:
            line += f" It supersedes {', '.join(decision.supersedes)}."
        for later in milestones:
            for successor in later.decisions:
                if decision.id in successor.supersedes:
                    line += f" It was superseded by {successor.id}, at {later.tag}."
        yield line


def paths_of(plan: Plan, experiments: Sequence[str]) -> set[str]:
    names = (name for each in experiments for name in plan.experiments[each].data_names())
    return {path for name in names for path in plan.data[name].paths()}


def events(milestone: Milestone, paths: set[str], experiments: Sequence[str]) -> Iterator[str]:
    yield f"Locked {milestone.date}, tag id {milestone.tag_id}."
    yield f"Known at the lock: {milestone.known_at_lock}"
    for path, existed in milestone.data.items():
        if path in paths:
            state = "already existed" if existed else "did not yet exist"
            yield f"Data {path} {state} at the lock."
    ran = [
        f"{counted(n, 'cell')} of {name}"
        for name, n in milestone.cells.items()
        if name in experiments
    ]
    yield f"Completed under this tag: {', '.join(ran) or 'no cell that is reported here'}."
    for library, (locked, used) in milestone.libraries.items():
        yield f"{library} was {locked} at the lock and {used} in the runs."
