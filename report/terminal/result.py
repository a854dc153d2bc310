"""A result on the terminal. Long lists are cut short here; the report holds the rest."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence

from ...spec.addenda.diff import shown
from ...spec.compiled.names import Context, context_of
from ...spec.plan.plan import Plan
from ...spec.results.analysis import NOT_COMPUTED, Analysis, Estimate, StepCounts, Stratum
from ...spec.results.result import CellNote, Result
from ..numbers import named
from ..pages.glance import title_of
from ..tables import (
    Table,
    amended_table,
    estimate_names,
    estimates_table,
    factors,
    reported,
    summary,
    verdicts,
)
from ..text import counted
from ..wording.interims import ending_lines, shortfall_of
from ..wording.legend import borrowed_estimates, borrowed_lines, meaning_lines, meanings_of
from ..wording.remarks import (
    all_reasons,
    consequences,
    exclusion_lines,
    explained_flaws,
    flag_lines,
    flaws_in,
    headline,
    leading,
    primary_lines,
    raised_flags,
    reasons,
)
from ..wording.specifications import ADDED_UP, curve_lines, span, steps_across
from ..wording.stages import outcomes_table, picks
from ..wording.summary import (
    amended_when,
    arrival_facts,
    corrected,
    known_facts,
    standing_of,
    verdict_facts,
)
from .console import Screen

STRATA = 48  # the most that get a table
STRATA_IN_PART, ESTIMATES_IN_PART = 4, 16  # a larger part is summed up
VERDICTS = 16
LISTED = 3


def show_result(result: Result, plan: Plan) -> None:
    screen, context = Screen(sys.stdout), context_of(plan, result.question)
    show_heading(screen, result, context)
    show_analysis(screen, result, result, context, STRATA)
    for name, part in result.parts.items():
        screen.line()
        screen.line((f"Part {name}", "bold underline"))
        estimates = sum(len(stratum.estimates) for stratum in part.strata)
        is_small = len(part.strata) <= STRATA_IN_PART and estimates <= ESTIMATES_IN_PART
        own = context_of(plan, f"{result.question}.{name}")
        show_analysis(screen, result.for_part(name), part, own, STRATA if is_small else 0)
        show_verdict(screen, part, own.label)
    show_original(screen, result)
    show_superseded(screen, result)
    show_record(screen, result)
    show_closing(screen, result)
    screen.line()


def standing(result: Result) -> tuple[str, str]:
    return standing_of(result), "green" if result.standing == "registered" else "bold yellow"


def style_of(verdict: str) -> str:
    # The plan says which verdict is good news, so only a missing one has a colour.
    return "bold yellow" if verdict == NOT_COMPUTED else "bold"


def show_heading(screen: Screen, result: Result, context: Context) -> None:
    screen.line((f"{result.question}:", "bold"), result.hypothesis or "")
    of_parts = [reason for own in result.part_standings.values() for reason in own.because]
    show_standing(screen, result)
    for reason in dict.fromkeys([*result.because, *of_parts]):
        screen.line(reason, indent=2)
    for fact in [*known_facts(result, context.plan), *arrival_facts(result.arrived)]:
        screen.line((f"{fact.name}:", "bold"), fact.text, indent=2)
    for disclosure in result.caveats:
        screen.line(("Disclosed:", "yellow"), disclosure, indent=2)
    for line in picks(result.chosen):
        screen.line("Chosen for", line)
    for line in primary_lines(result, context):
        screen.line("Primary:", line)
    for line in raised_flags(result):
        screen.line(("Flagged and kept:", "yellow"), line)
    for line in explained_flaws(result):
        screen.line(("Flaw:", "yellow"), line)


def show_standing(screen: Screen, result: Result, *more: str) -> None:
    screen.line("Standing:", standing(result), f"under {result.tag}" if result.tag else "", *more)
    for name, own in result.part_standings.items():
        said = standing(result.for_part(name))
        screen.line(f"Standing of the part {name}:", said, f"under {own.tag}")


def show_closing(screen: Screen, result: Result) -> None:
    """End on the question's verdicts and standing, since the last lines stay on the screen."""
    if result.verdict or (len(result.strata) > 1 and headline(result)):
        show_verdict(screen, result, result.question)
    else:
        screen.line()
        for fact in verdict_facts(result)[:1]:
            screen.line(f"{fact.name} in {result.question}:", (fact.text, "bold"))
        if result.reason:
            screen.line(result.reason, indent=2)
    if result.parts and 1 < len(result.strata) <= VERDICTS:
        for stratum in result.strata:
            show_verdicts_of(screen, stratum)
    if result.interims:
        screen.line(" ".join(ending_lines(result)))
    if flaws_in(result):
        screen.line(("Flaws:", "yellow"), ", ".join(flaws_in(result)), "(explained above)")
    disclosed = f"({counted(len(result.caveats), 'disclosure')} above)"
    show_standing(screen, result, disclosed if result.caveats else "")


