"""The changes that a PowerShell command would make. Best effort, as for a shell."""

import glob
import re
from collections.abc import Iterator

from .changes import Effect, Removal, Write
from .shell import copies, program_changes
from .syntax import Command, Shell

REMOVERS = {"remove-item", "ri", "rm", "rmdir", "rd", "del", "erase"}
RENAMERS = {"rename-item", "rni", "ren"}
WRITERS = {"set-content", "sc", "add-content", "ac", "clear-content", "clc", "out-file"}
WRITERS |= {"new-item", "ni", "tee-object", "tee", "export-csv", "epcsv"}
COPIERS = dict.fromkeys(["copy-item", "cpi", "cp", "copy"], "cp")
COPIERS |= dict.fromkeys(["move-item", "mi", "mv", "move"], "mv")
LISTERS = {"get-childitem", "gci", "dir", "ls", "get-item", "gi"}
PATHS = ("-path", "-literalpath", "-filepath")
SWITCHES = ("-force", "-recurse", "-append", "-nonewline", "-passthru", "-confirm", "-verbose")
SWITCHES += ("-noclobber", "-notypeinformation", "-file", "-directory")
DOT_NET = r"""(?i)::(?:Write|Append|Delete|Move|Create|Replace)\w*\(\s*['"]([^'"]+)"""


class PowerShell(Shell):
    def matches(self, text: str) -> list[str]:
        return [text]  # each cmdlet expands its own wildcards


def powershell_changes(line: str, folder: str) -> Iterator[Effect]:
    line = as_shell(line)
    yield from (Write(Command(folder).path(path)) for path in re.findall(DOT_NET, line))
    for command in PowerShell(folder).commands(line):
        yield from (Write(command.path(output)) for output in command.outputs)
        if command.words and "-whatif" not in map(str.lower, command.words):
            yield from cmdlet_changes(command)


def as_shell(line: str) -> str:
    """The same words as a shell would spell them. The text of a here-string is no command."""
    line = re.sub(r"""(?s)@(['"])\r?\n.*?\n\1@""", "''", line.replace("\\", "/"))
    line = re.sub(r"(?i)\b(?:Set-Location|Push-Location|chdir|sl)(?= )", "cd", line)
    line = re.sub(r"\$(\w+) *= *", r"\1=", line.replace("$env:", "$"))
    return re.sub(r"(?<!\S)[{}](?!\S)", ";", line).replace("`", "\\")


def cmdlet_changes(command: Command) -> Iterator[Effect]:
    name, (sources, target) = command.words[0].lower(), paths_of(command)
    if name in REMOVERS | RENAMERS:
        yield from (Removal(command.path(path)) for path in sources)
    elif name in WRITERS:
        yield from (Write(command.path(path)) for path in sources)
    elif name in COPIERS:
        yield from copies(command, COPIERS[name], [*sources, target or "."])
    else:
        yield from program_changes(command, [name.removesuffix(".exe"), *command.words[1:]])


def paths_of(command: Command) -> tuple[list[str], str | None]:
    """What a cmdlet acts on, and its destination."""
    named, positional = parameters(command.words[1:])
    given = next((v for k, v in named.items() if any(p.startswith(k) for p in PATHS)), None)
    sources = listed(command, given) if given else piped(command)
    if not sources and positional:
        sources = listed(command, positional.pop(0))
    targets = [v for k, v in named.items() if "-destination".startswith(k)] + positional
    return sources, targets[0][-1] if targets else None


def piped(command: Command) -> list[str]:
    """The files that a listing hands on. A cmdlet that writes takes them as text."""
    source = command.source
    if source and "".join(source.words[:1]).lower() in LISTERS:
        return [] if command.words[0].lower() in WRITERS else paths_of(source)[0]
    return []


def parameters(words: list[str]) -> tuple[dict[str, list[str]], list[list[str]]]:
    """Named and positional values. A name may be shortened, and a value may be a list."""
    named, positional, name, value = {}, [], None, [""]
    for word in words:
        if word.startswith("-"):
            name, _, word = word.partition(":")
            name = None if any(s.startswith(name.lower()) for s in SWITCHES) else name.lower()
            if not (name and word):
                continue
        if name:
            named[name] = value = [word]
        elif value[-1].endswith(",") or word == ",":
            value.append(word)
        else:
            positional.append(value := [word])
        name = None
    return named, positional


def listed(command: Command, words: list[str]) -> list[str]:
    paths = filter(None, ",".join(words).split(","))
    return [found for p in paths for found in glob.glob(p, root_dir=command.folder) or [p]]
