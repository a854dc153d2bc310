"""Python loads this as a cell's program starts, from PYTHONPATH, in whatever environment.

It stops a program that is about to run a file of the study which is not pinned, as an editable
install or a line with `sys.path` lets it. It must work in any Python, and without prereg.
"""

import os
import sys
from types import TracebackType

# The study's folder, the cell's copy of it, and the file in which to name what was reached.
ROOT, COPY, REPORT = (os.environ.get("PREREG_" + name, "") for name in ("STUDY", "COPY", "REACHED"))
# An artifact of an earlier stage may be code.
OWN = [COPY, *filter(None, os.environ.get("PREREG_NEEDED", "").split(os.pathsep))]


def is_inside(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


def is_installed(path: str) -> bool:
    """An environment may lie in the study's folder."""
    homes = [os.path.realpath(home) for home in (sys.prefix, sys.base_prefix)]
    is_in_home = any(is_inside(path, home) and is_inside(home, ROOT) for home in homes)
    return is_in_home or bool({"site-packages", "dist-packages"} & set(path.split(os.sep)))


def watch(event: str, arguments: tuple) -> None:
    if event not in ("exec", "import"):  # the second names a file only for a compiled module
        return
    file = getattr(arguments[0], "co_filename", None) if event == "exec" else arguments[1]
    path = os.path.realpath(file) if isinstance(file, str) and os.path.isfile(file) else ""
    is_own = any(is_inside(path, folder) for folder in OWN)
    if is_inside(path, ROOT) and not is_own and not is_installed(path):
        name = os.path.relpath(path, ROOT)
        if not os.path.exists(os.path.join(COPY, name)):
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
