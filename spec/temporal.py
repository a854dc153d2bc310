"""The `temporal` experiment: a classifier on a stream whose labels are scarce and late."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from .arms import POLICIES, SELECTORS, Arms, faults
from .base import Problem
from .cells import expand
from .classifier import Classifier, OwnFunction, file_of
from .experiment import CellEntry, Experiment, Factors
from .monitors import Alarms, Drops, Monitor, OwnMonitor
from .spelling import nearest

if TYPE_CHECKING:
    from .plan import Plan

# Feature -> the measures that it gives.
WINDOW_COLUMNS = {
    "always": "window test_slots aut f1 train_rows evaluated positives below_target_slots queries "
    "queries_per_slot released ignored refits noops refit_slots not_converged seen_in_pool "
    "seen_in_initial_train",
    "drops": "drops recovered recovery_slots",
    "holdout": "holdout_rows calibration_skips fallback_slots",
    "sets": "coverage set_size empty_share credibility",
    "alarms": "alarms watched_slots undecided",
    "matches": "matched_alarms matched_drops alarm_lag",
}
SLOT_COLUMNS = {
    "always": "window position slot f1 fpr fnr tp fp fn tn evaluated positives ratio below_target "
    "queries released trained trained_positives pool_rows refit noop not_converged seen_in_pool "
    "seen_in_initial_train",
    "drops": "drop",
    "holdout": "reserved_queries buffer_rows calibration_skipped fallback",
    "sets": "coverage set_size empty_share credibility",
    "alarms": "monitor_p alarm undecided",
}
# Factor -> the key under which its values are defined.
DEFINED_IN = {
    "model": "models",
    "monitor": "monitors",
    "selector": "selectors",
    "policy": "policies",
}


class TemporalExperiment(Experiment):
    kind: Literal["temporal"] = Field(description="The kind of experiment.")
    data: list[str] = Field(min_length=1, description="Entries of `data` with slots and windows.")
    ratio: float | None = Field(
        None, gt=0, lt=1, description="The highest share of positives in an evaluated slot."
    )
    min_positives: int = Field(
        ge=0, description="A slot with fewer positives after `ratio` is skipped and breaks its run."
    )
    threshold: float = Field(gt=0, lt=1, description="A row is predicted positive when P is above.")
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

    def own_functions(self) -> list[OwnFunction]:
        monitors = [each for each in self.monitors.values() if isinstance(each, OwnMonitor)]
        return [*self.selectors.values(), *self.policies.values(), *monitors]

    def code_paths(self) -> list[str]:
        named = [model.class_ for model in self.models.values()]
        named += [part.function for part in self.own_functions()]
        return sorted({path for name in named if (path := file_of(name))})

    def libraries(self) -> list[str]:
        classes = [model.class_ for model in self.models.values() if not file_of(model.class_)]
        packages = {name.partition(".")[0] for name in classes} - {"sklearn"}
        return sorted(packages | {"numpy", "scipy", "scikit-learn"})

    def grid(self, plan: Plan) -> list[CellEntry]:
        return [self._entry(arms) for arms in self.cells]

    def _entry(self, arms: Arms) -> CellEntry:
        everything: CellEntry = {"data": [*self.data], "model": [*self.models]}
        return everything | {name: value for name, value in arms if value is not None}

    def levels(self) -> list[str]:
        return ["windows", "slots"]

    def measures(self, level: str) -> list[str]:
        """Those whose settings are registered."""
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

    def columns(self, plan: Plan, level: str) -> frozenset[str]:
        return frozenset(self.measures(level)).union(*self.grid(plan))

    def settings(self, plan: Plan, factors: Factors) -> dict[str, Any]:
        own = super().settings(plan, factors)
        for factor, key in DEFINED_IN.items():
            if (name := factors.get(factor)) in (defined := own.pop(key, {})):
                own[key] = {name: defined[name]}
        unused = {
            "max_fit_seconds": True,
            "alarms": "monitor" not in factors,
            "zero_reserved": factors.get("reserved") != 0,
        }
        return {key: value for key, value in own.items() if not unused.get(key)}

    def problems(self, plan: Plan) -> Iterator[Problem]:
        yield from self._data_problems(plan)
        yield from self._calibration_problems()
        for key, built_in in (("selectors", SELECTORS), ("policies", POLICIES)):
            for name in sorted(getattr(self, key).keys() & set(built_in)):
                yield Problem((key, name), f"'{name}' is built in. Give yours another name.")
        for index, arms in enumerate(self.cells):
            # No seed can be at fault, and there may be many.
            cells = expand(self._entry(arms) | {"seed": 0})
            for factor, message in dict.fromkeys(f for cell in cells for f in faults(self, cell)):
                yield Problem(("cells", index, factor), message)

    def _data_problems(self, plan: Plan) -> Iterator[Problem]:
        for index, name in enumerate(self.data):
            if name not in plan.data:
                yield Problem(("data", index), f"Unknown data '{name}'.{nearest(name, plan.data)}")
                continue
            keys = ("time", "label", "features", "slots", "windows")
            if missing := [f"`{key}`" for key in keys if not getattr(plan.data[name], key)]:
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
