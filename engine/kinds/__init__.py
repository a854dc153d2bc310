"""The experiment kinds. Each is a package in this one, named as in the registration."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any, Protocol, cast

from ...spec.plan.cells import Cell
from ...spec.plan.experiment import Experiment
from ..execution.work import Design, Job, Setup


class Kind(Protocol):
    def inspect(self, setup: Setup, experiment: str) -> Design:
        """Read the inputs, and raise BadInput for all that would make the cells fail."""
        ...

    def jobs(self, setup: Setup, cells: Sequence[Cell]) -> Iterable[Job]:
        """One job per cell, of any experiments of this kind; those that share tasks adjacent."""
        ...

    # Only of a kind with `rows_are_data`. Its `read` gives a question's columns, as a frame.
    Reader: Callable[[Setup, str], Any]


def kind_of(experiment: Experiment) -> Kind:
    return cast(Kind, import_module(f".{experiment.kind}", __package__))
