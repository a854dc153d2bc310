"""How a sample came about: its steps as the plan states them, and what each left."""

from collections.abc import Iterator

from ...spec.model.samples import SamplePlan
from ...spec.results.analysis import Analysis, FlowStep
from ..tables import Table
from .document import Block, Heading, Paragraph


def flow_table(analysis: Analysis) -> Table:
    first = analysis.flow[0]
    start = ["At the start", "", "", count(first.rows_before), "", count(first.units_before)]
    header = ["Step", "Reason", "Rows left out", "Rows", "Units left out", "Units"]
    return Table(header, [start, *map(step_row, analysis.flow)]).pruned()


def step_row(step: FlowStep) -> list[str]:
    rows = lost(step.rows_before, step.rows) if step.excludes else ""
    rows += f" ({step.undecided:,} for a blank)" if step.undecided else ""
    units = lost(step.units_before, step.units) if step.excludes else ""
    return [step.step, step.reason or "", rows, count(step.rows), units, count(step.units)]


def lost(before: int | None, after: int | None) -> str:
    return "" if before is None or after is None or after > before else count(before - after)


def count(number: int | None) -> str:
    return "" if number is None else f"{number:,}"


def sample_blocks(name: str, sample: SamplePlan) -> Iterator[Block]:
    yield Heading(f"Sample {name}", 3)
    start = f"the sample {sample.sample}" if sample.sample else " and ".join(sample.experiments)
    units = f" A participant is told by {' and '.join(sample.units)}." if sample.units else ""
    steps = ", after these steps in order" if sample.steps else ""
    yield Paragraph(f"The {sample.rows or 'rows'} of {start}{steps}.{units}")
    rows = [[str(n), step.words(), step.reason or ""] for n, step in enumerate(sample.steps, 1)]
    yield from [Table(["Step", "Does", "Reason"], rows).pruned()] if rows else []
