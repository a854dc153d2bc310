"""`prereg hooks`: install or remove the hooks, and serve them when they fire.

Hooks fire often, so each action imports only what it needs.
"""

import os
import sys
from argparse import Namespace

from ..report.text import print_json, say, warn
from ..spec.errors import BadInput, Refused

BLOCK = 2  # the only exit code on which the editor stops a call


def main(arguments: Namespace) -> int:
    match arguments.action:
        case "install":
            install(arguments.editor)
        case "uninstall":
            uninstall(arguments.editor)
        case "pre-tool-use":
            return guard_tool_call()
        case "pre-commit" | "pre-merge-commit":
            return guard_commit()
        case "pre-push" | "reference-transaction":
            guard_tags(pushing=arguments.action == "pre-push")
        case other:
            raise BadInput(f"There is no action '{other}'. Use install, uninstall or pre-tool-use.")
    return 0


def install(editor: bool) -> None:
    from ..guard.files import shown_path
    from ..guard.hooks.names import SETTINGS
    from ..guard.study import find_study
    from ..workflow.hooks import install_hooks

    folder = install_hooks(find_study(), editor=editor)
    say(f"Installed git hooks in {shown_path(folder)}: commit, merge, tag and push.")
    if editor:
        say(f"Added the editor guard to {SETTINGS}. It applies from the editor's next start.")


def uninstall(editor_only: bool) -> None:
    from ..guard.study import find_study
    from ..workflow.hooks import remove_hooks

    removed = remove_hooks(find_study(), editor_only=editor_only)
    say(f"Removed {' and '.join(removed)}." if removed else "There was nothing to remove.")


def guard_commit() -> int:
    from ..report.terminal.findings import finding_lines
    from ..workflow.check import check

    report = check(os.getcwd(), staged=True)
    if not report["ok"]:
        warn(f"{finding_lines(report['findings'])}\n{report['summary']} Nothing was committed.")
    return report["exit_code"]


def guard_tags(*, pushing: bool) -> None:
    from pathlib import Path

    from ..guard.git.repository import Git
    from ..guard.hooks.refs import refused_pushes, refused_updates

    lines = os.fsdecode(sys.stdin.buffer.read()).splitlines()
    if refusals := list((refused_pushes if pushing else refused_updates)(Git(Path.cwd()), lines)):
        raise Refused("\n".join(refusals))


def guard_tool_call() -> int:
    try:
        from ..guard.hooks.editor import objection

        found = objection(sys.stdin.buffer.read())
    except Exception as error:
        failure = f"{type(error).__name__}: {error}"
        warn(f"prereg: The editor guard failed, so this call is blocked: {failure}")
        return BLOCK
    if found and found.blocks:
        warn(f"prereg: Blocked: {found.reason}")
        return BLOCK
    if found:
        ask_researcher(f"prereg: {found.reason}")
    return 0


def ask_researcher(reason: str) -> None:
    decision = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "ask",
        "permissionDecisionReason": reason,
    }
    print_json({"hookSpecificOutput": decision})
