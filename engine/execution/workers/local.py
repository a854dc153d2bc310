"""Workers on this machine: a thread hands tasks to each process, and waits for it."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..work import Reply, Setup, Task
from .devices import Devices
from .pool import WorkerPool


class LocalWorkers:
    def __init__(self, setup: Setup, count: int | None, devices: Sequence[str]) -> None:
        self.setup, self.devices = setup, Devices(devices)
        self.count = self.devices.serve(count or len(devices) or usable_cores())
        self.open()

    def open(self) -> None:
        self.pool = WorkerPool(self.setup, dict(os.environ))
        self.threads = ThreadPoolExecutor(self.count)

    def width(self) -> int:
        return self.count

    def submit(self, task: Task, done: Callable[[Reply | BaseException], None]) -> None:
        self.threads.submit(call, self.pool, self.devices, task, done)

    def stop(self) -> None:
        self.close()
        self.open()

    def close(self) -> None:
        self.pool.close()
        self.threads.shutdown(cancel_futures=True)


def call(
    pool: WorkerPool, devices: Devices, task: Task, done: Callable[[Reply | BaseException], None]
) -> None:
    try:
        with devices.lent() as device:
            done(pool.call(task, device))
    except Exception as error:
        done(error)


def usable_cores() -> int:
    """Those that affinity and a container's quota leave us."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        with open("/sys/fs/cgroup/cpu.max") as file:
            quota, period = map(int, file.read().split())
    except (OSError, ValueError):
        return cores or 1
    return min(cores or 1, -(-quota // period))
