"""The process for own functions, seen from outside. One serves all calls of a command."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, NamedTuple, cast

import psutil

from ..execution.workers.failures import rename_folder
from ..execution.workers.processes import descendants, kill, session_of
from ..execution.workers.worker import import_paths
from .folder import fence_variables, lay_out
from .lifetime import AT_THE_END
from .protocol import Message, line_of

POLL_SECONDS = 0.1
START = (
    f"import sys; sys.path += sys.argv[2:]; from {__package__}.serve import main; main(sys.argv[1])"
)
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class OwnPlace(NamedTuple):
    """Where one analysis runs its functions."""

    session: str
    root: Path
    files: Collection[str]  # that a function may read besides its own
    scratch: Path | None  # of a simulation, which also keeps to one thread
    is_quiet: bool = False  # what its functions print is dropped


class OwnProcess:
    def __init__(self, place: OwnPlace) -> None:
        self.made_for = _conditions(place)
        self.scratch = Path(tempfile.mkdtemp(prefix="prereg-", dir=place.scratch)).resolve()
        variables = os.environ | {"PYTHONHASHSEED": "0"}
        if place.scratch:  # sums in a BLAS library depend on the number of threads
            variables |= dict.fromkeys(THREADS, "1")
        options = [f"-Xutf8={sys.flags.utf8_mode}", "-P", "-c", START]
        self.child = subprocess.Popen(
            [sys.executable, *options, self.scratch, *import_paths(place.root)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if place.is_quiet else None,
            cwd=self.scratch,
            env=variables,
            start_new_session=True,  # Ctrl-C reaches the client alone
        )
        self.process = psutil.Process(self.child.pid)
        self.session = ""
        self.places: dict[str, Message] = {}  # of the session, by the function's file
        self.replies: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with cast(IO[bytes], self.child.stdout) as pipe:
            for line in pipe:
                if line.endswith(b"\n"):
                    self.replies.put(line)

    def suits(self, place: OwnPlace) -> bool:
        """Tell whether it can go on. A notebook may move to another study, or set variables."""
        if self.child.poll() is not None:
            return False
        is_same_session = place.session == self.session
        return is_same_session or self.made_for == _conditions(place)

    def call(
        self, place: OwnPlace, file: str, request: Message, blocks: Sequence[bytes]
    ) -> Message:
        where = self._laid_out(place, file)
        folder, report = where["folder"], Path(where["variables"]["PREREG_REACHED"])
        pipe = cast(IO[bytes], self.child.stdin)
        with suppress(OSError):  # it has died, which `_reply` finds
            pipe.writelines([line_of(request | {"place": where}), *blocks])
            pipe.flush()
        reply = self._reply()
        if report.exists():
            reply = {"unpinned": Path(os.fsdecode(report.read_bytes())).as_posix()}
            report.unlink()
        if "message" in reply:
            reply["message"] = rename_folder(reply["message"], folder, ".")
        return reply

    def _laid_out(self, place: OwnPlace, file: str) -> Message:
        """Give a request's `place`. The folder is filled once in each session."""
        if place.session != self.session:
            for where in self.places.values():
                shutil.rmtree(where["folder"].parent, ignore_errors=True)
            self.session, self.places = place.session, {}
        if file not in self.places:
            folder = Path(tempfile.mkdtemp(dir=self.scratch), "study")
            lay_out(place.root, file, place.files, folder)
            report, python_path = folder.with_name("reached"), os.environ.get("PYTHONPATH", "")
            variables = fence_variables(place.root, folder, report, python_path)
            where = {"session": place.session, "root": place.root, "folder": folder, "file": file}
            self.places[file] = where | {"variables": variables}
        return self.places[file]

    def _reply(self) -> Message:
        """Wait in turns: Ctrl-C ends no read on Windows, and a forked child may hold the pipe."""
        while self.child.poll() is None:
            with suppress(Empty):
                return json.loads(self.replies.get(timeout=POLL_SECONDS))
        self.close()
        return {"ended": self.child.returncode}

    def close(self) -> None:
        """End the process and all that it has started."""
        kill([self.process, *descendants(self.process)])
        kill(session_of(self.child.pid))
        self.child.wait()
        with suppress(OSError):
            cast(IO[bytes], self.child.stdin).close()
        shutil.rmtree(self.scratch, ignore_errors=True)


def _conditions(place: OwnPlace) -> tuple:
    """List what a process is started with."""
    return place.root, place.scratch, place.is_quiet, dict(os.environ)


RUNNING: list[OwnProcess] = []  # at most one
TURN = threading.Lock()


def ask(place: OwnPlace, file: str, request: Message, blocks: Sequence[bytes]) -> Message:
    """Send a request. If the process dies of it, the reply has its return code as `ended`."""
    with TURN:
        if not (RUNNING and RUNNING[0].suits(place)):
            stop()
            RUNNING.append(OwnProcess(place))
            AT_THE_END.callback(stop)
        try:
            return RUNNING[0].call(place, file, request, blocks)
        except BaseException:  # Ctrl-C, above all
            stop()
            raise


@atexit.register
def stop() -> None:
    while RUNNING:
        RUNNING.pop().close()
