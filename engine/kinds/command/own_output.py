"""The file that a program writes anyway. What the plan does not name is ignored."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ....spec.kinds.command import CommandExperiment
from ....spec.kinds.command.placeholders import as_argument
from ....spec.spelling import nearest
from ...execution.work import CellFailed
from .output import checked, not_as_registered, parse


def read_own_output(folder: Path, file: str, experiment: CommandExperiment) -> list[dict]:
    if not (folder / file).stat().st_size:
        raise CellFailed(f"the program left {experiment.output} empty")
    if is_json(folder / file):
        rows = list(json_rows(folder, file, experiment))
    else:
        from .table_output import table_rows  # a worker that only meets JSON does without polars

        rows = table_rows(folder, file, experiment)
    if not rows:
        raise CellFailed(f"the output {experiment.output} has no rows")
    return checked(rows, experiment, is_list=len(rows) > 1)


def is_json(path: Path) -> bool:
    """One value, and not an object on each line."""
    with open(path, "rb") as file:
        is_lines = re.match(rb"\s*\{.*\}\s*\n\s*\{", file.read(2**20))
    return path.suffix.lower() == ".json" and not is_lines


def json_rows(folder: Path, file: str, experiment: CommandExperiment) -> Iterator[dict]:
    """An object is one row, or several where the plan's names lead to lists of equal length."""
    value = parse(folder / file)
    for item in value if isinstance(value, list) else [value]:
        found = {name: reach(item, name) for name in experiment.labels + experiment.measures}
        lists = {name: each for name, each in found.items() if isinstance(each, list)}
        if len(sizes := set(map(len, lists.values()))) > 1:
            raise not_as_registered(f"the lists {', '.join(lists)} differ in length")
        for index in range(max(sizes, default=1)):
            row = found | {name: each[index] for name, each in lists.items()}
            yield {name: plain(each, name in experiment.labels) for name, each in row.items()}


def reach(value: Any, path: str, above: str = "") -> Any:
    """A key may hold dots itself. In a list, a number is a position and a name is every item's."""
    steps = path.split(".")
    if isinstance(value, list) and re.fullmatch(r"-?\d+", steps[0]):
        value = {steps[0]: value[at]} if -len(value) <= (at := int(steps[0])) < len(value) else {}
    elif isinstance(value, list):
        return [reach(item, path, above) for item in value]
    keys = value if isinstance(value, dict) else {}
    for count in range(len(steps), 0, -1):
        if (key := ".".join(steps[:count])) in keys:
            rest = ".".join(steps[count:])
            return reach(keys[key], rest, f"{above}{key}.") if rest else keys[key]
    raise not_as_registered(f"it lacks '{above}{path}'.{nearest(steps[0], keys)}")


def plain(value: Any, is_label: bool) -> Any:
    """Python writes a missing number as NaN, and an id is often a number."""
    if isinstance(value, float) and math.isnan(value):
        return None
    return as_argument(value) if is_label and isinstance(value, int | float) else value
