"""The worker processes of one run on one machine. Any number of threads may call on them."""

import threading
from collections import defaultdict
from collections.abc import Mapping

from ....spec.reasons import stated
from ..work import Reply, Setup, Task
from .devices import DEVICE_VARIABLE
from .worker import Worker


class WorkerPool:
    def __init__(self, setup: Setup, environment: Mapping[str, str]) -> None:
        self.setup, self.environment = setup, environment
        self.idle: defaultdict[str | None, list[Worker]] = defaultdict(list)  # by device
        self.busy: set[Worker] = set()
        self.is_closed = False
        self.lock = threading.Lock()

    def call(self, task: Task, device: str | None = None) -> Reply:
        worker = self.acquire(task, device)
        if worker is None:
            return Reply("interrupted", reason=stated("interrupted", "the run was stopped"))
        try:
            return worker.call(task)
        finally:
            self.release(worker, device)

    def acquire(self, task: Task, device: str | None) -> Worker | None:
        """CUDA reads the variable once, so a process stays with its device."""
        with self.lock:
            if self.is_closed:
                return None
            idle, given = self.idle[device], {DEVICE_VARIABLE: device} if device else {}
            while idle and not idle[-1].suits(task):
                idle.pop().close()
            worker = idle.pop() if idle else Worker(self.setup, {**self.environment, **given})
            self.busy.add(worker)
            return worker

    def release(self, worker: Worker, device: str | None) -> None:
        with self.lock:
            self.busy.remove(worker)
            if worker.ended.is_set():
                worker.close()
            else:
                self.idle[device].append(worker)

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
            for worker in self.busy:
                worker.kill()
            while self.idle:
                for worker in self.idle.popitem()[1]:
                    worker.close()
