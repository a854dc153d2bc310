"""Who was analysed: what each step of a sample left, and each arm's figures."""

from ...spec.results.analysis import Analysis, Record, StepCounts, whole_flow
from ..numbers import exact, named, shown
from ..tables import Table, factors, header_with
from ..wording.specifications import span, steps_across
from ..wording.summary import apart


def flow_table(analysis: Analysis) -> Table:
    first = analysis.flow[0]
    start = ["At the start", "", "", count(first.rows_before), "", count(first.units_before)]
    header = ["Step", "Reason", "Rows left out", "Rows", "Units left out", "Units"]
    rows = [start]
    for step in analysis.flow:
        rows += [step_row(each, f"In {each.sample}: ") for each in step.joined]
        rows.append(step_row(step))
    return Table(header, rows).pruned()


def flows_table(analysis: Analysis) -> Table:
    """Give the least and the most that each step leaves in any specification."""
    first = next(stratum.flow[0] for stratum in analysis.strata if stratum.flow)
    rows = [[first.sample, "At the start", "", count(first.rows_before), count(first.units_before)]]
    for steps in steps_across(analysis):
        units = [step.units for step in steps if step.units is not None]
        left = [span([step.rows for step in steps]), span(units) if units else ""]
        rows.append([steps[0].sample, steps[0].step, steps[0].reason or "", *left])
    return Table(["Sample", "Step", "Reason", "Rows, by specification", "Units"], rows).pruned()


def flow_records(analysis: Analysis) -> list[Record]:
    records = []
    for stratum in analysis.strata:
        for step in whole_flow(stratum.flow):
            own = step.model_dump()
            records.append({apart(name, own): stratum.by[name] for name in analysis.varied} | own)
    return list({tuple(each.values()): each for each in records}.values())  # `by` repeats them


def step_row(step: StepCounts, place: str = "") -> list[str]:
    rows = lost(step.rows_before, step.rows) if step.excludes else ""
    rows += f" ({step.undecided:,} for a blank)" if step.undecided else ""
    units = lost(step.units_before, step.units) if step.excludes else ""
    return [place + step.step, step.reason or "", rows, count(step.rows), units, count(step.units)]


def lost(before: int | None, after: int | None) -> str:
    return "" if before is None or after is None or after > before else count(before - after)


def count(number: int | None) -> str:
    return "" if number is None else f"{number:,}"


def arm_figures(analysis: Analysis) -> tuple[list[Record], Table]:
    """n, mean and SD, in full and as shown."""
    by = factors(analysis.strata)
    header = header_with(by, ["column", "arm", "n", "mean", "SD"])
    rows = [
        [*map(stratum.by.get, by), e.column, e.arm or named(e.levels) or "all", e.n, e.mean, e.sd]
        for stratum in analysis.strata
        for e in stratum.descriptives
    ]
    texts = [
        [*map(exact, row[:-2]), *("" if x is None else shown(x) for x in row[-2:])] for row in rows
    ]
    return [dict(zip(header, row, strict=True)) for row in rows], Table(header, texts, len(by) + 2)
