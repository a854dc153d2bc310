"""The types that experiment kinds, the scheduler and workers exchange: jobs, tasks and outcomes."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from ...spec.base import Scalar
from ...spec.layout import PRIVATE
from ...spec.plan.cells import Cell
from ...spec.plan.plan import Plan
from ...spec.reasons import Explained, Reason

Row = dict[str, Any]  # of a measurement: column -> value
SCHEMAS = "schemas"  # in a file's dialect: those of the entries that begin with that file


@dataclass(frozen=True)
class Given:
    """What a cell has from an earlier stage, under one name."""

    values: Mapping[str, Any]
    folder: str | None = None  # of artifacts, from the study's folder
    files: Mapping[str, tuple[list[int] | None, str]] = field(default_factory=dict)  # stamp, digest


@dataclass(frozen=True)
class Shuffle:
    """How blind data are read."""

    columns: Collection[str]  # those of them that the files have are dealt anew
    counted: Sequence[int] = ()  # the people of each earlier review


@dataclass(frozen=True)
class Setup:
    """The study as a task sees it. Each worker is given it once."""

    root: Path
    plan: Plan
    pins: Mapping[str, Mapping[str, str]]  # path as registered -> file -> digest
    dialects: Mapping[str, Mapping[str, Any]]  # file -> how it was read when it was pinned
    scratch: Path  # empty at the start of the command, removed at its end
    # By experiment: constants that were registered after it, and so must not reach its cells.
    unseen: Mapping[str, Collection[str]] = field(default_factory=dict)
    any_size: Collection[str] = ()  # entries of `data` whose size a deviation admits
    live: str | None = None  # from the root: the folder for the output of running cells
    store: str = PRIVATE  # from the root: where artifacts are kept
    given: Mapping[bytes, Mapping[str, Given]] = field(default_factory=dict)  # by cell and need
    shuffles: Mapping[str, Shuffle] = field(default_factory=dict)  # by entry of `data`

    def constants(self, experiment: str) -> dict[str, Scalar]:
        unseen = self.unseen.get(experiment, ())
        return {name: value for name, value in self.plan.constants.items() if name not in unseen}


@dataclass(frozen=True)
class Task:
    """A call for a worker to make: `function(setup, *arguments)`."""

    key: str  # names all that goes into it; tasks with one key run once
    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    seconds: float | None = None  # past either limit it is killed and its cells fail
    memory: int | None = None
    external: bool = False  # it runs a program, whose memory counts in place of the worker's


@dataclass(frozen=True)
class Measured:
    """A cell's measurements. They hold no timing, so equal runs give equal bytes."""

    rows: Mapping[str, list[Row]]  # level -> rows, without the cell's factors
    flags: Mapping[str, str] = field(default_factory=dict)  # name -> what happened
    halt: str | None = None  # why the plan says that the run stops after this cell
    constants: Sequence[str] = ()  # those of the plan's constants that the cell may have read
    reads_all: bool = False  # it would have read any other constant too
    log: str | None = None
    artifacts: Mapping[str, str] = field(default_factory=dict)  # digests, by the plan's path
    libraries: Mapping[str, str] | None = None  # of its own environment, if it has one


class CellFailed(Explained):
    """Raised by a task or a job. The reason's public wording goes into the ledger."""

    code = "failed"

    def __init__(self, reason: Reason | str, log: str | None = None) -> None:
        super().__init__(reason)
        self.log = log


@dataclass(frozen=True)
class Reply:
    """What became of a task."""

    state: Literal["complete", "failed", "interrupted"]
    value: bytes = b""  # pickled, so that its size is known and each job gets its own copy
    reason: Reason | None = None
    log: str | None = None
    seconds: float = 0.0
    peak_memory: int = 0


class Workers(Protocol):
    """Somewhere to run tasks: this machine or a cluster."""

    setup: Setup

    def width(self) -> int:
        """How many tasks can run at once."""
        ...

    def submit(self, task: Task, done: Callable[[Reply | BaseException], None]) -> None:
        """`done` is called from any thread; an exception is one that must stop the run."""
        ...

    def stop(self) -> None:
        """Kill what runs and forget what waits. New tasks may follow."""
        ...


# Yields the tasks that it waits for, is sent their results in order, and returns the measurements.
Steps = Generator[Sequence[Task], list[Any], Measured]


@dataclass(frozen=True)
class Job:
    cell: Cell
    steps: Steps


@dataclass(frozen=True)
class Outcome:
    """What became of a job. `interrupted` is no fault of the cell, and the next run resumes it."""

    cell: Cell
    state: Literal["started", "complete", "failed", "interrupted"]
    measured: Measured | None = None
    reason: Reason | None = None
    log: str | None = None
    seconds: float = 0.0  # of all the tasks that it used, shared ones too
    peak_memory: int = 0  # resident bytes, of the largest of those tasks

    def why(self) -> str:
        """Say in full why it did not complete, for whoever ran it."""
        return self.reason.in_full() if self.reason else self.state


@dataclass(frozen=True)
class Design:
    """What can be said of an experiment before it runs. It reveals no outcome."""

    facts: Mapping[str, Scalar] = field(default_factory=dict)  # such as windows and distinct fits
    warnings: Sequence[str] = ()
    # The rows to come, with only the columns known in advance. None: one row per cell.
    outline: Sequence[Mapping[str, Scalar]] | None = None
