"""`like` and `parts`: an entry takes the keys of another, and replaces whole keys."""

from collections.abc import Iterator, Mapping

from ..base import Location
from ..spelling import nearest
from .tree import Mistake, Node

LIKE_SECTIONS = ("data", "experiments")
OWN_KEYS = ("parts", "primary", "key_figures")  # a question's parts do not inherit these


def lineage(name: str, entries: Mapping[str, Node]) -> list[str]:
    """The entry and those that it is like, nearest first, as far as the chain is sound."""
    names: dict[str, None] = {}
    parent = name
    while isinstance(parent, str) and parent in entries and parent not in names:
        names[parent] = None
        parent = like_of(entries[parent])
    return list(names)


def like_of(entry: Node) -> object:
    return entry.mapping["like"].value if "like" in entry.mapping else None


def like_mistakes(section: str, name: str, entries: Mapping[str, Node]) -> Iterator[Mistake]:
    """What breaks an entry's chain, at the entry where it breaks."""
    names = lineage(name, entries)
    if (parent := like_of(entries[names[-1]])) is None:
        return
    if parent in names:
        circle = names[names.index(str(parent)) :]
        last, message = min(circle), f"`like` goes in a circle: {', '.join(sorted(circle))}."
    else:
        last, message = names[-1], f"There is no {parent!r} under `{section}`."
        message += nearest(str(parent), entries.keys() - {last})
    yield Mistake(entries[last].mapping["like"].place, message, (section, last, "like"))


def with_like(name: str, entries: Mapping[str, Node]) -> Node:
    if like_of(entry := entries[name]) is None:
        return entry
    keys: dict[str, Node] = {}
    for ancestor in reversed(lineage(name, entries)):
        keys |= entries[ancestor].mapping
    return entry.holding(keys).without_nulls()


def with_parts(question: Node) -> Node:
    if not (parts := question.child("parts")) or not parts.mapping:
        return question
    whole = {name: as_question(part, question) for name, part in parts.mapping.items()}
    return question.holding(question.mapping | {"parts": parts.holding(whole)})


def as_question(part: Node, parent: Node) -> Node:
    if not isinstance(part.content, dict):
        return part
    keys = {key: node for key, node in parent.mapping.items() if key not in OWN_KEYS} | part.mapping
    if (picks := part.child("estimates")) and picks.items:
        offered = estimates_of(parent)
        names = [str(pick.value) for pick in picks.items]
        keys["estimates"] = picks.holding({n: offered[n] for n in names if n in offered})
    return part.holding(keys).without_nulls()


def part_mistakes(name: str, question: Node) -> Iterator[Mistake]:
    offered = estimates_of(question)
    for label, part in question.mapping.get("parts", question.holding({})).mapping.items():
        location: Location = ("questions", name, "parts", label)
        if nested := part.child("parts"):
            yield Mistake(nested.start, "A part cannot have parts of its own.", location)
        for pick in part.mapping.get("estimates", part).items:
            if (wanted := str(pick.value)) not in offered:
                message = f"{name} has no estimate {wanted!r}.{nearest(wanted, offered)}"
                yield Mistake(pick.place, message, (*location, "estimates"))


def estimates_of(question: Node) -> dict[str, Node]:
    return estimates.mapping if (estimates := question.child("estimates")) else {}


def resolved_entry(section: str, name: str, entries: Mapping[str, Node]) -> Node:
    if section in LIKE_SECTIONS:
        return with_like(name, entries)
    return with_parts(entries[name]) if section == "questions" else entries[name]


def inheritance_mistakes(section: str, name: str, entries: Mapping[str, Node]) -> list[Mistake]:
    if section in LIKE_SECTIONS:
        return list(like_mistakes(section, name, entries))
    return list(part_mistakes(name, entries[name])) if section == "questions" else []
