"""The worker processes of one run on one machine. Any number of threads may call on them."""

import threading
from collections.abc import Mapping

from ..work import Reply, Setup, Task
from .worker import Worker


class WorkerPool:
    def __init__(self, setup: Setup, environment: Mapping[str, str]) -> None:
        self.setup, self.environment = setup, environment
        self.idle: list[Worker] = []
        self.busy: set[Worker] = set()
        self.is_closed = False
        self.lock = threading.Lock()

    def call(self, task: Task) -> Reply:
        worker = self.acquire(task)
        if worker is None:
            return Reply("interrupted", reason="the run was stopped")
        try:
            return worker.call(task)
        finally:
            self.release(worker)

    def acquire(self, task: Task) -> Worker | None:
        with self.lock:
            if self.is_closed:
                return None
            while self.idle and not self.idle[-1].suits(task):
                self.idle.pop().close()
            worker = self.idle.pop() if self.idle else Worker(self.setup, self.environment)
            self.busy.add(worker)
            return worker

    def release(self, worker: Worker) -> None:
        with self.lock:
            self.busy.remove(worker)
            if worker.ended.is_set():
                worker.close()
            else:
                self.idle.append(worker)

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
            for worker in self.busy:
                worker.kill()
            while self.idle:
                self.idle.pop().close()
