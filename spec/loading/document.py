"""Strict YAML 1.2. A locked file has one meaning, so what gives it a second one is refused."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from ..base import Scalar
from .tree import InvalidPlan, Mistake, Node, Position

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_INTEGER = 2**63

# The core schema of YAML 1.2, with `_` between digits as in Python. Dates stay text.
DIGITS = r"[0-9]+(?:_[0-9]+)*"
INTEGER = re.compile(rf"[-+]?{DIGITS}")
BASED = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
FLOAT = re.compile(rf"[-+]?(\.{DIGITS}|{DIGITS}(\.({DIGITS})?)?)([eE][-+]?[0-9]+)?")
NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
WORDS = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
SURROGATE = re.compile("[\ud800-\udfff]")

ADVICE = {
    "mapping values are not allowed": "Put quotes around text that holds `: `, and check the "
    "indentation.",
    "found character '\\t'": "Indent with spaces, not tabs.",
    "cannot start any token": "Put quotes around the text.",
    "expected ',' or": "A bracket is left open, or text inside brackets needs quotes.",
    "expected <block end>": "Check the indentation, and put quotes around the whole of a text "
    "that starts with a quote or a bracket.",
    "unknown escape": "Use single quotes, or `/` in a path.",
}


class Document:
    """One file. Reading goes on past every mistake that leaves the rest readable."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.mistakes: list[Mistake] = []
        # A new parser for each file: a `%YAML 1.1` line would stick to an old one.
        self.events = YAML(typ="safe", pure=True).parse(text := decoded(name, content))
        try:
            self.root = self.stream()
        except MarkedYAMLError as error:
            raise InvalidPlan([*self.mistakes, self.syntax_mistake(error)]) from None
        except ReaderError as error:
            place = place_after(name, text[: error.position])
            message = f"The control character U+{error.character:04X} is not allowed. Remove it."
            raise InvalidPlan([Mistake(place, message)]) from None
        except (AssertionError, ValueError, OverflowError) as error:
            # The parser's own reaction to `%YAML 1.9`, or to an escape past the end of Unicode.
            message = f"Not valid YAML: {error}."
            raise InvalidPlan([Mistake(Position(name, 1, 1), message)]) from None

    @property
    def value(self) -> Any:
        return self.root.value

    def stream(self) -> Node:
        next(self.events)
        start = next(self.events)
        if isinstance(start, events.StreamEndEvent):
            return Node(None, Position(self.name, 1, 1))
        if start.version or start.tags:
            message = "Directives such as `%YAML` are not allowed: the file is always YAML 1.2."
            self.mistakes.append(Mistake(Position(self.name, 1, 1), message))
        root = self.node(next(self.events), 0)
        next(self.events)
        if not isinstance(event := next(self.events), events.StreamEndEvent):
            self.note(event, "A file holds one document. Remove this `---`.")
        return root

    def node(self, event: Any, depth: int, key_place: Position | None = None) -> Node:
        if isinstance(event, events.AliasEvent):
            message = "Aliases (`*name`) are not allowed. Use `like`, or write it out."
            raise self.stop(event, message)
        if depth > MAX_DEPTH:
            raise self.stop(event, f"Nested more than {MAX_DEPTH} levels deep, which is the limit.")
        if event.anchor or event.ctag:
            self.note(event, "Anchors (`&name`) and tags (`!name`) are not allowed. Quote text.")
        if isinstance(event, events.MappingStartEvent):
            content = self.mapping(depth + 1)
        elif isinstance(event, events.SequenceStartEvent):
            content = [self.node(item, depth + 1) for item in iter(self.inner, None)]
        else:
            content = self.scalar(event)
        place = key_place if key_place and content is None else self.place(event.start_mark)
        return Node(content, place, key_place)

    def inner(self) -> Any:
        """The next event inside a list or mapping; None at its end."""
        event = next(self.events)
        return None if isinstance(event, events.CollectionEndEvent) else event

    def mapping(self, depth: int) -> dict[str, Node]:
        found: dict[str, Node] = {}
        for event in iter(self.inner, None):
            if not isinstance(event, events.ScalarEvent) or event.anchor or event.ctag:
                raise self.stop(event, "A key must be plain text. Put quotes around it.")
            key = self.text(event)
            if key == "<<":
                self.note(event, "Merge keys (`<<`) are not allowed. Use `like`, or write it out.")
            elif key in found:
                self.note(event, f"The key {key!r} is already on line {found[key].start.line}.")
            value = self.node(next(self.events), depth, self.place(event.start_mark))
            if key != "<<":
                found.setdefault(key, value)
        return found

    def scalar(self, event: Any) -> Scalar | None:
        if event.style or (value := plain(event.value)) is event.value:
            return self.text(event)
        if isinstance(value, float) and not math.isfinite(value):
            self.note(event, "This number is too large, or not finite. If it is text, quote it.")
            return 1
        return value

    def text(self, event: Any) -> str:
        if SURROGATE.search(event.value):
            self.note(event, "This escape is half of a character. Type the character itself.")
        return SURROGATE.sub("?", event.value)

    def place(self, mark: Any) -> Position:
        return Position(self.name, mark.line + 1, mark.column + 1)

    def note(self, event: Any, message: str) -> None:
        self.mistakes.append(Mistake(self.place(event.start_mark), message))

    def stop(self, event: Any, message: str) -> InvalidPlan:
        self.note(event, message)
        return InvalidPlan(self.mistakes)

    def syntax_mistake(self, error: MarkedYAMLError) -> Mistake:
        message = f"Not valid YAML: {error.problem}"
        if error.context_mark and error.context_mark.line != error.problem_mark.line:
            message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
        advice = next((text for cue, text in ADVICE.items() if cue in error.problem), "")
        return Mistake(self.place(error.problem_mark), f"{message}. {advice}".strip())


def plain(text: str) -> Scalar | None:
    """An unquoted scalar. A number that no table can hold comes back infinite."""
    if text in WORDS:
        return WORDS[text]
    if INTEGER.fullmatch(text) or BASED.fullmatch(text):
        number = int(text, 0 if BASED.fullmatch(text) else 10) if len(text) < 100 else math.inf
        return number if abs(number) < MAX_INTEGER else math.inf
    if FLOAT.fullmatch(text):
        return float(text)
    return math.inf if NOT_FINITE.fullmatch(text) else text


def decoded(name: str, content: bytes) -> str:
    if len(content) > MAX_BYTES:
        message = f"The file is over the limit of {MAX_BYTES:,} bytes. Move data to a data file."
        raise InvalidPlan([Mistake(Position(name), message)])
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        place = place_after(name, error.object[: error.start].decode())
        raise InvalidPlan([Mistake(place, "This is not UTF-8. Save the file as UTF-8.")]) from None


def place_after(name: str, text: str) -> Position:
    return Position(name, text.count("\n") + 1, len(text) - text.rfind("\n"))


@lru_cache(maxsize=256)
def parsed(name: str, content: bytes) -> Document:
    """The plan is folded at each of its versions, and parsing is most of that work."""
    return Document(name, content)


def read_document(name: str, content: bytes) -> Document:
    document = parsed(name, content)
    if document.mistakes:
        raise InvalidPlan(document.mistakes)
    return document


def parse_value(text: str) -> Any:
    """A value from the command line, read as it would be in a file."""
    return read_document(repr(text), text.encode(errors="surrogateescape")).value
