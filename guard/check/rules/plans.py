"""Locked files never change; drafts are valid; generated prose is current."""

from collections.abc import Iterator

from ....spec.errors import BadInput
from ....spec.layout import DECISION_FILE, PROSE, plan_file
from ...files import content_digest
from ...locks.reading import Lock, locked_files
from ...study import is_plan
from ..evidence import Evidence
from ..rendered import problem
from .finding import Finding, grouped, listed, restoring

SHOWN = 20  # differences per file


def plan_findings(evidence: Evidence) -> Iterator[Finding]:
    for lock in evidence.in_force:
        for path, content in lock.files.items():
            yield from laundered(evidence, lock, path)
            for digest, where in grouped(evidence.snapshots, path):
                if digest != content_digest(content):
                    now = evidence.contents.get(digest, b"") if digest else None
                    yield edited(evidence, lock, path, now, where)


def laundered(evidence: Evidence, lock: Lock, path: str) -> Iterator[Finding]:
    for later in evidence.in_force[lock.version :]:
        now = later.plans.get(path)
        if now != lock.files[path]:
            what = difference(path, lock.files[path], now, later.name)
            remedy = (
                "A higher tag cannot change a locked file. Retire it with "
                f'`prereg withdraw {later.name} --reason "..."`, and make the change by addendum.'
            )
            yield Finding("plan", path, f"{path} was locked by {lock.name}, and {what}", remedy)


def edited(
    evidence: Evidence, lock: Lock, path: str, now: bytes | None, where: list[str]
) -> Finding:
    remedy = f"Restore it with {restoring(evidence, path, lock.name, where)}."
    if now is not None and path == plan_file(lock.version) and evidence.snapshots[-1].name in where:
        remedy += "\nOr keep the change, on record: `prereg addendum --from-edits`."
    if record := DECISION_FILE.fullmatch(path):
        remedy += f'\nTo replace the decision: `prereg adr "..." --supersedes {record[1]}`.'
    what = difference(path, lock.files[path], now, listed(where))
    return Finding("plan", path, f"{path} was locked by {lock.name}, and {what}", remedy)


def difference(path: str, locked: bytes, now: bytes | None, where: str) -> str:
    if now is None:
        return f"is missing from {where}."
    if not is_plan(path):
        return f"differs in {where}."
    from ....spec.addenda.diff import diff
    from ....spec.addenda.meanings import values_by_path
    from ....spec.loading.document import read_document

    try:
        value = values_by_path(read_document(path, now).root)
    except BadInput as error:
        return f"differs in {where}, where it cannot be read:\n{error}"
    if not isinstance(value, dict):
        return f"is no plan in {where}; it may have been replaced by a link."
    registered = values_by_path(read_document(path, locked).root)
    lines = [f"  {change}" for change in diff(registered, value)]
    if not lines:
        return f"differs in {where}. No value differs: only comments or layout do."
    more = [f"  and {len(lines) - SHOWN} more: see `prereg diff`"] if len(lines) > SHOWN else []
    return "\n".join([f"differs in {where}:", *lines[:SHOWN], *more])


def draft_findings(evidence: Evidence) -> Iterator[Finding]:
    files, locked = evidence.plan_files(), locked_files(evidence.in_force)
    # Decision records may be committed before the plan that they belong to.
    if files.keys() - locked.keys() and plan_file(1) in files:
        from ....spec.load import load_plan

        try:
            load_plan(files | locked)
        except BadInput as error:
            yield Finding("draft", "draft", str(error), code=error.exit_code, stops_run=False)


def prose_findings(evidence: Evidence) -> Iterator[Finding]:
    snapshot = evidence.snapshots[-1]
    sources = {path: digest for path, digest in snapshot.digests.items() if is_plan(path)}
    for path, digest in snapshot.digests.items():
        content = evidence.contents.get(digest, b"")
        if path.startswith(PROSE) and (what := problem(path, content, sources)):
            yield Finding("prose", path, what, stops_run=False)
