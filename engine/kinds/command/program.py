"""One run of the program, inside a worker."""

import errno
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import IO, cast

from ....spec.errors import BadInput, Refused
from ....spec.kinds.command import CommandExperiment
from ....spec.plan.cells import Cell
from ....spec.plan.experiment import Factors
from ....spec.reasons import Private, Reason
from ...execution.live_log import LiveLog, live_log
from ...execution.work import CellFailed, Measured, Setup
from ...execution.workers.failures import MACHINE_FAULTS, OUTSIDE, ending, hide_paths, rename_folder
from ...execution.workers.processes import has_children, kill_children
from ...own.folder import fence_variables
from .environment import activated, during, home_of, packages_in
from .folder import filled
from .handover import check_needs, keep_artifacts, lay_needs, make_room, output_file, values_of
from .log import Log
from .output import read_rows
from .own_output import read_own_output

KILLED = (-9, -15, 128 + 9, 128 + 15)  # SIGKILL and SIGTERM, also as a shell passes them on
LAST_LINES = 10  # of the log, searched for the name of a file that the program missed
# A scheduler signals a job's processes one by one. If this worker is next, the cell has not failed.
STOP_SECONDS = 0.5
REACHED = "reached"  # beside the cell's folder; `own/site/sitecustomize.py` writes it
RAISED = "raised"  # likewise
OUTPUT = "output.json"  # likewise
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run_program(setup: Setup, cell: Cell) -> Measured:
    experiment = cast(CommandExperiment, setup.plan.experiments[cell.experiment])
    home = home_of(setup.root, experiment.environment) if experiment.environment else None
    given, own = setup.given.get(cell.key, {}), setup.constants(cell.experiment) | cell.factors
    values = own | values_of(given)
    with (
        tempfile.TemporaryDirectory(dir=setup.scratch, ignore_cleanup_errors=True) as place,
        filled(folder := Path(place, "study"), setup, experiment, cell),
    ):
        lay_needs(folder, setup, given)
        old = make_room(folder, experiment, values)
        registered = {k: experiment.fill(v, values) for k, v in experiment.variables.items()}
        variables = activated(home) | registered | {"PREREG_CELL": json.dumps(own)}
        before = packages_in(home, variables) if home else {}
        arguments = experiment.arguments(values)
        code, log = call(
            arguments, folder, guarded(setup, folder, cell, variables), live_log(setup, cell)
        )
        log = hide_paths(rename_folder(rename_folder(log, folder, "."), place, ".."), setup)
        check_needs(setup, given)
        require_pinned(cell, folder.with_name(REACHED))
        try:
            if code:
                require_room(cell, code, log)
                raise CellFailed(crash(code, log, setup.root, folder))
            return Measured(
                {"rows": rows_of(setup, folder, experiment, values, old)},
                log=log or None,
                artifacts=keep_artifacts(folder, setup, experiment, cell, values),
                libraries=during(before, packages_in(home, variables)) if home else None,
            )
        except CellFailed as failed:
            raise CellFailed(failed.reason, log or None) from None


def rows_of(
    setup: Setup, folder: Path, experiment: CommandExperiment, values: Factors, old: list[str]
) -> list[dict]:
    if experiment.output is None:
        return read_rows(folder.with_name(OUTPUT), experiment)
    rows = read_own_output(folder, output_file(folder, experiment, values, old), experiment)
    # A label may be the whole path of an input, which would describe this machine.
    places = (folder, folder.resolve(), setup.root, setup.root.resolve())
    starts = tuple(os.path.join(place, "") for place in places)
    for row, name in product(rows, experiment.labels):
        if row[name] and row[name].startswith(starts):
            row[name] = row[name].removeprefix(next(filter(row[name].startswith, starts)))
    return rows


