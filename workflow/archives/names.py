"""Finding the names and addresses that an anonymous copy still holds."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, filterfalse, pairwise
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile, is_zipfile

from ...guard.files import CHUNK
from ...guard.git.bundles import people
from ...guard.git.repository import Git
from ...spec.layout import PLANS
from .folding import folded, spelled, words_of
from .manifest import STUDY
from .zips import DAMAGE

ADDRESS = re.compile(r"[^\s<>(),;]+@[^\s<>(),;]+|\d{4}-\d{4}-\d{4}-\d{3}[\dX]")  # or an ORCID
BETWEEN = re.compile(r"[;&()<>\n]|\band\b")
MACHINES = re.compile(r"\[bot\]|<noreply@github\.com>")
START = r"(?:(?<![A-Za-z])|(?<=\\[nt]))"  # in JSON, the letter of `\n` may stand before a name
IN_PATH = r"(?:(?<=[/~@])|(?<=Users\\)|(?<=\\\\))"
SCHEMAS = f"{STUDY}/{PLANS}/schema/"  # the same in every study
COMMON = 6  # a name of up to so many letters may well be a common word
BINARY, BY_CHANCE = re.compile("[\x01-\x06]"), 3
OVERLAP = 1024  # a name may straddle two chunks


class Sought(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    clue: str  # letters that every spelling has, which are far quicker to look for


def names_of(git: Git, refs: Mapping[str, str], authors: Iterable[str]) -> list[Sought]:
    """Names, surnames, addresses, their user names, and the repository's name on its hosts."""
    names, users = [], []
    for line in filterfalse(MACHINES.search, [*authors, *sorted(people(git, refs))]):
        addresses = ADDRESS.findall(line)
        names += chain(addresses, *map(names_in, BETWEEN.split(ADDRESS.sub("", line))))
        users += [re.sub(r"^\d+\+|[+@].*", "", address) for address in addresses]
    for url in map(git.remote_url, git.remotes()):
        names.append("/".join(re.split(r"[/:]", url.rstrip("/").removesuffix(".git"))[-2:]))
    named = (name for name in dict.fromkeys(names + users) if len("".join(words_of(name))) > 1)
    return [sought(name, is_user=name not in names) for name in named]


def names_in(line: str) -> Iterator[str]:
    """A single word before a comma may be the surname of what follows, as in "Li, Wei"."""
    pieces = [words for words in map(str.split, line.split(",")) if words]
    turned = [after + one for one, after in pairwise(pieces) if len(one) == 1]
    for *given, surname in pieces + turned:
        yield from (" ".join([*given, surname]), " ".join([surname, *given]))
        yield from (part for part in [surname, *surname.split("-")] if len(part.strip(".")) > 1)


def sought(name: str, *, is_user: bool) -> Sought:
    """What may be a common word counts with a capital or in a path; a user name only there."""
    words, pattern = words_of(name), f"(?i:{spelled(name)})"
    letters, start, end = "".join(words), START, "(?![A-Za-z])"
    if not letters.isalpha():
        end = "(?![A-Za-z0-9])"
    elif len(words) == 1 and letters.isascii() and len(letters) <= COMMON:
        is_short = len(letters) <= 2
        capital = f"(?={letters.title()}\\b)(?<!\\d)" if is_short else "(?=[A-Z])"
        start = IN_PATH if is_user else START + capital + ("" if is_short else f"|{IN_PATH}")
        end = r"(?![A-Za-z0-9])" if is_short else end
    clue = max((part for word in words for part in re.split("(?<=[aou])[ae]?", word)), key=len)
    return Sought(name, re.compile(f"(?:{start}){pattern}{end}"), clue)


def remaining(folder: Path, paths: Iterable[str], names: list[Sought]) -> dict[str, list[str]]:
    """By file, those in its name or its content."""
    found = {}
    for path in (path for path in paths if not path.startswith(SCHEMAS)):
        pieces = chain([path.partition("/")[2].title()], contents(folder / path))
        here = {name for piece in pieces for name in found_in(folded(piece), names)}
        found[path] = [each.name for each in names if each.name in here]
    return {path: longest(names) for path, names in found.items() if names}


def found_in(text: str, names: list[Sought]) -> Iterator[str]:
    lower = text.lower()
    if BINARY.search(text):  # where any few letters turn up by chance
        names = [each for each in names if len(each.name) > BY_CHANCE]
    return (each.name for each in names if each.clue in lower and each.pattern.search(text))


def contents(file: Path) -> Iterator[str]:
    """Word and Excel files are zips, with their author inside."""
    with file.open("rb") as opened:
        yield from chunks(opened)
    if is_zipfile(file):
        with suppress(*DAMAGE, RuntimeError), ZipFile(file) as inner:
            for entry in inner.infolist():
                with inner.open(entry) as opened:
                    yield from chunks(opened)


def chunks(file: Any) -> Iterator[str]:
    """Without NUL, so that UTF-16 inside another format is found as well."""
    is_wide = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    reading = ("utf-16", "replace") if is_wide else ("utf-8", "surrogateescape")
    with io.TextIOWrapper(file, *reading) as text:
        before = ""
        while chunk := text.read(CHUNK):
            yield (before + chunk).replace("\0", "")
            before = chunk[-OVERLAP:]


def distinct(names: Iterable[str]) -> list[str]:
    """Without those that are another in a new order."""
    return sorted({frozenset(name.split()): name for name in reversed([*names])}.values())


def longest(names: list[str]) -> list[str]:
    parts = {name: set(re.split(r"[\s@-]", name)) for name in distinct(names)}
    return [name for name in parts if not any(parts[name] < other for other in parts.values())]
