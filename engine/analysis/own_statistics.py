"""The researcher's own statistics and steps, as the analysis calls them."""

import ast
import hashlib
import math
import uuid
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ...guard.files import with_lf
from ...spec.compiled.deciding import Unavailable
from ...spec.errors import BadInput
from ...spec.reasons import Private, Reason, stated
from ...spec.spelling import nearest
from ..arrays import undefined
from ..execution.workers.failures import FOLDERS
from ..own.process import OwnPlace, ask
from ..own.protocol import Message, line_of, packed
from .own_calls import OwnCall

FAILURES = {"error", "unpinned", "ended"}
HOW_TO_PIN = "List it under `locks`: in a locked plan, with `prereg addendum`."


class AnswerMemory(Protocol):
    """The replies that were given before, by the digest of the call."""

    def recall(self, call: str) -> Message | None: ...

    def keep(self, call: str, reply: Message) -> None: ...


class OwnCode:
    """`folder` is the study's, or None where its code may not run. That code can read `files`."""

    def __init__(
        self,
        folder: Path | None,
        files: Collection[str] = (),
        memory: AnswerMemory | None = None,
        scratch: Path | None = None,
    ) -> None:
        self.folder, self.files, self.memory = folder and folder.resolve(), files, memory
        self.place = self.folder and OwnPlace(uuid.uuid4().hex, self.folder, files, scratch)

    def figures(self, call: OwnCall, arguments: Sequence[Any]) -> dict[str, float]:
        self._require_place(call.own.function)
        if not call.own.blanks and any(undefined(argument).any() for argument in arguments):
            return {"value": math.nan}
        request = {"do": "statistic"} | call.request()
        return dict(self.reply(call.own.function, request, arguments)["figures"])

    def apply(self, call: OwnCall, arguments: Sequence[Any]) -> np.ndarray:
        """Give its value on the data, or on each replicate."""
        replicates = max((len(a) for a in arguments if np.ndim(a) == 2), default=0)
        if not replicates:
            return np.array([self.figures(call, arguments)["value"]])
        has_blank = np.zeros(replicates, bool)
        if not call.own.blanks:
            for argument in arguments:
                has_blank |= undefined(argument).any(axis=1 if np.ndim(argument) == 2 else None)
        wanted = np.flatnonzero(~has_blank)
        request = {"do": "replicates", "wanted": wanted.tolist()} | call.request()
        values = np.full((replicates, 1), np.nan)
        values[wanted, 0] = self.reply(call.own.function, request, arguments)["values"]
        return values

    def reply(self, target: str, request: Message, arrays: Sequence[Any]) -> Message:
        """Call `file.py:function`, unless its answer is known. A failure raises Unavailable."""
        place = self._require_place(target)
        file, _, name = target.rpartition(":")
        described, blocks = packed(arrays)
        request = request | {"function": name, "arrays": described}
        try:
            call = _digest(place.root / file, request, blocks) if self.memory else ""
            known = self.memory.recall(call) if self.memory else None
            reply = known or ask(place, file, request, blocks)
        except FileNotFoundError as error:
            reply = failure_of(error)
        else:
            # A failure is not kept: its cause, such as a missing library, may go.
            if self.memory and not known and FAILURES.isdisjoint(reply):
                self.memory.keep(call, reply)
        if not FAILURES.isdisjoint(reply):
            raise Unavailable(self.failure(target, reply))
        return reply

    def _require_place(self, target: str) -> OwnPlace:
        if self.place is None:
            text = f"{target} was not run: it needs the study's own code."
            raise Unavailable(stated("needs_own_code", text))
        return self.place

    def failure(self, target: str, reply: Message) -> Reason:
        if "ended" in reply:
            return stated("own_code_failed", f"{target} failed: its process {reply['ended']}.")
        if "unpinned" in reply:
            return Reason(
                "own_code_failed",
                "{target} reaches {file} in the study's folder, and that is not pinned with it. "
                + HOW_TO_PIN,
                target=target,
                file=Private("program", reply["unpinned"], instead="a file"),
            )
        message = reply["message"].replace(str(self.folder), ".").replace(str(Path.home()), "~")
        quote = f": {FOLDERS.sub('.../', message)[:300]}"
        return Reason(
            "own_code_failed",
            "{target} failed{place}: {kind}{message}",
            target=target,
            place=f" at line {reply['line']}" if reply["line"] else "",
            kind=reply["error"],
            message=Private("program", quote, instead="."),
        )

    def _lacks_module(self, folder: Path, file: str, name: str) -> bool:
        """Tell whether an import means a file of the study that the function is not given."""
        head = name.partition(".")[0]
        for home in (Path(), Path(file).parent) if head else ():
            for module in (home / f"{head}.py", home / head / "__init__.py"):
                if (folder / module).is_file() and module.as_posix() not in self.files:
                    return True
        return False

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
            if self._lacks_module(self.folder, file, module):
                raise BadInput(_unpinned(target, module))
        if name not in (defined := _defined(nodes)):
            raise BadInput(f"{file} defines no function '{name}'.{nearest(name, defined)}")
        _check_options(target, nodes, options)


def failure_of(error: Exception) -> Message:
    return {"error": type(error).__name__, "message": str(error), "line": None}


def _digest(file: Path, request: Message, blocks: Sequence[bytes]) -> str:
    digest = hashlib.sha256(with_lf(file.read_bytes()))
    for part in (line_of(request), *blocks):
        digest.update(part)
    return digest.hexdigest()


def _unpinned(target: str, module: str) -> str:
    return (
        f"{target} imports '{module}' from the study's folder, and that is not pinned with it. "
        "Move what it needs into the one file, or list that module under `locks`."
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
