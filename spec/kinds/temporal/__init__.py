"""The `temporal` experiment: a classifier on a stream whose labels are scarce and late."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, Literal

from pydantic import Field

from ...base import Problem
from ...plan.cells import expand
from ...plan.data import Data
from ...plan.experiment import CellEntry, Experiment, Factors
from ...spelling import nearest
from ...stored import brief
from .arms import POLICIES, SELECTORS, Arms
from .classifier import Classifier, OwnFunction, file_of
from .measures import FIXED_RULES, SLOT_COLUMNS, WINDOW_COLUMNS
from .monitors import Alarms, Drops, Monitor

# Factor -> the key under which its values are defined.
DEFINED_IN = {
    "model": "models",
    "monitor": "monitors",
    "selector": "selectors",
    "policy": "policies",
}


class TemporalExperiment(Experiment):
    plots = ("delay_by_budget", "f1_over_time")
    fixed_rules = FIXED_RULES
    idle_keys = (*Experiment.idle_keys, "max_fit_seconds")

    kind: Literal["temporal"] = Field(description="The kind of experiment.")
    data: list[str] = Field(min_length=1, description="Entries of `data` with slots and windows.")
    ratio: float | None = Field(
        None, gt=0, lt=1, description="The highest share of positives in an evaluated slot."
    )
    min_positives: int = Field(
        ge=0, description="A slot with fewer positives after `ratio` is skipped and breaks its run."
    )
    threshold: float = Field(
        gt=0,
        lt=1,
        description="A row is predicted positive when its predicted probability exceeds this.",
    )
    models: dict[str, Classifier] = Field(min_length=1, description="Classifiers by name.")
    cells: list[Arms] = Field(min_length=1, description="The arms, for each data set and model.")
    drops: Drops | None = Field(None, description="What counts as a drop of F1, and as recovery.")
    holdout: float | None = Field(
        None, gt=0, lt=1, description="The newest share of the training rows, kept to calibrate."
    )
    calibration_in_pool: bool = Field(
        False, description="Whether calibration rows also train, which biases p-values low."
    )
    buffer: int | None = Field(None, ge=1, description="The calibration rows kept, newest first.")
    min_per_class: int | None = Field(
        None, ge=1, description="With fewer buffer rows of a class, the old calibration stays."
    )
    zero_reserved: Literal["train", "calibrate"] | None = Field(
        None, description="Where the selected rows go when `reserved` is 0."
    )
    set_alpha: float | None = Field(
        None, gt=0, lt=1, description="A prediction set holds the classes whose p is above this."
    )
    monitors: dict[str, Monitor] = Field({}, description="Drift monitors by name.")
    alarms: Alarms | None = Field(None, description="When a monitor alarms, and what follows.")
    selectors: dict[str, OwnFunction] = Field({}, description="The study's own selectors.")
    policies: dict[str, OwnFunction] = Field({}, description="The study's own retraining policies.")
    max_fit_seconds: float | None = Field(
        None, gt=0, description="A longer fit flags its cell, and the run stops after that cell."
    )

    def data_names(self) -> list[str]:
        return self.data

    def data_of(self, factors: Factors) -> list[str]:
        return [str(factors["data"])]

    def code_paths(self) -> list[str]:
        named = [model.class_ for model in self.models.values()]
        parts = [*self.selectors.values(), *self.policies.values(), *self.monitors.values()]
        named += [part.function for part in parts if isinstance(part, OwnFunction)]
        return sorted({path for name in named if (path := file_of(name))})

    def libraries(self) -> list[str]:
        classes = [model.class_ for model in self.models.values() if not file_of(model.class_)]
        packages = {name.partition(".")[0] for name in classes} - {"sklearn"}
        return sorted(packages | {"numpy", "scipy", "scikit-learn"})

    def sentences(self) -> Iterator[str]:
        cells = (cell for arms in self.cells for cell in expand(self._entry(arms) | {"seed": 0}))
        for period in sorted({int(cell["period"]) for cell in cells if "period" in cell}):
            yield (
                f"With period {period}, the model is refitted before evaluation slots {period}, "
                f"{2 * period}, {3 * period} and so on, counting the first as 0. If no label has "
                "arrived since the last fit, nothing happens."
            )
        if self.drops:
            yield (
                f"A drop is an F1 at least {self.drops.fall} below the mean of the "
                f"{self.drops.trailing} slots before it. It has recovered at the first slot with "
                f"{self.drops.recovery} times that mean."
            )

    def grid(self) -> list[CellEntry]:
        return [self._entry(arms) for arms in self.cells]

    def _entry(self, arms: Arms) -> CellEntry:
        everything: CellEntry = {"data": [*self.data], "model": [*self.models]}
        return everything | brief(arms, "cells")

    def levels(self) -> list[str]:
        return ["windows", "slots"]

    def measures(self, level: str) -> list[str]:
        """The measure columns of a level. Some exist only if the plan has their settings."""
        offered = {
            "always": True,
            "drops": self.drops,
            "holdout": self.holdout,
            "sets": self.set_alpha,
            "alarms": self.alarms,
            "matches": self.drops and self.alarms and self.alarms.within is not None,
        }
        columns = SLOT_COLUMNS if level == "slots" else WINDOW_COLUMNS
        return [name for key, names in columns.items() if offered[key] for name in names.split()]

    def columns(self, level: str) -> frozenset[str]:
        return frozenset(self.measures(level)).union(*self.grid())

    def settings(self, data: Mapping[str, Data], factors: Factors) -> dict[str, Any]:
        own = super().settings(data, factors)
        for factor, key in DEFINED_IN.items():
            if (name := factors.get(factor)) in (defined := own.pop(key, {})):
                own[key] = {name: defined[name]}
        unused = {
            "alarms": "monitor" not in factors,
            "zero_reserved": factors.get("reserved") != 0,
        }
        return {key: value for key, value in own.items() if not unused.get(key)}

    def settings_key(self, factors: Factors) -> Hashable:
        return tuple(factors.get(name) for name in ("data", "reserved", *DEFINED_IN))

    def problems(self, data: Mapping[str, Data], constants: Factors) -> Iterator[Problem]:
        yield from self._data_problems(data)
        yield from self._calibration_problems()
        for key, built_in in (("selectors", SELECTORS), ("policies", POLICIES)):
            for name in sorted(getattr(self, key).keys() & set(built_in)):
                yield Problem((key, name), f"'{name}' is built in. Give yours another name.")
        for index, arms in enumerate(self.cells):
            # No seed can be at fault, and there may be many.
            cells = expand(self._entry(arms) | {"seed": 0})
            for factor, message in dict.fromkeys(f for cell in cells for f in faults(self, cell)):
                yield Problem(("cells", index, factor), message)

    def _data_problems(self, data: Mapping[str, Data]) -> Iterator[Problem]:
        for index, name in enumerate(self.data):
            if name not in data:
                yield Problem(("data", index), f"Unknown data '{name}'.{nearest(name, data)}")
                continue
            keys = ("time", "label", "features", "slots", "windows")
            if missing := [f"`{key}`" for key in keys if not getattr(data[name], key)]:
                message = f"A temporal experiment needs {', '.join(missing)} under `data.{name}`."
                yield Problem(("data", index), message)

    def _calibration_problems(self) -> Iterator[Problem]:
        if self.holdout is not None:
            for key in ("buffer", "min_per_class"):
                if getattr(self, key) is None:
                    yield Problem(("holdout",), f"`holdout` needs `{key}` beside it.")
            return
        for key in ("calibration_in_pool", "buffer", "min_per_class", "zero_reserved", "set_alpha"):
            if getattr(self, key):
                yield Problem((key,), f"`{key}` has no effect without `holdout`.")


def faults(experiment: TemporalExperiment, cell: Factors) -> Iterator[tuple[str, str]]:
    """A factor of the cell, and what is wrong with it."""
    yield from _unknown(experiment, cell)
    for factor, applies, setting, present in _needs(experiment, cell):
        if factor in cell and applies and not present:
            yield factor, f"`{factor}: {cell[factor]}` needs {setting}."
    uses = {"period": (cell["policy"] == "periodic", "under `policy: periodic`")}
    uses |= dict.fromkeys(("delay", "selector", "reserved"), ("budget" in cell, "with a `budget`"))
    for factor, (used, when) in uses.items():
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
