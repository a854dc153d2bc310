"""The finding that a rule of `check` gives, and helpers that word its remedy."""

import shlex
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ....spec.errors import Refused
from ..evidence import Evidence
from ..snapshots import HEAD, WORKING_TREE, Snapshot

NOTE = 0
Topic = Literal["tag", "plan", "pin", "ledger", "result", "prose", "draft", "checkout"]


class Finding(NamedTuple):
    topic: Topic
    subject: str  # a tag or a path
    what: str
    remedy: str = ""
    code: int = Refused.exit_code  # the exit code that it calls for; NOTE lets the check pass
    # False where a run is still sound: it restores what is absent, and reads no results from git.
    stops_run: bool = True

    def public(self) -> dict[str, str | int]:
        return {key: value for key, value in self._asdict().items() if key != "stops_run"}


def grouped(snapshots: Iterable[Snapshot], path: str) -> Iterator[tuple[str | None, list[str]]]:
    """Each digest that a file has (None where it is absent), with the places that have it."""
    groups: dict[str | None, list[str]] = {}
    for snapshot in snapshots:
        groups.setdefault(snapshot.digests.get(path), []).append(snapshot.name)
    return iter(groups.items())


def listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def pathspec(evidence: Evidence, path: str) -> str:
    """For a git command that is pasted into a shell, in any folder of the repository."""
    return shlex.quote(f":/{evidence.prefix}{path}")


def restoring(evidence: Evidence, path: str, tag: str, where: list[str]) -> str:
    """The command that puts a tagged file back in the places where it differs."""
    # A hook sees only the index, where an edit usually came from the working tree.
    in_tree = WORKING_TREE in where or len(evidence.snapshots) == 1
    options = "--staged --worktree" if in_tree else "--staged"
    command = f"git restore --source=refs/tags/{tag} {options} -- {pathspec(evidence, path)}"
    return f"`{command}`" + (", then commit" if HEAD in where else "")
