"""The JSON that a program writes: an object, or a list of them, with just the registered keys."""

import json
import math
import reprlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ....spec.kinds.command import CommandExperiment
from ....spec.reasons import Private, Reason, quoting
from ....spec.spelling import nearest
from ...execution.work import CellFailed

MAX_BYTES = 64 * 2**20


def not_as_registered(problem: object) -> CellFailed:
    """Fail a cell for its output. The problem may quote it, and so stays out of the record."""
    return CellFailed(quoting("bad_output", "the output is not as registered", problem))


def read_rows(path: Path, experiment: CommandExperiment) -> list[dict]:
    if not path.is_file() or not path.stat().st_size:
        raise CellFailed("the program wrote no output to the file named by PREREG_OUTPUT")
    value = parse(path, unique)
    rows = value if isinstance(value, list) else [value]
    if not rows:
        raise CellFailed("the output is an empty list; it needs at least one row")
    return checked(rows, experiment, is_list=rows is value)


def checked(rows: list, experiment: CommandExperiment, *, is_list: bool) -> list[dict]:
    if problem := experiment.wrong_size(len(rows)):
        sizes = " to ".join(f"{size:,}" for size in experiment.sizes())
        size = Private(
            "program", problem, instead=f"has another size, and `rows` registers {sizes}"
        )
        raise CellFailed(Reason("failed", "the output {size}", size=size))
    for number, row in enumerate(rows, 1):
        if problem := row_problem(row, experiment):
            subject = f"row {number} of it" if is_list else "it"
            raise not_as_registered(f"{subject} {problem}")
    names = experiment.labels + experiment.measures
    return [{name: row[name] for name in names} for row in rows]


def parse(path: Path, as_object: Callable[[list], Any] = dict) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise CellFailed(f"the output is larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        return json.loads(path.read_bytes(), object_pairs_hook=as_object)
    except (ValueError, RecursionError) as error:
        raise CellFailed(quoting("bad_output", "the output is not valid JSON", error)) from None


def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    row = dict(pairs)
    if len(row) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise not_as_registered(f"it has the key {reprlib.repr(key)} twice")
    return row


def row_problem(row: Any, experiment: CommandExperiment) -> str | None:
    if not isinstance(row, dict):
        return f"is {reprlib.repr(row)}, not a JSON object"
    names = experiment.labels + experiment.measures
    for key in row:
        if key not in names:
            advice = nearest(key, names) or f" The plan registers {', '.join(names)}."
            return f"has the undeclared key {reprlib.repr(key)}.{advice}"
    for name in names:
        if name not in row:
            return f"lacks '{name}'"
        if problem := value_problem(row[name], is_label=name in experiment.labels):
            return f"gives {reprlib.repr(row[name])} for '{name}', {problem}"
    return None


def value_problem(value: Any, *, is_label: bool) -> str | None:
    if value is None:
        return None
    if isinstance(value, list | dict):
        return "but it must be a single value. Write a list of objects for several rows."
    if is_label:
        is_text = isinstance(value, str) and value == value.encode(errors="replace").decode()
        return None if is_text else "but a label must be text"
    if isinstance(value, str):
        return "but a measure must be a number. Text is registered under `labels`."
    if isinstance(value, int):
        return None if -(2**63) <= value < 2**63 else "which does not fit in 64 bits"
    return None if math.isfinite(value) else "which is not finite. Write null for a missing value."
