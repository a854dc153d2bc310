"""A task's limits, held from outside its process."""

import time

import psutil

from ....spec.reasons import Reason, stated
from ..work import Task
from .processes import descendants, proportional, resident


class Watch:
    def __init__(self, task: Task, worker: psutil.Process, next_scan: float) -> None:
        self.task, self.worker = task, worker
        self.start = time.monotonic()
        # Short tasks share the worker's turns to scan; a program is looked for at once.
        self.next_scan = self.start if task.external else next_scan
        self.children: list[psutil.Process] = []
        self.peak = 0
        self.breach: Reason | None = None

    def seconds(self) -> float:
        return time.monotonic() - self.start

    def poll(self) -> None:
        self.scan()
        counted = self.children if self.task.external else [self.worker, *self.children]
        memory = resident(counted)
        if len(counted) > 1 and memory > (self.task.memory or memory):
            # Forked processes share pages, which the sum counts once for each of them.
            memory = proportional(counted) or memory
        self.note(memory)
        # The time that it takes to put away a program's artifacts is not the program's.
        if counted and self.task.seconds is not None and self.seconds() > self.task.seconds:
            reason = stated("time_limit", f"timed out after {self.task.seconds:g} s")
            self.breach = self.breach or reason

    def scan(self) -> None:
        """Listing children reads the whole process table, so it gets a small share of the time."""
        if time.monotonic() >= self.next_scan:
            start = time.thread_time()
            self.children = descendants(self.worker)
            # Our own tasks seldom start a process.
            pause = 50 if self.task.external or self.children else 500
            self.next_scan = time.monotonic() + pause * (time.thread_time() - start)

    def note(self, memory: int) -> None:
        self.peak = max(self.peak, memory)
        if self.task.memory is not None and self.peak > self.task.memory and not self.breach:
            self.breach = stated(
                "memory_limit",
                f"cap-limited: resident memory reached {self.peak / 2**20:,.0f} MiB, "
                f"over the cap of {self.task.memory / 2**20:,.0f} MiB",
            )
