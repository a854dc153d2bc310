"""What the types alone cannot catch: names, paths, sizes, and each entry's own `problems`."""

import re
from collections.abc import Iterable, Iterator
from math import prod
from pathlib import PureWindowsPath
from typing import Any, NoReturn

from .base import Location, Problem
from .decisions import mixed_experiments
from .experiment import Experiment
from .fold import Draft
from .plan import Plan
from .tree import Mistake, Node

MAX_CELLS = 100_000
FOLDER_NAME = re.compile(r"\w[\w-]{0,63}")
OUR_FOLDERS = ("ledger", "posthoc", "pilot", "timestamps", "index")
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


class Unsound:
    """Stands in for an entry with mistakes. Its name is defined, but a check that reads it ends."""

    def __getattr__(self, name: str) -> NoReturn:
        raise LookupError(name)

    def __eq__(self, other: object) -> NoReturn:
        raise LookupError(other)


def entry_mistakes(plan: Plan, draft: Draft, *, others_found: bool) -> list[Mistake]:
    """In the order of dependence, so that no check rests on data or a grid that failed its own."""
    mistakes, failure = [], None
    for section in ("data", "experiments", "rules", "questions"):
        entries = getattr(plan, section)
        for name, entry in entries.items():
            before = len(mistakes)
            try:
                for mistake in mistakes_of(
                    entry, (section, name), plan, draft.entry(section, name)
                ):
                    mistakes.append(mistake)
            except Exception as error:
                failure = error  # most likely it met another entry's mistake
            if section == "experiments" and any(is_size(m) for m in mistakes[before:]):
                entries[name] = Unsound()
    if failure and not mistakes and not others_found:
        raise failure
    return mistakes


def is_size(mistake: Mistake) -> bool:
    return mistake.message.startswith("The grid has")


def mistakes_of(entry: Any, at: Location, plan: Plan, node: Node) -> Iterator[Mistake]:
    problems: Iterable[Problem] = getattr(entry, "problems", lambda plan: ())(plan)
    if at[0] == "data":
        yield from outside_study(entry.paths(), node, at)
    elif at[0] == "experiments":
        yield from outside_study(entry.code_paths(), node, at)
        problems = oversized(entry, plan) or problems
    for location, message in problems:
        yield Mistake(node.place_of(location), message, (*at, *location))
    if at[0] == "questions":
        for message in mixed_experiments(plan, str(at[1])):
            yield Mistake(node.start, message, at)


def oversized(experiment: Experiment, plan: Plan) -> list[Problem]:
    size = sum(
        prod(len(values) for values in entry.values() if isinstance(values, list))
        for entry in experiment.grid(plan)
    )
    message = f"The grid has more than {MAX_CELLS:,} cells, which is the limit. Make it smaller."
    return [Problem(("cells",), message)] if size > MAX_CELLS else []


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
