"""Take the `meaning` of each constant and estimate out of the entry that it is written in.

Like `about`, meanings are kept beside the entries. Digests, standings and runs read only the
entries, so none of them can depend on a wording.
"""

from typing import Any, NamedTuple

from ..base import Location
from ..loading.tree import InvalidPlan, Mistake, Node
from ..loading.validate import validated
from ..plan.plan import Constant, meaning_path

# Where a meaning may be written. None stands for any name.
OWNERS = (
    ("constants", None),
    ("questions", None, "estimates", None),
    ("questions", None, "parts", None, "estimates", None),
)


class Separated(NamedTuple):
    """A value as it would be written without meanings, and those by what they describe."""

    bare: Node
    meanings: dict[Location, str | None]
    mistakes: list[Mistake]


def leads_to(owner: tuple, location: Location) -> bool:
    steps = zip(owner, location, strict=False)
    return len(location) <= len(owner) and all(key in (None, step) for key, step in steps)


def takes_meaning(location: Location) -> bool:
    return any(len(owner) == len(location) and leads_to(owner, location) for owner in OWNERS)


def separate_meanings(node: Node, location: Location) -> Separated:
    if not node.mapping or not any(leads_to(owner, location) for owner in OWNERS):
        return Separated(node, {}, [])
    if takes_meaning(location):
        separate = separate_constant if location[0] == "constants" else separate_estimate
        return separate(node, location)
    children, meanings, mistakes = {}, {}, []
    for key, child in node.mapping.items():
        below = separate_meanings(child, (*location, key))
        children[key] = below.bare
        meanings |= below.meanings
        mistakes += below.mistakes
    return Separated(node.holding(children), meanings, mistakes)


def separate_constant(node: Node, location: Location) -> Separated:
    try:
        constant = validated(Constant, node, location)
    except InvalidPlan as invalid:
        # Any number will do in its place: the plan is refused, and its readers are still checked.
        return Separated(Node.of(0, node.place), {}, list(invalid.mistakes))
    return Separated(node.mapping["value"], {location: constant.meaning}, [])


def separate_estimate(node: Node, location: Location) -> Separated:
    meaning = node.child("meaning")
    if meaning is None or not isinstance(meaning.content, str | None):
        return Separated(node, {}, [])  # the question's validation reports one that is no text
    rest = {key: child for key, child in node.mapping.items() if key != "meaning"}
    bare = rest["value"] if rest.keys() == {"value"} else node.holding(rest)
    return Separated(bare, {location: meaning.content}, [])


def values_by_path(file: Node) -> Any:
    """Give a file's values so that a diff names them by the paths that `changes` takes."""
    bare, meanings, mistakes = separate_meanings(file, ())
    if mistakes or not meanings:
        return file.value
    return bare.value | {meaning_path(*owner): text for owner, text in meanings.items() if text}


def is_long_form(long: object, short: object) -> bool:
    """Tell whether one is `{value: x}` and the other `x`. Writing a meaning may swap the two."""
    return long == {"value": short}
