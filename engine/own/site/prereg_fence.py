"""An audit hook that notices when Python opens or runs an unpinned file of the study.

A cell's program loads it too, so it must work in any Python, and without prereg.
"""

import os
import sys

INSTALLED = {"site-packages", "dist-packages"}
HOUSEKEEPING = {"__pycache__", ".cache", ".git"}
PASSING = ("TMPDIR", "TEMP", "TMP", "XDG_CACHE_HOME", "MPLCONFIGDIR", "NUMBA_CACHE_DIR")


def is_inside(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


class Fence:
    """`root` is the study's folder, and `copy` the one that holds its pinned files alone."""

    def __init__(self, root: str, copy: str, needed: "tuple[str, ...]" = ()) -> None:
        self.root, self.copy = root, copy
        # An environment, a cache or the folder for temporary files may lie in the study.
        homes = [sys.prefix, sys.base_prefix, *filter(None, map(os.environ.get, PASSING))]
        inner = [home for home in map(os.path.realpath, homes) if is_inside(home, root)]
        self.free = [copy, *inner, *(each for each in needed if not is_inside(root, each))]
        self.written: set[str] = set()

    def crossed(self, event: str, arguments: tuple) -> "str | None":
        """Name the unpinned file that an audit event is about to read, if any."""
        if event == "open":
            file, _, flags = arguments
            if flags & (os.O_TRUNC | os.O_EXCL) or (flags & os.O_CREAT and not exists(file)):
                self.note_written(file)
            return None if flags & os.O_WRONLY else self.unpinned(file)
        if event == "os.rename":
            name = self.unpinned(arguments[0])
            self.note_written(arguments[1])
            return name
        if event == "exec":
            return self.unpinned(getattr(arguments[0], "co_filename", None))
        if event == "import":  # it names a file only for a compiled module
            return self.unpinned(arguments[1])
        if event == "sqlite3.connect":
            if not exists(arguments[0]):
                self.note_written(arguments[0])
            return self.unpinned(arguments[0])
        return None

    def note_written(self, file: object) -> None:
        path = path_of(file)
        if path:
            self.written.add(os.path.realpath(path))

    def unpinned(self, file: object) -> "str | None":
        path = path_of(file)
        if not path or not os.path.isfile(path):
            return None
        real = os.path.realpath(path)
        if is_inside(path, self.copy) or real in self.written:
            return None
        # A link may lead into the study, or out of it.
        inside = [each for each in (path, real) if is_inside(each, self.root)]
        if not inside or any(map(self.is_allowed, inside)):
            return None
        return os.path.relpath(inside[0], self.root)

    def is_allowed(self, path: str) -> bool:
        name = os.path.relpath(path, self.root)
        folders = name.split(os.sep)[:-1]
        if (INSTALLED | HOUSEKEEPING).intersection(folders):
            return True
        if any(folder.endswith((".egg-info", ".dist-info")) for folder in folders):
            return True
        if any(is_inside(path, folder) for folder in self.free):
            return True
        return os.path.exists(os.path.join(self.copy, name))

    def left_behind(self, file: object) -> "str | None":
        """Name the study's file that a path in the copy would have meant."""
        path = path_of(file)
        if not path or not is_inside(path, self.copy) or os.path.exists(path):
            return None
        return self.unpinned(os.path.join(self.root, os.path.relpath(path, self.copy)))


def path_of(file: object) -> str:
    """Give the absolute path, or nothing for a descriptor."""
    if not isinstance(file, (str, bytes, os.PathLike)):
        return ""
    return os.path.abspath(os.fsdecode(file))


def exists(file: object) -> bool:
    return os.path.exists(path_of(file))
