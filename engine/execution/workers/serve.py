"""The inside of a worker: read a task, call it, write the reply."""

import ctypes
import os
import pickle
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import BinaryIO

from ....spec.errors import PreregError
from ...pipes import take_pipes
from ..work import Reply, Setup
from .failures import failure
from .peak import Peak

PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    # Python would raise it inside the task, as if the task had failed.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    requests, replies = take_pipes()
    if sys.platform == "linux":
        # A process that a task daemonises becomes our child, and so can be found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    inbox: SimpleQueue[bytes] = SimpleQueue()
    try:
        setup = pickle.loads(pickle.load(requests))
    except (EOFError, pickle.UnpicklingError):
        return
    threading.Thread(target=listen, args=(requests, inbox, setup), daemon=True).start()
    try:
        send(replies, None)
        while True:
            send(replies, answer(setup, inbox.get()))
    except BrokenPipeError:
        leave(setup)


def listen(requests: BinaryIO, inbox: SimpleQueue[bytes], setup: Setup) -> None:
    """The pipe closes however the client ends, by SIGKILL too."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    leave(setup)


def leave(setup: Setup) -> None:
    """A client that ends in good order kills us first. This one could not clear up."""
    from .processes import kill_children

    try:
        kill_children()
        shutil.rmtree(setup.scratch, ignore_errors=True)
    finally:
        os._exit(0)


def send(pipe: BinaryIO, message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def answer(setup: Setup, request: bytes) -> Reply | Exception:
    external, call = pickle.loads(request)
    peak, start = Peak(external), time.perf_counter()
    try:
        reply = attempt(setup, call)
    except PreregError as error:
        # A subclass may not survive pickling; what matters is its exit code and its text.
        return next(k for k in type(error).__mro__ if k.__module__ == PreregError.__module__)(
            str(error)
        )
    except OSError as error:
        return OSError(error.errno, error.strerror or str(error), error.filename)
    return replace(reply, seconds=time.perf_counter() - start, peak_memory=peak.read())


def attempt(setup: Setup, call: bytes) -> Reply:
    try:
        function, arguments = pickle.loads(call)
        return Reply("complete", pickle.dumps(function(setup, *arguments), pickle.HIGHEST_PROTOCOL))
    except BaseException as error:  # sys.exit() in a task is that task's failure
        return failure(error, setup)
