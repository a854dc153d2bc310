"""What the types alone cannot catch: names, paths, sizes, and each entry's own `problems`."""

import re
from collections.abc import Iterable, Iterator
from math import prod
from pathlib import PureWindowsPath

from .base import Location
from .decisions import mixed_experiments
from .experiment import Experiment
from .fold import Draft
from .plan import Plan
from .tree import Mistake, Node
from .unsound import Unsound

MAX_CELLS = 100_000
FOLDER_NAME = re.compile(r"\w[\w-]{0,63}")
OUR_FOLDERS = ("ledger", "posthoc", "pilot", "timestamps", "index")
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def entry_mistakes(plan: Plan, draft: Draft, *, others_found: bool) -> list[Mistake]:
    """Experiments come before questions, so that none of those expands a grid over the limit."""
    mistakes, failure = [], None
    for section in ("data", "experiments", "rules", "questions"):
        for name in getattr(plan, section):
            try:
                for mistake in mistakes_of(plan, section, name, draft.entry(section, name)):
                    mistakes.append(mistake)
            except Exception as error:
                failure = error  # it met another entry's mistake, unless there is none
    if failure and not mistakes and not others_found:
        raise failure
    return mistakes


def mistakes_of(plan: Plan, section: str, name: str, node: Node) -> Iterator[Mistake]:
    entry, at = getattr(plan, section)[name], (section, name)
    if section == "experiments" and cell_count(entry, plan) > MAX_CELLS:
        getattr(plan, section)[name] = Unsound()
        message = f"The grid has more than {MAX_CELLS:,} cells, which is the limit."
        yield Mistake(node.place_of(("cells",)), message, (*at, "cells"))
        return
    if section in ("data", "experiments"):
        paths = entry.paths() if section == "data" else entry.code_paths()
        yield from outside_study(paths, node, at)
    for location, message in entry.problems(plan):
        yield Mistake(node.place_of(location), message, (*at, *location))
    if section == "questions":
        yield from (Mistake(node.start, text, at) for text in mixed_experiments(plan, name))


def cell_count(experiment: Experiment, plan: Plan) -> int:
    return sum(
        prod(len(values) for values in entry.values() if isinstance(values, list))
        for entry in experiment.grid(plan)
    )


def outside_study(paths: Iterable[str], node: Node, at: Location) -> Iterator[Mistake]:
    if objections := {path: message for path in paths if (message := path_objection(path))}:
        written = {leaf.content: where for where, leaf in node.walk() if type(leaf.content) is str}
        for path, message in objections.items():
            where = written.get(path, ())
            yield Mistake(node.place_of(where), message, (*at, *where))


def path_objection(path: str) -> str | None:
    windows = PureWindowsPath(path)  # it knows both kinds of slash, and drives
    if windows.anchor or ".." in windows.parts or path.startswith("~/"):
        return f"{path!r} leaves the study's folder. Put the file inside, and give its path there."
    if "\\" in path:
        return "Write paths with `/`, which works on every system."
    if not path.strip() or re.search("[\x00-\x1f]", path):
        return f"{path!r} is not a path."
    if ".git" in map(str.casefold, windows.parts):
        return "Files inside `.git` cannot be registered."
    return None


def name_mistakes(draft: Draft) -> Iterator[Mistake]:
    """Experiments and questions share one folder, perhaps on a disk that ignores letter case."""
    taken = {name: f"prereg's own results/{name}" for name in OUR_FOLDERS}
    for section in ("experiments", "questions"):
        for name, entry in draft.entries(section).items():
            folded = name.casefold()
            if not FOLDER_NAME.fullmatch(name) or WINDOWS_DEVICE.fullmatch(folded):
                message = (
                    "This name cannot be a folder under results/ on every system. "
                    "Choose another, of up to 64 letters, digits, `_` and `-`."
                )
                yield Mistake(entry.start, message, (section, name))
            elif folded in taken:
                message = f"Its folder would collide with {taken[folded]}. Rename it."
                yield Mistake(entry.start, message, (section, name))
            taken.setdefault(folded, f"that of {section}.{name}")
