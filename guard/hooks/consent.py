"""What only the researcher may allow: a call that withdraws a lock, or weakens the hooks."""

import json
import os
from collections.abc import Iterator

from ...spec.layout import WITHDRAWN
from ..git.quick import git_paths
from .changes import Bypass, ModeChange, Removal, Write, is_within, read
from .names import GIT_HOOKS, LOCAL_SETTINGS, PRE_COMMIT_CONFIG, SERVED_BY, SETTINGS
from .switches import WITHDRAWING

FileChange = Write | Removal | ModeChange
# pre-commit's own script runs ours as NAME.legacy.
SCRIPTS = [*GIT_HOOKS, *(f"{name}.legacy" for name in GIT_HOOKS)]
# The keys of the editor's settings on which it depends whether the guard runs.
DECIDING = ("hooks", "disableAllHooks", "env")


def weakening(top: str, change: FileChange | Bypass, path: str) -> str | None:
    """Say what the change would do to a repository's guards. `path` is absolute and resolved."""
    if isinstance(change, Bypass):
        return change.what
    return next(weakened_files(top, change, path), None)


def weakened_files(top: str, change: FileChange, path: str) -> Iterator[str]:
    if isinstance(change, Write) and f"/{WITHDRAWN}" in path.replace(os.sep, "/"):
        yield WITHDRAWING
    for file in git_files(top, change, path):
        if reaches(change, path, file):
            yield f"change {file}, on which the git hooks depend"
    if isinstance(change, ModeChange):
        return
    own = os.path.join(top, SETTINGS)
    for file in own, os.path.join(top, LOCAL_SETTINGS), os.path.expanduser(f"~/{SETTINGS}"):
        if reaches(change, path, file) and not keeps_guard(change, file, is_own=file == own):
            yield f"change the editor guard's own settings, in {file}"
    config = os.path.join(top, PRE_COMMIT_CONFIG)
    if reaches(change, path, config) and not keeps_hook(change, config):
        yield f"change prereg's hook in {config}"


def git_files(top: str, change: FileChange, path: str) -> list[str]:
    """List the hook scripts and git's config. Most writes need no question to git for that."""
    if isinstance(change, Write) and os.path.basename(path) not in [*SCRIPTS, "config"]:
        return []
    hooks, config = git_paths(top, "hooks", "config")
    return [*(os.path.join(hooks, name) for name in SCRIPTS), config]


def reaches(change: FileChange, path: str, file: str) -> bool:
    """Tell whether the change is to this file or, unless it is a write, to a folder around it."""
    folder, name = os.path.split(file)
    spellings = os.path.realpath(file), os.path.join(os.path.realpath(folder), name)
    if isinstance(change, Write):
        return path in spellings
    return os.path.lexists(file) and any(is_within(each, path) for each in spellings)


def new_content(change: FileChange) -> bytes | None:
    """Give what the file would then hold, or None if that cannot be told."""
    if isinstance(change, Write):
        return change.content() if change.content else None
    return b""


def keeps_guard(change: FileChange, file: str, *, is_own: bool) -> bool:
    content = new_content(change)
    if content is None or (is_own and SERVED_BY.encode() not in content):
        return False
    try:
        old, new = (json.loads(text.strip() or b"{}") for text in (read(file), content))
        return all(old.get(key) == new.get(key) for key in DECIDING)
    except (ValueError, AttributeError):
        return False


def keeps_hook(change: FileChange, file: str) -> bool:
    """Tell whether prereg's entry stays. Other hooks may be added, but no key that limits one."""
    old, new = read(file), new_content(change)
    if b"prereg" not in old:
        return True
    return new is not None and deciding_lines(old) == deciding_lines(new)


def deciding_lines(config: bytes) -> list[bytes]:
    words = b"prereg", b"stages", b"entry", b"always_run", b"hook_types"
    return [line for line in config.splitlines() if any(word in line for word in words)]
