"""Field-by-field differences, with the paths that `changes` and `--set` take."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ..base import Location
from ..loading.tree import dotted
from ..plan.plan import Plan


class Difference(NamedTuple):
    """One changed value. None stands for a null or an absent key."""

    path: str
    old: Any
    new: Any

    def __str__(self) -> str:
        return f"{self.path or 'the file'}: registered {shown(self.old)}, now {shown(self.new)}"


def shown(value: Any) -> str:
    return "nothing" if value is None else json.dumps(value, ensure_ascii=False)


def diff(old: Any, new: Any) -> list[Difference]:
    return [Difference(dotted(at), *values) for at, *values in differing(old, new)]


def every_key(old: dict, new: dict, at: Location) -> Iterable[str] | None:
    """A null that comes or goes can switch something off, and shows only in its whole mapping."""
    lone_null = any(old.get(key) is new.get(key) for key in old.keys() ^ new.keys())
    return None if lone_null else old | new


def identical(old: Any, new: Any) -> bool:
    """`1`, `1.0` and `true` all differ, as they do to a model's parameters."""
    return type(old) is type(new) and old == new


def differing(
    old: Any,
    new: Any,
    keys: Callable[[dict, dict, Location], Iterable[str] | None] = every_key,
    same: Callable[[Any, Any], bool] = identical,
    at: Location = (),
) -> Iterator[tuple[Location, Any, Any]]:
    """Where two trees differ. `keys` gives those to compare, or None for a mapping as a whole."""
    if isinstance(old, dict) and isinstance(new, dict) and (both := keys(old, new, at)) is not None:
        for key in both:
            yield from differing(old.get(key), new.get(key), keys, same, (*at, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index in range(len(old)):
            yield from differing(old[index], new[index], keys, same, (*at, index))
    elif not same(old, new):
        yield at, old, new


def diff_plans(old: Plan, new: Plan) -> list[Difference]:
    """Compares the values in force, so writing out a default is no difference."""
    return diff(*(plan.model_dump(mode="json", by_alias=True) for plan in (old, new)))


def agree(one: Any, other: Any) -> bool:
    """Equal as a person means it: `1` is `1.0`, but not `true`."""
    numbers = (int, float)
    return all(
        type(old) in numbers and type(new) in numbers and old == new
        for _, old, new in diff(one, other)
    )
