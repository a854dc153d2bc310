"""Turns cells into jobs, ordered so that those that share fits run next to each other."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ....spec.kinds.temporal import TemporalExperiment
from ....spec.plan.cells import Cell
from ...data.streams import Stream, open_stream
from ...execution.work import Job, Measured, Row, Setup, Steps
from .recipe import Recipe, recipe_of
from .sharing import Memo, Shared, StreamId, side_by_side
from .simulation.arm import ArmFactors, TemporalArm
from .simulation.comparators import compare
from .simulation.loop import simulate
from .simulation.measures import summarise
from .timeline import Timeline, timeline_of

# Arms that are certain of what they will predict go first, and ask for it in few tasks.
POLICY_ORDER = {"never": 0, "periodic": 1, "matched": 3}


class Planned(NamedTuple):
    cell: Cell
    factors: ArmFactors
    experiment: TemporalExperiment
    recipe: Recipe
    source: StreamId
    stream: Stream
    timeline: Timeline

    def scopes(self) -> tuple[Any, ...]:
        """Three keys. Cells that agree on the first one, two or three share those memos."""
        factors, experiment = self.factors, self.experiment
        queries = (factors.budget, factors.reserved, factors.selector, factors.split != "time")
        family = (repr(self.recipe), experiment.holdout or 0, *queries)
        return (self.source.key, experiment.memory_bytes() or 0), factors.seed, family


def plan_cells(setup: Setup, cells: Sequence[Cell]) -> Iterator[Planned]:
    opened: dict[tuple[str, str], tuple[StreamId, Stream, Timeline]] = {}
    for cell in cells:
        values: dict[str, Any] = cell.factors
        factors, experiment = ArmFactors(**values), setup.plan.experiments[cell.experiment]
        assert isinstance(experiment, TemporalExperiment)
        name = factors.data
        if (key := (cell.experiment, name)) not in opened:
            stream = open_stream(setup, name)
            timeline = timeline_of(stream, name, setup.plan.data[name], experiment)
            opened[key] = StreamId(name, stream.key), stream, timeline
        recipe = recipe_of(experiment.models[factors.model], factors.seed)
        yield Planned(cell, factors, experiment, recipe, *opened[key])


def jobs(setup: Setup, cells: Sequence[Cell]) -> Iterator[Job]:
    """Bad data is raised here, before any job starts."""
    planned = sorted(
        plan_cells(setup, cells),
        key=lambda each: (each.scopes(), POLICY_ORDER.get(each.factors.policy, 2)),
    )
    return jobs_in_order(planned)


def jobs_in_order(planned: list[Planned]) -> Iterator[Job]:
    for _, of_stream in groupby(planned, lambda each: each.scopes()[0]):
        stream = Memo()
        for _, of_seed in groupby(of_stream, lambda each: each.scopes()[1]):
            seed = Memo()
            for _, of_family in groupby(of_seed, lambda each: each.scopes()[2]):
                family = Memo()
                for each in of_family:
                    memory = each.experiment.memory_bytes()
                    shared = Shared(each.source, memory, stream, seed, family)
                    yield Job(each.cell, steps(each, shared))


def steps(planned: Planned, shared: Shared) -> Steps:
    experiment, windows = planned.experiment, planned.timeline.windows
    arm = TemporalArm(planned.factors, experiment, planned.recipe, shared)
    run = simulate if arm.factors.split == "time" else compare
    traces = yield from side_by_side([run(arm, planned.stream, window) for window in windows])
    rows: dict[str, list[Row]] = {"windows": [], "slots": []}
    for window, trace in zip(windows, traces, strict=True):
        rows["windows"].append(summarise(trace, window, experiment) | {"window": window.id})
        rows["slots"] += [slot | {"window": window.id} for slot in trace.slots if trace.is_series]
    offered = {level: only(experiment.measures(level), found) for level, found in rows.items()}
    flags, limit = flags_of(rows["windows"], planned.timeline), experiment.max_fit_seconds
    if limit and any(trace.slowest_fit > limit for trace in traces):
        flags["slow_fit"] = f"a fit took longer than the registered {limit:g} s"
    return Measured(offered, flags, halt=flags.get("slow_fit"))


def only(columns: list[str], rows: list[Row]) -> list[Row]:
    return [{name: row.get(name) for name in columns} for row in rows]


def flags_of(windows: list[Row], timeline: Timeline) -> dict[str, str]:
    def total(measure: str) -> int:
        return sum(window.get(measure, 0) for window in windows)

    counted = {
        "excluded_windows": ("windows with fewer than two evaluation slots", timeline.excluded),
        "below_target": ("slots scored below the target ratio", total("below_target_slots")),
        "not_converged": ("fits that did not converge", total("not_converged")),
        "fallback": ("slots selected at random for want of calibration", total("fallback_slots")),
    }
    return {name: f"{what}: {count}" for name, (what, count) in counted.items() if count}
