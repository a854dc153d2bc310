"""A shell command line as its simple commands.

shlex cannot tell > from a quoted ">". tree-sitter-bash joins the line after a long pipeline to it,
misses the end of some here-documents and crashes on some non-ASCII text, so working around it takes
more code than this.
"""

import glob
import os
import re
from collections.abc import Iterator
from itertools import pairwise

HEREDOC = r"""(?ms)(?<!<)<<-? *(['"]?)([A-Za-z_]\w*)\1([^\n]*)\n(.*?)(?:^\t*\2$|\Z)"""
TOKEN = re.compile(
    r"""(?s)\#[^\n]*|\\\n
    |(?P<redirect>\d*(?:&>>?|>[>|&]?|<<<|<<|<[&>]?))
    |(?P<end>\|\||[;&|()`\n])
    |(?P<word>(?:[^\s;&|()`<>'"\\]++|\\.|'[^']*+'|"(?:[^"\\]++|\\.)*+")++)""",
    re.VERBOSE,
)
QUOTING = re.compile(r"""(?s)\\(.)|'([^']*+)'|"((?:[^"\\]++|\\.)*+)["]""")
VARIABLE = re.compile(r"(\$\{?(\w+)\}?)")
MOST_WORDS = 1000  # of one word's expansion


class Command:
    def __init__(self, folder: str, source: "Command | None" = None) -> None:
        self.folder = folder
        self.source = source  # the command that is piped into this one
        self.words: list[str] = []
        self.outputs: list[str] = []
        self.input = ""  # a here-document

    def path(self, word: str) -> str:
        return os.path.join(self.folder, word)


class Shell:
    """Follows `cd`, subshells and plain variables, and runs nothing."""

    def __init__(self, folder: str) -> None:
        self.folders = [folder]
        self.variables: dict[str, list[str]] = {}

    def commands(self, line: str) -> Iterator[Command]:
        if "<<" in line:
            line = re.sub(HEREDOC, self.set_aside, line)
        command, redirect = Command(self.folders[-1]), ""
        for token in TOKEN.finditer(f"{line}\n\n"):
            if word := token["word"]:
                yield from self.substitutions(word)
                self.add(command, redirect, self.expanded(word))
            elif end := token["end"]:
                yield command
                self.follow(command.words, end)
                command = Command(self.folders[-1], command if end == "|" else None)
            redirect = token["redirect"] or ""

    def set_aside(self, heredoc: re.Match[str]) -> str:
        """Its text is no command. It becomes a variable, given as a here-string."""
        name = f"_document{len(self.variables)}"
        self.variables[name] = [heredoc[4]]
        return f'<<< "${name}"{heredoc[3]}'

    def substitutions(self, word: str) -> Iterator[Command]:
        for inner in re.findall(r"\$\(([^()]*)\)", word) if word.startswith('"') else ():
            yield from Shell(self.folders[-1]).commands(inner)

    def add(self, command: Command, redirect: str, words: list[str]) -> None:
        if not redirect:
            command.words += words
        elif ">" in redirect:
            command.outputs += words
        elif redirect == "<<<":
            command.input = " ".join(words)

    def expanded(self, word: str) -> list[str]:
        texts = [QUOTING.sub(unquoted, word)]
        if word.startswith("'"):
            return texts
        for spelling, name in dict(VARIABLE.findall(texts[0])).items():
            if values := self.values(name):
                texts = [t.replace(spelling, v) for t in texts for v in values][:MOST_WORDS]
        if word.endswith(('"', "'")):
            return texts
        texts = [os.path.expanduser(each) for text in texts for each in braced(text)]
        return [path for text in texts for path in self.matches(text)]

    def values(self, name: str) -> list[str]:
        if name == "PWD":
            return self.folders[-1:]
        return self.variables.get(name) or ([os.environ[name]] if name in os.environ else [])

    def matches(self, text: str) -> list[str]:
        found = glob.glob(text, root_dir=self.folders[-1]) if glob.has_magic(text) else []
        return sorted(found) or [text]

    def follow(self, words: list[str], end: str) -> None:
        match words:
            case ["cd" | "pushd", *_, folder] | ["{" | "then" | "do", "cd", folder]:
                self.variables["OLDPWD"], back = self.folders[-1:], self.values("OLDPWD")
                target = "".join(back) if folder == "-" else folder
                self.folders[-1] = os.path.join(self.folders[-1], target)
            case ["for", name, "in", *values]:
                self.variables[name] = values
            case [assignment] | ["export", assignment] if "=" in assignment:
                name, _, value = assignment.partition("=")
                self.variables[name] = [value]
        if end == "(":
            self.folders.append(self.folders[-1])
        elif end == ")" and len(self.folders) > 1:
            self.folders.pop()


def unquoted(quoting: re.Match[str]) -> str:
    escaped, single, double = quoting.groups("")
    return escaped.strip("\n") + single + re.sub(r'\\(["\\$`])', r"\1", double)


def braced(text: str) -> list[str]:
    before, _, rest = text.partition("{")
    choices, closed, after = rest.partition("}")
    return [before + c + after for c in choices.split(",")] if closed and "," in choices else [text]


def operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if word and not word.startswith("-")]


def has_option(arguments: list[str], letters: str, *names: str) -> bool:
    """Short options may be run together, as in `-rf`."""
    short = (word[1:].partition(".")[0] for word in arguments if word[:1] == "-" != word[1:2])
    return any(set(letters) & set(cluster) for cluster in short) or any(
        word.partition("=")[0] in names for word in arguments
    )


def option_values(arguments: list[str], *names: str) -> list[str]:
    joined = [word.partition("=") for word in arguments if "=" in word]
    apart = pairwise(arguments)
    return [v for n, _, v in joined if n in names] + [v for n, v in apart if n in names]
