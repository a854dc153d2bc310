"""The number of BLAS and OpenMP threads can change last bits, so every task fixes it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def thread_pools(user: str) -> ThreadpoolController:
    """Looked up once for each user, since its import may have loaded another library."""
    return ThreadpoolController()


@contextmanager
def fixed_threads(user: str, threads: int = 1) -> Iterator[list[warnings.WarningMessage]]:
    """Gives the warnings raised inside, which would otherwise be printed for every fit."""
    with (
        thread_pools(user).limit(limits=threads),
        warnings.catch_warnings(record=True, action="always") as warned,
    ):
        assert warned is not None
        yield warned
