"""Whole processes, timed as a user would start them."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

PREREG = shutil.which("prereg", path=os.path.dirname(sys.executable))
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Ada"), ("EMAIL", "ada@example.org"))
}


class Cost(NamedTuple):
    seconds: float
    mebibytes: float  # of the largest process; never less than the caller's own peak


def call(folder, *command, feed=b"", expect=0):
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as said:
        given.write(feed)
        given.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=ENV, stdin=given, stdout=said, stderr=said
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        said.seek(0)
        assert process.returncode == expect, said.read().decode()[-2000:]
    return Cost(seconds, usage.ru_maxrss / 1024)
