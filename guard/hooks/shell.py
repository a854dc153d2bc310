"""The changes that a shell command would make. Best effort: any program can write any file."""

import glob
import os
import re
from collections.abc import Iterator
from functools import partial

from ..files import files_under
from .changes import Effect, ModeChange, Removal, Write, read
from .git_commands import git_changes, is_shown_from_lock
from .switches import pre_commit_bypasses, program_name, retirements, variable_bypasses
from .syntax import Command, Shell, has_option, operands, option_values

KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
WRAPPERS = {"sudo", "env", "command", "exec", "nohup", "time", "timeout", "nice", "xargs"}
RUNNERS = {"uv", "poetry", "pixi", "run", "npx"}
# They start a program that is named somewhere among their arguments.
LAUNCHERS = WRAPPERS | RUNNERS | {"python", "py", "uvx", "pipx", "conda", "mamba", "micromamba"}
LAUNCHERS |= {"hatch", "pdm", "pipenv", "cmd", "start-process"}
SHELLS = {"sh", "bash", "zsh", "dash", "pwsh", "powershell"}
REMOVERS = {"rm", "unlink", "shred", "trash", "gzip", "bzip2", "xz"}
WRITERS = {"tee", "sponge", "truncate", "patch", "ed", "ex", "vi", "vim", "nano", "emacs"}
COPIERS = {"cp", "mv", "ln", "install", "rsync"}
IN_PLACE_WITH_I = {"sed", "gsed", "perl", "ruby", "yq"}
OUTPUT_WITH_O = {"sort", "curl", "wget", "pandoc"}
INTERPRETERS = {"python", "perl", "ruby", "node", "Rscript"}
PRINTERS = {"echo", "printf", "grep", "rg", "git"}  # their arguments are text
KEEPING_MODE = r"[ugoa]*\+\w+|0?[57]\d\d"  # the owner can still run the file
STARTING_CODE = r"(?s)^(?=.*prereg)(?=.*(?:subprocess|system|exec|spawn|main\())"
RETIRING_CODE = r"""(?<=['" ])(?:withdraw|unblind|hooks(?=\W+uninstall)|uninstall)(?=['" ])"""
UNBLINDING_CODE = r"(?s)^(?=.*prereg).*\bunblind\s*\("  # by the Python API
# Inline code that writes is taken to write every file that it names, unless it plainly reads it.
QUOTED = r"""(?<=['"])[^'"\n]{1,255}(?=['"])"""
READING_CODE = (
    r"""open\(['"][^'"]*['"](?:, *['"]rb?['"])?\)|read[\w.]{0,20}\(['"][^'"]*['"]"""
    r"""|Path\(['"][^'"]*['"]\)\.read"""
)
WRITING_CODE = (
    r"""(?:,|mode=)\s*['"](?:[wax]b?\+?|r\+|>>?)['"]|(?<!stdout)(?<!stderr)\.write|writeLines"""
    r"|unlink|\.remove\(|rmtree|rename|truncate|\.to_csv"
)


def shell_changes(line: str, folder: str) -> Iterator[Effect]:
    for command in Shell(folder).commands(line):
        for output in command.outputs:
            if not is_shown_from_lock(command.words, output):
                yield Write(command.path(output))
        yield from program_changes(command, command.words)


def program_changes(command: Command, words: list[str]) -> Iterator[Effect]:
    first, *arguments = unwrapped(words) or [""]
    program = program_name(first)
    yield from switched_off(command, words, program, arguments)
    if "xargs" in words[: len(words) - len(arguments)] and command.source:
        arguments += listed_by(command.source)
    if program == "git":
        yield from git_changes(command.folder, arguments)
    elif program in SHELLS or program == "eval":
        script = [" ".join(arguments)] if program == "eval" else operands(arguments)[:1]
        yield from shell_changes("\n".join([*script, command.input]), command.folder)
    elif program == "chmod":
        yield from mode_changes(command, arguments)
    elif program == "find":
        yield from find_changes(command, arguments)
    elif program in COPIERS:
        yield from copies(command, program, arguments)
    elif program in REMOVERS and (program == "rm" or not has_option(arguments, "ck")):
        yield from (Removal(command.path(word)) for word in operands(arguments))
    else:
        yield from (Write(command.path(word)) for word in written(command, program, arguments))


