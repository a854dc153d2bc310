"""Field-by-field differences, with the paths that `changes` and `--set` take."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .base import Location
from .tree import dotted

if TYPE_CHECKING:
    from .plan import Plan


class Difference(NamedTuple):
    """None stands for a key that is absent, too."""

    path: str
    old: Any
    new: Any

    def __str__(self) -> str:
        return f"{self.path or 'the file'}: registered {shown(self.old)}, now {shown(self.new)}"


def shown(value: Any) -> str:
    return "nothing" if value is None else json.dumps(value, ensure_ascii=False)


def diff(old: Any, new: Any) -> list[Difference]:
    return [Difference(dotted(at), *values) for at, *values in differing(old, new)]


def differing(old: Any, new: Any, at: Location = ()) -> Iterator[tuple[Location, Any, Any]]:
    """`1`, `1.0` and `true` all differ, as they do to a model's parameters."""
    if isinstance(old, dict) and isinstance(new, dict) and not has_lone_null(old, new):
        for key in old | new:
            yield from differing(old.get(key), new.get(key), (*at, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index in range(len(old)):
            yield from differing(old[index], new[index], (*at, index))
    elif type(old) is not type(new) or old != new:
        yield at, old, new


def has_lone_null(old: dict, new: dict) -> bool:
    """A null that comes or goes can switch something off, and shows only in its mapping."""
    return any(old.get(key) is new.get(key) for key in old.keys() ^ new.keys())


def diff_plans(old: Plan, new: Plan) -> list[Difference]:
    """Of the values in force, so writing out a default is no difference."""
    return diff(*(plan.model_dump(mode="json", by_alias=True) for plan in (old, new)))


def agree(one: Any, other: Any) -> bool:
    """Equal as a person means it: `1` is `1.0`, but not `true`."""
    numbers = (int, float)
    return all(
        type(old) in numbers and type(new) in numbers and old == new
        for _, old, new in diff(one, other)
    )
