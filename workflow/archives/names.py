"""Finding the names and addresses that an anonymous copy still holds."""

import html
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO
from zipfile import ZipFile, is_zipfile

from ...guard.files import CHUNK
from ...guard.git.bundles import people
from ...guard.git.repository import Git
from ...spec.layout import PLANS
from .manifest import STUDY
from .zips import DAMAGE

ADDRESS = re.compile(r"[^\s<>(),;]+@[^\s<>(),;]+|\d{4}-\d{4}-\d{4}-\d{3}[\dX]")  # or an ORCID
BETWEEN = re.compile(r"[,;&()<>\n]|\band\b")
MACHINES = re.compile(r"\[bot\]|<noreply@github\.com>")
# In JSON, the letter of `\n` may stand right before a name.
WORD = rb"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?=/))%s(?![A-Za-z0-9])"
SCHEMAS = f"{STUDY}/{PLANS}/schema/"  # the same in every study
SHORTEST_SURNAME = 3
OVERLAP = 1024  # a name may straddle two chunks


def names_of(git: Git, refs: Mapping[str, str], authors: Iterable[str]) -> set[str]:
    """Whole names, surnames, addresses, and the repository's own name on its hosts."""
    found = set()
    for line in (line for line in [*people(git, refs), *authors] if not MACHINES.search(line)):
        found.update(ADDRESS.findall(line))
        for words in filter(None, map(str.split, BETWEEN.split(ADDRESS.sub("", line)))):
            surname = [words[-1]] if len(words[-1]) >= SHORTEST_SURNAME else []
            found.update([" ".join(words), *surname])
    for url in map(git.remote_url, git.remotes()):
        found.add("/".join(re.split(r"[/:]", url.rstrip("/").removesuffix(".git"))[-2:]))
    return {name for name in found if len(name.strip(".")) > 1}


def spellings(name: str) -> set[bytes]:
    """Without NUL, as `found_in` reads a file, so that UTF-16 is found as well.

    A surname may be a common word, so in lower case it counts only as part of a path.
    """
    cased = {name, name.upper(), f"/{name.lower()}" if name.isalpha() else name.lower()}
    texts = {unicodedata.normalize(form, each) for each in cased for form in ("NFC", "NFD")}
    texts |= {escape(each) for each in texts for escape in (html.escape, json_escape)}
    encoded = (each.encode(code, "replace") for each in texts for code in ("utf-8", "utf-16-le"))
    return {each.replace(b"\0", b"") for each in encoded}


def json_escape(text: str) -> str:
    return json.dumps(text)[1:-1]


def remaining(folder: Path, paths: Iterable[str], names: set[str]) -> dict[str, list[str]]:
    """By file, those in its name or its content."""
    sought = {form: name for name in names for form in spellings(name)}
    found = {}
    for path in (path for path in paths if not path.startswith(SCHEMAS)):
        pieces = chain([path.partition("/")[2].upper().encode()], contents(folder / path))
        found[path] = {name for piece in pieces for name in found_in(piece, sought)}
    return {path: longest(names) for path, names in found.items() if names}


def found_in(content: bytes, sought: Mapping[bytes, str]) -> Iterator[str]:
    exact = content.replace(b"\0", b"")
    lower = exact.lower()
    for form, name in sought.items():
        text, word = (exact, form) if name.isalpha() else (lower, form.lower())
        if word in text and re.search(WORD % re.escape(word), text):
            yield name


def contents(file: Path) -> Iterator[bytes]:
    """Word and Excel files are zips, with their author inside."""
    with file.open("rb") as opened:
        yield from chunks(opened)
    if is_zipfile(file):
        with suppress(*DAMAGE, RuntimeError), ZipFile(file) as inner:
            for entry in inner.infolist():
                with inner.open(entry) as opened:
                    yield from chunks(opened)


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    before = b""
    while chunk := file.read(CHUNK):
        yield before + chunk
        before = chunk[-OVERLAP:]


def longest(names: set[str]) -> list[str]:
    return sorted(name for name in names if not any(o.endswith(f" {name}") for o in names))
