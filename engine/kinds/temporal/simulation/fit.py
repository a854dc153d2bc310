"""A fitted model as the loop sees it. Each of its predictions is made once, for all arms."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ....execution.work import Task
from ..recipe import Recipe
from ..sharing import RowBlock, Shared, Waits, key_of
from .labels import Pool

Predictions = dict[str, np.ndarray]  # by the key of their block

KEPT_BYTES = 2**20


class Fitted(NamedTuple):
    key: str
    pickled: bytes  # only workers open it, so the client imports no model's library
    converged: bool
    seconds: float


class Fit:
    def __init__(self, shared: Shared, recipe: Recipe, pool: Pool) -> None:
        self.recipe, self.pool, self.key = recipe, pool, key_of(recipe, pool)
        # No memo that holds this model: a cycle would outlive the jobs.
        self.shared = Shared(shared.source, shared.memory, shared.stream)
        self.fit: Task | None = None
        self.fitted = Fitted(self.key, b"", converged=True, seconds=0)
        self.promised: dict[str, Task] = {}  # perhaps to another job, which still waits for it
        self.known: Predictions = {}

    def predict(self, block: RowBlock, soon: Iterable[RowBlock] = ()) -> Waits[np.ndarray]:
        """If a task has to run, it also predicts the blocks in `soon`, which are needed later."""
        whole = self.enclosing(block)
        if whole.key not in self.known:
            blocks = [whole, *map(self.enclosing, soon)]
            if not self.fitted.pickled:
                yield from self.await_fit(blocks)
            if whole.key not in self.known:
                yield from self.await_predictions(blocks)
        values = self.known[whole.key]
        return values if whole is block else values[np.searchsorted(whole.rows, block.rows)]

    def enclosing(self, block: RowBlock) -> RowBlock:
        return block.among if block.among and self.recipe.is_rowwise else block

    def await_fit(self, blocks: list[RowBlock]) -> Waits[None]:
        if self.recipe.seed is None and not len(self.pool.arrived.rows):
            # Every seed shares this fit, and each has its own rows to predict.
            task = self.shared.task("learners.fit", self.recipe, self.pool, [])
            self.fitted, _ = yield from self.shared.stream.run(task)
            return
        self.fit = self.fit or self.promise(blocks, "learners.fit", self.pool)
        ((self.fitted, predictions),) = yield [self.fit]
        self.learn(predictions)

    def await_predictions(self, blocks: list[RowBlock]) -> Waits[None]:
        task = self.promised.get(blocks[0].key)
        (predictions,) = yield [task or self.promise(blocks, "learners.predict", self.fitted)]
        self.learn(predictions)

    def promise(self, blocks: list[RowBlock], function: str, subject: Pool | Fitted) -> Task:
        new = {b.key: b for b in blocks if b.key not in self.promised and b.key not in self.known}
        task = self.shared.task(function, self.recipe, subject, list(new.values()))
        self.promised |= dict.fromkeys(new, task)
        return task

    def learn(self, predictions: Predictions) -> None:
        self.known |= predictions
        for key in predictions:
            self.promised.pop(key, None)

    def retire(self) -> None:
        """Leave a large refit to the scheduler's bounded cache; its predictions stay."""
        if len(self.fitted.pickled) > KEPT_BYTES and len(self.pool.arrived.rows):
            self.fitted = self.fitted._replace(pickled=b"")


def model_of(shared: Shared, recipe: Recipe, pool: Pool) -> Fit:
    memo = shared.family if len(pool.arrived.rows) else shared.seed
    return memo.get(key_of(recipe, pool), lambda: Fit(shared, recipe, pool))
