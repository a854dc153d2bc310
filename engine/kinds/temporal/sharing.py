"""Memos and task keys, through which cells with equal inputs share one fit or prediction."""

import hashlib
from collections.abc import Callable, Generator, Hashable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from ...data.streams import Stream, open_stream
from ...execution.work import Setup, Task

T = TypeVar("T")
Waits = Generator[Sequence[Task], list[Any], T]  # yields tasks, and returns a T once they are done


def key_of(*parts: object) -> str:
    """Arrays count by their bytes, keyed things by their key, and plain values by their repr."""
    digest = hashlib.blake2b(digest_size=16)
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.char}{part.shape}".encode() + part.tobytes())
        elif isinstance(part, list):
            digest.update(key_of(*part).encode())
        else:
            digest.update(repr(getattr(part, "key", part)).encode())
        digest.update(b"\0")
    return digest.hexdigest()


@dataclass(frozen=True)
class StreamId:
    """A data entry. Entries that differ only in slots and windows have one key."""

    name: str
    key: str


class Workspace:
    """What a task works with: features and the study's code, but no label."""

    def __init__(self, setup: Setup, stream: Stream) -> None:
        self.setup, self.features, self.vector = setup, stream.features, stream.vector


class RowBlock:
    """Rows that are predicted in one call. `among` is a sorted block known to hold them all."""

    def __init__(self, rows: np.ndarray, among: "RowBlock | None" = None) -> None:
        self.rows, self.among, self.key = rows, among, key_of(rows)


class Memo:
    def __init__(self) -> None:
        self.values: dict[Hashable, Any] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self.values:
            self.values[key] = make()
        return self.values[key]

    def run(self, task: Task) -> Waits[Any]:
        if task.key not in self.values:
            (self.values[task.key],) = yield [task]
        return self.values[task.key]


@dataclass(frozen=True)
class Shared:
    """What a job shares with others. Each memo is freed when the last job that holds it ends."""

    source: StreamId
    memory: int | None
    stream: Memo = field(default_factory=Memo)  # for what no seed changes
    seed: Memo = field(default_factory=Memo)
    family: Memo = field(default_factory=Memo)  # for arms of one model that query alike

    def task(self, function: str, *arguments: object) -> Task:
        """`function` is `module.name` as text, so that only workers import its libraries."""
        key = key_of(function, self.source, *arguments)
        return Task(key, call, (function, self.source.name, *arguments), memory=self.memory)

    def run(self, function: str, *arguments: object) -> Waits[Any]:
        """The task's result, remembered for all arms of the seed."""
        return self.seed.run(self.task(function, *arguments))


def call(setup: Setup, function: str, data: str, *arguments: object) -> object:
    module, name = function.split(".")
    work = getattr(import_module(f".tasks.{module}", __package__), name)
    return work(Workspace(setup, open_stream(setup, data)), *arguments)


def side_by_side(runs: Sequence[Waits[T]]) -> Waits[list[T]]:
    """Advance all together, so that one cell keeps many workers busy."""
    results: dict[int, T] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(runs)))
    while True:
        asked = {}
        for index, answer in answers.items():
            try:
                asked[index] = runs[index].send(answer)
            except StopIteration as stop:
                results[index] = stop.value
        if not asked:
            return [results[index] for index in range(len(runs))]
        values = iter((yield [task for tasks in asked.values() for task in tasks]))
        answers = {index: [next(values) for _ in tasks] for index, tasks in asked.items()}
