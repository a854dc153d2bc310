"""Names and paths that are safe as files on every system."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath

from ..addenda.fold import Draft
from ..base import Location
from ..layout import BLIND
from ..loading.tree import Mistake, Node

FOLDER_NAME = re.compile(r"\w[\w-]{0,63}")
OUR_FOLDERS = ("ledger", "posthoc", "pilot", "timestamps", "index")
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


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


def function_objection(target: str) -> str | None:
    written = re.fullmatch(r"([^*?\[]+\.py):[^\W\d]\w*|([^*?\[]+\.[Rr]):[^\W\d][\w.]*", target)
    message = "Write the file and the function, such as `stats.py:slope` or `stats.R:slope`."
    return path_objection(written[1] or written[2]) if written else message


def name_mistakes(draft: Draft) -> Iterator[Mistake]:
    """Experiments and questions share one folder, perhaps on a disk that ignores letter case."""
    taken = {name: f"prereg's own results/{name}" for name in OUR_FOLDERS}
    if any(entry.at(("blind",)) for entry in draft.entries("data").values()):
        taken[BLIND] = f"prereg's own results/{BLIND}"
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
