"""A shell command line as its simple commands.

tree-sitter finds the words, operators and substitutions. Its statements are not used: they can join
two lines into one command, and they are lost around a mistake.
"""

import glob
import os
import re
from collections.abc import Iterator
from itertools import groupby, pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

BASH = Language(tree_sitter_bash.language())
SUBSTITUTIONS = {"command_substitution", "process_substitution"}
ENDS = {";", ";;", ";&", ";;&", "&", "&&", "|", "|&", "||", "(", ")", "$(", "`", "``", "comment"}
REDIRECTS = {"<", "<<", "<<<", "<&", ">", ">>", ">|", ">&", "&>", "&>>", "file_descriptor"}
HEREDOC = r"""(?ms)(?<!<)<<-? *(['"]?)([A-Za-z_]\w*)\1([^\n]*)\n(.*?)(?:^\t*\2$|\Z)"""
QUOTING = re.compile(r"""(?s)\\(.)|'([^']*+)'|"((?:[^"\\]++|\\.)*+)["]""")
VARIABLE = re.compile(r"(\$\{?(\w+)\}?)")
MOST_WORDS = 1000  # of one word's expansion
MOST_PIPES = 500  # after a mistake, tree-sitter's memory grows with the square of their number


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

    def __init__(self, folder: str, variables: dict[str, list[str]] | None = None) -> None:
        self.folders = [folder]
        self.variables = dict(variables or {})

    def commands(self, line: str) -> Iterator[Command]:
        if "<<" in line:  # tree-sitter misses the end of `cat <<EOF>file`, and so all that follows
            line = re.sub(HEREDOC, self.set_aside, line)
        return self.within(parsed(line), line)

    def within(self, nodes: list[Node], line: str) -> Iterator[Command]:
        command, redirect = Command(self.folders[-1]), ""
        for kind, run in groupby(pieces(nodes, line), key=lambda piece: piece[0]):
            _, texts, parts = zip(*run, strict=True)
            if kind == "word":
                yield from self.substitutions(list(parts), line)
                self.add(command, redirect, self.expanded("".join(texts)))
            for end in texts if kind == "end" else ():
                yield command
                self.follow(command.words, end)
                command = Command(self.folders[-1], command if end == "|" else None)
            if kind != "space":
                redirect = "".join(texts) if kind == "redirect" else ""
        yield command

    def set_aside(self, heredoc: re.Match[str]) -> str:
        """Its text is no command. It becomes a variable, given as a here-string."""
        name = f"_document{len(self.variables)}"
        self.variables[name] = [heredoc[4]]
        return f'<<< "${name}"{heredoc[3]}'

    def substitutions(self, word: list[Node], line: str) -> Iterator[Command]:
        for node in leaves(word, SUBSTITUTIONS):
            if node.type in SUBSTITUTIONS:
                yield from Shell(self.folders[-1], self.variables).within(node.children[1:-1], line)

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


def parsed(line: str) -> list[Node]:
    """Of a stand-in with the same offsets. tree-sitter-bash can crash on text beyond ASCII."""
    source = line.replace("|", "&") if line.count("|") > MOST_PIPES else line
    return Parser(BASH).parse(f"{source}\n".encode("ascii", "replace")).root_node.children


def leaves(nodes: list[Node], whole: set[str]) -> Iterator[Node]:
    stack = nodes[::-1]
    while stack:
        node = stack.pop()
        if node.type in whole or not node.child_count:
            yield node
        else:
            stack += node.children[::-1]


def pieces(nodes: list[Node], line: str) -> Iterator[tuple[str, str, Node]]:
    """Kind, text and node. Pieces that touch make one word, or one redirection."""
    at = nodes[0].start_byte if nodes else 0
    for node in leaves(nodes, {"string", "expansion", *SUBSTITUTIONS}):
        text = line[node.start_byte : node.end_byte].lstrip()
        if gap := line[at : node.end_byte - len(text)].replace("\\\n", ""):
            yield "end" if "\n" in gap else "space", gap, node
        kind = "end" if node.type in ENDS else "redirect" if node.type in REDIRECTS else "word"
        yield kind, "$()" if node.type in SUBSTITUTIONS else text, node
        at = node.end_byte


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
