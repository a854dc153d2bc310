"""One Dask worker, seen from the client."""

import pickle
import threading
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, cast

from distributed import Client, Future, KilledWorker

from ....spec.errors import Refused
from ....spec.reasons import stated
from ..work import Reply, Task
from . import remote

RENEW_SECONDS = 2.0
LOST = Reply("interrupted", reason=stated("interrupted", "the Dask worker that ran it was lost"))


class DaskNode:
    def __init__(self, client: Client, address: str, threads: int) -> None:
        self.client, self.address, self.threads = client, address, threads
        self.machine = ""  # known once it is engaged
        self.name = uuid.uuid4().hex
        self.futures: set[Future] = set()
        self.lock = threading.Lock()
        self.lost = threading.Event()

    def run(self, function: Callable[..., Any], *arguments: object, **options: Any) -> Any:
        answers = self.client.run(function, *arguments, workers=[self.address], **options)
        return cast(dict, answers)[self.address]

    def engage(self, expected: Mapping[str, str], libraries: list[str], request: bytes) -> None:
        try:
            found = self.run(remote.versions, libraries)
        except (ImportError, AttributeError):
            found = {"prereg": "none"}
        differences = [f"{k} {v}, not {expected[k]}" for k, v in found.items() if v != expected[k]]
        if differences:
            refusal = f"it has {'; '.join(differences)}. Install the client's versions there."
        else:
            self.machine = self.run(remote.machine)
            refusal = self.run(remote.engage, self.name, request)
        if refusal:
            raise Refused(f"Refusing the Dask worker {self.address}: {refusal}")

    def keep(self) -> None:
        """Renew the lease until the worker is lost."""
        while not self.lost.wait(RENEW_SECONDS) and self.run(remote.renew, self.name):
            pass

    def call(self, task: Task, device: str | None) -> Reply | Exception:
        with self.lock:
            if self.lost.is_set():
                return LOST
            # Tied to this worker: Dask would otherwise rerun it elsewhere if the worker died.
            future = self.client.submit(
                remote.call,
                self.name,
                pickle.dumps(task),
                device,
                workers=[self.address],
                pure=False,
            )
            self.futures.add(future)
        try:
            return cast(Reply | Exception, future.result())
        except (CancelledError, KilledWorker):
            return LOST
        finally:
            with self.lock:
                self.futures.remove(future)

    def lose(self) -> None:
        with self.lock:
            self.lost.set()
            futures = list(self.futures)
        with suppress(Exception):  # the scheduler may be gone too
            self.client.cancel(futures, force=True)

    def release(self) -> None:
        if not self.lost.is_set():
            self.lost.set()
            with suppress(Exception):  # its lease will run out
                self.run(remote.release, self.name, callback_timeout=RENEW_SECONDS)
