"""The researcher's own statistics and steps, as the analysis calls them."""

import ast
import hashlib
import math
import posixpath
import shutil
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
from ..execution.workers.failures import FOLDERS, ending
from ..own.process import OwnPlace, ask
from ..own.protocol import Message, failure_of, is_in_r, line_of, packed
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
        *,
        is_quiet: bool = False,
    ) -> None:
        self.folder, self.files, self.memory = folder and folder.resolve(), files, memory
        session = uuid.uuid4().hex
        self.place = self.folder and OwnPlace(session, self.folder, files, scratch, is_quiet)

    def figures(self, call: OwnCall, arguments: Sequence[Any]) -> dict[str, float]:
        self._require_place(call.own.function)
        if not call.own.blanks and any(undefined(argument).any() for argument in arguments):
            return {"value": math.nan}
        request = {"do": "statistic"} | call.request()
        return dict(self.reply(call.own.function, request, arguments, call.logical)["figures"])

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
        reply = self.reply(call.own.function, request, arguments, call.logical)
        values[wanted, 0] = reply["values"]
        return values

    def reply(
        self, target: str, request: Message, arrays: Sequence[Any], logical: Sequence[int]
    ) -> Message:
        """Call `file:function`, unless its answer is known. A failure raises Unavailable."""
        place = self._require_place(target)
        file, _, name = target.rpartition(":")
        described, blocks = packed(arrays)
        request = request | {"function": name, "arrays": described}
        if is_in_r(file):  # where x[flag] would take a 1 for the first element, and say nothing
            request["logical"] = list(logical)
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
            text = f"{target} failed: its process {ending(reply['ended'])}."
            return stated("own_code_failed", text)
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
        if is_in_r(file):
            _inspect_r(self._require_place(target), target, options)
            return
        try:
            nodes = list(ast.walk(ast.parse((self.folder / file).read_bytes(), file)))
        except (OSError, SyntaxError, ValueError) as error:
            detail = error.strerror if isinstance(error, OSError) else error
            raise BadInput(f"Cannot read {file} as Python: {detail}. Mend the file.") from None
        for module in _imported(nodes):
            if self._lacks_module(self.folder, file, module):
                raise BadInput(_unpinned(target, module))
        _check_defined(target, _defined(nodes))
        found = [n.args for n in nodes if isinstance(n, ast.FunctionDef) and n.name == name]
        if found and not found[0].kwarg:
            parameters = [each.arg for each in (*found[0].args, *found[0].kwonlyargs)]
            _check_options(target, parameters, options)


def _inspect_r(place: OwnPlace, target: str, options: Collection[str]) -> None:
    file, _, name = target.rpartition(":")
    if not shutil.which("Rscript"):
        raise BadInput(f"{target} needs R, and Rscript is not on the PATH. Install R, or add it.")
    try:
        outline = ask(place, file, {"do": "outline", "function": name, "arrays": []}, [])
    except OSError as error:
        raise BadInput(f"Cannot read {file} as R: {error.strerror}. Mend the file.") from None
    if "ended" in outline:
        raise BadInput(f"Rscript {ending(outline['ended'])} as it read {file}. See that R starts.")
    if "error" in outline:
        detail = outline["message"].partition("\n")[0]
        raise BadInput(f"Cannot read {file} as R: {detail}. Mend the file.")
    for other in outline["sourced"]:
        if posixpath.normpath(other) not in (file, *place.files):
            raise BadInput(
                f"{target} sources '{other}', and that is not pinned with it. Move what it needs "
                "into the one file, or list that file under `locks`, by its path in the study."
            )
    if outline["lacking"]:
        packages = ", ".join(f'"{package}"' for package in outline["lacking"])
        raise BadInput(
            f"{file} needs a package that R does not have here. In R, run "
            f"install.packages(c({packages})). Set R_LIBS if it is in a library of your own."
        )
    _check_defined(target, outline["defined"])
    if "..." not in outline["parameters"]:
        _check_options(target, outline["parameters"], options)


def _digest(file: Path, request: Message, blocks: Sequence[bytes]) -> str:
    digest = hashlib.sha256(with_lf(file.read_bytes()))
    if "figures" in request:  # stored answers are known by the list from before it had df2
        request = request | {"figures": [key for key in request["figures"] if key != "df2"]}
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


def _check_defined(target: str, defined: Sequence[str]) -> None:
    file, _, name = target.rpartition(":")
    if name not in defined:
        raise BadInput(f"{file} defines no function '{name}'.{nearest(name, defined)}")


def _check_options(target: str, parameters: Collection[str], options: Collection[str]) -> None:
    lacking = sorted(set(options).difference(parameters))
    if lacking:
        raise BadInput(
            f"The plan sets `{lacking[0]}`, and {target} would not know. Give the function a "
            f"parameter `{lacking[0]}` with a default, or remove the key."
        )
