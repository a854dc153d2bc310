"""A simulation in batches. They are cut and added up alike, whatever the number of workers."""

import gc
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ...spec.errors import BadInput
from ...spec.plan.plan import Plan
from ...spec.results.simulation import Simulated
from ..analysis.before_lock.foreseen import flaw_lines
from ..analysis.own_statistics import OwnCode
from ..execution.work import Reply, Setup, Task, Workers
from ..execution.workers import open_workers
from ..own.folder import files_behind
from .answers import answers, go_together
from .making import Blocks, Setting
from .shares import simulated
from .tally import Tally
from .trial import flaws_on

ONE_BY_ONE = 20  # runs in a batch, where each takes its own time
FEW_BATCHES = 200  # of runs that go together: over before workers would have started
MAX_DRAWN = 10**12  # rows x columns x runs of one setting


class Order(NamedTuple):
    """What to simulate of one setting."""

    setting: Setting
    labels: list[str]
    runs: int


class RunBatch(NamedTuple):
    order: Order
    block: int
    runs: range  # in the block


def simulate(
    setup: Setup, orders: Sequence[Order], workers: int | None, advance: Callable[[int], None]
) -> list[Simulated]:
    sizes = [_sizes(setup.plan, order) for order in orders]
    is_short = (
        all(block == batch for block, batch in sizes)
        and sum(order.runs / batch for order, (_, batch) in zip(orders, sizes, strict=True))
        <= FEW_BATCHES
    )
    batches = (b for order, size in zip(orders, sizes, strict=True) for b in _cut(order, *size))
    tallies = {id(order): Tally(order.setting) for order in orders}
    with open_workers(setup, count=1 if is_short and workers is None else workers) as pool:
        for batch, tally in _in_order(pool, batches):
            tallies[id(batch.order)].add(tally)
            advance(len(batch.runs))
    return [x for order in orders for x in _results(setup.plan, order, tallies[id(order)])]


def _results(plan: Plan, order: Order, tally: Tally) -> Iterator[Simulated]:
    flaws = flaws_on(plan, order.setting, order.labels)
    for found in simulated(plan, tally, order.labels, order.runs):
        own = [each for each in flaws if found.question in (each.question, each.root)]
        yield found.model_copy(update={"flaws": flaw_lines(own)})


def _sizes(plan: Plan, order: Order) -> tuple[int, int]:
    """The runs in a block, and in a batch."""
    blocks = Blocks(plan, order.setting)
    if blocks.values * order.runs > MAX_DRAWN:
        raise BadInput(
            f"scenarios.{order.setting.scenario}: {order.runs:,} runs of {blocks.values:,} values "
            f"each are over the limit of {MAX_DRAWN:,} values. Lower `runs`, or the `rows`."
        )
    is_quick = go_together(blocks.draw(0, 2), order.labels)
    return blocks.size, blocks.size if is_quick else ONE_BY_ONE


def _cut(order: Order, block: int, batch: int) -> Iterator[RunBatch]:
    for number, start in enumerate(range(0, order.runs, block)):
        runs = range(min(block, order.runs - start))
        yield from (RunBatch(order, number, runs[at : at + batch]) for at in runs[::batch])


def tallied(setup: Setup, batch: RunBatch) -> Tally:
    gc.collect(1)  # the last batch left cycles that hold its arrays, and too few to be noticed
    setting, labels, _ = batch.order
    block, tally = Blocks(setup.plan, setting).draw(batch.block), Tally(setting)
    code = OwnCode(setup.root, files_behind(setup.root, setup.plan.locks), scratch=setup.scratch)
    with threadpool_limits(1):  # sums in a BLAS library depend on the number of threads
        for answered in answers(block.only(np.array(batch.runs)), labels, code):
            tally.count(answered)
    return tally


def _in_order(workers: Workers, batches: Iterable[RunBatch]) -> Iterator[tuple[RunBatch, Tally]]:
    if workers.width() == 1:
        yield from ((batch, tallied(workers.setup, batch)) for batch in batches)
        return
    waiting: deque[tuple[RunBatch, Future]] = deque()
    for number, batch in enumerate(batches):
        waiting.append((batch, reply := Future()))
        workers.submit(Task(str(number), tallied, (batch,)), reply.set_result)
        if len(waiting) > 4 * workers.width():
            yield _received(*waiting.popleft())
    yield from (_received(*each) for each in waiting)


def _received(batch: RunBatch, future: Future[Reply | BaseException]) -> tuple[RunBatch, Tally]:
    if isinstance(reply := future.result(), BaseException):
        raise reply
    if reply.state != "complete":
        scenario = batch.order.setting.scenario
        why = reply.reason.in_full() if reply.reason else reply.state
        raise BadInput(f"scenarios.{scenario}: {why}. Try it with --workers 1.")
    return batch, pickle.loads(reply.value)
