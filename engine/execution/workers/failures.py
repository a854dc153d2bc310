"""Which exceptions fail a cell, and how they are put on record."""

import errno
import os
import re
import signal
import sys
import tempfile
import traceback
from pathlib import Path

from ....spec.errors import PreregError
from ....spec.reasons import quoting
from ..work import CellFailed, Reply, Setup

REASON_LENGTH = 1000
MACHINE_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.EIO}
# Return codes after a signal from a user or a batch scheduler, which is no fault of the cell.
STOPS = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2")
OUTSIDE = {-number for number in signal.Signals if number.name in STOPS}
# The folders of an absolute path, but not those of a URL or a fraction.
FOLDERS = re.compile(r"(?:(?<![^\s'\"(\[=,`])|(?<=file://))(?:[A-Z]:)?[/\\](?:[\w.@+~-]+[/\\])+")


def failure(error: BaseException, setup: Setup) -> Reply:
    """The failure that an exception stands for. One that is no fault of the cell is raised."""
    if isinstance(error, PreregError) or (isinstance(error, OSError) and is_ours(error, setup)):
        raise error
    if isinstance(error, CellFailed):
        reason, log = error.reason, error.log
    else:
        reason = quoting("failed", type(error).__name__, error)
        log = "".join(traceback.format_exception(error))
    reason = reason.with_texts(lambda text: hide_paths(text, setup)[:REASON_LENGTH])
    return Reply("failed", reason=reason, log=log and hide_paths(log, setup))


def is_ours(error: OSError, setup: Setup) -> bool:
    """A file that the study's own code fails to open is that code's fault; a full disk is not."""
    pinned = {setup.root / file for files in setup.pins.values() for file in files}
    sources = (
        Path(frame.f_code.co_filename) for frame, _ in traceback.walk_tb(error.__traceback__)
    )
    # The study's own code runs from a copy in the scratch folder.
    scratch = setup.scratch.resolve()
    is_studys = any(source in pinned or source.is_relative_to(scratch) for source in sources)
    return error.errno in MACHINE_FAULTS or not is_studys


def hide_paths(text: str, setup: Setup) -> str:
    """Stored text is published, so it must not describe this machine or name its user."""
    if "/" in text or "\\" in text:
        places = [
            (setup.scratch, "<scratch>"),
            (sys.prefix, "<python>"),
            (sys.base_prefix, "<python>"),
            (setup.root, "."),
            (os.path.expanduser("~"), "~"),
            (tempfile.gettempdir(), "<tmp>"),
        ]
        for folder, name in sorted(places, key=lambda place: -len(str(place[0]))):
            text = rename_folder(text, folder, name)
        text = FOLDERS.sub(".../", text)
    return text.encode(errors="replace").decode()  # a lone surrogate could not be stored


def rename_folder(text: str, folder: Path | str, name: str) -> str:
    for spelling in sorted({str(folder), os.path.realpath(folder)}, key=len, reverse=True):
        if os.path.dirname(spelling) != spelling and spelling in text:
            text = re.sub(rf"(?<![\w.>~]){re.escape(spelling)}(?![\w-])", lambda _: name, text)
    return text


def ending(code: int) -> str:
    """How a process ended, from its return code."""
    if code >= 0:
        return f"exited with code {code}"
    return f"was ended by signal {-code} ({signal.strsignal(-code)})"
