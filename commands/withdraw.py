"""`prereg withdraw`: retire a tag. It stays on record, and its number is free again."""

from argparse import Namespace
from collections.abc import Collection

from ..guard.evidence import Evidence
from ..guard.git import Tag
from ..guard.layout import PILOT, TAG, record_file, tag_name, version_in, withdrawn_ref
from ..guard.pins import has_been_here
from ..guard.recording import recording
from ..guard.rules.tags import earlier_locks
from ..report.text import say
from ..spec.errors import BadInput, CannotVerify, Refused
from .common import Opened, open_for_writing, refuse, stated


def main(arguments: Namespace) -> int:
    reason, name = stated(arguments.reason), arguments.tag
    if not (version := version_in(TAG, name)):
        raise BadInput(
            f"'{name}' is not the name of a lock. They are prereg-v1, prereg-v2 and so on."
        )
    with open_for_writing() as opened:
        evidence = opened.evidence
        tag = None if arguments.earlier else evidence.tags.get(version)
        ids, records = present_lock(evidence, version) if tag else former_locks(opened, version)
        with recording(opened.study, evidence, "withdraw") as recorder:
            if tag:
                opened.study.git.run("update-ref", withdrawn_ref(name, tag.id), tag.id)
            recorder.log(
                "withdrawal",
                name=name,
                reason=reason,
                ids=ids,
                records=records,
                questions=answered(evidence, ids),
                arrived=arrived(opened, version),
            )
        if tag:
            remove(opened, version, tag, records)
    which = name if tag else f"an earlier {name}"
    say(f"On record: {which} is withdrawn. Commit prereg/ and results/.")
    if tag:
        say(f"The tag is kept as {withdrawn_ref(name, tag.id)}. Its plan is a draft again.")
        say("If it was pushed, push that ref too, then delete or replace the remote's tag.")
    return 0


def present_lock(evidence: Evidence, version: int) -> tuple[list[str], list[str]]:
    if version < max(evidence.tags):
        raise Refused(
            f"{tag_name(max(evidence.tags))} builds on {tag_name(version)}. Withdraw it first."
        )
    lock = evidence.locks[version - 1 : version]
    return [evidence.tags[version].id], [each.record_blob for each in lock if each.record_blob]


def former_locks(opened: Opened, version: int) -> tuple[list[str], list[str]]:
    """Those of this number that have left traces, but are not the present tag."""
    if opened.evidence.shallow:
        refuse([f for f in opened.findings if f.code == CannotVerify.exit_code], "withdraw")
    traces = earlier_locks(opened.evidence, version)
    if not traces:
        raise BadInput(
            f"There is no such lock {tag_name(version)} to withdraw. See `prereg check`."
        )
    ids = {trace.tag_id for trace in traces if trace.tag_id}
    return sorted(ids), sorted({trace.record for trace in traces if trace.record})


def answered(evidence: Evidence, ids: Collection[str]) -> list[str]:
    folders = [
        e["folder"].split("/") for e in evidence.ledger.of_type("wrote") if e["tag_id"] in ids
    ]
    return sorted({parts[-1] for parts in folders if len(parts) > 1 and parts[1] != PILOT})


def arrived(opened: Opened, version: int) -> list[str]:
    """Data that the lock was waiting for, and that have come: they are its results."""
    locks = opened.evidence.locks[:version]
    waited = {
        path for lock in locks[version - 1 :] for path, role in lock.paths.items() if role == "data"
    }
    waited -= {path for lock in locks for path in lock.pins}
    return sorted(path for path in waited if has_been_here(opened.study, path))


def remove(opened: Opened, version: int, tag: Tag, records: Collection[str]) -> None:
    opened.study.git.run("update-ref", "-d", f"refs/tags/{tag.name}", tag.id)
    if opened.evidence.record_blobs.get(record_file(version)) in records:
        (opened.study.root / record_file(version)).unlink(missing_ok=True)
