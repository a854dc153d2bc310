"""The locks: what each tag `prereg-vN` holds. Nothing here reads the working tree."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ...spec.errors import BadInput, Refused
from ...spec.layout import DECISION_FILE, PLAN_FILE, PLANS, RESULTS, TAG, plan_file, record_file
from ..files import content_digest, with_lf
from ..git.lfs import LFS_POINTER, not_fetched, oid_of, unpacked_blobs
from ..git.repository import Git, Tag
from ..study import Study, cannot_move, is_plan, is_plan_or_record
from .pins import Pins, blind_paths, covers, late_paths, registered_paths, stem
from .record import LockRecord, parse_record

if TYPE_CHECKING:
    from ...spec.plan.plan import Plan


@dataclass(frozen=True)
class Lock:
    version: int
    tag: Tag
    tree: dict[str, str] = field(default_factory=dict)  # plans, results and pins: path -> blob id
    plans: dict[str, bytes] = field(default_factory=dict)  # all under prereg/ in that tree
    files: dict[str, bytes] = field(default_factory=dict)  # those that this version locks
    # As in the lock record; for a tag made by hand, from its tree.
    paths: dict[str, str] = field(default_factory=dict)
    pins: Pins = field(default_factory=dict)
    dialects: dict[str, dict] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)
    environments: dict[str, dict] = field(default_factory=dict)
    resolved: dict[str, Any] = field(default_factory=dict)
    arrived: list[str] = field(default_factory=list)
    private: list[str] = field(default_factory=list)
    met: list[dict] = field(default_factory=list)
    respelled: list[str] = field(default_factory=list)
    begun: list[str] = field(default_factory=list)
    pilots: list[str] = field(default_factory=list)
    previous: str | None = None
    fault: str | None = None  # why this tag is no lock

    @property
    def name(self) -> str:
        return self.tag.name

    @property
    def record_blob(self) -> str | None:
        return self.tree.get(record_file(self.version))


def locked_files(locks: Sequence[Lock]) -> dict[str, bytes]:
    """The registration, addenda and decision records, each as the tag that locked it has it."""
    return {path: text for lock in locks for path, text in lock.files.items() if is_plan(path)}


def files_to_lock(
    version: int, found: Mapping[str, bytes], locks: Sequence[Lock]
) -> dict[str, bytes]:
    """This version's file, and the decision records accepted since the last lock."""
    from ...spec.loading.document import read_document

    def is_due(path: str) -> bool:
        record = read_document(path, found[path]).value
        if not isinstance(record, dict) or record.get("status") != "accepted":
            return False
        return not isinstance(record.get("version"), int) or record["version"] <= version

    decisions = filter(DECISION_FILE.fullmatch, sorted(found.keys() - locked_files(locks).keys()))
    return {path: found[path] for path in [plan_file(version), *filter(is_due, decisions)]}


def paths_to_pin(plan: Plan, locks: Sequence[Lock]) -> list[str]:
    """New paths, and those that the addendum names in `changes`. No other is pinned again."""
    known = locks[-1].paths if locks else {}
    changed = {change.path for change in plan.versions[-1].changes}
    return [
        path for path in registered_paths(plan) if path not in known or f"pins.{path}" in changed
    ]


def lock_tags(study: Study, withdrawn: set[str]) -> dict[int, Tag]:
    tags = [tag for tag in study.git.tags() if tag.id not in withdrawn]
    numbered = {int(match[1]): tag for tag in tags if (match := TAG.fullmatch(tag.name))}
    return dict(sorted(numbered.items()))


def read_locks(study: Study, tags: Mapping[int, Tag]) -> list[Lock]:
    """From version 1 up to the first gap, or to the first tag that is no lock."""
    locks: list[Lock] = []
    while len(locks) + 1 in tags and not (locks and locks[-1].fault):
        locks.append(read_lock(study, Lock(len(locks) + 1, tags[len(locks) + 1]), locks))
    return locks


