"""A console on which users' text stays text and nothing is cut off."""

from collections.abc import Iterator
from typing import TextIO

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ..numbers import one_line
from ..tables import Table, is_numeric

INDENT, GAP = 2, 2


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self.console = Console(file=stream, markup=False, highlight=False, emoji=False)

    def clean(self, text: str) -> str:
        encoding = self.console.encoding
        return one_line(text).encode(encoding, "backslashreplace").decode(encoding)

    def line(self, *pieces: str | tuple[str, str], indent: int = 0) -> None:
        """Pieces are text, or text and its style. It wraps between words, never inside one."""
        styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
        text = Text(" ").join(Text(self.clean(words), style) for words, style in styled if words)
        width = max(self.console.width - indent, *map(cell_len, text.plain.split()), 1)
        for wrapped in text.wrap(self.console, width):
            wrapped.rstrip()
            self.console.print(Text(" " * indent) + wrapped, soft_wrap=True)

    def table(self, table: Table, styles: dict[str, str]) -> None:
        """Columns that do not fit continue below, with the row's name repeated."""
        for block in self._blocks(table) if table.rows else ():
            for at, cells in enumerate(zip(*block, strict=True)):
                texts = [Text(c, styles.get(c.strip(), "") if at else "dim") for c in cells]
                line = Text(" " * INDENT) + Text(" " * GAP).join(texts)
                line.rstrip()
                self.console.print(line, soft_wrap=True)

    def fits(self, table: Table) -> bool:
        return len(self._blocks(table)) == 1

    def _blocks(self, table: Table) -> list[list[list[str]]]:
        columns = [aligned(tuple(map(self.clean, column))) for column in table.columns()]
        return list(blocks(columns, table.keys, self.console.width - INDENT))


def aligned(column: tuple[str, ...]) -> list[str]:
    width = max(map(cell_len, column))
    right = is_numeric(column[1:])
    padded = [(cell, " " * (width - cell_len(cell))) for cell in column]
    return [space + cell if right else cell + space for cell, space in padded]


def blocks(columns: list[list[str]], keys: int, width: int) -> Iterator[list[list[str]]]:
    block = columns[:keys]
    for column in columns[keys:]:
        needed = sum(cell_len(each[0]) + GAP for each in [*block, column]) - GAP
        if needed > width and len(block) > keys:
            yield block
            block = columns[:keys]
        block = [*block, column]
    yield block
