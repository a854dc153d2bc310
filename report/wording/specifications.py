"""The specifications of a question with `vary`, summed up."""

from collections import Counter
from collections.abc import Iterator
from math import prod
from statistics import median
from typing import NamedTuple

from ...spec.plan.questions import Question
from ...spec.results.analysis import Analysis, Record, StepCounts, Stratum, whole_flow
from ..numbers import exact, named, shown
from ..tables import estimate_names
from ..text import counted

LINES = 12
ADDED_UP = "Exclusions are added up over the specifications, so a row may count many times."


class SpecificationCurve(NamedTuple):
    """One estimate under every specification, in one stratum of `by`."""

    by: Record
    estimate: str
    strata: list[Stratum]

    @property
    def title(self) -> str:
        return f"{self.estimate} ({named(self.by)})" if self.by else self.estimate

    def ranked(self) -> list[Stratum]:
        """Sort the specifications that have a value by it."""
        known = [each for each in self.strata if each.estimates[self.estimate].value is not None]
        return sorted(known, key=lambda each: each.estimates[self.estimate].value or 0.0)

    def figures(self) -> dict[str, float]:
        values = [each.estimates[self.estimate].value or 0.0 for each in self.ranked()]
        if not values:
            return {}
        return {"median": median(values), "least": values[0], "most": values[-1]}

    def verdicts(self) -> Counter[str]:
        return Counter(filter(None, (s.estimates[self.estimate].verdict for s in self.strata)))


def curves_of(analysis: Analysis) -> Iterator[SpecificationCurve]:
    if not analysis.varied:
        return
    groups: dict[tuple, list[Stratum]] = {}
    for stratum in analysis.strata:
        by = tuple(item for item in stratum.by.items() if item[0] not in analysis.varied)
        groups.setdefault(by, []).append(stratum)
    for name in estimate_names(analysis.strata):
        yield from (SpecificationCurve(dict(by), name, strata) for by, strata in groups.items())


def curve_lines(analysis: Analysis) -> list[str]:
    lines = [_curve_line(curve) for curve in curves_of(analysis)]
    more = [f"{len(lines) - LINES:,} more are in result.json."] if len(lines) > LINES else []
    return lines[:LINES] + more


def _curve_line(curve: SpecificationCurve) -> str:
    figures, sizes = curve.figures(), [stratum.n for stratum in curve.strata]
    clauses = [f"n = {span(sizes)}"]
    if figures:
        middle, least, most = map(shown, figures.values())
        clauses.insert(0, f"median {middle}, from {least} to {most}")
    lacking = len(curve.strata) - len(curve.ranked())
    if lacking:
        clauses.append(f"{lacking:,} without a value")
    if curve.verdicts():
        clauses.append(", ".join(f"{n:,} {name}" for name, n in curve.verdicts().most_common()))
    return f"{curve.title} in {counted(len(curve.strata), 'specification')}: {'; '.join(clauses)}"


def span(counts: list[int]) -> str:
    least, most = min(counts), max(counts)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def steps_across(analysis: Analysis) -> list[tuple[StepCounts, ...]]:
    """Give each step of the sample as it went in every specification."""
    flows = [stratum.flow for stratum in analysis.strata if stratum.flow] or [analysis.flow]
    return list(zip(*map(whole_flow, flows), strict=True))


def vary_words(question: Question) -> dict[str, str]:
    if not question.vary:
        return {}
    count = counted(prod(map(len, question.vary.values())), "specification")
    lists = [f"{name} is {' or '.join(map(exact, x))}" for name, x in question.vary.items()]
    return {"vary": f"{count}, one for each combination: {'; '.join(lists)}. All are reported."}
