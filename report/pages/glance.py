"""The figures that a report opens with, named by their meanings."""

from collections.abc import Iterator, Sequence

from ...spec.expressions.names import Context
from ...spec.results.analysis import Analysis, Stratum
from ..legend import borrowed_estimates, borrowed_lines, meanings_of
from ..numbers import exact
from ..tables import factors, figures, reported, thresholds
from .document import Block, Cell, Glance, Paragraph

SIDE_BY_SIDE = 4  # up to this many strata get a column each, and more get a row each
STRATA = 48


def verdict_glance(context: Context, analysis: Analysis) -> Iterator[Block]:
    """Show each verdict with its estimate, unless there is only the one that heads the page."""
    question = context.question
    names = question.primary or [name for name in question.estimates if question.rule_of(name)]
    count = len(analysis.strata) * max(len(names), bool(question.decide))
    if count > 1:
        yield from glance(context, analysis.strata, names, with_verdict=bool(question.decide))


def glance(
    context: Context, strata: Sequence[Stratum], names: Sequence[str], *, with_verdict: bool = False
) -> Iterator[Block]:
    """Set some estimates of every stratum side by side."""
    if not strata:
        return
    shown, by = strata[:STRATA], factors(strata)
    meanings = meanings_of(context)
    borrowed = {
        name: whence for name, whence in borrowed_estimates(context).items() if name in names
    }
    lines = [[Cell(", ".join(by)), *map(stratum_cell, shown)]]
    if with_verdict:
        verdicts = [Cell(each.verdict or "", is_verdict=True) for each in shown]
        lines.append([Cell("Verdict"), *verdicts])
    for name in names:
        label = Cell(meanings[name], [name]) if name in meanings else Cell(name)
        lines.append([label, *(estimate_cell(stratum, name) for stratum in shown)])
    if len(shown) > SIDE_BY_SIDE:
        lines = [list(column) for column in zip(*lines, strict=True)]
    yield Glance(lines[0], lines[1:], " ".join([*levels(shown, names), *borrowed_lines(borrowed)]))
    if len(strata) > STRATA:
        yield Paragraph(f"These are the first {STRATA} of {len(strata):,} strata of result.json.")


def stratum_cell(stratum: Stratum) -> Cell:
    values = [exact(value) for value in stratum.by.values() if value is not None]
    return Cell(", ".join(values) or "All data", [f"n = {stratum.n:,}"])


def estimate_cell(stratum: Stratum, name: str) -> Cell:
    estimate = stratum.estimates.get(name)
    if estimate is None:
        return Cell("")
    value, interval, *_ = figures(estimate, thresholds(stratum))
    flags = [f"flagged {flag}" for flag in estimate.flags]
    if estimate.verdict:
        notes = [f"{value} {interval}".strip(), reported(estimate.ruling), *flags]
        return Cell(estimate.verdict, list(filter(None, notes)), is_verdict=True)
    return Cell(value, list(filter(None, [interval, *flags])))


def levels(strata: Sequence[Stratum], names: Sequence[str]) -> list[str]:
    """Say what the brackets hold, if there are any."""
    found = set()
    for stratum in strata:
        found |= {each.level for name, each in stratum.estimates.items() if name in names}
    percents = " or ".join(f"{100 * level:.6g}%" for level in sorted(filter(None, found)))
    return [f"In brackets: {percents} intervals."] if percents else []
