"""Values that remember where they were written, so an error finds its line after any folding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..base import Location, Scalar
from ..errors import BadInput

MAX_LISTED = 50


class Position(NamedTuple):
    file: str
    line: int = 0  # 0 for a value that came from no file
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


class Mistake(NamedTuple):
    place: Position
    message: str
    location: Location = ()
    respelling: tuple[str, str] | None = None  # an unknown key there, and the key that was meant

    def __str__(self) -> str:
        return ": ".join(filter(None, [str(self.place), dotted(self.location), self.message]))


class PlanMistake(BadInput):
    """One that only the data show. `located` of load.py adds its file, line and column."""

    def __init__(self, location: Location, message: str) -> None:
        super().__init__(f"{dotted(location)}: {message}")
        self.location, self.message = location, message


class InvalidPlan(BadInput):
    """Every mistake that was found. One that several entries inherit is listed once."""

    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        # Of equal mistakes the shortest path is kept: the question rather than its parts.
        ordered = sorted(mistakes, key=lambda mistake: len(mistake.location))
        distinct = {(mistake.place, mistake.message): mistake for mistake in reversed(ordered)}
        self.mistakes = sorted(distinct.values(), key=lambda mistake: mistake.place)
        lines = [str(mistake) for mistake in self.mistakes[:MAX_LISTED]]
        if len(self.mistakes) > MAX_LISTED:
            lines.append(f"and {len(self.mistakes) - MAX_LISTED:,} more")
        if len(lines) > 1:
            lines.insert(0, f"{len(self.mistakes):,} mistakes to mend:")
        super().__init__("\n  ".join(lines))


@dataclass(frozen=True)
class Node:
    content: dict[str, Node] | list[Node] | Scalar | None
    place: Position
    key_place: Position | None = None

    @classmethod
    def of(cls, value: Any, place: Position) -> Node:
        if isinstance(value, dict):
            return cls({key: cls.of(item, place) for key, item in value.items()}, place)
        if isinstance(value, list):
            return cls([cls.of(item, place) for item in value], place)
        return cls(value, place)

    @property
    def value(self) -> Any:
        if isinstance(self.content, dict):
            return {key: node.value for key, node in self.content.items()}
        if isinstance(self.content, list):
            return [node.value for node in self.content]
        return self.content

    @property
    def mapping(self) -> dict[str, Node]:
        return self.content if isinstance(self.content, dict) else {}

    @property
    def items(self) -> list[Node]:
        return self.content if isinstance(self.content, list) else []

    @property
    def start(self) -> Position:
        """Where its key is, if it has one."""
        return self.key_place or self.place

    def holding(self, content: dict[str, Node] | list[Node]) -> Node:
        return replace(self, content=content)

    def without_nulls(self) -> Node:
        kept = {key: node for key, node in self.mapping.items() if node.content is not None}
        return self.holding(kept) if self.mapping else self

    def child(self, step: str | int) -> Node | None:
        if isinstance(step, int):
            return self.items[step] if 0 <= step < len(self.items) else None
        return self.mapping.get(step)

    def descend(self, location: Location) -> tuple[Node, Location]:
        """The last node that exists on the way to a location, and the steps that are left."""
        node = self
        for depth, step in enumerate(location):
            if (child := node.child(step)) is None:
                return node, location[depth:]
            node = child
        return node, ()

    def at(self, location: Location) -> Node | None:
        node, missing = self.descend(location)
        return None if missing else node

    def place_of(self, location: Location) -> Position:
        """Where the value at a location was written, or else the nearest thing around it."""
        node, _ = self.descend(location)
        return node.start if node.mapping else node.place

    def walk(self, location: Location = ()) -> Iterator[tuple[Location, Node]]:
        yield location, self
        for step, node in [*self.mapping.items(), *enumerate(self.items)]:
            yield from node.walk((*location, step))


def dotted(location: Location) -> str:
    return ".".join(map(str, location))
