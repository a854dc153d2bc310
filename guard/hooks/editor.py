"""The PreToolUse guard: would this call of an AI editor change something that is locked?

It runs before every edit and shell command, so it uses the standard library alone.
"""

import json
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import Any, NamedTuple

from ...spec.layout import DECISION_FILE, LEDGER, RESULTS, TAG, VERDICT_FILES
from ..files import content_digest, with_lf
from ..locks.pins import covers
from .changes import (
    TAGS,
    Bypass,
    Change,
    Effect,
    Removal,
    Retag,
    Retirement,
    Write,
    is_within,
    read,
    top_of,
)
from .consent import weakening
from .guarded import Repository

BY_ADDENDUM = "A locked file changes only by addendum: write one with `prereg addendum`."
BY_SUCCESSOR = "A later record can replace it: write one with `prereg adr --supersedes`."
BY_DEVIATION = "Only the researcher changes it, on record, with `prereg deviate`."
BY_RUN = "Only prereg writes there. See `prereg run`, `prereg report` and `prereg invalidate`."


class Objection(NamedTuple):
    reason: str
    blocks: bool  # if not, the editor asks the researcher


def objection(request: bytes) -> Objection | None:
    """Judge a tool call. What is blocked stays so, whatever else the call would have to ask for."""
    call = json.loads(request)
    folder = os.path.abspath(call.get("cwd") or ".")
    repository, home = cache(Repository), top_of(folder)
    to_ask = []
    for change in changes(call["tool_name"], call["tool_input"], folder):
        if isinstance(change, Retirement):
            to_ask.append(change.what)
            continue
        path = resolved(change)
        # Removing a folder above the repository removes the study too.
        above = isinstance(change, Removal) and home and is_within(home, path.rstrip(os.sep))
        top = home if above else top_of(os.path.dirname(path))
        if top and isinstance(change, Write | Removal | Retag):
            reason = judged(repository(top), change, relative(path, top))
            if reason:
                return Objection(reason, blocks=True)
        if not isinstance(change, Retag):
            # A hook folder or the user's settings may lie outside the repository that they serve.
            served = [top] if isinstance(change, Bypass) else dict.fromkeys([top, home])
            for each in filter(None, served):
                what = weakening(each, change, path)
                if what and repository(each).is_guarded:
                    to_ask.append(what)
    actions = " and ".join(dict.fromkeys(to_ask))
    if not actions:
        return None
    return Objection(f"This would {actions}. That is the researcher's decision.", blocks=False)


def changes(tool: str, given: dict[str, Any], folder: str) -> Iterator[Effect]:
    if tool == "Bash" or (tool == "Monitor" and "command" in given):
        from .shell import shell_changes

        yield from shell_changes(given["command"], folder)
    elif tool == "PowerShell":
        from .powershell import powershell_changes

        yield from powershell_changes(given["command"], folder)
    elif tool == "NotebookEdit":
        yield Write(os.path.join(folder, given["notebook_path"]))
    elif tool == "Write":
        yield Write(os.path.join(folder, given["file_path"]), lambda: given["content"].encode())
    elif tool in ("Edit", "MultiEdit"):
        path = os.path.join(folder, given["file_path"])
        yield Write(path, partial(edited, path, given.get("edits", [given])))


def edited(path: str, edits: list[dict[str, Any]]) -> bytes:
    content = with_lf(read(path))
    for edit in edits:
        old, new = (with_lf(edit[key].encode()) for key in ("old_string", "new_string"))
        if old not in content:
            # The editor matches loosely, as with curly quotes, so this is taken to find something.
            return content + old + new
        content = content.replace(old, new, -1 if edit.get("replace_all") else 1)
    return content


def resolved(change: Change) -> str:
    """A write goes through a link; a removal takes only the link."""
    if isinstance(change, Retag | Bypass):
        return os.path.join(os.path.realpath(change.path), ".git")
    if isinstance(change, Removal) and os.path.islink(change.path):
        folder, name = os.path.split(change.path)
        return os.path.join(os.path.realpath(folder), name)
    return os.path.realpath(change.path)


def relative(path: str, folder: str) -> str:
    """Empty for the folder itself, and for any above it."""
    return path[len(folder) + 1 :].replace(os.sep, "/")


