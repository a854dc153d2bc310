"""Dotted paths into the plan, such as `experiments.E2.cells.0.seed` or `...cells[0].seed`."""

import re

from ..base import Location
from ..spelling import nearest
from .tree import Node, dotted

MAX_STEPS = 40


class BadPath(Exception):
    """Says why a path leads nowhere."""


def steps_of(path: str) -> list[str]:
    steps = re.sub(r"\[(\d+)\](?=$|[.\[])", r".\1", path).split(".")
    if len(steps) > MAX_STEPS:
        raise BadPath(f"A path may have at most {MAX_STEPS} steps.")
    return steps


def split_key(steps: list[str], node: Node) -> tuple[str, list[str]]:
    """A key may hold dots itself: the longest that exists wins."""
    spans = range(len(steps), 0, -1)
    span = next((n for n in spans if ".".join(steps[:n]) in node.mapping), 1)
    return ".".join(steps[:span]), steps[span:]


def locate(steps: list[str], node: Node, above: Location = ()) -> Location:
    """Where the steps lead. Keys past the last one written are taken as they stand."""
    if not steps:
        return above
    if isinstance(node.content, list):
        if steps[0] not in map(str, range(len(node.items))):
            size = len(node.items)
            raise BadPath(f"`{dotted(above)}` is a list of {size}; its items are counted from 0.")
        return locate(steps[1:], node.items[int(steps[0])], (*above, int(steps[0])))
    if not isinstance(node.content, dict | None):
        raise BadPath(f"`{dotted(above)}` is a single value, with no {steps[0]!r} in it.")
    key, rest = split_key(steps, node)
    child = node.child(key)
    return locate(rest, child, (*above, key)) if child else (*above, *steps)


def spelling_hint(location: Location, node: Node) -> str:
    """A "Did you mean" for the first step of the location that does not exist."""
    last, missing = node.descend(location)
    return nearest(str(missing[0]), last.mapping) if missing else ""


def put(node: Node, location: Location, value: Node | None) -> Node:
    """A copy with the value at that location. None removes what is there."""
    step, rest = location[0], location[1:]
    old = node.child(step)
    if value is None and old is None:
        return node
    if rest:
        value = put(old or Node({}, (value or node).place), rest, value)
    new = [value] if value else []
    if isinstance(step, int):
        return node.holding([*node.items[:step], *new, *node.items[step + 1 :]])
    if value is None:
        return node.holding({key: child for key, child in node.mapping.items() if key != step})
    return node.holding(node.mapping | {step: value})