def read_lock(study: Study, lock: Lock, earlier: Sequence[Lock]) -> Lock:
    if lock.tag.kind != "tag":
        return replace(lock, fault="it is a lightweight tag, and only an annotated tag locks")
    if lock.tag.own_name != lock.name:
        return replace(lock, fault=f"it points at the tag object of {lock.tag.own_name}")
    tree = study.git.tree(lock.tag.id, [PLANS, RESULTS])
    lock = replace(lock, tree=tree, plans=read_plans(study, tree, earlier))
    if lock.version == 1 and plan_file(1) not in tree:
        for path in Git(study.git.top).tree(lock.tag.id, ["."]):
            if f"/{path}".endswith(f"/{plan_file(1)}"):
                raise Refused(cannot_move(path.removesuffix(plan_file(1))))
    if plan_file(lock.version) not in tree:
        return replace(lock, fault=f"it holds no {study.git.prefix}{plan_file(lock.version)}")
    lock = from_record(lock) if lock.record_blob else from_tree(study, lock, earlier)
    pinned = study.git.tree(lock.tag.id, map(stem, lock.pins)) if lock.pins else {}
    return replace(lock, tree=tree | pinned)


def read_plans(study: Study, tree: Mapping[str, str], earlier: Sequence[Lock]) -> dict[str, bytes]:
    blobs = {path: blob for path, blob in tree.items() if path.startswith(f"{PLANS}/")}
    known = {old.tree[path]: text for old in earlier[-1:] for path, text in old.plans.items()}
    unread = set(blobs.values()) - set(known)
    known |= {blob: with_lf(text) for blob, text in unpacked_blobs(study.git, unread)}
    for path, blob in blobs.items():
        if oid_of(known[blob]) and is_plan_or_record(path):
            raise not_fetched(path)
    return {path: known[blob] for path, blob in blobs.items()}


def from_record(lock: Lock) -> Lock:
    name = record_file(lock.version)
    record = parse_record(lock.plans[name])
    if record is None or [*filter(PLAN_FILE.fullmatch, record["files"])] != [
        plan_file(lock.version)
    ]:
        return replace(lock, fault=f"its lock record {name} is damaged")
    for path, digest in record["files"].items():
        if content_digest(lock.plans.get(path, b"")) != digest:
            return replace(lock, fault=f"its {path} is not the file that {name} recorded")
    files = {path: lock.plans[path] for path in [*record["files"], name]}
    return with_record(lock, record, files)


def with_record(lock: Lock, record: LockRecord, files: dict[str, bytes]) -> Lock:
    shared = record.keys() & LockRecord.__annotations__.keys() & vars(lock).keys()
    return replace(lock, files=files, **{key: record[key] for key in shared - {"files", "version"}})


def declared_blind(locks: Iterable[Lock]) -> set[str]:
    """List the paths of the entries that have `blind` in any of these locks."""
    paths = set()
    for lock in locks:
        for entry in lock.resolved.get("data", {}).values():
            if entry.get("blind"):
                paths.add(entry["path"])
                paths.update([entry["join"]["path"]] if entry.get("join") else [])
    return paths


def from_tree(study: Study, lock: Lock, earlier: Sequence[Lock]) -> Lock:
    """A tag made with `git tag -a` pins the files that its commit tracks."""
    from ...spec.load import load_plan
    from ...spec.stored import resolved

    try:
        files = files_to_lock(lock.version, lock.plans, earlier)
        plan = load_plan(locked_files(earlier) | files)
    except BadInput as error:
        return replace(lock, fault=f"its plan is not valid:\n{error}")
    paths, new = registered_paths(plan), paths_to_pin(plan, earlier)
    blind = blind_paths(plan) | declared_blind(earlier)  # `unblind` pins them
    new = [path for path in new if path not in blind]
    tree = study.git.tree(lock.tag.id, map(stem, paths)) if paths else {}
    tracked = {path: [file for file in tree if covers(path, file)] for path in paths}
    digests = tracked_digests(study, {tree[file] for path in new for file in tracked[path]})
    pins = {
        path: {file: digests[tree[file]] for file in tracked[path]}
        for path in new
        if tracked[path] and all(tree[file] in digests for file in tracked[path])
    }
    late = late_paths(plan) - {path for old in earlier for path in old.pins} - set(new)
    return replace(
        lock,
        files=files,
        paths=paths,
        pins=pins,
        resolved=resolved(plan),
        arrived=sorted(path for path in late if tracked[path]),
    )


def tracked_digests(study: Study, blobs: set[str]) -> dict[str, str]:
    """An LFS pointer is not the file, which is then pinned at first use."""
    contents = study.git.blobs(blobs)
    return {
        blob: content_digest(text) for blob, text in contents if not text.startswith(LFS_POINTER)
    }
