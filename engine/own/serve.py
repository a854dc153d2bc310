"""The inside of the process for own functions: read a request, call the function, reply."""

import os
import shutil
import sys
import threading
import traceback
import warnings
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import IO

from ..pipes import take_pipes
from . import calls
from .confinement import Generators, OwnFile, Unpinned
from .protocol import Message, is_in_r, line_of, read_request
from .r.translation import RFunctions

CALLS = {"statistic": calls.statistic, "replicates": calls.replicates, "step": calls.step}


class OwnSession:
    """The files that one analysis has loaded."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.generators = Generators()
        self.files: dict[str, OwnFile] = {}
        self.modules: dict[str, ModuleType] = {}

    def answer(self, request: Message) -> Message:
        place = request["place"]
        name = place["file"]
        if name not in self.files:
            self.files[name] = OwnFile(Path(place["root"]), Path(place["folder"]), name)
        os.environ.update(place["variables"])  # for a Python that the function starts
        file = self.files[name]
        try:
            with file.running(), warnings.catch_warnings(action="ignore", record=True):
                if name not in self.modules:
                    with self.generators.loading():
                        self.modules[name] = file.load("prereg_own_statistic")
                self.generators.seed()
                function = getattr(self.modules[name], request["function"])
                return CALLS[request["do"]](function, request)
        except Unpinned as unpinned:
            return {"unpinned": unpinned.args[0]}
        except BaseException as error:  # sys.exit() too is that function's failure
            frames = traceback.walk_tb(error.__traceback__)
            lines = [line for frame, line in frames if frame.f_code.co_filename == str(file.path)]
            line = lines[-1] if lines else None
            return {"error": type(error).__name__, "message": str(error), "line": line}


def main(scratch: str) -> None:
    requests, replies = take_pipes()
    inbox: SimpleQueue[Message] = SimpleQueue()
    threading.Thread(target=listen, args=(requests, inbox, scratch), daemon=True).start()
    session, in_r = OwnSession(""), RFunctions(Path(scratch))
    while True:
        request = inbox.get()
        if request["place"]["session"] != session.name:
            session = OwnSession(request["place"]["session"])
        server = in_r if is_in_r(request["place"]["file"]) else session
        reply = line_of(server.answer(request))
        with suppress(OSError, ValueError):
            sys.stderr.flush()
        with suppress(OSError):  # the client has gone, and `listen` is clearing up
            replies.write(reply)
            replies.flush()


def listen(requests: IO[bytes], inbox: SimpleQueue[Message], scratch: str) -> None:
    """Take requests until the pipe closes, as it does however the client ends; then leave."""
    try:
        while True:
            inbox.put(read_request(requests))
    finally:
        try:
            import psutil

            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
            shutil.rmtree(scratch, ignore_errors=True)
        finally:
            os._exit(0)
