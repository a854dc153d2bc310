"""A cell's measurement file. Equal measurements give equal bytes, and so one file."""

import json
import re
from typing import Any

from ...spec.plan.cells import Cell
from ..execution.work import Measured

FORMAT = 1
NAME_LENGTH = 60  # keeps paths under Windows' limit


def encode(cell: Cell, measured: Measured) -> bytes:
    levels = {}
    for level, rows in measured.rows.items():
        columns = list(dict.fromkeys(name for row in rows for name in row))
        levels[level] = {"columns": columns, "rows": [[*map(row.get, columns)] for row in rows]}
    content = {
        "format": FORMAT,
        "experiment": cell.experiment,
        "cell": cell.factors,
        "levels": levels,
    }
    return json.dumps(content, separators=(",", ":"), allow_nan=False).encode() + b"\n"


def decode(content: bytes) -> dict[str, list[dict[str, Any]]]:
    """Rows by level."""
    return {
        level: [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]
        for level, table in json.loads(content)["levels"].items()
    }


def file_stem(cell: Cell, digest: str) -> str:
    words = re.sub(r"[^a-z0-9.]+", "_", " ".join(map(str, cell.factors.values())).lower())
    return f"{words[-NAME_LENGTH:].strip('._') or 'cell'}-{digest[:12]}"


def columns_in(content: bytes) -> dict[tuple[str, str], list]:
    """Values by level and column."""
    return {
        (level, name): [row[index] for row in table["rows"]]
        for level, table in json.loads(content)["levels"].items()
        for index, name in enumerate(table["columns"])
    }
