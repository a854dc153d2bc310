"""The researcher's own statistics, each compiled from the bytes of one pinned file."""

import ast
import contextlib
import sys
import traceback
import types
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...spec.compiled.deciding import Unavailable
from ...spec.errors import BadInput
from ...spec.reasons import Private, Reason, stated
from ...spec.spelling import nearest
from ..execution.workers.failures import FOLDERS
from ..own_code import UnpinnedImport, compiled, pinned_alone
from .own_calls import OwnCall


class OwnCode:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder and folder.resolve()
        self._modules: dict[str, types.ModuleType] = {}

    def figures(self, call: OwnCall, arguments: Sequence[Any]) -> dict[str, float]:
        with self.calling(call.own.function) as function:
            return call.figures(function, arguments)

    def apply(self, call: OwnCall, arguments: Sequence[Any]) -> np.ndarray:
        """Its value on the data, or on each replicate."""
        replicates = max((len(a) for a in arguments if np.ndim(a) == 2), default=0)
        if not replicates:
            return np.array([self.figures(call, arguments)["value"]])
        with self.calling(call.own.function) as function:
            drawn = ([a[i] if np.ndim(a) == 2 else a for a in arguments] for i in range(replicates))
            return np.array([[_try(call, function, each)] for each in drawn])

    @contextlib.contextmanager
    def calling(self, target: str) -> Iterator[Callable]:
        """Gives `file.py:function`. Whatever fails inside becomes Unavailable."""
        if self.folder is None:
            text = f"{target} was not run: it needs the study's own code."
            raise Unavailable(stated("needs_own_code", text))
        file, _, name = target.rpartition(":")
        with self._guarded(self.folder, target):
            yield getattr(self._module(self.folder, file), name)

    def _module(self, folder: Path, file: str) -> types.ModuleType:
        if file not in self._modules:
            source = (folder / file).read_bytes()
            self._modules[file] = compiled(folder, file, source, "prereg_own_statistic")
        return self._modules[file]

    @contextlib.contextmanager
    def _guarded(self, folder: Path, target: str) -> Iterator[None]:
        try:
            with (
                pinned_alone(folder),
                contextlib.redirect_stdout(sys.stderr),  # what it prints must stay out of --json
                warnings.catch_warnings(action="ignore", record=True),
            ):
                yield
        except (Exception, SystemExit) as error:
            raise Unavailable(self._failure(folder, target, error)) from None

    def _failure(self, folder: Path, target: str, error: BaseException) -> Reason:
        file = target.rpartition(":")[0]
        if isinstance(error, ModuleNotFoundError) and (
            isinstance(error, UnpinnedImport) or self._has_module(file, error.name or "")
        ):
            return stated("unavailable", _unpinned(target, str(error.name)))
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == folder / file]
        message = str(error).replace(str(folder), ".").replace(str(Path.home()), "~")
        place = f" at line {lines[-1]}" if lines else ""
        quote = f": {FOLDERS.sub('.../', message)[:300]}"
        return Reason(
            "own_code_failed",
            "{target} failed{place}: {kind}{message}",
            target=target,
            place=place,
            kind=type(error).__name__,
            message=Private("program", quote, instead="."),
        )

    def _has_module(self, file: str, name: str) -> bool:
        head = name.partition(".")[0]
        homes = [self.folder, (self.folder / file).parent] if self.folder and head else []
        return any(
            (home / f).is_file() for home in homes for f in (f"{head}.py", f"{head}/__init__.py")
        )

    def inspect(self, target: str, options: Collection[str] = ()) -> None:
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
        _check_options(target, nodes, options)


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


def _check_options(target: str, nodes: Sequence[ast.AST], options: Collection[str]) -> None:
    name = target.rpartition(":")[2]
    found = [n.args for n in nodes if isinstance(n, ast.FunctionDef) and n.name == name]
    for signature in (each for each in found[:1] if not each.kwarg):
        taken = {each.arg for each in (*signature.args, *signature.kwonlyargs)}
        if lacking := sorted(set(options) - taken):
            raise BadInput(
                f"The plan sets `{lacking[0]}`, and {target} would not know. Give the function a "
                f"parameter `{lacking[0]}` with a default, or remove the key."
            )


def _try(call: OwnCall, function: Callable, arguments: Sequence[Any]) -> float:
    """A replicate on which the function fails, say a singular fit, is counted as lost."""
    try:
        return call.figures(function, arguments)["value"]
    except Exception:
        return np.nan
