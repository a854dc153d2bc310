"""Counts and sums over runs. They take the same room however many runs there are."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from ...spec.compiled.deciding import Decided
from ...spec.compiled.estimates import estimate_of
from ...spec.compiled.names import Context
from ...spec.errors import BadInput
from ...spec.reasons import Reason
from ..analysis.answer import QuestionAnalysis
from ..analysis.collection import analysed
from ..analysis.estimating import Estimation
from ..analysis.selection.strata import MAX_STRATA
from ..analysis.stratum import StratumAnalysis
from .answers import Answered
from .making import Setting
from .truth import is_null, true_value


class Subject(NamedTuple):
    """A question, one of its strata, or an estimate in that."""

    label: str
    by: tuple[tuple[str, Any], ...] | None = None
    estimate: str | None = None


@dataclass
class RunCounts:
    runs: int = 0  # in which there was such a stratum, and the analysis did not stop
    verdicts: Counter[str] = field(default_factory=Counter)
    sums: Counter[str] = field(default_factory=Counter)
    # By how and verdict: an interval `above` or `below` the truth, or a test that `rejected`,
    # and was `reversed` if the estimate lay on the other side of the null than the truth.
    claims: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    family: float = 0.0  # errors of the adjusted tests, taken together
    reason: str | None = None

    def note(self, reason: Reason | None) -> None:
        """Keep the first reason. Made-up rows are not private."""
        if reason and not self.reason:
            self.reason = reason.public(private_data=False)

    def add(self, other: "RunCounts") -> None:
        self.runs, self.reason = self.runs + other.runs, self.reason or other.reason
        self.family += other.family
        self.verdicts.update(other.verdicts)
        self.sums.update(other.sums)
        self.claims.update(other.claims)

    def claimed(self, *hows: str) -> int:
        return sum(count for (how, _), count in self.claims.items() if how in hows)


class Tally:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.counts: dict[Subject, RunCounts] = defaultdict(RunCounts)

    def add(self, other: "Tally") -> None:
        for subject, counts in other.counts.items():
            self.counts[subject].add(counts)
        strata = Counter(each.label for each in self.counts if each.by and not each.estimate)
        for label in (label for label, count in strata.items() if count > MAX_STRATA):
            raise BadInput(
                f"scenarios.{self.setting.scenario}: its runs give {label} more than "
                f"{MAX_STRATA:,} strata. Make each `by` column a factor under `rows`."
            )

    def count(self, answered: Answered) -> None:
        label, runs, answer = answered
        if isinstance(answer, BadInput):
            self.counts[Subject(label)].add(RunCounts(reason=str(answer)))
            return
        self._judged(Subject(label), answer.decided, len(runs))
        sample = analysed(answer)
        if sample:
            sums = {"sized": 1, "people": sample.people, "short": not sample.is_complete}
            self.counts[Subject(label)].sums.update({k: x * len(runs) for k, x in sums.items()})
        for stratum in answer.strata:
            subject = Subject(label, tuple(stratum.selection.by.items()))
            self._judged(subject, stratum.shut or stratum.decided, len(runs))
            for name in stratum.estimations:
                self._estimated(subject._replace(estimate=name), stratum, len(runs))
        if answer.question.adjust and len(answer.tested) > 1:
            self.counts[Subject(label)].family += self._family_errors(answer, len(runs))

    def _family_errors(self, answer: QuestionAnalysis, runs: int) -> float:
        """The runs that reject a true null; under `bh`, each by its share of false discoveries."""
        context, false, found = answer.context, np.zeros(runs), np.zeros(runs)
        for stratum in answer.strata:
            for name, estimation in stratum.estimations.items():
                truth = true_value(context, self.setting, name, stratum.selection.by)
                found += (rejected := _rejected(context, estimation))
                false += rejected & is_null(context, name, truth)
        return (false / np.maximum(found, 1) if controls_discoveries(context) else false > 0).sum()

    def _judged(self, subject: Subject, decided: Decided, runs: int) -> np.ndarray:
        counts, verdicts = self.counts[subject], np.full(runs, decided.verdict, object)
        counts.runs += runs
        counts.verdicts.update(filter(None, verdicts.tolist()))
        counts.note(decided.reason)
        return verdicts

    def _estimated(self, subject: Subject, stratum: StratumAnalysis, runs: int) -> None:
        name, counts = str(subject.estimate), self.counts[subject]
        estimation = stratum.estimations[name]
        counts.note(next(iter(estimation.reasons), None))
        verdicts = self._judged(subject, estimation.decided, runs)
        truth = true_value(stratum.context, self.setting, name, stratum.selection.by)
        counts.sums.update(_sums(estimation, truth, runs))
        for how, holds in () if isnan(truth) else _claims(stratum, name, truth):
            counts.claims.update((how, each) for each in verdicts[np.full(runs, holds)].tolist())


def _sums(estimation: Estimation, truth: float, runs: int) -> dict[str, Any]:
    value, low, p = (np.full(runs, estimation.numbers[key]) for key in ("value", "low", "p"))
    off = value[~np.isnan(value)] - (0 if isnan(truth) else truth)
    present = {"intervals": runs - np.isnan(low).sum(), "tests": runs - np.isnan(p).sum()}
    with np.errstate(over="ignore"):
        return {"values": len(off), "off": off.sum(), "squares": np.square(off).sum(), **present}


def controls_discoveries(context: Context) -> bool:
    return bool(context.question.adjust and context.question.adjust.is_of_discoveries)


def _rejected(context: Context, estimation: Estimation) -> Any:
    p = estimation.numbers["p_adjusted" if context.question.adjust else "p"]
    return p <= context.alpha


def _claims(stratum: StratumAnalysis, name: str, truth: float) -> list[tuple[str, Any]]:
    numbers, noise = stratum.estimations[name].numbers, abs(truth) * 1e-12
    rejected = _rejected(stratum.context, stratum.estimations[name])
    null = estimate_of(stratum.context, name).null
    return [
        ("above", numbers["low"] > truth + noise),
        ("below", numbers["high"] < truth - noise),
        ("rejected", rejected),
        ("reversed", rejected & ((numbers["value"] - null) * (truth - null) < 0)),
    ]
