"""From the plan's name for a column to the file's."""

import re
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ....spec.errors import BadInput
from ....spec.spelling import name_key, nearest
from ..formats.sheet import Sheet

SHOWN = 20


class Headers:
    def __init__(self, table: Sheet) -> None:
        self.table = table
        self.by_fold: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(table.names):
            self.by_fold[name_key(name)].append(position)
        names = set(self.by_fold)
        for alias, position in table.aliases:
            if name_key(alias) not in names:
                self.by_fold[name_key(alias)].append(position)

    def __contains__(self, name: str) -> bool:
        return bool(self.positions(name))

    def positions(self, name: str) -> list[int]:
        """`x#2` is the second of the columns that are named `x`."""
        alike = self.by_fold.get(name_key(name), [])
        if not alike and (nth := re.fullmatch(r"(.*)#([1-9]\d*)", name)):
            return self.positions(nth[1])[int(nth[2]) - 1 :][:1]
        return [at for at in alike if self.table.names[at].strip() == name] or alike

    def position(self, name: str) -> int:
        if not (matches := self.positions(name)):
            raise self.lacks(name)
        if len(matches) > 1:
            raise BadInput(
                f"{self.table.file.name} has several columns that could be {name!r}: "
                f"{listed([self.table.names[at] for at in matches])}. Say which it is with "
                f"`rename`, where `{name}#2` is the second."
            )
        return matches[0]

    def matching(self, pattern: str) -> list[str]:
        """In the file's order."""
        names = [name.strip() for name in self.table.names]
        return [name for name in names if fnmatchcase(spaced(name), spaced(pattern))]

    def lacks(self, name: str) -> BadInput:
        table, key = self.table, self.table.file.key
        layout = f" If those are not its names, register `{key}.header` or `{key}.separator`."
        return BadInput(
            f"{table.file.name} has no column {name!r}.{nearest(name, table.names)} "
            f"It has {listed([*table.matrices, *table.names])}. If it is one of them, register "
            f"`rename: {{its name in the file: {name}}}`."
            + (layout if "header" in table.found else "")
        )


def spaced(name: str) -> str:
    return name.casefold().replace("_", " ").replace("[", "(")


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:SHOWN]) or "none"
    return shown + (f" and {len(names) - SHOWN:,} more" if len(names) > SHOWN else "")
