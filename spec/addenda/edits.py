"""Edits of locked files, turned into the `changes` of an addendum."""

from collections.abc import Iterator, Mapping
from difflib import unified_diff
from typing import Any

from ..base import Location
from ..layout import PLAN_FILE
from ..loading.document import read_document
from ..loading.files import version_files
from ..loading.inherit import lineage
from ..loading.tree import InvalidPlan, Node, dotted
from ..plan.plan import FOLDED, meaning_path
from .diff import Difference, differing
from .fold import Draft, Folding
from .meanings import is_long_form, takes_meaning
from .skeleton import commented

CARRIED = (*FOLDED, "locks", "alpha", "changes", "known_limits")


def as_changes(locked: Mapping[str, bytes], edited: Mapping[str, bytes]) -> list[Difference]:
    """The changes that take the locked plan to the edited one, as far as that can be read."""
    readable = {path: text for path, text in edited.items() if is_readable(path, text)}
    registered, wanted = folded(locked), folded({**locked, **readable})
    draft, target = registered.draft, wanted.draft
    changes = []
    for entry in entries_in_order(draft, target):
        done: set[Location] = set()
        # One at a time, since a change also reaches what inherits from it.
        while location := next((at for at in unequal(draft, target, entry) if at not in done), ()):
            done.add(location)
            new = target.root.at(location) or target.resolved(location).at(location)
            old = draft.written(location)
            old = draft.in_force(location) if old is None else old
            changes.append(Difference(dotted(location), old, new and new.value))
            draft = draft.with_value(location, new or Node(None, draft.root.place))
    return changes + rewordings(registered, wanted)


def rewordings(registered: Folding, wanted: Folding) -> list[Difference]:
    """List the meanings that differ. That of a removed constant or estimate goes with it."""
    changes = []
    for owner in registered.meanings | wanted.meanings:
        old, new = registered.meanings.get(owner), wanted.meanings.get(owner)
        if old != new and wanted.draft.written(owner) is not None:
            changes.append(Difference(meaning_path(*owner), old, new))
    return changes


def added_limits(locked: Mapping[str, bytes], edited: Mapping[str, bytes]) -> list[Any]:
    """List the known limits that only the edited files have. A reworded one counts as added."""
    registered = limits_in(locked)
    return [limit for limit in limits_in(edited) if limit not in registered]


def limits_in(files: Mapping[str, bytes]) -> list[Any]:
    found = []
    for path, content in files.items():
        if PLAN_FILE.fullmatch(path) and is_readable(path, content):
            limits = read_document(path, content).root.value.get("known_limits") or []
            found += limits if isinstance(limits, list) else [limits]
    return found


def not_carried(locked: Mapping[str, bytes], edited: Mapping[str, bytes]) -> Iterator[str]:
    """Name the edits that an addendum has no key for, other than those of comments."""
    for path, content in edited.items():
        if not (PLAN_FILE.fullmatch(path) and is_readable(path, content)):
            yield f"any edit of {path}"
            continue
        old, new = (read_document(path, text).root.value for text in (locked[path], content))
        for key in old | new:
            if key not in CARRIED and old.get(key) != new.get(key):
                yield f"the edit of `{key}` in {path}"
        kept = limits_in({path: content})
        if any(limit not in kept for limit in limits_in({path: locked[path]})):
            yield f"the removal of a known limit, or of its old wording, from {path}"


def is_readable(path: str, content: bytes) -> bool:
    try:
        return bool(read_document(path, content).root.mapping)
    except InvalidPlan:
        return False


def folded(files: Mapping[str, bytes]) -> Folding:
    folding = Folding()
    for number, path in version_files(files).items():
        folding.fold(number, read_document(path, files[path]).root)
    return folding


def entries_in_order(draft: Draft, target: Draft) -> Iterator[Location]:
    """Parents before the entries that are like them."""
    for section in FOLDED:
        entries = draft.entries(section) | target.entries(section)
        for _, name in sorted((len(lineage(name, entries)), name) for name in entries):
            yield section, name
    yield ("locks",)
    yield ("alpha",)


def unequal(draft: Draft, target: Draft, entry: Location) -> list[Location]:
    """Where an entry differs. `like` comes first and parts last, because of what they inherit."""
    old, new = (plan.resolved(entry).at(entry) for plan in (draft, target))
    before, after = (node and node.without_nulls().value for node in (old, new))
    # In `changes` a null removes the key, so a null that is to stay goes in with its mapping.
    found = [
        (*entry, *(at[:-1] if new and len(at) > 1 and new.at(at) and value is None else at))
        for at, was, value in differing(before, after)
        if not (takes_meaning((*entry, *at)) and is_long_form(was, value))
    ]
    return sorted(found, key=lambda at: (at[2:3] != ("like",), at[2:3] == ("parts",)))


def as_comments(path: str, locked: bytes, edited: bytes) -> str:
    """The edits as a commented diff, so that comments and broken YAML are not lost either."""
    old, new = (text.decode(errors="backslashreplace").split("\n") for text in (locked, edited))
    lines = list(unified_diff(old, new, n=0, lineterm=""))[2:]
    heading = f"Your edits of {path}, as typed. A comment registers nothing. Delete this at will."
    return "\n" + commented([heading, *lines])