def guarded(setup: Setup, folder: Path, cell: Cell, variables: Mapping[str, str]) -> dict[str, str]:
    needed = [setup.root / g.folder for g in setup.given.get(cell.key, {}).values() if g.folder]
    # An entry inside the study would lead to code that is not pinned.
    paths = rename_folder(variables.get("PYTHONPATH", ""), setup.root, str(folder))
    return {
        "PYTHONUNBUFFERED": "1",  # so that the log of a program that is killed holds its last words
        **variables,
        **fence_variables(setup.root, folder, folder.with_name(REACHED), paths),
        "PREREG_OUTPUT": str(folder.with_name(OUTPUT)),
        "PREREG_NEEDED": os.pathsep.join(map(os.path.realpath, needed)),
    }


def require_pinned(cell: Cell, report: Path) -> None:
    if report.exists():
        file = Path(os.fsdecode(report.read_bytes())).as_posix()
        raise Refused(
            f"The program of {cell.experiment} reaches {file}, which is in the study but not "
            "pinned; an absolute path or `pip install -e` leads there. List the file or its "
            f"folder under `experiments.{cell.experiment}.code`, or name its entry under `data`: "
            "in a locked plan, with `prereg addendum`."
        )


def call(
    arguments: list[str], folder: Path, variables: dict[str, str], live: LiveLog | None
) -> tuple[int, str]:
    with start(arguments, folder, variables) as process:
        log = Log(cast(IO[bytes], process.stdout), live)
        if process.wait() in OUTSIDE:
            time.sleep(STOP_SECONDS)
        if has_children():
            kill_children()
        return process.returncode, log.text()


def start(arguments: list[str], folder: Path, variables: dict[str, str]) -> subprocess.Popen[bytes]:
    name = arguments[0]
    program = folder / name if os.path.dirname(name) else shutil.which(name, path=variables["PATH"])
    if program is None:
        raise BadInput(f"The program '{name}' is not found. Install it, or put it on PATH.")
    try:
        return subprocess.Popen(
            [program, *arguments[1:]],
            cwd=folder,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=0 if os.name == "posix" else None,  # a script's `kill 0` spares us
        )
    except OSError as error:
        if error.errno in MACHINE_FAULTS:
            raise
        raise BadInput(
            f"The program '{name}' cannot be started: {error.strerror}. "
            "Check that it is executable, and that the interpreter on its first line exists."
        ) from None


def require_room(cell: Cell, code: int, log: str) -> None:
    """A full disk is no fault of the cell, and would fail all that follow it."""
    killed = -code == getattr(signal, "SIGXFSZ", None)
    last = os.strerror(errno.EFBIG) if killed else log.strip().rpartition("\n")[2]
    for number in NO_ROOM:
        if os.strerror(number) in last:
            raise OSError(number, os.strerror(number), f"the program of {cell}")


def crash(code: int, log: str, root: Path, folder: Path) -> Reason:
    lines = [line.strip()[:300] for line in log.splitlines() if line.strip()][-LAST_LINES:]
    said = lines[-1] if lines else ""
    if file := missed(lines, root, folder):
        said = (
            f"{said.removesuffix('.')}. {file} is in the study but not pinned, so the program "
            "cannot see it: list it under `code`, or name its entry under `data`."
        )
    report = folder.with_name(RAISED)
    raised = f" ({report.read_text('utf-8', 'replace')})" if report.is_file() else ""
    return Reason(
        "killed" if code in KILLED else "failed",
        "the program {ending}{quote}",
        ending=ending(code),
        quote=Private("program", f": {said}" if said else "", instead=raised),
    )


def missed(lines: list[str], root: Path, folder: Path) -> str | None:
    """A file of the study that the last lines name, and that the cell's folder lacks."""
    text = "\n".join(reversed(lines))
    modules = [m.replace(".", "/") for m in re.findall(r"No module named '?([\w.]+)", text)]
    words = re.findall(r"[\w./-]+\.\w+", text)
    # An import or an include is looked for beside the file that asks for it.
    for base in [Path(), *(path.relative_to(folder) for path in folder.glob("*/"))]:
        for name in [*(f"{module}.py" for module in modules), *modules, *words]:
            path = os.path.normpath(base / name)
            inside = not path.startswith((".", os.sep))
            if inside and os.path.exists(root / path) and not os.path.exists(folder / path):
                return Path(path).as_posix()
    return None
