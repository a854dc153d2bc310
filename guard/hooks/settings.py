"""The editor guard's entry in Claude Code's settings. All else in that file is kept."""

import json
from pathlib import Path
from typing import Any

from ...spec.errors import BadInput
from .names import INTERPRETER, SERVED_BY

# The file is tracked, so it names no path. The editor lets a call through on any exit code but 2.
COMMAND = (
    f'if python=$(git -C "$CLAUDE_PROJECT_DIR" config --local {INTERPRETER}); '
    f'then "$python" -P -m {SERVED_BY}; else {SERVED_BY}; fi || exit 2'
)
ENTRY = {
    "matcher": "Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor",
    "hooks": [{"type": "command", "command": COMMAND, "timeout": 30}],
}


def with_guard(path: Path) -> bytes:
    settings = read_settings(path)
    settings.setdefault("hooks", {})["PreToolUse"] = [*other_entries(settings), ENTRY]
    return dumped(settings)


def has_guard(path: Path) -> bool:
    return path.is_file() and SERVED_BY.encode() in path.read_bytes()


def without_guard(path: Path) -> bytes | None:
    """None if nothing else is left."""
    settings = read_settings(path)
    hooks = settings.setdefault("hooks", {})
    hooks["PreToolUse"] = other_entries(settings)
    for parent, key in (hooks, "PreToolUse"), (settings, "hooks"):
        if not parent[key]:
            del parent[key]
    return dumped(settings) if settings else None


def read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes().strip() or b"{}") if path.exists() else {}
        other_entries(settings)
        return settings
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON: {error}. Mend it and repeat the command.") from error
    except (AttributeError, KeyError, TypeError) as error:
        raise BadInput(
            f"{path} should be an object whose hooks.PreToolUse is a list of entries, each with "
            "its `hooks`. Mend it and repeat the command."
        ) from error


def other_entries(settings: dict[str, Any]) -> list[dict[str, Any]]:
    entries = []
    for entry in settings.get("hooks", {}).get("PreToolUse", []):
        others = [hook for hook in entry["hooks"] if SERVED_BY not in hook.get("command", "")]
        if others or not entry["hooks"]:
            entries.append(entry | {"hooks": others})
    return entries


def dumped(settings: dict[str, Any]) -> bytes:
    return json.dumps(settings, indent=2, ensure_ascii=False).encode() + b"\n"
