"""The cells of a temporal experiment: their factors, and which of them go together."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from pydantic import Field

from .base import Model
from .spelling import nearest

if TYPE_CHECKING:
    from .experiment import Factors
    from .temporal import TemporalExperiment

POLICIES = ("never", "periodic", "monitor", "matched")
SELECTORS = ("random", "uncertainty", "credibility")

T = TypeVar("T")
Some = T | Annotated[list[T], Field(min_length=1)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Period = Annotated[int, Field(ge=1)]
# Whole numbers stay whole, so that a cell is named as it was written.
Percent = Annotated[int, Field(ge=0, le=100)] | Annotated[float, Field(ge=0, le=100)]
Share = Annotated[int, Field(ge=0, le=1)] | Annotated[float, Field(ge=0, le=1)]
Split = Literal["time", "random_per_slot", "random_window"]
Score = Literal["probability", "centroid"]


class Arms(Model):
    """Stands for the product of its lists."""

    data: Some[str] | None = Field(None, description="Only these of the experiment's data sets.")
    model: Some[str] | None = Field(None, description="Only these of the experiment's models.")
    policy: Some[str] = Field(
        description="When to refit: `never`, `periodic`, `monitor`, `matched` or one of `policies`."
    )
    period: Some[Period] | None = Field(None, description="Slots between periodic refits.")
    monitor: Some[str] | None = Field(None, description="One of `monitors`.")
    selector: Some[str] | None = Field(
        None, description="`random` (if unset), `uncertainty`, `credibility` or one of `selectors`."
    )
    score: Some[Score] | None = Field(
        None, description="The nonconformity score; `probability` if unset."
    )
    reserved: Some[Share] | None = Field(
        None, description="The share of each slot's labels that is drawn at random to calibrate."
    )
    delay: Some[Count] | None = Field(
        None, description="A label queried in slot t arrives before slot t + 1 + delay."
    )
    budget: Some[Percent] | None = Field(
        None, description="Labels queried, in percent of the evaluated slot."
    )
    split: Some[Split] | None = Field(
        None, description="`time` (if unset), or a random split of the same size to compare with."
    )
    seed: Some[Count] = Field(description="The seed of every draw and of the model.")


def faults(experiment: TemporalExperiment, cell: Factors) -> Iterator[tuple[str, str]]:
    """A factor of the cell, and what is wrong with it."""
    yield from _unknown(experiment, cell)
    for factor, applies, setting, present in _needs(experiment, cell):
        if factor in cell and applies and not present:
            yield factor, f"`{factor}: {cell[factor]}` needs {setting}."
    for factor, used, when in _uses(cell):
        if factor in cell and not used:
            yield factor, f"`{factor}` has an effect only {when}. Remove it, or split this entry."


def _unknown(experiment: TemporalExperiment, cell: Factors) -> Iterator[tuple[str, str]]:
    known = {
        "data": experiment.data,
        "model": list(experiment.models),
        "policy": [*POLICIES, *experiment.policies],
        "selector": [*SELECTORS, *experiment.selectors],
        "monitor": list(experiment.monitors),
    }
    for factor, names in known.items():
        if factor in cell and (name := str(cell[factor])) not in names:
            choices = ", ".join(names) or "none; add it under `monitors`"
            yield factor, f"Unknown {factor} '{name}'.{nearest(name, names)} Known: {choices}."


def _needs(experiment: TemporalExperiment, cell: Factors) -> list[tuple[str, bool, str, bool]]:
    policy, held_out = cell["policy"], experiment.holdout is not None
    alarmed, shuffled = policy in ("monitor", "matched"), cell.get("split", "time") != "time"
    gap = experiment.alarms and experiment.alarms.min_gap
    holdout = "the experiment's `holdout`"
    zero = "the experiment's `zero_reserved` (`train` or `calibrate`)"
    return [
        ("policy", policy != "never", "a `budget`", "budget" in cell),
        ("policy", policy == "periodic", "a `period`", "period" in cell),
        ("policy", alarmed, "a `monitor`", "monitor" in cell),
        ("policy", alarmed, "the experiment's `alarms.min_gap`", bool(gap)),
        ("budget", True, "a `delay`", "delay" in cell),
        ("budget", held_out, "`reserved`, since there is a hold-out", "reserved" in cell),
        ("reserved", True, holdout, held_out),
        ("reserved", cell.get("reserved") == 0, zero, experiment.zero_reserved is not None),
        ("score", True, holdout, held_out),
        ("selector", cell.get("selector") == "credibility", holdout, held_out),
        ("monitor", True, holdout, held_out),
        ("monitor", True, "the experiment's `alarms`", experiment.alarms is not None),
        ("split", shuffled, "`policy: never` and no budget", "budget" not in cell),
        ("split", shuffled, "an experiment without `holdout`", not held_out),
    ]


def _uses(cell: Factors) -> list[tuple[str, bool, str]]:
    return [
        ("period", cell["policy"] == "periodic", "under `policy: periodic`"),
        *(
            (name, "budget" in cell, "with a `budget`")
            for name in ("delay", "selector", "reserved")
        ),
    ]
