"""The Rscript that serves all R functions. The process for own functions starts and ends it."""

import os
import shutil
import subprocess
import threading
import uuid
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, cast

from ..confinement import SEED
from .wire import encoded, read_value

HOME = Path(__file__).parent
VARIABLES = {"LANGUAGE": "en", "TZ": "UTC", "R_DEFAULT_PACKAGES": ""}


class RscriptEnded(Exception):
    """Its argument is the return code."""


class Rscript:
    """Values cross in two files. A line on each pipe says that the file is ready."""

    def __init__(self, scratch: Path) -> None:
        self.request, self.reply = scratch / "request", scratch / "reply"
        self.done = uuid.uuid4().hex
        program = shutil.which("Rscript")
        if program is None:
            raise FileNotFoundError("R is not installed, or Rscript is not on the PATH")
        given = [HOME, self.request, self.reply, self.done, str(SEED % 2**31)]
        self.child = subprocess.Popen(
            [program, "--vanilla", HOME / "serve.R", *given],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=scratch,
            env=os.environ | VARIABLES | {"TMPDIR": str(scratch)},
        )
        self.news: SimpleQueue[int | None] = SimpleQueue()  # None for a reply, or the return code
        threading.Thread(target=self._listen, daemon=True).start()
        # A program that R has started may hold the pipe open after R has ended.
        threading.Thread(target=lambda: self.news.put(self.child.wait()), daemon=True).start()

    def _listen(self) -> None:
        """Drop all that R prints, which may quote the data."""
        for line in cast(IO[bytes], self.child.stdout):
            if line.strip() == self.done.encode():
                self.news.put(None)

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        self.request.write_bytes(encoded(request))
        with suppress(OSError):  # it has ended, which is the next news
            os.write(cast(IO[bytes], self.child.stdin).fileno(), b"\n")
        code = self.news.get()
        if code is not None:
            raise RscriptEnded(code)
        with self.reply.open("rb") as file:
            return read_value(file)
