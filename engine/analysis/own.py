"""The researcher's own statistics, each compiled from the bytes of one pinned file."""

import ast
import builtins
import contextlib
import sys
import traceback
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...spec.deciding import Unavailable
from ...spec.errors import BadInput
from ...spec.spelling import nearest
from .arrays import undefined

NEEDS_CODE = "needs the study's own code"
_MODULE = "prereg_own_statistic"


class Unpinned(BaseException):
    """Not an Exception, so that a `try` around the import cannot hide it."""


class OwnCode:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder and folder.resolve()
        self._modules: dict[str, types.ModuleType] = {}

    def apply(self, target: str, arguments: Sequence[Any], is_column: Sequence[bool]) -> np.ndarray:
        """Call `file.py:function` on the data, or once on each replicate."""
        if self.folder is None:
            raise Unavailable(f"{target} was not run: it {NEEDS_CODE}.")
        file, _, name = target.rpartition(":")
        replicates = max((len(a) for a in arguments if np.ndim(a) == 2), default=0)
        with self._guarded(target):
            function = getattr(self._module(self.folder, file), name)
            if not replicates:
                return np.array([_call(function, arguments, is_column)])
            drawn = ([a[i] if np.ndim(a) == 2 else a for a in arguments] for i in range(replicates))
            return np.array([[_try(function, each, is_column)] for each in drawn])

    def _module(self, folder: Path, file: str) -> types.ModuleType:
        if file not in self._modules:
            module = types.ModuleType(_MODULE)
            module.__dict__["__builtins__"] = vars(builtins) | {"__import__": self._import}
            sys.modules[_MODULE] = module  # dataclasses look their module up there
            # Not through importlib, which would trust a stale or planted __pycache__.
            exec(
                compile((folder / file).read_bytes(), file, "exec", dont_inherit=True), vars(module)
            )
            self._modules[file] = module
        return self._modules[file]

    def _import(self, name: str, *arguments: Any, **options: Any) -> types.ModuleType:
        module = builtins.__import__(name, *arguments, **options)
        if self._is_studys(name):
            raise Unpinned(name)
        return module

    def _is_studys(self, name: str) -> bool:
        """Whether a module came from the study's folder, and not from an environment inside it."""
        file = getattr(sys.modules.get(name), "__file__", None)
        if not isinstance(file, str) or self.folder is None or name.partition(".")[0] == "prereg":
            return False
        path = Path(file).resolve()
        homes = [Path(home).resolve() for home in (sys.prefix, sys.base_prefix)]
        environments = [home for home in homes if not self.folder.is_relative_to(home)]
        return path.is_relative_to(self.folder) and not any(map(path.is_relative_to, environments))

    @contextlib.contextmanager
    def _guarded(self, target: str) -> Iterator[None]:
        before, search_path = set(sys.modules), list(sys.path)
        try:
            # What it prints must not end up inside the output of --json.
            with contextlib.redirect_stdout(sys.stderr), warnings.catch_warnings(action="ignore"):
                yield
            for name in filter(self._is_studys, sorted(set(sys.modules) - before)):
                raise Unpinned(name)
        except Unpinned as unpinned:
            raise Unavailable(_unpinned(target, str(unpinned))) from None
        except (Exception, SystemExit) as error:
            raise Unavailable(self._failure(target, error)) from None
        finally:
            sys.path[:] = search_path
            for name in list(filter(self._is_studys, set(sys.modules) - before)):
                del sys.modules[name]

    def _failure(self, target: str, error: BaseException) -> str:
        file = target.rpartition(":")[0]
        if isinstance(error, ModuleNotFoundError) and self._has_module(file, error.name or ""):
            return _unpinned(target, str(error.name))
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        message = str(error).replace(str(self.folder), ".").replace(str(Path.home()), "~")[:300]
        place = f" at line {lines[-1]}" if lines else ""
        return f"{target} failed{place}: {type(error).__name__}: {message}"

    def _has_module(self, file: str, name: str) -> bool:
        head = name.partition(".")[0]
        homes = [self.folder, (self.folder / file).parent] if self.folder and head else []
        return any(
            (home / f).is_file() for home in homes for f in (f"{head}.py", f"{head}/__init__.py")
        )

    def inspect(self, target: str) -> None:
        """Refuse what is sure to fail, by reading the file and not running it."""
        file, _, name = target.rpartition(":")
        if self.folder is None:
            return
        try:
            nodes = list(ast.walk(ast.parse((self.folder / file).read_bytes(), file)))
        except (OSError, SyntaxError, ValueError) as error:
            detail = error.strerror if isinstance(error, OSError) else error
            raise BadInput(f"Cannot read {file} as Python: {detail}. Mend the file.") from None
        for module in _imported(nodes):
            if self._has_module(file, module):
                raise BadInput(_unpinned(target, module))
        if name not in (defined := _defined(nodes)):
            raise BadInput(f"{file} defines no function '{name}'.{nearest(name, defined)}")


def _unpinned(target: str, module: str) -> str:
    return (
        f"{target} imports '{module}' from the study's folder, and that is not pinned with it. "
        "Move what it needs into the one file."
    )


def _imported(nodes: Sequence[ast.AST]) -> list[str]:
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return plain + [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]


def _defined(nodes: Sequence[ast.AST]) -> list[str]:
    names = [node.name for node in nodes if isinstance(node, ast.FunctionDef)]
    names += [node.asname or node.name for node in nodes if isinstance(node, ast.alias)]
    return names + [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def _call(function: Callable, arguments: Sequence[Any], is_column: Sequence[bool]) -> float:
    if any(undefined(argument).any() for argument in arguments):
        return np.nan
    # Copies, so that a function that sorts in place disturbs no other estimate.
    pairs = zip(arguments, is_column, strict=True)
    result = function(*(np.array(a) if column else np.asarray(a).item() for a, column in pairs))
    if result is None or isinstance(result, str) or np.size(result) != 1:
        raise TypeError(f"it must return one number, and gave a {type(result).__name__}")
    return float(np.asarray(result).item())


def _try(function: Callable, arguments: Sequence[Any], is_column: Sequence[bool]) -> float:
    """A replicate on which the function fails, say a singular fit, is counted as lost."""
    try:
        return _call(function, arguments, is_column)
    except Exception:
        return np.nan
