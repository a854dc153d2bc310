"""An estimate's numbers while they are worked out, and its value."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...spec.compiled.deciding import Decided, Unavailable, Unhandled
from ...spec.compiled.estimates import estimate_of
from ...spec.expressions.evaluator import Unbounded
from ...spec.reasons import Reason
from ...spec.validity.flaw import Flaw
from ..lockstep import per_run
from ..methods.base import Figures, Undefined
from .scope import Observed
from .selection.units import ArmName

INTERVAL = ("low", "high", "lost", "bias")
P_VALUES = ("p", "p_adjusted", "statistic")
NUMBERS = ("value", *INTERVAL, *P_VALUES, "se", "df", "df2")


@dataclass
class Estimation:
    """An estimate while it is worked out."""

    numbers: dict[str, float] = field(default_factory=lambda: dict.fromkeys(NUMBERS, math.nan))
    missing: dict[str, Reason] = field(default_factory=dict)  # number -> why it is unavailable
    reasons: list[Reason] = field(default_factory=list)
    unhandled: Reason | None = None  # the first of them that the plan should have provided for
    replicates: np.ndarray | None = None
    flags: list[str] = field(default_factory=list)
    flaws: list[Flaw] = field(default_factory=list)
    decided: Decided = field(default_factory=Decided)

    def number(self, key: str) -> float:
        if key in self.missing:
            raise Unavailable(self.missing[key])
        figure = self.numbers[key]
        return Unbounded(figure) if isinstance(figure, float) and math.isinf(figure) else figure

    def take(self, figures: Figures) -> None:
        for key, figure in figures._asdict().items():
            found = np.where(np.isfinite(figure), figure, self.numbers[key])
            self.numbers[key] = per_run(found[..., None])

    def give_up(self, keys: Sequence[str], error: Unavailable | Undefined) -> None:
        self.numbers |= dict.fromkeys(keys, math.nan)
        self.reasons.append(error.reason)
        if isinstance(error, Unavailable):
            self.missing |= dict.fromkeys(keys, error.reason)
        if isinstance(error, Unhandled):
            self.unhandled = self.unhandled or error.reason
        if "low" in keys:
            self.replicates = None

    @contextlib.contextmanager
    def attempting(self, keys: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except (Unavailable, Undefined) as error:
            self.give_up(keys, error)


def estimate_values(scope: Observed, estimations: Mapping[str, Estimation]) -> None:
    for name, estimation in estimations.items():
        with estimation.attempting(NUMBERS):
            estimation.numbers["value"] = per_run(scope.estimate(name))
            if not np.isfinite(estimation.numbers["value"]).all():
                raise Undefined(
                    f"{scope.context.expressions[name]} is undefined on these data: there are too "
                    "few units, or it divides by zero, as a correlation with a constant does."
                )


def samples_of(scope: Observed, name: str, *, with_keep: bool = False) -> tuple[ArmName, ...]:
    """Give the samples that an estimate reads, and on request those of its interval's `keep`."""
    context = scope.context
    if not context.is_independent:
        return (None,)
    estimate = estimate_of(context, name)
    reached = estimate.reached
    if with_keep and estimate.keep:
        reached = reached + context.reached(estimate.keep, "stratum")
    arms = {r.owner for r in reached if r.kind == "column"}
    return tuple(arm for arm in context.question.arms if arm in arms or not arms)