def show_verdicts_of(screen: Screen, stratum: Stratum) -> None:
    """Repeat a stratum's verdict in one line, or else those of its leading estimates."""
    has_primary = any(estimate.primary for estimate in stratum.estimates.values())
    names: dict[str, list[str]] = {}
    for name, estimate in stratum.estimates.items():
        if estimate.verdict and (estimate.primary or not has_primary):
            names.setdefault(estimate.verdict, []).append(name)
    groups = (f"{', '.join(group)} {verdict}" for verdict, group in names.items())
    said = stratum.verdict or "; ".join(groups)
    if said:
        screen.line(f"{named(stratum.by)}:", (said, "bold"), indent=2)


def show_analysis(
    screen: Screen, result: Result, analysis: Analysis, context: Context, most: int
) -> None:
    styles = {verdict: style_of(verdict) for verdict in verdicts(analysis).values()}
    borrowed = borrowed_estimates(context)
    if analysis.varied:
        show_specifications(screen, analysis, context, styles, most)
        return
    for stratum in analysis.strata[:most]:
        screen.line()
        title = named(stratum.by) or "All data"
        screen.line((title, "bold"), f"(n = {stratum.n:,})", standing(result))
        table = with_sources(estimates_table(stratum, marked=False), borrowed)
        show_estimates(screen, table, styles)
        if stratum.verdict:
            screen.line("Verdict:", (stratum.verdict, style_of(stratum.verdict)), indent=2)
        for line in filter(None, [stratum.reason, *consequences(stratum), *reasons(stratum)]):
            screen.line(line, indent=2)
        show_left_out(screen, [stratum])
    if analysis.strata[:most]:
        show_legend(screen, context)
    else:
        show_key_figures(screen, context, analysis.strata)
    if rest := analysis.strata[most:]:
        show_summed_up(screen, rest, "more strata" if most else "strata")
    for step in analysis.flow:
        for each in step.joined:
            show_step(screen, each, f"The joined sample {each.sample}")
        show_step(screen, step, "The sample")
    for line in exclusion_lines(analysis.excluded):
        screen.line("Outside these strata:", line, indent=2)


def show_step(screen: Screen, step: StepCounts, sample: str) -> None:
    if step.excludes and step.rows < step.rows_before:
        rows = f"{step.rows_before - step.rows:,} of {counted(step.rows_before, 'row')}"
        screen.line(f"{sample} leaves out {rows}:", step.reason or step.step, indent=2)


def show_specifications(
    screen: Screen, analysis: Analysis, context: Context, styles: dict[str, str], most: int
) -> None:
    """Sum them up, after one table of them all if that is small."""
    rows = []
    for stratum in analysis.strata:
        for name, estimate in stratum.estimates.items():
            figure = summary(estimate)
            rows.append([title_of(stratum), f"{stratum.n:,}", name, figure, estimate.verdict or ""])
    table = Table(["", "n", "estimate", "value", "verdict"], rows).pruned()
    screen.line()
    if 0 < len(table.rows) <= most:
        screen.line(f"By {', '.join(factors(analysis.strata))}:")
        screen.table(table, styles)
        screen.line()
    for line in curve_lines(analysis):
        screen.line(line, indent=2)
    show_legend(screen, context)
    show_summed_up(screen, analysis.strata, "strata")
    if any(stratum.excluded for stratum in analysis.strata):
        screen.line(ADDED_UP, indent=2)
    for steps in steps_across(analysis):
        lost = [step.rows_before - step.rows for step in steps]
        if steps[0].excludes and any(lost):
            why = steps[0].reason or steps[0].step
            screen.line(f"Rows that the sample leaves out, {span(lost)}:", why, indent=2)


def with_sources(table: Table, borrowed: Mapping[str, str]) -> Table:
    """Say beside its value where a figure comes from that does not rest on the stratum's n."""
    rows = [[name, value, borrowed.get(name, ""), *rest] for name, value, *rest in table.rows]
    return Table([*table.header[:2], "taken from", *table.header[2:]], rows)


def show_legend(screen: Screen, context: Context) -> None:
    lines = [*meaning_lines(meanings_of(context)), *borrowed_lines(borrowed_estimates(context))]
    if lines:
        screen.line()
    for line in lines:
        screen.line(line, indent=2)


def show_key_figures(screen: Screen, context: Context, strata: Sequence[Stratum]) -> None:
    """Show the key figures of a part that is otherwise only summed up."""
    if not 0 < len(strata) <= STRATA_IN_PART:
        return
    meanings = meanings_of(context)
    for name in context.question.key_figures:
        screen.line(f"{name}: {meanings[name]}" if name in meanings else name, indent=2)
        for stratum in strata:
            where = f"{named(stratum.by)}:" if stratum.by else ""
            screen.line(where, (summary(stratum.estimates.get(name)), "bold"), indent=4)


