"""The commands that withdraw a lock, unblind data, or switch a hook off."""

import os
import re
from collections.abc import Iterator

from ...spec.layout import WITHDRAWN
from .changes import TAGS, Bypass, Retirement
from .names import INTERPRETER, PRE_COMMIT_ID
from .syntax import has_option, operands, option_values

WITHDRAWING = "withdraw a lock of the plan"
UNBLINDING = "unblind the data, which cannot be undone"
UNINSTALLING = "uninstall the hooks that guard the plan"
# git's keys and sections, which it compares in lower case.
HOOK_KEYS = {"core.hookspath", INTERPRETER}
HOOK_SECTIONS = {key.partition(".")[0] for key in HOOK_KEYS}
RUNNING_HOOKS = {"commit", "merge", "pull", "push", "tag", "update-ref", "fetch"}
# `-n` in a cluster of `git commit`, before any option that takes the rest as its value.
NO_VERIFY = re.compile(r"-[aeiopqsvz]*n\w*")


def retirements(words: list[str]) -> Iterator[Retirement]:
    """Find prereg's own commands in words that start it: itself, Python or a launcher."""
    if {"-h", "--help"} & set(words):
        return
    for at, word in enumerate(words):
        if program_name(word) in ("prereg", "-mprereg"):
            match operands(words[at + 1 :]):
                case ["withdraw", *_]:
                    yield Retirement(WITHDRAWING)
                case ["unblind", *_]:
                    yield Retirement(UNBLINDING)
                case ["hooks", "uninstall", *_]:
                    yield Retirement(UNINSTALLING)


def program_name(word: str) -> str:
    return os.path.basename(word).removesuffix(".exe")


def pre_commit_bypasses(folder: str, arguments: list[str]) -> Iterator[Bypass]:
    command = operands(arguments)[:1]
    overwrites = command == ["install"] and has_option(arguments, "f", "--overwrite")
    if command == ["uninstall"] or overwrites:
        yield Bypass(folder, UNINSTALLING)


def variable_bypasses(folder: str, words: list[str]) -> Iterator[Bypass]:
    for word in words:
        name, _, value = word.partition("=")
        name = name.upper()  # as on Windows
        if name == "SKIP" and PRE_COMMIT_ID in value:
            yield Bypass(folder, f"skip the hook {PRE_COMMIT_ID}")
        elif name.startswith("GIT_CONFIG_") and "core.hookspath" in value.lower():
            yield Bypass(folder, "run git without its hooks")


def git_bypasses(
    folder: str, options: list[str], command: str, arguments: list[str]
) -> Iterator[Bypass]:
    """`options` are those before the command."""
    keys = {setting.partition("=")[0].lower() for setting in option_values(options, "-c")}
    if command in RUNNING_HOOKS and (keys & HOOK_KEYS or skips_hooks(command, arguments)):
        yield Bypass(folder, f"run `git {command}` without its hooks")
    if command == "config" and sets_hook_key(arguments):
        yield Bypass(folder, "change git's settings for the hooks that guard the plan")
    if command in ("tag", "update-ref") and marks_withdrawn(arguments):
        yield Bypass(folder, WITHDRAWING)


def skips_hooks(command: str, arguments: list[str]) -> bool:
    if "--no-verify" in arguments:
        return True
    return command == "commit" and any(map(NO_VERIFY.fullmatch, arguments))


def sets_hook_key(arguments: list[str]) -> bool:
    names = [word.lower() for word in operands(arguments)]
    actions = {word.lstrip("-") for word in arguments}
    if actions & {"remove-section", "rename-section"}:
        return bool(HOOK_SECTIONS & set(names))
    if actions & {"unset", "unset-all"}:
        return bool(HOOK_KEYS & set(names))
    # A key with nothing after it is only read.
    return bool(HOOK_KEYS & set(names[:-1])) and not actions & {"get", "get-all"}


def marks_withdrawn(arguments: list[str]) -> bool:
    """Tell whether this makes the ref by which the hooks know a withdrawn tag."""
    names = operands(arguments)
    is_mark = any((TAGS + name.removeprefix(TAGS)).startswith(WITHDRAWN) for name in names[:-1])
    return is_mark and not has_option(arguments, "ld", "--list", "--delete")
