"""The study's own Python files. Each is pinned alone, so it may import no other of the study."""

import builtins
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

INSTALLED = {"site-packages", "dist-packages"}


class UnpinnedImport(ModuleNotFoundError):
    """Its `name` is a module in the study's folder."""


class Unpinned(BaseException):
    """The same inside the study's code: not an Exception, so that a `try` there cannot hide it."""

    def __str__(self) -> str:
        return f"No pinned module named '{self.args[0]}'"


def compiled(root: Path, file: str, source: bytes, name: str) -> ModuleType:
    """Not through importlib, which would trust a stale or planted __pycache__."""
    module = ModuleType(name)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": partial(_import, root)}
    sys.modules[name] = module  # pickle and dataclasses find a class's module there
    with pinned_alone(root):
        exec(compile(source, root / file, "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def pinned_alone(root: Path) -> Iterator[None]:
    """Around any call of the study's code: raises UnpinnedImport, and leaves no trace of one."""
    before, search_path = set(sys.modules), list(sys.path)
    try:
        yield
        for name in _loaded_since(root, before):  # through importlib, say
            raise Unpinned(name)
    except Unpinned as unpinned:
        raise UnpinnedImport(str(unpinned), name=unpinned.args[0]) from None
    finally:
        sys.path[:] = search_path
        for name in _loaded_since(root, before):
            del sys.modules[name]


def _loaded_since(root: Path, before: set[str]) -> list[str]:
    return [name for name in sorted(sys.modules.keys() - before) if _is_studys(root, name)]


def _import(root: Path, name: str, *arguments: Any, **options: Any) -> ModuleType:
    """It also sees a module that was loaded before."""
    module = builtins.__import__(name, *arguments, **options)
    if _is_studys(root, name):
        raise Unpinned(name)
    return module


def _is_studys(root: Path, name: str) -> bool:
    """Whether a module came from the study's folder, and not from an environment inside it."""
    file = getattr(sys.modules.get(name), "__file__", None)
    if not isinstance(file, str) or name.partition(".")[0] == "prereg":
        return False
    path, folder = Path(file).resolve(), root.resolve()
    if not path.is_relative_to(folder):
        return False
    homes = [Path(home).resolve() for home in (sys.prefix, sys.base_prefix)]
    return not any(path.is_relative_to(home) and _is_apart(home, folder, path) for home in homes)


def _is_apart(environment: Path, folder: Path, path: Path) -> bool:
    """Where the environment holds the whole study, only what is installed is not the study's."""
    is_installed = not INSTALLED.isdisjoint(path.relative_to(folder).parts)
    return is_installed or not folder.is_relative_to(environment)
