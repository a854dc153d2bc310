"""The timeline of a study, from its locks and its ledger."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from ..spec.cells import Cell
from .chain import Event
from .layout import REGISTERED
from .ledger import Ledger
from .registration import Registration
from .timeline import Entry, Milestone


def milestones(study: Registration, experiments: Collection[str]) -> list[Milestone]:
    found = []
    for lock, version in zip(
        study.locks, study.plan().versions if study.locks else [], strict=True
    ):
        events = [
            event
            for event in study.events
            if event["type"] == "complete"
            and (event["tag_id"], event["arm"]) == (lock.tag.id, REGISTERED)
            and event["experiment"] in experiments
        ]
        cells = {Cell(e["experiment"], e["factors"]).key: e["experiment"] for e in events}
        used = sorted({item for event in events for item in event["libraries"].items()})
        known = study.locks[lock.version - 2].paths if lock.version > 1 else {}
        new = [path for path, role in lock.paths.items() if role == "data" and path not in known]
        found.append(
            Milestone(
                tag=lock.name,
                tag_id=lock.tag.id,
                date=lock.tag.date,
                title=version.title,
                known_at_lock=version.known_at_lock,
                data={path: path in lock.pins for path in new},
                cells=dict(sorted(Counter(cells.values()).items())),
                libraries={
                    name: (lock.libraries[name], now)
                    for name, now in used
                    if lock.libraries.get(name, now) != now
                },
            )
        )
    return found


def entries(ledger: Ledger) -> Iterator[Entry]:
    merged = [("", ledger.segments[name].events) for name in sorted(ledger.segments)]
    for note, events in merged + [("On another branch: ", part.events) for part in ledger.apart]:
        for what in [*runs(events), *filter(None, map(described, events))]:
            yield Entry(events[0]["time"], events[0]["tag"], note + what)


def runs(events: Sequence[Event]) -> Iterator[str]:
    counts: dict[tuple[str, str], Counter[str]] = {}
    for event in events:
        if "definition" in event:
            counts.setdefault((event["arm"], event["experiment"]), Counter())[event["type"]] += 1
    for (arm, experiment), count in counts.items():
        count["interrupted"] = count["started"] - count["complete"] - count["failed"]
        states = [f"{count[s]} {s}" for s in ("complete", "failed", "interrupted") if count[s] > 0]
        yield f"Ran {experiment} ({arm}): {', '.join(states)}."


def described(event: Event) -> str | None:
    match event["type"]:
        case "deviation":
            return f"Deviation: {event['what']} Reason: {event['reason']}"
        case "retry" | "invalidation":
            count = len(event["attempts"])
            return f"{event['type'].title()} of {count} attempt(s). Reason: {event['reason']}"
        case "withdrawal":
            return f"Withdrew {event['name']}. Reason: {event['reason']}"
        case "pinned":
            return f"Pinned at first use: {', '.join(event['pins'])}."
        case "timestamp":
            return f"Timestamp from {event['authority']}."
        case "opened" if event.get("reason"):
            return f"Post-hoc arm {event.get('label')}. Reason: {event['reason']}"
    return None
