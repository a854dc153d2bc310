"""Python loads this as a cell's program starts, from PYTHONPATH, in whatever environment.

It stops a program that is about to read or run a file of the study which is not pinned.
"""

import os
import sys
from types import TracebackType

from prereg_fence import Fence, is_inside  # pyright: ignore[reportMissingImports]

# The study's folder, the cell's copy of it, and the file in which to name what was reached.
ROOT, COPY, REPORT = (os.environ.get("PREREG_" + name, "") for name in ("STUDY", "COPY", "REACHED"))
NEEDED = tuple(filter(None, os.environ.get("PREREG_NEEDED", "").split(os.pathsep)))  # artifacts
FENCE = Fence(ROOT, COPY, NEEDED)


def watch(event: str, arguments: tuple) -> None:
    name = FENCE.crossed(event, arguments)
    if name:
        with open(REPORT, "wb") as report:
            report.write(os.fsencode(name))
        os._exit(1)


def note_exception(kind: type, error: BaseException, trace: TracebackType) -> None:
    """Name an uncaught exception's type, and its last line in the study's own code."""
    where, step = "", trace
    while step:
        path = os.path.realpath(step.tb_frame.f_code.co_filename)
        if is_inside(path, COPY) and os.path.isfile(path):
            name = os.path.relpath(path, COPY).replace(os.sep, "/")
            where = " in " + name + ", line " + str(step.tb_lineno)
        step = step.tb_next
    print_exception(kind, error, trace)
    with open(os.path.join(os.path.dirname(REPORT), "raised"), "wb") as report:
        report.write(os.fsencode(kind.__name__ + where))


print_exception = sys.excepthook
if REPORT:
    sys.excepthook = note_exception
if ROOT and hasattr(sys, "addaudithook"):
    sys.addaudithook(watch)

# The environment's own sitecustomize, if it has one, still runs.
sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
ours = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    sys.modules[__name__] = ours
    if error.name != __name__:
        raise
