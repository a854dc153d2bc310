"""Retiring a tag. It stays on record, and its number is free again."""

from collections.abc import Collection

from ...guard.check.evidence import Evidence
from ...guard.check.rules.tags import earlier_locks
from ...guard.git.locking import through_gitpython
from ...guard.git.writing import move_ref
from ...guard.ledger.events import Withdrew, Wrote, of_type
from ...guard.locks.pins import has_been_here
from ...guard.recording import cut_short, recording
from ...guard.study import Study
from ...spec.errors import BadInput, CannotVerify, Refused
from ...spec.layout import PILOT, TAG, record_file, tag_name, version_in, withdrawn_ref
from ..checkout import Checkout, Observer, refuse, stated
from ..results.paper.renewal import open_renewing


def withdraw(
    study: Study, name: str, reason: str, observer: Observer, *, earlier: bool
) -> str | None:
    """Gives the ref that keeps the tag, if it was the present one."""
    reason = stated(reason)
    if not (version := version_in(TAG, name)):
        raise BadInput(
            f"'{name}' is not the name of a lock. They are prereg-v1, prereg-v2 and so on."
        )
    with open_renewing(study, observer) as checkout:
        evidence = checkout.evidence
        if event := unfinished(checkout, name, earlier=earlier):
            checkout.restore()
            return remove(checkout, version, event)
        tag = None if earlier else evidence.tags.get(version)
        ids, records = present_lock(evidence, version) if tag else former_locks(checkout, version)
        with recording(checkout.study, evidence, "withdraw") as recorder:
            if tag:
                move_ref(through_gitpython(study.git), withdrawn_ref(name, tag.id), tag.id)
            recorder.log(
                event := Withdrew(
                    name=name,
                    reason=reason,
                    ids=ids,
                    records=records,
                    questions=answered(evidence, ids),
                    arrived=arrived(checkout, version),
                    blind=sorted(checkout.blind()),
                )
            )
        return remove(checkout, version, event)


def unfinished(checkout: Checkout, name: str, *, earlier: bool) -> Withdrew | None:
    """A withdrawal that is on record, but was not published or has left its tag in place."""
    evidence, present = checkout.evidence, checkout.study.git.resolve(f"refs/tags/{name}")
    events = of_type(cut_short(evidence, "withdraw"), Withdrew)
    events += [e for e in evidence.ledger.of_type(Withdrew) if present in e.ids and not earlier]
    is_live = not earlier and present not in {None, *evidence.ledger.withdrawn()}
    return next((event for event in events if event.name == name and not is_live), None)


def present_lock(evidence: Evidence, version: int) -> tuple[list[str], list[str]]:
    if version < max(evidence.tags):
        raise Refused(
            f"{tag_name(max(evidence.tags))} builds on {tag_name(version)}. Withdraw it first."
        )
    lock = evidence.locks[version - 1 : version]
    return [evidence.tags[version].id], [each.record_blob for each in lock if each.record_blob]


def former_locks(checkout: Checkout, version: int) -> tuple[list[str], list[str]]:
    """Those of this number that have left traces, but are not the present tag."""
    if checkout.evidence.shallow:
        refuse([f for f in checkout.findings if f.code == CannotVerify.exit_code], "withdraw")
    traces = earlier_locks(checkout.evidence, version)
    if not traces:
        raise BadInput(
            f"There is no such lock {tag_name(version)} to withdraw. See `prereg check`."
        )
    ids = {trace.tag_id for trace in traces if trace.tag_id}
    return sorted(ids), sorted({trace.record for trace in traces if trace.record})


def answered(evidence: Evidence, ids: Collection[str]) -> list[str]:
    written = [event for event in evidence.ledger.of_type(Wrote) if event.standing != "blind"]
    folders = [event.folder.split("/") for event in written if event.tag_id in ids]
    return sorted({parts[-1] for parts in folders if len(parts) > 1 and parts[1] != PILOT})


def arrived(checkout: Checkout, version: int) -> list[str]:
    """Data that the lock was waiting for, and that have come: they are its results."""
    locks = checkout.evidence.locks[:version]
    waited = {
        path for lock in locks[version - 1 :] for path, role in lock.paths.items() if role == "data"
    }
    waited -= {path for lock in locks for path in lock.pins}
    return sorted(path for path in waited if has_been_here(checkout.study, path))


def remove(checkout: Checkout, version: int, event: Withdrew) -> str | None:
    """The tag goes last: while it is there, the same command goes on from here."""
    git, ref = checkout.study.git, f"refs/tags/{event.name}"
    if not (tag_id := git.resolve(ref)) or tag_id not in event.ids:
        return None
    if checkout.evidence.record_blobs.get(record_file(version)) in event.records:
        (checkout.study.root / record_file(version)).unlink(missing_ok=True)
    writer, kept = through_gitpython(git), withdrawn_ref(event.name, tag_id)
    move_ref(writer, kept, tag_id)
    move_ref(writer, ref, None, tag_id)
    return kept