def judged(repository: Repository, change: Write | Removal | Retag, path: str) -> str | None:
    if isinstance(change, Retag):
        return retagged(repository, change)
    prefix, inside = repository.prefix, path[len(repository.prefix) :]
    if isinstance(change, Write):
        reason = written(repository, inside, change) if path.startswith(prefix) else None
    else:
        reason = removed(repository, inside) if overlap(path, prefix.rstrip("/")) else None
    if not reason and repository.tags and touches_git(path, removing=isinstance(change, Removal)):
        return f"{path or 'this folder'} holds the lock's tag or prereg's journal."
    return reason


def touches_git(path: str, *, removing: bool) -> bool:
    if path.startswith((f".git/{TAGS}prereg-v", ".git/prereg/tags/", ".git/prereg/objects/")):
        return True
    holders = [".git/packed-refs", f".git/{TAGS}", ".git/prereg/journal"]
    return path == holders[0] or (removing and any(is_within(each, path) for each in holders))


def written(repository: Repository, path: str, write: Write) -> str | None:
    if locked := repository.locked.get(path):
        digests = {locked.digest}
        reason = f"{path} is locked by {locked.tag}. {way_out(repository, path)}"
    elif any(covers(each, path) for each in repository.lock_paths):
        return f"{path} would be added to the plan's `locks`. {BY_DEVIATION}"
    elif path in repository.pages:
        digests = repository.page_digests(path)
        if digests is None:
            return None
        reason = page_reason(repository, path)
    elif is_within(path, RESULTS) and is_record(repository, path):
        digests = repository.recorded.get(path, set())
        reason = f"{path} is part of the study's record. {BY_RUN}"
    else:
        return None
    return None if write.content and content_digest(write.content()) in digests else reason


def page_reason(repository: Repository, page: str) -> str:
    source = repository.pages[page]
    return (
        f"{page} is the page of {source}, which is locked by {repository.locked[source].tag}. "
        f"Only `prereg render` writes it. {way_out(repository, source)}"
    )


def way_out(repository: Repository, path: str) -> str:
    if DECISION_FILE.fullmatch(path):
        return BY_SUCCESSOR
    return BY_DEVIATION if any(covers(p, path) for p in repository.lock_paths) else BY_ADDENDUM


def is_record(repository: Repository, path: str) -> bool:
    """Other files under results/ are the user's."""
    is_verdict = os.path.basename(path) in VERDICT_FILES and path.count("/") > 1
    is_ours = is_verdict or is_within(path, LEDGER) or path in repository.recorded
    return repository.has_study and is_ours


def removed(repository: Repository, path: str) -> str | None:
    for file, locked in repository.locked.items():
        if is_within(file, path):
            return f"{file} is locked by {locked.tag}. {way_out(repository, file)}"
    root = os.path.join(repository.top, repository.prefix)
    for page in repository.pages:
        is_removed = is_within(page, path) and os.path.isfile(os.path.join(root, page))
        if is_removed and repository.page_digests(page):
            return page_reason(repository, page)
    for file, digests in repository.recorded.items() if overlap(path, RESULTS) else ():
        # Deleting a file that is already altered is how `check` says to mend it.
        if is_within(file, path) and content_digest(read(os.path.join(root, file))) in digests:
            return f"{file} is part of the study's record. {BY_RUN}"
    return None


def overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def retagged(repository: Repository, retag: Retag) -> str | None:
    names = [name for name in repository.tags if fnmatchcase(name, retag.pattern)]
    if retag.remote and TAG.fullmatch(retag.pattern):
        # The remote may hold one that was withdrawn here; the pre-push hook sees which it is.
        was_withdrawn = any(f"withdrawn/{retag.pattern}-" in ref for ref in repository.refs)
        names = [] if was_withdrawn else [retag.pattern]
    for name in names:
        if not (retag.to and is_repair(repository, name, retag.to)):
            return (
                f"this would delete or move {name}, which locks the plan. If the lock was a "
                f'mistake, the researcher can run `prereg withdraw {name} --reason "..."`.'
            )
    return None


def is_repair(repository: Repository, name: str, new: str) -> bool:
    """Rare enough to be worth reading the whole ledger."""
    from pathlib import Path

    from ..git.repository import Git
    from .refs import may_replace

    return may_replace(Git(Path(repository.top)), name, repository.tags[name], new)
