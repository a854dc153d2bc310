"""A result on the terminal. Long lists are cut short here; the report holds the rest."""

import sys
from collections import Counter
from collections.abc import Sequence

from ..spec.analysis import NOT_COMPUTED, Analysis, Stratum
from ..spec.result import CellNote, Result
from .console import Screen
from .numbers import named
from .summary import standing_of
from .tables import (
    Table,
    amended_table,
    analyses,
    consequences,
    estimates_table,
    exclusion_lines,
    flag_lines,
    headline,
    overview_table,
    reasons,
    verdicts,
)
from .text import counted

TABLES = 16  # past this many strata, a question gets one row for each
TABLES_IN_PART = 4
ROWS_IN_PART = 16
LISTED = 3


def show_result(result: Result) -> None:
    screen = Screen(sys.stdout)
    show_heading(screen, result)
    for name, analysis in analyses(result):
        if name:
            screen.line()
            screen.line((f"Part {name}", "bold underline"))
        show_strata(screen, analysis, result, is_part=bool(name))
        for line in exclusion_lines(analysis.excluded):
            screen.line(f"Outside these strata: {line}")
        show_verdict(screen, analysis, f"{result.question}.{name}" if name else result.question)
    show_original(screen, result)
    show_record(screen, result)
    screen.line()


def standing(result: Result) -> tuple[str, str]:
    return standing_of(result), "green" if result.standing == "registered" else "bold yellow"


def style_of(verdict: str) -> str:
    # The plan says which verdict is good news, so only a missing one has a colour.
    return "bold yellow" if verdict == NOT_COMPUTED else "bold"


def show_heading(screen: Screen, result: Result) -> None:
    screen.line((f"{result.question}:", "bold"), result.hypothesis or "")
    screen.line("Standing:", standing(result), f"under {result.tag}" if result.tag else "")
    for reason in result.because:
        screen.line(reason, indent=2)


def show_strata(screen: Screen, analysis: Analysis, result: Result, *, is_part: bool) -> None:
    styles = {verdict: style_of(verdict) for verdict in verdicts(analysis).values()}
    if len(analysis.strata) > (TABLES_IN_PART if is_part else TABLES):
        show_overview(screen, analysis, styles, ROWS_IN_PART if is_part else len(analysis.strata))
        return
    for stratum in analysis.strata:
        screen.line()
        screen.line((named(stratum.by), "bold"), f"(n = {stratum.n:,})", standing(result))
        show_estimates(screen, estimates_table(stratum), styles)
        if stratum.verdict:
            screen.line("Verdict:", (stratum.verdict, style_of(stratum.verdict)), indent=2)
        for line in [*consequences(stratum), *reasons(stratum)]:
            screen.line(line, indent=2)
        show_left_out(screen, [stratum])


def show_overview(screen: Screen, analysis: Analysis, styles: dict[str, str], most: int) -> None:
    strata = analysis.strata
    table = overview_table(strata[:most], intervals=len(strata[0].estimates) == 1)
    screen.line()
    screen.table(table, styles)
    if len(strata) > most:
        screen.line(f"... and {len(strata) - most:,} more strata in the report", indent=2)
    if not analysis.verdict and headline(analysis):
        screen.line("Verdicts:", (headline(analysis), "bold"), indent=2)
    lines = Counter(line for each in strata for line in [*consequences(each), *reasons(each)])
    show_some(screen, "", [f"In {n} of {len(strata)} strata: {line}" for line, n in lines.items()])
    show_left_out(screen, strata)


def show_estimates(screen: Screen, table: Table, styles: dict[str, str]) -> None:
    """Where one table is too wide, estimates that are only described go below the others."""
    judged = [row for row in table.rows if row[table.header.index("verdict")]]
    described = [row for row in table.rows if row not in judged]
    for rows in [table.rows] if screen.fits(table.pruned()) else [judged, described]:
        screen.table(Table(table.header, rows).pruned(), styles)


def show_left_out(screen: Screen, strata: Sequence[Stratum]) -> None:
    excluded = (each for stratum in strata for each in stratum.excluded)
    for line in exclusion_lines(excluded):
        screen.line(line, indent=2)
    for line in flag_lines(strata):
        screen.line((line, "yellow"), indent=2)


def show_verdict(screen: Screen, analysis: Analysis, name: str) -> None:
    if not (analysis.verdict or analysis.reason):
        return
    screen.line()
    verdict = analysis.verdict or ""
    screen.line(f"Verdict on {name}:", (verdict, style_of(verdict)))
    if analysis.ruling and analysis.ruling.then:
        screen.line(f"Then: {analysis.ruling.then}", indent=2)
    if analysis.reason:
        screen.line(analysis.reason, indent=2)


def show_original(screen: Screen, result: Result) -> None:
    if result.original is None:
        return
    table = amended_table(result.original, result)
    changed = [row for row in table.rows if row[1] != row[2]]
    rows = table.rows if len(table.rows) <= TABLES else changed
    screen.line()
    screen.line((f"Amended after results. The original plan is {result.original.tag}.", "bold"))
    screen.table(Table(table.header, rows), {})
    if len(rows) < len(table.rows):
        screen.line(f"{counted(len(table.rows) - len(rows), 'verdict')} did not change.", indent=2)


def show_record(screen: Screen, result: Result) -> None:
    deviations = [f"{each.kind}: {each.what} ({each.reason})" for each in result.deviations]
    show_some(screen, f"Missing: {counted(len(result.missing), 'cell')}", notes(result.missing))
    show_some(
        screen, f"Flagged or retried: {counted(len(result.noted), 'cell')}", notes(result.noted)
    )
    show_some(screen, "Deviations", deviations, len(deviations))
    show_some(screen, "Disclosures", result.disclosures, len(result.disclosures))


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
