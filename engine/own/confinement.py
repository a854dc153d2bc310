"""In a worker or the process for own functions: one Python file of the study, in its folder."""

import os
import random
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np

from .site.prereg_fence import Fence

SEED = 2_718_281_828  # one that no study is likely to set for itself


class Unpinned(BaseException):
    """Its argument is a file of the study. An `except Exception` there does not catch it."""


class Generators:
    """The global generators. Each call starts from our seed, unless a file set one as it loaded."""

    def __init__(self) -> None:
        self.ours = {random.seed: random.getstate, np.random.seed: _numpy_state}

    def seed(self) -> None:
        for seed in self.ours:
            seed(SEED)

    @contextmanager
    def loading(self) -> Iterator[None]:
        self.seed()
        before = {seed: state() for seed, state in self.ours.items()}
        yield
        self.ours = {seed: state for seed, state in self.ours.items() if state() == before[seed]}


def _numpy_state() -> tuple:
    _, keys, *rest = np.random.get_state()
    return (np.asarray(keys).tobytes(), *rest)


class OwnFile:
    """The folder above `folder` is for our scratch files, and may lie in the study."""

    active: "OwnFile | None" = None  # the one whose code is running

    def __init__(self, root: Path, folder: Path, file: str) -> None:
        self.folder = folder.resolve()
        self.path = self.folder / file
        self.fence = Fence(os.path.realpath(root), str(self.folder), (str(self.folder.parent),))
        self.reached: str | None = None
        self.imported: dict[str, ModuleType] = {}  # from its folder, and so no other file's

    def load(self, name: str) -> ModuleType:
        """Run the file. Not through importlib, which would trust a stale or planted __pycache__."""
        module = ModuleType(name)
        module.__file__ = str(self.path)
        sys.modules[name] = module  # pickle and dataclasses find a class's module there
        exec(compile(self.path.read_bytes(), self.path, "exec", dont_inherit=True), vars(module))
        return module

    @contextmanager
    def running(self) -> Iterator[None]:
        """Surround any call of its code. Raises Unpinned, even if that code has caught it."""
        _install_hook()
        search_path = list(sys.path)
        sys.path += [str(self.path.parent), str(self.folder)]
        sys.modules.update(self.imported)
        count = len(sys.modules)
        OwnFile.active, self.reached = self, None
        try:
            with chdir(self.folder):
                yield
        except ModuleNotFoundError as error:
            self.reached = self.reached or self._module_left_behind(error.name or "")
            raise
        except OSError as error:
            self.reached = self.reached or self.left_behind_in(str(error))
            raise
        finally:
            OwnFile.active = None
            sys.path[:] = search_path
            self._put_away_imports(has_new=len(sys.modules) != count)
            if self.reached:
                raise Unpinned(Path(self.reached).as_posix()) from None

    def _put_away_imports(self, *, has_new: bool) -> None:
        for name, module in list(sys.modules.items()) if has_new else []:
            file = getattr(module, "__dict__", {}).get("__file__")
            is_beside = isinstance(file, str) and file.startswith(str(self.folder))
            if is_beside and file != str(self.path):
                self.imported[name] = module
        for name in self.imported:
            sys.modules.pop(name, None)

    def left_behind_in(self, message: str) -> str | None:
        """Word a hint for a library that looks for a file before it opens it, as NumPy does."""
        words = [word.strip("'\"") for word in message.split()]
        return next(filter(None, (self.fence.left_behind(self.folder / w) for w in words)), None)

    def _module_left_behind(self, module: str) -> str | None:
        name = module.replace(".", "/")
        for home in (self.path.parent, self.folder):
            for file in (f"{name}.py", f"{name}/__init__.py"):
                found = self.fence.left_behind(home / file)
                if found:
                    return found
        return None

    def audit(self, event: str, arguments: tuple) -> None:
        name = self.fence.crossed(event, arguments)
        # Going on without a list that it expects would give another number without a word.
        if not name and event == "open" and not arguments[2] & os.O_CREAT:
            name = self.fence.left_behind(arguments[0])
        if not name and event == "import" and _is_written_in(self.path):
            is_found = find_spec(arguments[0].partition(".")[0])
            name = None if is_found else self._module_left_behind(arguments[0])
        if name:
            self.reached = self.reached or name
            raise Unpinned(name)


def _is_written_in(path: Path) -> bool:
    """Tell whether the import that is being audited stands in this file, and not in a library."""
    return sys._getframe(3).f_code.co_filename == str(path)


@cache
def _install_hook() -> None:
    """Add the hook once, since none can be removed."""

    def hook(event: str, arguments: tuple) -> None:
        if OwnFile.active:
            OwnFile.active.audit(event, arguments)

    sys.addaudithook(hook)