def show_summed_up(screen: Screen, strata: Sequence[Stratum], noun: str) -> None:
    by, names = ", ".join(factors(strata)), ", ".join(estimate_names(strata))
    where = f" for {len(strata):,} {noun} by {by}" if by else ""
    screen.line(f"The report has {names}{where}.", indent=2)
    lines = Counter(line for each in strata for line in all_reasons(each))
    show_some(screen, "", [f"In {count:,} of them: {line}" for line, count in lines.most_common()])
    show_left_out(screen, strata)


def show_estimates(screen: Screen, table: Table, styles: dict[str, str]) -> None:
    """Where one table is too wide, notes become lines, and what is only described goes below."""
    if screen.fits(table.pruned()):
        screen.table(table.pruned(), styles)
        return
    notes = [
        (name, "; ".join(filter(None, [figures, flags and f"flagged {flags}"])))
        for name, *_, figures, flags in table.rows
    ]
    table = Table(table.header[:-2], [row[:-2] for row in table.rows])
    judged = [row for row in table.rows if row[table.header.index("verdict")]]
    described = [row for row in table.rows if row not in judged]
    for rows in [table.rows] if screen.fits(table.pruned()) else [judged, described]:
        screen.table(Table(table.header, rows).pruned(), styles)
    for name, note in notes:
        if note:
            screen.line(f"{name}: {note}", indent=2)


def show_left_out(screen: Screen, strata: Sequence[Stratum]) -> None:
    excluded = (each for stratum in strata for each in stratum.excluded)
    for line in exclusion_lines(excluded):
        screen.line(line, indent=2)
    for line in flag_lines(strata):
        screen.line((line, "yellow"), indent=2)


def show_verdict(screen: Screen, analysis: Analysis, name: str) -> None:
    """The verdict over all strata; without one, a count of the verdicts that there are."""
    if analysis.verdict:
        screen.line()
        screen.line(f"Verdict on {name}:", (analysis.verdict, style_of(analysis.verdict)))
    elif len(analysis.strata) > 1 and (counts := headline(analysis)):
        screen.line()
        _, judged = leading(analysis)
        are_primary = any(isinstance(each, Estimate) and each.primary for each in judged)
        on = " on the primary estimates" if are_primary else ""
        screen.line(f"Verdicts{on} in {name}:", (counts, "bold"))
    if analysis.ruling and analysis.ruling.then:
        screen.line(f"Then: {analysis.ruling.then}", indent=2)
    if said := reported(analysis.ruling):
        screen.line(f"With: {said}", indent=2)
    if analysis.reason:
        screen.line(analysis.reason, indent=2)


def show_original(screen: Screen, result: Result) -> None:
    if result.original is None:
        return
    table = amended_table(result.original, result)
    screen.line()
    screen.line((f"{amended_when(result)}. The original plan is {result.original.tag}.", "bold"))
    shortfall = shortfall_of(result.original)
    if shortfall:
        screen.line(f"It gives no verdict. {shortfall}", indent=2)
    screen.table(Table(table.header, table.rows[:VERDICTS]), {})
    if rest := table.rows[VERDICTS:]:
        changed = sum(before != after for _, before, after in rest)
        screen.line(f"... and {len(rest):,} more in the report; {changed:,} changed", indent=2)


def show_superseded(screen: Screen, result: Result) -> None:
    if result.superseded:
        screen.line()
        screen.line(("An earlier stage changed after a later one had run.", "bold"))
        table = outcomes_table(result)
        screen.table(Table(table.header, table.rows[:STRATA]), {})


def show_record(screen: Screen, result: Result) -> None:
    deviations = [f"{each.kind}: {each.what} ({each.reason})" for each in result.deviations]
    show_some(screen, f"Missing: {counted(len(result.missing), 'cell')}", notes(result.missing))
    show_some(
        screen, f"Flagged or retried: {counted(len(result.noted), 'cell')}", notes(result.noted)
    )
    show_some(screen, "Deviations", deviations, len(deviations))
    show_some(
        screen,
        "Changes",
        [
            f"{c.tag}: {c.path}: {shown(c.old)} -> {shown(c.new)} ({c.reason})"
            for c in result.changes
        ],
    )
    show_some(
        screen,
        "Earlier results",
        [
            f"{e.standing} under {e.tag}: {', '.join(dict.fromkeys(e.verdicts.values()))}"
            for e in result.earlier
        ],
    )
    if result.corrections:
        show_some(
            screen,
            f"Corrected: {corrected(result)}",
            [f"{c.what}: {shown(c.earlier)} -> {shown(c.now)}" for c in result.corrections],
        )


def notes(cells: Sequence[CellNote]) -> list[str]:
    return [f"{c.experiment} {named(c.factors)}: {c.state}. {c.reason}" for c in cells]


def show_some(screen: Screen, title: str, lines: Sequence[str], most: int = LISTED) -> None:
    if lines and title:
        screen.line()
        screen.line((title, "bold yellow"))
    for line in lines[:most]:
        screen.line(line, indent=2)
    if len(lines) > most:
        screen.line(f"... and {len(lines) - most:,} more in the report", indent=2)