def switched_off(
    command: Command, words: list[str], program: str, arguments: list[str]
) -> Iterator[Effect]:
    """Find what would end a lock or a hook without a write that can be seen."""
    before = words[: len(words) - len(arguments)]
    yield from variable_bypasses(command.folder, words if program == "export" else before)
    starters = {program_name(word).rstrip("0123456789.") for word in before}
    if program == "prereg" or (starters & LAUNCHERS and program not in PRINTERS):
        yield from retirements(words)
    if program.rstrip("0123456789.") in INTERPRETERS:
        code = inline_code(command, arguments)
        if re.search(STARTING_CODE, code):
            yield from retirements(["prereg", *re.findall(RETIRING_CODE, code)])
        if re.search(UNBLINDING_CODE, code):
            yield from retirements(["prereg", "unblind"])
    if program == "pre-commit":
        yield from pre_commit_bypasses(command.folder, arguments)
    elif arguments[:2] == ["-m", "pre_commit"]:
        yield from pre_commit_bypasses(command.folder, arguments[2:])


def inline_code(command: Command, arguments: list[str]) -> str:
    return "\n".join([*option_values(arguments, "-c", "-e"), command.input])


def mode_changes(command: Command, arguments: list[str]) -> Iterator[ModeChange]:
    mode, *files = [word for word in arguments if word not in ("-R", "-v", "-f", "--")] or [""]
    if not re.fullmatch(KEEPING_MODE, mode):
        yield from (ModeChange(command.path(file)) for file in files)


def unwrapped(words: list[str]) -> list[str]:
    """From the program's name on."""
    for at, word in enumerate(words):
        is_setting = "=" in word or word.startswith("-") or word[:1].isdigit() or word == "{}"
        if not (word in KEYWORDS or word in WRAPPERS or word in RUNNERS or is_setting):
            return words[at:]
    return []


def written(command: Command, program: str, arguments: list[str]) -> list[str]:
    letter = "i" if program in IN_PLACE_WITH_I else ""
    in_place = has_option(arguments, letter, "--in-place", "--inplace", "inplace", "--write")
    files = operands(arguments) if in_place or program in WRITERS else []
    short = ["-o", "-O"] if program in OUTPUT_WITH_O else []
    files += option_values(arguments, "of", "--out", "--output", "--report", *short)
    code = inline_code(command, arguments)
    if program.rstrip("0123456789.") in INTERPRETERS and re.search(WRITING_CODE, code):
        files += re.findall(QUOTED, re.sub(READING_CODE, "", code)) + operands(arguments)
    return sorted(set(files))


def copies(command: Command, program: str, arguments: list[str]) -> Iterator[Effect]:
    into = option_values(arguments, "-t", "--target-directory") if program != "rsync" else []
    paths = [command.path(word) for word in [*operands(arguments), *into]]
    for source in (path for path in paths[:-1] if path != paths[-1]):
        # To rsync alone, a final slash means what is in the folder.
        target, name = paths[-1], source if program == "rsync" else source.rstrip("/")
        if os.path.isdir(target) and not has_option(arguments, "T"):
            target = os.path.join(target, os.path.basename(name))
        if program == "mv":
            yield Removal(source)
        if os.path.isdir(source) and os.path.isdir(target):
            for file in files_under(source, "."):
                yield Write(os.path.join(target, file), partial(read, os.path.join(source, file)))
        else:
            yield Write(target, partial(read, source) if program != "ln" else None)


def find_changes(command: Command, arguments: list[str]) -> Iterator[Effect]:
    if "-delete" in arguments:
        yield from (Removal(command.path(file)) for file in found(command, arguments))
    elif "-exec" in arguments:
        action = arguments[arguments.index("-exec") + 1 :]
        files = found(command, arguments)
        words = [
            w for word in action if word not in ";+" for w in (files if word == "{}" else [word])
        ]
        yield from program_changes(command, words)


def found(command: Command, arguments: list[str]) -> list[str]:
    """What `find` lists, if it goes by names alone."""
    options = [at for at, word in enumerate(arguments) if word.startswith("-")]
    starts = arguments[: options[0]] if options else arguments
    names = option_values(arguments, "-name", "-iname")
    if not names:
        return starts if {arguments[at] for at in options} <= {"-type", "-delete"} else []
    patterns = [f"{glob.escape(start)}/**/{name}" for start in starts or ["."] for name in names]
    return [f for p in patterns for f in glob.glob(p, root_dir=command.folder, recursive=True)]


def listed_by(source: Command) -> list[str]:
    """The file names that a command hands to xargs."""
    match source.words:
        case ["find", *arguments]:
            return found(source, arguments)
        case ["echo" | "printf" | "ls", *arguments] | ["git", "ls-files", *arguments]:
            return operands(arguments)
    return []
