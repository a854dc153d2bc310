"""Drive jobs to their end: few at a time, in order, and each distinct task once."""

import heapq
import pickle
from collections import OrderedDict, deque
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from .work import Job, Outcome, Reply, Task, Workers
from .workers.failures import failure

CACHE_BYTES = 256 * 2**20
ENTRY_BYTES = 500  # what a cached reply costs besides its value
JOBS_PER_WORKER = 16  # jobs that all wait on one task must not draw in the whole grid

# The limits are part of it: a capped cell is not rescued by another's uncapped task.
TaskKey = tuple[str, float | None, int | None]


def execute(jobs: Iterable[Job], workers: Workers) -> Generator[Outcome, None, None]:
    """Yield `started` before each job's first task, and then its end. Closing stops all work."""
    schedule = Schedule(workers)
    try:
        for number, job in enumerate(jobs):
            yield Outcome(job.cell, "started")
            schedule.advance(Active(number, job), None)
            yield from schedule.run_while_full()
        yield from schedule.run_to_end()
    finally:
        if schedule.running:
            workers.stop()


@dataclass(eq=False)
class Active:
    """A job that has started, and the step that it waits for."""

    number: int
    job: Job
    keys: Sequence[TaskKey] = ()
    replies: dict[TaskKey, Reply | None] = field(default_factory=dict)
    missing: int = 0
    seconds: float = 0.0
    peak_memory: int = 0

    def take(self, key: TaskKey, reply: Reply) -> None:
        self.replies[key] = reply
        self.missing -= 1
        self.seconds += reply.seconds
        self.peak_memory = max(self.peak_memory, reply.peak_memory)

    def values(self) -> list[object]:
        return [pickle.loads(reply.value) for key in self.keys if (reply := self.replies[key])]


class Cache:
    """Values go when they are the longest unused. Failures stay, so that none is retried."""

    def __init__(self) -> None:
        self.values: OrderedDict[TaskKey, Reply] = OrderedDict()
        self.failures: dict[TaskKey, Reply] = {}
        self.size = 0

    def get(self, key: TaskKey) -> Reply | None:
        if key in self.values:
            self.values.move_to_end(key)
        return self.values.get(key) or self.failures.get(key)

    def put(self, key: TaskKey, reply: Reply) -> None:
        if reply.state != "complete":
            self.failures[key] = reply
            return
        self.values[key] = reply
        self.size += len(reply.value) + ENTRY_BYTES
        while self.size > CACHE_BYTES:
            self.size -= len(self.values.popitem(last=False)[1].value) + ENTRY_BYTES


class Schedule:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.cache = Cache()
        self.active: set[Active] = set()
        self.waiters: dict[TaskKey, list[Active]] = {}  # of every task that is ready or running
        self.ready: list[tuple[int, int, TaskKey, Task]] = []  # a heap: the oldest job goes first
        self.running = 0
        self.replies: SimpleQueue[tuple[TaskKey, Reply | BaseException]] = SimpleQueue()
        self.ended: deque[Outcome] = deque()
        self.asked = 0

    def run_while_full(self) -> Generator[Outcome, None, None]:
        """Return when the workers have room for another job."""
        yield from self.dispatch()
        while self.active and (self.is_full() or not self.replies.empty()):
            self.receive()
            yield from self.dispatch()

    def run_to_end(self) -> Generator[Outcome, None, None]:
        while self.active:
            self.receive()
            yield from self.dispatch()

    def depth(self) -> int:
        # One task waits for each that runs, so that no worker waits for the client.
        return 2 * self.workers.width()

    def is_full(self) -> bool:
        crowded = len(self.active) >= JOBS_PER_WORKER * self.workers.width()
        return crowded or self.running >= self.depth()

    def dispatch(self) -> Generator[Outcome, None, None]:
        """Outcomes go out first: the caller may stop the run on one of them."""
        while self.ended:
            yield self.ended.popleft()
        while self.ready and self.running < self.depth():
            _, _, key, task = heapq.heappop(self.ready)
            if self.active.isdisjoint(self.waiters[key]):
                del self.waiters[key]  # its jobs have failed on another task
                continue
            self.running += 1
            self.workers.submit(task, lambda reply, key=key: self.replies.put((key, reply)))

    def receive(self) -> None:
        key, reply = self.replies.get()
        if isinstance(reply, BaseException):
            raise reply
        self.running -= 1
        self.cache.put(key, reply)
        for active in self.waiters.pop(key):
            if active in self.active and self.deliver(active, key, reply) and not active.missing:
                self.advance(active, active.values())

    def deliver(self, active: Active, key: TaskKey, reply: Reply) -> bool:
        """Whether the job goes on."""
        active.take(key, reply)
        if reply.state != "complete":
            active.job.steps.close()
            self.end(active, state=reply.state, reason=reply.reason, log=reply.log)
        return reply.state == "complete"

    def advance(self, active: Active, values: list[object] | None) -> None:
        """Run the job until it ends or waits for a worker."""
        self.active.add(active)
        while (tasks := self.step(active, values)) is not None:
            if not self.ask(active, tasks) or active.missing:
                return
            values = active.values()

    def step(self, active: Active, values: list[object] | None) -> Sequence[Task] | None:
        steps = active.job.steps
        try:
            return next(steps) if values is None else steps.send(values)
        except StopIteration as stop:
            self.end(active, state="complete", measured=stop.value, log=stop.value.log)
        except Exception as error:
            reply = failure(error, self.workers.setup)
            self.end(active, state="failed", reason=reply.reason, log=reply.log)
        return None

    def ask(self, active: Active, tasks: Sequence[Task]) -> bool:
        """Take what is known and queue the rest. Whether the job goes on."""
        active.keys = [(task.key, task.seconds, task.memory) for task in tasks]
        active.replies = dict.fromkeys(active.keys)
        active.missing = len(active.replies)
        for key, task in dict(zip(active.keys, tasks, strict=True)).items():
            if reply := self.cache.get(key):
                if not self.deliver(active, key, reply):
                    return False
            elif key in self.waiters:
                self.waiters[key].append(active)
            else:
                self.waiters[key] = [active]
                self.asked += 1
                heapq.heappush(self.ready, (active.number, self.asked, key, task))
        return True

    def end(self, active: Active, **outcome: Any) -> None:
        self.active.remove(active)
        active.replies = {}
        self.ended.append(
            Outcome(
                active.job.cell, seconds=active.seconds, peak_memory=active.peak_memory, **outcome
            )
        )
