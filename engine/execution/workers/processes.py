"""Finding and ending all that a worker has started."""

import os
from collections.abc import Iterable
from contextlib import suppress

import psutil


def descendants(process: psutil.Process) -> list[psutil.Process]:
    try:
        return process.children(recursive=True)
    except psutil.Error:
        return []


def session_of(leader: int) -> list[psutil.Process]:
    """A dead worker has no children any more, but they are still in its session."""
    members = []
    for pid in psutil.pids() if hasattr(os, "getsid") else ():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == leader:
                members.append(psutil.Process(pid))
    return members


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def resident(processes: Iterable[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def proportional(processes: Iterable[psutil.Process]) -> int:
    """Resident memory with shared pages counted once, where the system can tell. It is slow."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += getattr(process.memory_full_info(), "pss", 0)
    return total


def kill_children() -> None:
    """In a worker, which adopts orphans: those of a killed child turn up in the next round."""
    me = psutil.Process()
    for _ in range(10):
        if not (children := descendants(me)):
            return
        kill(children)
        psutil.wait_procs(children, timeout=0.2)


def has_children() -> bool:
    """A hundred times as quick as listing them."""
    if not hasattr(os, "WNOHANG"):
        return True
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True
