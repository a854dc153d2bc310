"""Where tasks run: processes on this machine, or on the machines of a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from ....spec.errors import BadInput
from ..work import Setup, Workers


@contextmanager
def open_workers(
    setup: Setup,
    *,
    count: int | None = None,
    scheduler: str | None = None,
    devices: Sequence[str] = (),
) -> Iterator[Workers]:
    """At most `count` tasks run at once. No process starts before there is a task for it."""
    if count is not None and count < 1:
        raise BadInput(f"The number of workers must be at least 1, not {count}.")
    # Imported here because every worker loads this package, and needs neither.
    if scheduler is None:
        from .local import LocalWorkers

        workers = LocalWorkers(setup, count, devices)
    else:
        from .cluster import ClusterWorkers

        workers = ClusterWorkers(setup, count, scheduler, devices)
    with closing(workers):
        yield workers
