"""The number of BLAS and OpenMP threads can change last bits, so fits run with a fixed one."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def thread_pools(user: str) -> ThreadpoolController:
    """Cached by `user`, a class or module, since importing it may have loaded another BLAS."""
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
