"""The files of a plan: their names, and what each says about itself."""

import re
from collections.abc import Iterable, Iterator

from ..layout import DECISION_FILE, PLAN_FILE
from ..plan.plan import FOLDED, Version
from ..spelling import closest
from .messages import found, unknown_key
from .tree import InvalidPlan, Mistake, Node
from .validate import validated

FORMAT = 1
TOP_KEYS = ["format", *Version.model_fields, "alpha", *FOLDED, "locks"]


def version_files(names: Iterable[str]) -> dict[int, str]:
    matches = filter(None, map(PLAN_FILE.fullmatch, names))
    return dict(sorted((int(match[1]), match[0]) for match in matches))


def decision_files(names: Iterable[str]) -> dict[str, str]:
    """By id, earliest first: ADR-9 comes before ADR-10."""
    matches = filter(None, map(DECISION_FILE.fullmatch, names))
    ordered = sorted(matches, key=lambda m: re.sub(r"\d+", lambda n: n[0].zfill(12), m[1]))
    return {match[1]: match[0] for match in ordered}


def check_format(file: Node) -> None:
    """Checked first, so that a newer file gets advice to upgrade and no pile of unknown keys."""
    if not file.mapping:
        message = f"Expected a registration, starting `format: {FORMAT}`, not {found(file.value)}."
        raise InvalidPlan([Mistake(file.place, message)])
    given = file.child("format")
    if given and type(given.content) is int and given.content > FORMAT:
        message = f"This is format {given.content}, and this prereg reads {FORMAT}. Upgrade prereg."
        raise InvalidPlan([Mistake(given.place, message)])


def respelt(file: Node) -> Node:
    """With misspelt top keys read as they were meant, so that their entries are still checked."""
    unused = [key for key in TOP_KEYS if key not in file.mapping]
    return file.holding(
        {
            key if key in TOP_KEYS else closest(key, unused) or key: node
            for key, node in file.mapping.items()
        }
    )


def top_mistakes(number: int, file: Node) -> Iterator[Mistake]:
    for key, node in file.mapping.items():
        if key not in TOP_KEYS:
            yield Mistake(node.start, unknown_key(key, TOP_KEYS))
    meant = respelt(file)
    given = meant.child("format")
    if not given or type(given.content) is not int or given.content != FORMAT:
        yield Mistake((given or file).place, f"The file must say `format: {FORMAT}`.")
    if (given := meant.child("version")) and type(given.content) is int and given.content != number:
        yield Mistake(given.place, f"By the file's name this is version {number}.", ("version",))


def header(file: Node) -> Version:
    keys = {
        key: node
        for key, node in file.mapping.items()
        if (field := Version.model_fields.get(key))
        and (node.content is not None or field.is_required())
    }
    return validated(Version, file.holding(keys))
