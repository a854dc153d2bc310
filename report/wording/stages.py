"""Picks, and the outcomes of stale later stages, in words."""

from collections.abc import Iterator, Mapping

from ...spec.results.analysis import Analysis, Record
from ...spec.results.result import Result
from ..numbers import named
from ..tables import Table, summary


def picks(chosen: Mapping[str, Record]) -> list[str]:
    return [f"{name}: {named(by)}" for name, by in chosen.items()]


def outcomes_table(result: Result) -> Table:
    """Each stale outcome, and then the one that counts."""
    outcomes = [*(("stale", each) for each in result.superseded), ("now", result)]
    rows = [
        [when, "; ".join(picks(each.chosen)), *row]
        for when, each in outcomes
        for row in outcome_rows(each)
    ]
    return Table(["outcome", "chosen", "stratum", "estimate", "value", "verdict"], rows).pruned()


def outcome_rows(analysis: Analysis) -> Iterator[list[str]]:
    for stratum in analysis.strata:
        for name, estimate in stratum.estimates.items():
            yield [named(stratum.by), name, summary(estimate), estimate.verdict or ""]
        yield from [[named(stratum.by), "", "", stratum.verdict]] if stratum.verdict else []
    yield from [["", "", "", analysis.verdict]] if analysis.verdict else []
