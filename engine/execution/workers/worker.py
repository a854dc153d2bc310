"""One worker process, seen from outside."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

import psutil

from ....spec.errors import BadInput
from ....spec.reasons import stated
from ..work import Reply, Setup, Task
from .failures import OUTSIDE, ending
from .processes import descendants, kill, resident, session_of
from .watch import Watch

POLL_SECONDS = 0.02
GRACE_SECONDS = 3.0  # for a worker to hand in the log of a program that we have killed
# multiprocessing would run the caller's main module again, and -P keeps its folder off the path.
START = f"import sys; sys.path += sys.argv[1:]; from {__package__}.serve import main; main()"


class Worker:
    def __init__(self, setup: Setup, environment: Mapping[str, str]) -> None:
        self.child = subprocess.Popen(
            [
                sys.executable,
                f"-Xutf8={sys.flags.utf8_mode}",
                "-P",
                "-c",
                START,
                *import_paths(setup.root),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=setup.scratch,
            env={"PYTHONHASHSEED": "0", **environment},
            start_new_session=True,  # Ctrl-C reaches the client alone
        )
        self.process = psutil.Process(self.child.pid)
        self.setup: Setup | None = setup  # until it has been sent
        self.caps: set[int | None] = set()
        self.watch: Watch | None = None
        self.next_scan = 0.0
        self.lock = threading.RLock()
        self.ended = threading.Event()
        threading.Thread(target=self.supervise, daemon=True).start()

    def suits(self, task: Task) -> bool:
        """Memory left over from work under another cap must not count against this task."""
        if self.child.poll() is not None:
            return False
        if task.memory is None or task.external or self.caps <= {task.memory}:
            return True
        return resident([self.process]) < task.memory / 4

    def call(self, task: Task) -> Reply:
        request = pickle.dumps((task.function, task.arguments), pickle.HIGHEST_PROTOCOL)
        if self.setup is not None and not self.greet():
            return self.obituary()
        self.caps.add(task.memory)
        self.watch = watch = Watch(task, self.process, self.next_scan)
        try:
            reply = self.exchange((task.external, request))
        except (EOFError, OSError, pickle.UnpicklingError):
            reply = replace(self.obituary(), seconds=watch.seconds())
        with self.lock:
            self.watch, self.next_scan = None, watch.next_scan
        if isinstance(reply, Exception):
            raise reply
        watch.note(reply.peak_memory)
        if watch.breach:
            self.kill()
            reply = Reply("failed", reason=watch.breach, log=reply.log, seconds=watch.seconds())
        return replace(reply, peak_memory=watch.peak)

    def greet(self) -> bool:
        """Wait until the worker is up, so that starting it counts against no task's time."""
        setup, self.setup = self.setup, None
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            return self.exchange(setup) is None
        self.kill()
        if self.child.wait() not in OUTSIDE:
            raise BadInput(
                f"A worker could not start: it {ending(self.child.wait())}. "
                f"Check that prereg is installed for {sys.executable}."
            )
        return False

    def exchange(self, message: object) -> Reply | Exception:
        requests, replies = cast(tuple[IO[bytes], IO[bytes]], (self.child.stdin, self.child.stdout))
        # Wrapped once more, so that the worker can read it without importing what it names.
        pickle.dump(pickle.dumps(message, pickle.HIGHEST_PROTOCOL), requests)
        requests.flush()
        return pickle.load(replies)

    def obituary(self) -> Reply:
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(GRACE_SECONDS)  # its own exit code, not that of our kill
        self.kill()
        code = self.child.wait()
        if code in OUTSIDE:
            reason = stated("interrupted", f"the worker {ending(code)} from outside")
            return Reply("interrupted", reason=reason)
        return Reply("failed", reason=stated("failed", f"the worker crashed: it {ending(code)}"))

    def supervise(self) -> None:
        deadline = None
        while not self.ended.wait(POLL_SECONDS):
            with self.lock:
                if not (watch := self.watch):
                    continue
                # What it has forked may hold the pipe open, so its death must be looked for.
                if self.child.poll() is not None:
                    return self.kill()
                watch.poll()
                if watch.breach:
                    deadline = deadline or time.monotonic() + GRACE_SECONDS
                    kill(descendants(self.process))
                    if not watch.task.external or time.monotonic() > deadline:
                        self.kill()
        return None

    def kill(self) -> None:
        """End the process and all that it has started."""
        with self.lock:
            if self.ended.is_set():
                return
            family = descendants(self.process) + (self.watch.children if self.watch else [])
            kill([self.process, *family])  # itself first, or it would report its program as failed
            kill(session_of(self.child.pid))
            self.ended.set()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self.child:
            pass  # closes the pipes and reaps the process


def import_paths(root: Path) -> list[str]:
    """What a notebook may have added to its path, but never the study's folder."""
    own = {os.path.realpath(root), os.path.realpath(os.curdir)}
    return [os.path.abspath(path) for path in sys.path if os.path.realpath(path) not in own]
