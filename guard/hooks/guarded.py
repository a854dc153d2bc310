"""What the editor guard protects in one repository, read with two rounds of questions to git."""

import json
import os
from functools import cached_property
from typing import Any, NamedTuple

from ...spec.errors import CannotVerify
from ...spec.layout import (
    DECISION_FILE,
    LEDGER,
    PLAN_FILE,
    TAG,
    page_of,
    plan_file,
    record_file,
    tag_name,
    version_in,
    withdrawn_ref,
)
from ..check.rendered import is_rendered
from ..files import content_digest, files_under, with_lf
from ..git.process import objects
from ..git.quick import is_configured, lock_refs_and_plans, locked_of
from .changes import TAGS, read
from .names import INTERPRETER, SERVED_BY, SETTINGS


class Locked(NamedTuple):
    tag: str
    digest: str


class Repository:
    def __init__(self, top: str) -> None:
        self.top = top
        if (answers := lock_refs_and_plans(top)) is None:
            raise CannotVerify(f"git cannot read the repository {top}.")
        lines = map(str.split, answers[0].splitlines())
        self.refs = {ref: tag_id for ref, tag_id, kind in lines if kind == "tag"}
        self.tracked = answers[1].split("\0")
        plans = [path for path in self.tracked if path.endswith(plan_file(1))]
        first = next(iter(locked_of(top, plans)), "")
        self.has_study, self.prefix = bool(first), first.removesuffix(plan_file(1))

    @cached_property
    def tags(self) -> dict[str, str]:
        """The ids of the lock tags that are not withdrawn."""
        named = {ref.removeprefix(TAGS): tag_id for ref, tag_id in self.refs.items()}
        return {
            name: tag_id
            for name, tag_id in named.items()
            if TAG.fullmatch(name) and withdrawn_ref(name, tag_id) not in self.refs
        }

    @cached_property
    def records(self) -> list[tuple[str, dict[str, Any]]]:
        """Of the locks that this checkout is not from before. Each lists itself among its files."""
        versions = sorted(version_in(TAG, name) or 0 for name in self.tags if self.has_study)
        names = [f"{TAGS}{tag_name(v)}:{self.prefix}{record_file(v)}" for v in versions]
        contents = dict(zip(versions, objects(self.top, names), strict=True))
        return [
            (tag_name(version), parsed(version, content) if content else self.by_hand(version))
            for version, content in contents.items()
            if self.prefix + (record_file if content else plan_file)(version) in self.tracked
        ]

    def by_hand(self, version: int) -> dict[str, Any]:
        """A tag made with `git tag -a` has no record, so its plan has to be loaded."""
        from ..locks.reading import lock_tags, read_locks
        from ..study import find_study

        study = find_study(os.path.join(self.top, self.prefix))
        for lock in read_locks(study, lock_tags(study, set()))[version - 1 : version]:
            files = {path: content_digest(content) for path, content in lock.files.items()}
            return {"files": files, "paths": lock.paths, "pins": lock.pins}
        return {"files": {}, "paths": {}, "pins": {}}

    @cached_property
    def lock_paths(self) -> list[str]:
        """The plan's `locks`: files, folders or patterns."""
        paths = self.records[-1][1]["paths"] if self.records else {}
        return [path for path, role in paths.items() if role == "locks"]

    @cached_property
    def locked(self) -> dict[str, Locked]:
        found = {}
        for tag, record in self.records:
            for files in [record["files"], *(record["pins"].get(p, {}) for p in self.lock_paths)]:
                found |= {path: Locked(tag, digest) for path, digest in files.items()}
        return found

    @cached_property
    def pages(self) -> dict[str, str]:
        """Map the page of each locked version and decision record to its source."""
        sources = (p for p in self.locked if PLAN_FILE.fullmatch(p) or DECISION_FILE.fullmatch(p))
        return {page_of(source): source for source in sources}

    def page_digests(self, page: str) -> set[str] | None:
        """Give what a page may hold: what it does, or what a lock has of it.

        None for a file of the user's, which neither `render` wrote nor a lock holds.
        """
        path = os.path.join(self.top, self.prefix, page)
        names = [f"{TAGS}{tag}:{self.prefix}{page}" for tag, _ in self.records]
        contents = [content for content in objects(self.top, names) if content is not None]
        if os.path.isfile(path):
            if not (contents or is_rendered(read(path))):
                return None
            contents.append(read(path))
        return set(map(content_digest, contents))

    @cached_property
    def is_guarded(self) -> bool:
        """Tell whether there is a lock to protect, or a hook to keep."""
        has_guard = SERVED_BY.encode() in read(os.path.join(self.top, SETTINGS))
        return bool(self.tags) or has_guard or is_configured(self.top, INTERPRETER)

    @cached_property
    def recorded(self) -> dict[str, set[str]]:
        """Each ledger file, and each file that its events name, with every digest on record."""
        from ..ledger.chain import Damaged, parse

        root, found = os.path.join(self.top, self.prefix), {}
        for path in files_under(root, LEDGER) if self.has_study else ():
            content = with_lf(read(os.path.join(root, path)))
            try:
                events = parse(content, os.path.basename(path)).events
            except Damaged:
                continue  # `check` asks for it to be deleted
            found[path] = {content_digest(content)}
            for file, digest in (item for e in events for item in e.files.items()):
                found.setdefault(file, set()).add(digest)
        return found


def parsed(version: int, content: bytes) -> dict[str, Any]:
    record = json.loads(content)
    record["files"][record_file(version)] = content_digest(content)
    return record
