"""Reading what earlier releases stored as if this one had written it.

Only the copy in memory changes: stored bytes and ids never do. This is the one place that may
read a message, since the words of a past release are fixed. `check` imports it, so it stays light.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...spec.release import FIRST_RELEASE
from .events import Completed, Digests, Event, Failed, Kept, Watched, Wrote, from_json, of_type

if TYPE_CHECKING:
    from ...spec.plan.plan import Plan

# Before 0.4.0 a failure had no `cause`, and its reason began with these words.
CAUSES = {
    "timed out": "time_limit",
    "cap-limited": "memory_limit",
    "the program was ended by signal 9 ": "killed",
    "the program was ended by signal 15 ": "killed",
    "the program exited with code 137": "killed",
    "the program exited with code 143": "killed",
}
# Nor had a result the fields that these words stood for.
POSTHOC_CHANGE = r"(?s)(?P<path>.*?): registered (?P<registered>.*?), now (?P<used>.*)"
WAITS = "It waits for"
WITHHELD = "It would show a single row of private data."


def read_event(stored: dict[str, Any]) -> Event:
    """Make an event of a line's JSON, whichever release wrote it."""
    event = dict(stored)
    for key in ("reason", "what"):
        if event.get(key):  # 0.1.0 stored typed bytes that are no UTF-8
            event[key] = event[key].encode(errors="backslashreplace").decode()
    if event["type"] in (Failed.type, Watched.type):
        event.setdefault("cause", cause_of(event["reason"]))
        event["any_code"] = not event.get("code")  # 0.1.0 did not store it with a failure
        event["is_harmless"] = event.get("is_plain", False)  # before 0.4.0, its text was judged
    if event["type"] == Wrote.type:
        event.setdefault("release", FIRST_RELEASE)
    return from_json(event)


def cause_of(reason: str) -> str:
    for words, cause in CAUSES.items():
        if reason.startswith(words):
            return cause
    return "failed"


def implied_events(
    events: Sequence[Event], code_at: Callable[[int], Digests | None]
) -> Iterator[Event]:
    """Give the events that an earlier release acted on without storing them.

    0.1.0 let attempts count after a change of code, and its results rest on that. `code_at` gives
    the pins' digests just after the event of some number.
    """
    written = [
        number
        for number, event in enumerate(events)
        if isinstance(event, Wrote) and event.release == FIRST_RELEASE
    ]
    code = code_at(written[-1]) if written else None
    if code is not None:
        completed = of_type(events[: written[-1]], Completed)
        yield Kept(attempts=[event.id for event in completed], code=code, reason="")


def earlier_settings(settings: dict, experiment: str, plans: Sequence["Plan"]) -> Iterator[dict]:
    """Give the forms of a cell's settings whose digest an earlier release may have stored.

    Those of 0.1.0 held a few keys that measure nothing, as some version of the plan had them.
    """
    from ...spec.stored import brief

    def idle(entry: Any, section: str, *keys: str) -> dict:
        return {key: value for key, value in brief(entry, section).items() if key in keys}

    for plan in plans:
        if experiment in plan.experiments and settings["data"].keys() <= plan.data.keys():
            data = {
                name: entry | idle(plan.data[name], "data", "like", "source", "rows")
                for name, entry in settings["data"].items()
            }
            packages = idle(plan.experiments[experiment], "experiments", "packages")
            yield settings | packages | {"data": data}


def complete_lock_record(stored: dict[str, Any]) -> dict[str, Any]:
    """Fill in the keys that came after 0.1.0. A record also leaves them out while empty."""
    return {"environments": {}, "begun": [], "private": [], "met": [], "respelled": []} | stored


def upgrade_result(content: bytes) -> bytes:
    """Give a `result.json` from before 0.4.0 the fields that it had only in words."""
    try:
        result = json.loads(content)
        if "posthoc_changes" in result:
            return content
        lines = result["because"][1:] if result["standing"] == "posthoc" else []
        matches = [re.fullmatch(POSTHOC_CHANGE, line) for line in lines]
        result["posthoc_changes"] = [match.groupdict() for match in matches if match]
        for note in result.get("missing", []):
            note["waits"] = note["reason"].startswith(WAITS)
        mark_withheld(result)
        return json.dumps(result).encode()
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return content  # its reader says what is wrong with it


def mark_withheld(analysis: dict[str, Any]) -> None:
    for stratum in analysis["strata"]:
        for estimate in stratum["estimates"].values():
            if estimate.get("reason") == WITHHELD:
                estimate["reason_code"] = "withheld"
    inner = [*analysis.get("parts", {}).values(), *analysis.get("superseded", [])]
    for each in filter(None, [*inner, analysis.get("original")]):
        mark_withheld(each)
