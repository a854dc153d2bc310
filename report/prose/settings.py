"""The constants, experiments and data of a plan, as tables. A `like` shows only what it changes."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from ...spec.addenda.diff import diff
from ...spec.plan.cells import cells_of
from ...spec.plan.data import Data
from ...spec.plan.experiment import Experiment
from ...spec.plan.plan import Plan
from ..documents.blocks import Block, Bullets, Heading, Paragraph
from ..tables import Table, columns_of
from ..text import counted
from ..wording.values import phrase, written

Entry = Data | Experiment
SIDE_BY_SIDE = 3  # data sets in one table
SELF_EVIDENT = ("kind", "data", "cells")
SHOWN_APART = ("like", "cells")


def setting_sections(plan: Plan, added: dict[str, list[str]]) -> Iterator[Block]:
    if added["constants"] or added["experiments"] or added["data"]:
        yield Heading("Fixed before any run")
    if added["constants"]:
        rows = [
            [name, phrase(plan.constants[name]), plan.meaning_of_constant(name) or ""]
            for name in added["constants"]
        ]
        yield Table(["Constant", "Value", "Meaning"], rows).pruned()
    for family in families(plan, added["experiments"]):
        yield from experiment_blocks(plan, family)
    if added["data"]:
        yield from data_blocks(plan, added["data"])


def families(plan: Plan, names: list[str]) -> list[list[str]]:
    """Group these experiments: each group is one of them, then those that descend from it."""
    groups: dict[str, list[str]] = {}
    for name in names:
        head = name
        while plan.experiments[head].like in names:
            head = str(plan.experiments[head].like)
        group = groups.setdefault(head, [head])
        if name != head:
            group.append(name)
    return list(groups.values())


def experiment_blocks(plan: Plan, family: list[str]) -> Iterator[Block]:
    name, *descendants = family
    head = plan.experiments[name]
    yield Heading(f"Experiment{'s' if descendants else ''} {', '.join(family)}", 3)
    if head.like:
        yield Paragraph(f"{name} is like {head.like}, except for what follows.")
        items = changes_from(plan.experiments[head.like], head)
    else:
        items = settings(head)
    rows = [[item, value, explained(head, item)] for item, value in items.items()]
    if rows:
        yield Table(["Item", name, "Meaning"], rows).pruned()
    likenesses = [likeness(plan.experiments, each) for each in descendants]
    grid = grid_table(plan, family)
    sizes = [grid_sizes(plan, family)] if grid.rows else []
    yield Bullets([*own_sentences(plan, family), *likenesses, *sizes])
    if grid.rows:
        yield grid


def own_sentences(plan: Plan, family: list[str]) -> list[str]:
    """Collect what each experiment commits to in words, unless its parent said so already."""
    found = []
    for name in family:
        experiment = plan.experiments[name]
        inherited = list(plan.experiments[experiment.like].sentences()) if experiment.like else []
        prefix = f"{name}: " if len(family) > 1 else ""
        found += [prefix + text for text in experiment.sentences() if text not in inherited]
    return found


def grid_sizes(plan: Plan, family: list[str]) -> str:
    sizes = [f"{name} has {counted(len(cells_of(plan, name)), 'cell')}" for name in family]
    return f"{'; '.join(sizes)}. Each row below stands for all its combinations."


def grid_table(plan: Plan, family: list[str]) -> Table:
    grids = {name: own_cells(plan, name) for name in family}
    factors = columns_of(entry for grid in grids.values() for entry in grid)
    rows = []
    for name, grid in grids.items():
        for entry in filter(None, grid):
            rows.append([name, *(phrase(entry[f]) if f in entry else "" for f in factors)])
    return Table(["Experiment", *factors], rows)


def own_cells(plan: Plan, name: str) -> list[dict[str, Any]]:
    experiment = plan.experiments[name]
    if experiment.like and not has_other_cells(experiment, plan.experiments[experiment.like]):
        return []
    return written(experiment).get("cells", [])


def has_other_cells(entry: Entry, parent: Entry) -> bool:
    return bool(diff(written(parent).get("cells"), written(entry).get("cells")))


def data_blocks(plan: Plan, names: list[str]) -> Iterator[Block]:
    yield Heading("Data", 3)
    originals = [name for name in names if not plan.data[name].like]
    for start in range(0, len(originals), SIDE_BY_SIDE):
        group = originals[start : start + SIDE_BY_SIDE]
        columns = [settings(plan.data[name]) for name in group]
        rows = [[item, *(each.get(item, "") for each in columns)] for item in columns_of(columns)]
        yield Table(["Item", *group], rows)
    derived = [name for name in names if name not in originals]
    if derived:
        yield Bullets([likeness(plan.data, name) for name in derived])
    for name in names:
        if plan.data[name].blind:
            yield Paragraph(plan.data[name].blinding_in_words(name))
        if plan.data[name].sha256:
            yield Paragraph(
                f"The file of {name} is sealed: it may arrive after the lock, "
                "and no other is accepted."
            )


def settings(entry: Entry) -> dict[str, str]:
    """Word each key that the entry sets, then each default that is a single value."""
    own = written(entry)
    found = {}
    for key in sorted(own, key=lambda key: key in entry.idle_keys):
        if key not in SHOWN_APART:
            found |= setting_rows(entry, key, own[key])
    for key, value in in_force(entry).items():
        is_idle = key == "sparse" and isinstance(entry, Data) and not entry.features
        if key not in own and not is_idle and isinstance(value, str | int | float):
            found[key] = f"{phrase(value)} (by default)"
    return found


def setting_rows(entry: Entry, item: str, value: Any) -> dict[str, str]:
    """Word one setting. Each model or monitor gets a row of its own."""
    if item == "rows" and isinstance(entry, Data) and entry.rows:
        return {item: " to ".join(map(str, entry.sizes()))}
    if item == "shrink" and value:
        steps = [f"{number}. {shrink_step(step)}" for number, step in enumerate(value, 1)]
        return {item: "; ".join(steps)}
    if isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
        return {f"{item}.{name}": phrase(inner) for name, inner in value.items()}
    return {item: phrase(value)}


def shrink_step(step: dict[str, Any]) -> str:
    does = {key: value for key, value in step.items() if key != "name"}
    return f"{step['name']} ({phrase(does)})"


def explained(entry: BaseModel, item: str) -> str:
    """Give what the format says of a key, without what it says of leaving the key out."""
    fields = {field.alias or name: field for name, field in type(entry).model_fields.items()}
    if item not in fields or item in SELF_EVIDENT:
        return ""
    description = fields[item].description or ""
    return description.partition(" Unset")[0].replace("`", "")


def likeness(entries: Mapping[str, Entry], name: str) -> str:
    entry = entries[name]
    changes = changes_from(entries[str(entry.like)], entry)
    exceptions = f", except {phrase(changes)}" if changes else ""
    return f"{name} is like {entry.like}{exceptions}."


def changes_from(parent: Entry, entry: Entry) -> dict[str, str]:
    found = {}
    for item, value in changed_values(in_force(parent), in_force(entry), written(entry)):
        if item not in SHOWN_APART:
            found |= setting_rows(entry, item, value)
    if has_other_cells(entry, parent):
        found["cells"] = "as below" if any(written(entry).get("cells", [])) else "none"
    return found


def changed_values(old: dict, new: dict, as_written: dict) -> Iterator[tuple[str, Any]]:
    """Find the innermost keys whose values in force differ. A list differs as a whole."""
    for key in new | old:
        if key not in new:
            yield key, "removed"
        elif isinstance(old.get(key), dict) and isinstance(new[key], dict):
            for below, value in changed_values(old[key], new[key], as_written.get(key, {})):
                yield f"{key}.{below}", value
        elif key not in old or diff(old[key], new[key]):
            yield key, as_written.get(key, new[key])


def in_force(entry: BaseModel) -> dict[str, Any]:
    return entry.model_dump(mode="json", by_alias=True)
