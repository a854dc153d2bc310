"""The experiment kinds. Each is a module of this package, named as in the registration."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Protocol, cast

from ..spec.cells import Cell
from .work import Design, Job, Setup


class Kind(Protocol):
    def inspect(self, setup: Setup, experiment: str) -> Design:
        """Read the inputs, and raise BadInput for all that would make the cells fail."""
        ...

    def jobs(self, setup: Setup, cells: Sequence[Cell]) -> Iterable[Job]:
        """One job per cell, of any experiments of this kind; those that share tasks adjacent."""
        ...


def kind_named(name: str) -> Kind:
    return cast(Kind, import_module(f".{name}", __package__))
