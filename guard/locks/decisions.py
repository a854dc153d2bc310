"""Where each decision record stands: proposed, due at the next lock, locked or superseded."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from ...spec.addenda.decisions import read_record, successors
from ...spec.errors import BadInput
from ...spec.layout import tag_name
from ...spec.loading.document import read_document
from ...spec.loading.files import decision_files
from ...spec.plan.plan import Decision
from .reading import Lock, locked_files

NOT_ACCEPTED = {"proposed": "proposed; it binds with `status: accepted`", "rejected": "rejected"}


def decision_states(found: Mapping[str, bytes], locks: Sequence[Lock]) -> dict[str, str]:
    """Describe each record, by its id. `found` are the working copies of the plan's files."""
    files = {**found, **locked_files(locks)}
    paths, decisions = decision_files(files), readable_decisions(files)
    tags = {path: lock.name for lock in locks for path in lock.files}
    superseded, states = successors(decisions), {}
    for name, decision in decisions.items():
        if paths[name] in tags:
            states[name] = f"locked by {tags[paths[name]]}"
        else:
            states[name] = unlocked_state(decision, len(locks) + 1)
        if name in superseded:
            later = superseded[name]
            when = "" if paths[later] in tags else " once that is locked"
            states[name] += f"; superseded by {later}{when}"
    return states


def due_decisions(found: Mapping[str, bytes], locks: Sequence[Lock]) -> list[str]:
    """List the ids of the accepted records that the next lock takes in."""
    locked = locked_files(locks)
    files = {**found, **locked}
    paths = decision_files(files)
    return [
        name
        for name, decision in readable_decisions(files).items()
        if paths[name] not in locked and is_due(decision, len(locks) + 1)
    ]


def is_due(decision: Decision, next_version: int) -> bool:
    return decision.status == "accepted" and (decision.version or 0) <= next_version


def readable_decisions(files: Mapping[str, bytes]) -> dict[str, Decision]:
    decisions = {}
    for name, path in decision_files(files).items():
        with suppress(BadInput):  # `check` says what is wrong with it
            decisions[name] = read_record(read_document(path, files[path]).root).decision
    return decisions


def unlocked_state(decision: Decision, next_version: int) -> str:
    if decision.status != "accepted":
        return NOT_ACCEPTED[decision.status]
    if is_due(decision, next_version):
        return "accepted; the next `prereg lock` locks it"
    return f"accepted; its `version` waits for {tag_name(decision.version or 0)}"
