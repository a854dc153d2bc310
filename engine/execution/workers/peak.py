"""A task's peak memory, by the kernel's own record, which misses no spike between two polls."""

import sys
from contextlib import suppress


class Peak:
    def __init__(self, external: bool) -> None:
        self.external = external
        self.before = children_peak() if external else 0
        self.is_reset = False
        with suppress(OSError), open("/proc/self/clear_refs", "wb", buffering=0) as file:
            self.is_reset = bool(file.write(b"5"))

    def read(self) -> int:
        """Bytes, or 0 where the system cannot tell; the polls from outside then stand alone."""
        if not self.is_reset:
            return 0
        if not self.external:
            return own_peak()
        # The record covers all children so far, and a child inherits its parent's peak.
        peak = children_peak()
        return peak if peak > max(self.before, own_peak() + 2**20) else 0


def own_peak() -> int:
    with open("/proc/self/status", "rb", buffering=0) as file:
        return int(file.read(2**16).partition(b"VmHWM:")[2].split(None, 1)[0]) * 1024


def children_peak() -> int:
    if sys.platform != "linux":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
