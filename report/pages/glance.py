"""The figures that a report opens with, named by their meanings."""

from collections.abc import Iterator, Sequence

from ...spec.compiled.names import Context
from ...spec.results.analysis import Analysis, Stratum
from ..documents.blocks import Block, Glance, GlanceCell, Paragraph
from ..numbers import exact
from ..tables import factors, figures, reported, thresholds
from ..wording.legend import borrowed_estimates, meanings_of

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
    shown, by = strata[:STRATA], ", ".join(factors(strata))
    meanings, borrowed = meanings_of(context), borrowed_estimates(context)
    # An n in the header would seem to hold for a borrowed figure too.
    shares_n = borrowed.keys().isdisjoint(names)
    heads = [GlanceCell(title_of(each), [size_of(each)] if shares_n else []) for each in shown]
    is_turned = len(shown) > SIDE_BY_SIDE
    # The corner heads the first column, which holds the estimates unless the table is turned.
    corner = GlanceCell("Estimate", [f"columns by {by}"] if by else [])
    lines = [[GlanceCell(by) if is_turned else corner, *heads]]
    if with_verdict:
        verdicts = [GlanceCell(each.verdict or "", is_verdict=True) for each in shown]
        lines.append([GlanceCell("Verdict"), *verdicts])
    for name in names:
        line = [GlanceCell(meanings[name], [name]) if name in meanings else GlanceCell(name)]
        for stratum in shown:
            basis = f"from {borrowed[name]}" if name in borrowed else size_of(stratum)
            line.append(estimate_cell(stratum, name, "" if shares_n else basis))
        lines.append(line)
    if is_turned:
        lines = [list(column) for column in zip(*lines, strict=True)]
    yield Glance(lines[0], lines[1:], brackets(shown, names))
    if len(strata) > STRATA:
        yield Paragraph(f"These are the first {STRATA} of {len(strata):,} strata of result.json.")


def title_of(stratum: Stratum) -> str:
    values = [exact(value) for value in stratum.by.values() if value is not None]
    return ", ".join(values) or "All data"


def size_of(stratum: Stratum) -> str:
    return f"n = {stratum.n:,}"


def estimate_cell(stratum: Stratum, name: str, basis: str) -> GlanceCell:
    estimate = stratum.estimates.get(name)
    if estimate is None:
        return GlanceCell("")
    value, interval, *_ = figures(estimate, thresholds(stratum))
    flags = [f"flagged {flag}" for flag in estimate.flags]
    if estimate.verdict:
        notes = [f"{value} {interval}".strip(), reported(estimate.ruling), *flags, basis]
        return GlanceCell(estimate.verdict, list(filter(None, notes)), is_verdict=True)
    return GlanceCell(value, list(filter(None, [interval, *flags, basis])))


def brackets(strata: Sequence[Stratum], names: Sequence[str]) -> str:
    """Say what the brackets hold, if there are any."""
    found = set()
    for stratum in strata:
        found |= {each.level for name, each in stratum.estimates.items() if name in names}
    percents = " or ".join(f"{100 * level:.6g}%" for level in sorted(filter(None, found)))
    return f"In brackets: {percents} intervals." if percents else ""
