"""What runs on a Dask worker. It keeps a pool of its own, so tasks have the same limits there."""

import os
import pickle
import platform
import shutil
import tempfile
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ....guard.files import file_digest, signature
from ....spec.errors import PreregError, Refused
from ....spec.reasons import stated
from ....spec.release import own_version
from ...versions import library_versions
from ..pace import Pace
from ..work import Reply, Setup
from .pool import WorkerPool

LEASE_SECONDS = 15  # without word from the client, its work here is killed
# Dask sets these on its workers. They can change a result's last bits, so the client's hold.
INHERITED = ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED"]


class Lease:
    """One client's run on this worker."""

    def __init__(
        self, name: str, setup: Setup, files: Mapping[str, str], given: dict, stamps: dict
    ) -> None:
        self.name, self.root = name, Path(os.environ.get("PREREG_ROOT") or setup.root).absolute()
        self.signatures = {file: signature(self.root / file) for file in files}
        # On a shared disk the client looks at the same files, before it records any cell.
        self.pace = Pace(len(files) if self.signatures == stamps else 0)
        for file, digest in files.items():
            require_pinned(self.root, file, digest)
        self.scratch = Path(tempfile.mkdtemp(prefix="prereg-"))
        environment = {k: v for k, v in os.environ.items() if k not in INHERITED} | given
        self.pool = WorkerPool(replace(setup, root=self.root, scratch=self.scratch), environment)
        self.renewed = threading.Event()

    def hold(self) -> None:
        while self.renewed.wait(LEASE_SECONDS):
            self.renewed.clear()
        release(self.name)

    def require_untouched(self) -> None:
        with self.pace.looking():
            for file, before in self.signatures.items():
                if signature(f"{self.root}/{file}") != before:
                    raise Refused(f"{file} changed on a Dask worker during the run. Run again.")


LEASES: dict[str, Lease] = {}


def require_pinned(root: Path, file: str, digest: str) -> None:
    if not (root / file).is_file():
        raise Refused(
            f"it has no {root / file}. Copy the study there, or start the worker with "
            "PREREG_ROOT set to its copy of the study's folder."
        )
    if file_digest(root / file) != digest:
        raise Refused(f"its {root / file} is not the pinned file. Copy the study to it again.")


def machine() -> str:
    return platform.node()


def versions(libraries: Iterable[str]) -> dict[str, str]:
    own = {"prereg": own_version(), "Python": ".".join(platform.python_version_tuple()[:2])}
    return own | dict.fromkeys(libraries, "none") | library_versions(libraries)


async def engage(name: str, request: bytes) -> str | None:
    """Why this worker is refused, if it is."""
    import asyncio

    try:
        # Hashing takes a while, and Dask drops a worker whose event loop does not answer.
        LEASES[name] = await asyncio.to_thread(Lease, name, *pickle.loads(request))
    except Refused as refusal:
        return str(refusal)
    threading.Thread(target=LEASES[name].hold, daemon=True).start()
    return None


def renew(name: str) -> bool:
    if lease := LEASES.get(name):
        lease.renewed.set()
    return lease is not None


def release(name: str) -> None:
    if lease := LEASES.pop(name, None):
        lease.pool.close()
        shutil.rmtree(lease.scratch, ignore_errors=True)


def call(name: str, task: bytes, device: str | None) -> Reply | Exception:
    if not (lease := LEASES.get(name)):
        reason = stated("interrupted", "the Dask worker was restarted, or lost the client")
        return Reply("interrupted", reason=reason)
    try:
        reply = lease.pool.call(pickle.loads(task), device)
        if lease.pace.is_due():
            lease.require_untouched()
    except (PreregError, OSError) as error:
        return error
    return reply
