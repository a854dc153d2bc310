"""Field-by-field differences, with the paths that `changes` and `--set` take."""

from __future__ import annotations

import json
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


def diff(old: Any, new: Any, location: Location = ()) -> list[Difference]:
    """`1`, `1.0` and `true` all differ, as they do to a model's parameters."""
    if isinstance(old, dict) and isinstance(new, dict):
        both = old | new
        # A null that comes or goes can switch something off, and shows only in its mapping.
        if all(both[key] is not None for key in old.keys() ^ new.keys()):
            return [d for key in both for d in diff(old.get(key), new.get(key), (*location, key))]
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) == len(new):
            return [d for i in range(len(old)) for d in diff(old[i], new[i], (*location, i))]
    elif type(old) is type(new) and old == new:
        return []
    return [Difference(dotted(location), old, new)]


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
