"""Workers on a Dask cluster. Each is checked before it gets a task, whenever it joins."""

import logging
import os
import pickle
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from queue import Empty, SimpleQueue
from typing import cast

from ....guard.files import signature
from ....spec.errors import BadInput, Incomplete, PreregError
from ...versions import ANALYSIS
from ..work import Reply, Setup, Task
from . import remote
from .devices import Devices

try:
    from distributed import Client

    from .node import LOST, DaskNode
except ModuleNotFoundError:
    raise BadInput("--scheduler needs Dask: pip install 'prereg-engine[dask]'") from None

CONNECT_SECONDS = 10
WAIT_SECONDS = 60  # for a cluster that has no worker
ROLL_CALL_SECONDS = 0.5

Done = Callable[[Reply | BaseException], None]


class ClusterWorkers:
    def __init__(
        self, setup: Setup, count: int | None, scheduler: str, devices: Sequence[str]
    ) -> None:
        self.setup, self.count, self.scheduler, self.devices = setup, count, scheduler, devices
        self.session: Session | None = Session(setup, count, scheduler, devices)

    def connected(self) -> "Session":
        self.session = self.session or Session(self.setup, self.count, self.scheduler, self.devices)
        return self.session

    def width(self) -> int:
        machines: Counter[str] = Counter()
        for node in list(self.connected().nodes.values()):
            machines[node.machine] += node.threads
        threads = sum(map(Devices(self.devices).serve, machines.values()))
        return max(1, min(threads, self.count or threads))

    def submit(self, task: Task, done: Done) -> None:
        self.connected().submit(task, done)

    def stop(self) -> None:
        if session := self.session:
            self.session = None
            session.close()

    close = stop


class Session:
    def __init__(
        self, setup: Setup, count: int | None, scheduler: str, devices: Sequence[str]
    ) -> None:
        self.scheduler = scheduler
        # Several Dask workers on one machine draw on the same devices.
        self.devices: defaultdict[str, Devices] = defaultdict(lambda: Devices(devices))
        self.lock = threading.Lock()
        self.libraries = libraries_of(setup)
        self.versions = remote.versions(self.libraries)
        inherited = {name: os.environ[name] for name in remote.INHERITED if name in os.environ}
        files = files_of(setup)
        stamps = {file: signature(setup.root / file) for file in files}
        self.request = pickle.dumps((setup, files, inherited, stamps))
        self.limit = threading.Semaphore(count) if count else nullcontext()
        self.pending: SimpleQueue[tuple[Task, Done]] = SimpleQueue()
        self.nodes: dict[str, DaskNode] = {}
        self.unchecked: set[DaskNode] = set()
        self.error: Exception | None = None
        self.done: Done | None = None
        self.closed = threading.Event()
        self.client = connect(scheduler)
        try:
            self.spawn(self.call_roll)
            self.await_workers()
        except BaseException:
            self.close()
            raise

    def await_workers(self) -> None:
        """Those that are there at the start are all checked before any work."""
        while not self.error and (not self.nodes or self.unchecked):
            time.sleep(0.02)
        if self.error:
            raise self.error

    def submit(self, task: Task, done: Done) -> None:
        self.done = done
        if self.error:
            raise self.error
        self.pending.put((task, done))

    def spawn(self, function: Callable[..., None], *arguments: object) -> None:
        def guarded() -> None:
            try:
                function(*arguments)
            except Exception as error:
                self.abort(error)

        threading.Thread(target=guarded, daemon=True).start()

    def abort(self, error: Exception) -> None:
        if not isinstance(error, PreregError):
            error = Incomplete(
                f"The Dask cluster at {self.scheduler} failed: {error!r}. Check that the scheduler "
                "runs, with prereg installed; the same command then goes on from here."
            )
        self.error = self.error or error
        if self.done:
            self.done(self.error)

    def call_roll(self) -> None:
        last_seen = time.monotonic()
        while not self.closed.is_set():
            present = cast(dict[str, int], self.client.nthreads(callback_timeout=WAIT_SECONDS))
            for address, node in list(self.nodes.items()):
                if address not in present or node.lost.is_set():
                    self.nodes.pop(address).lose()
            joined = [
                DaskNode(self.client, a, n) for a, n in present.items() if a not in self.nodes
            ]
            self.unchecked.update(joined)
            for node in joined:
                self.nodes[node.address] = node
                self.spawn(self.employ, node)
            last_seen = time.monotonic() if present else last_seen
            if time.monotonic() - last_seen > WAIT_SECONDS:
                raise Incomplete(
                    f"The Dask scheduler has had no worker for {WAIT_SECONDS} s. Start one with "
                    f"`dask worker {self.scheduler}`, and repeat the command."
                )
            self.closed.wait(ROLL_CALL_SECONDS)

    def employ(self, node: DaskNode) -> None:
        try:
            node.engage(self.versions, self.libraries, self.request)
        except OSError as error:
            # A worker that has just died is no reason to stop; one that we cannot use is.
            if not node.lost.wait(CONNECT_SECONDS):
                raise BadInput(f"The Dask worker {node.address} cannot be used: {error}") from None
        self.unchecked.discard(node)
        with self.lock:
            devices = self.devices[node.machine]
        for _ in range(node.threads):
            self.spawn(self.feed, node, devices)
        with suppress(OSError):
            node.keep()
        node.lose()

    def feed(self, node: DaskNode, devices: Devices) -> None:
        while not node.lost.is_set():
            with suppress(Empty), devices.lent() as device:
                if self.hand_over(node, device) is LOST and device:
                    # Its program may hold the device until the lease runs out.
                    self.closed.wait(remote.LEASE_SECONDS)

    def hand_over(self, node: DaskNode, device: str | None) -> Reply | Exception | None:
        with self.limit:
            task, done = self.pending.get(timeout=ROLL_CALL_SECONDS)
            if node.lost.is_set():
                return self.pending.put((task, done))
            done(reply := node.call(task, device))
            return reply

    def close(self) -> None:
        self.closed.set()
        with ThreadPoolExecutor(32) as threads:
            threads.map(DaskNode.release, list(self.nodes.values()))
        with suppress(OSError):
            self.client.close(timeout=CONNECT_SECONDS)


def connect(scheduler: str) -> Client:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # we say what went wrong
    if not scheduler.strip():
        raise BadInput("--scheduler needs an address, such as tcp://HOST:8786.")
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise BadInput(
            f"No Dask scheduler answers at {scheduler}: {error}. Start one with `dask scheduler`, "
            "and give the address that it prints, such as tcp://HOST:8786."
        ) from None


def libraries_of(setup: Setup) -> list[str]:
    named = (name for spec in setup.plan.experiments.values() for name in spec.libraries())
    return sorted({*ANALYSIS, *named})


def files_of(setup: Setup) -> dict[str, str]:
    """What tasks may read. Tables stay with the client, and so does what it lacks itself."""
    paths = set()
    for spec in setup.plan.experiments.values():
        if not spec.rows_are_data:
            data = (path for name in spec.data_names() for path in setup.plan.data[name].paths())
            paths.update(data, spec.code_paths())
    pins = (pin for path in sorted(paths) for pin in setup.pins.get(path, {}).items())
    return {file: digest for file, digest in pins if (setup.root / file).is_file()}
