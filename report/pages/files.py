"""All of results/<Q>/ but result.json."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence

from ...engine.analysis.interims import context_at_end
from ...engine.analysis.selection.frame import RowTable
from ...engine.data.rows import RowSource
from ...guard.standing.timeline import Milestone
from ...spec.compiled.depends import constants_named, experiments_for
from ...spec.compiled.names import Context, context_of
from ...spec.plan.plan import Plan
from ...spec.results.analysis import Analysis, Record, Stratum, whole_flow
from ...spec.results.result import Result
from ..documents.blocks import (
    Block,
    Bullets,
    Fact,
    Facts,
    Figure,
    Heading,
    Links,
    Panel,
    Paragraph,
    cut,
    with_contents,
)
from ..documents.html import as_html
from ..documents.markdown import as_markdown
from ..numbers import exact, shown
from ..paper.latex import as_latex
from ..paper.sentences import sentence_lines
from ..plots import plots_of
from ..plots.canvas import Plot, as_svg
from ..published import only_published, records_of
from ..tables import Table, amended_table, columns_of, estimate_names, long_table, overview_table
from ..wording.legend import borrowed_estimates, borrowed_lines, meaning_lines, meanings_of
from ..wording.remarks import exclusion_lines, left_out
from ..wording.specifications import curve_lines
from ..wording.stages import outcomes_table
from ..wording.summary import (
    estimate_records,
    methods,
    opening,
    remarks,
    standing_facts,
    standing_of,
    verdict_facts,
)
from .export import as_csv
from .flow import arm_figures, flow_records, flow_table, flows_table
from .glance import SIDE_BY_SIDE, glance, verdict_glance
from .models import model_blocks
from .record import flags, record, timeline
from .rulings import rule_blocks

LONG = 48  # past this many estimates, a part that only describes gets one row for each stratum
ROWS = 200  # of a table on the page
PUBLISHED_ROWS = 100
LATEX_ROWS = 1000
FLAGS_IN_PART = 5


def question_files(
    result: Result,
    plan: Plan,
    rows: RowSource,
    milestones: Sequence[Milestone],
    table: RowTable | None = None,
) -> dict[str, bytes]:
    """`table` holds the question's rows after its sample's steps, if they are at hand."""
    report = Report(result, plan, rows, table)
    blocks = report.page(milestones)
    page = as_html(f"{result.question}: {plan.title}", blocks)
    return {"report.html": page, "report.md": as_markdown(blocks), **report.files}


class Report:
    """Yields the page block by block, and gathers its tables and figures in `files`."""

    def __init__(self, result: Result, plan: Plan, rows: RowSource, table: RowTable | None) -> None:
        self.result, self.plan, self.rows, self.table = result, plan, rows, table
        self.files: dict[str, bytes] = {}

    def page(self, milestones: Sequence[Milestone]) -> list[Block]:
        result, plan = self.result, self.plan
        context = context_at_end(context_of(plan, result.question), result)
        title = Heading(f"{result.question}: {plan.title}", 1)
        top = [title, opening(result, plan, context)]
        return with_contents(top, list(self.body(context, milestones)))

    def body(self, context: Context, milestones: Sequence[Milestone]) -> Iterator[Block]:
        result, plan = self.result, self.plan
        figures = self.figures(context, result, "")
        # Where specifications vary, the opening counts the verdicts and the curve shows them.
        verdicts = [] if result.varied else list(verdict_glance(context, result))
        if verdicts:
            yield Heading("Verdicts" if verdict_facts(result) else "Primary estimates")
            yield from verdicts
        yield from figures[:1]
        yield from self.key_figures(context)
        if result.original:
            yield Heading(f"Before the amendment ({result.original.tag})")
            yield from cut(amended_table(result.original, result), ROWS)
        if result.superseded:
            yield Heading("Before and after an earlier stage changed")
            yield from cut(outcomes_table(result), ROWS)
        yield from self.analysis(context, result, "", figures[1:])
        experiments = experiments_for(plan, result.question)
        yield from record(result, plan, milestones, experiments)
        yield from timeline(plan, milestones, experiments)
        for name, part in result.parts.items():
            own = Report(result.for_part(name), plan, self.rows, self.table)
            own.files = self.files
            planned = context_of(plan, f"{result.question}.{name}")
            yield from own.part(context_at_end(planned, part), part, name)

    def key_figures(self, context: Context) -> Iterator[Block]:
        """Show those that the question names, then those of each part."""
        blocks = []
        for each, name in zip(context.with_parts(), [None, *context.question.parts], strict=True):
            analysis = self.result if name is None else self.result.parts.get(name)
            if not (each.question.key_figures and analysis and analysis.strata):
                continue
            if name is not None:
                blocks.append(Heading(f"From the {rank_of(each)} analysis {name}", 3))
            blocks += glance(each, analysis.strata, each.question.key_figures)
        if blocks:
            yield from [Heading("Key figures"), *blocks]

    def part(self, context: Context, analysis: Analysis, name: str) -> Iterator[Block]:
        yield Heading(f"{rank_of(context).capitalize()} analysis: {name}")
        facts = verdict_facts(analysis)
        facts += [Fact("Specifications", line) for line in curve_lines(analysis)]
        if name in self.result.part_standings:
            facts += standing_facts(self.result)
        if facts:
            yield Facts(facts)
        figures = self.figures(context, analysis, f"{name}.")
        yield from self.analysis(context, analysis, f"{name}.", figures)
        yield Bullets(exclusion_lines(each for _, each in left_out(analysis)))
        yield from flags(analysis, FLAGS_IN_PART)

    def figures(self, context: Context, analysis: Analysis, prefix: str) -> list[Figure]:
        analysis = only_published(self.plan, context.question, analysis)
        plots = plots_of(
            context, analysis, None if self.result.hides_rows else self.rows, self.table
        )
        return [self.figure(plot, prefix) for plot in plots if plot.drawings]

    def analysis(
        self, context: Context, analysis: Analysis, prefix: str, figures: list[Figure]
    ) -> Iterator[Block]:
        analysis = only_published(self.plan, context.question, analysis)
        sections = {
            "The registered rule": rule_blocks(context, analysis),
            "Estimates": self.estimates(context, analysis, prefix),
            "Constants": constants(context),
            "For the manuscript": self.sentences(analysis),
            "Flow of the sample": self.flow(context, analysis, prefix),
            "Each arm": self.arms(context, analysis),
            "Models": model_blocks(context.question, analysis),
            "Plots": figures,
        }
        for name, records in records_of(analysis).items():
            sections[f"Published table: {name}"] = self.published(
                records, context.question.tables[name], prefix + name
            )
        for title, section in sections.items():
            if blocks := list(section):
                yield from [Heading(title, 3 if prefix else 2), *blocks]

    def estimates(self, context: Context, analysis: Analysis, prefix: str) -> Iterator[Block]:
        if not estimate_names(analysis.strata):
            return
        borrowed, meanings = borrowed_estimates(context), meanings_of(context)
        table = long_table(analysis.strata, borrowed)
        is_judged = {"p", "verdict"} & set(table.header[table.keys :])
        is_long = len(analysis.strata) > 1 and len(table.rows) > LONG
        is_overview = prefix and is_long and not is_judged
        if is_overview:
            table = overview_table(analysis.strata)
        records = estimate_records(analysis, self.result, borrowed)
        paths = self.export(f"tables/{safe(prefix)}estimates", records, table)
        if is_overview and len(analysis.strata) <= SIDE_BY_SIDE:
            yield from glance(context, analysis.strata, estimate_names(analysis.strata))
        elif len(analysis.strata) == 1:
            yield from cut(with_meanings(table, analysis.strata[0], meanings), ROWS, rest=paths[0])
            yield Bullets([*borrowed_lines(borrowed)])
        else:
            yield from cut(table, ROWS, rest=paths[0])
            yield Bullets([*meaning_lines(meanings), *borrowed_lines(borrowed)])
        yield Bullets(remarks(analysis))
        yield Bullets(methods(context.question, context.parent))
        yield Links("This table as", paths)

    def sentences(self, analysis: Analysis) -> Iterator[Block]:
        if 0 < len(lines := sentence_lines(self.result, analysis)) <= LONG:
            yield Bullets(lines)

    def arms(self, context: Context, analysis: Analysis) -> Iterator[Block]:
        records, table = arm_figures(analysis)
        if records and not context.parent:
            paths = self.export("tables/arms", records, table)
            yield from cut(table, LONG, rest=paths[0])
            yield Links("This table as", paths)

    def flow(self, context: Context, analysis: Analysis, prefix: str) -> Iterator[Block]:
        if any(stratum.flow for stratum in analysis.strata):
            table, records = flows_table(analysis), flow_records(analysis)
        elif analysis.flow and not (context.parent and analysis.flow == self.result.flow):
            table = flow_table(analysis)
            records = [step.model_dump() for step in whole_flow(analysis.flow)]
        else:
            return
        yield table
        yield Links("This table as", self.export(f"tables/{safe(prefix)}flow", records, table))

    def published(
        self, records: list[Record], measured: Container[str], name: str
    ) -> Iterator[Block]:
        header = columns_of(records)
        rows = [
            [(shown if column in measured else exact)(each.get(column)) for column in header]
            for each in records[: LATEX_ROWS + 1]
        ]
        paths = self.export(safe(name), records, Table(header, rows))
        yield from cut(Table(header, rows), PUBLISHED_ROWS, len(records), paths[0])
        yield Links("This table as", paths) if records else Paragraph("It has no rows.")

    def export(self, stem: str, records: list[Record], table: Table) -> list[str]:
        paths = [self.add(stem, ".csv", as_csv(records))]
        if 0 < len(table.rows) <= LATEX_ROWS:
            result = self.result
            comment = f"{result.question}: {standing_of(result)}, {result.tag or 'no tag'}."
            paths.append(self.add(stem, ".tex", as_latex(table, comment)))
        return paths

    def figure(self, plot: Plot, prefix: str) -> Figure:
        stamp = "" if self.result.standing == "registered" else self.result.standing
        panels = []
        for drawing in plot.drawings:
            svg = as_svg(drawing, stamp)
            path = self.add(f"figures/{safe(prefix)}{plot.name}", ".svg", svg)
            panels.append(Panel(path, svg, drawing.description))
        return Figure(panels, plot.caption)

    def add(self, stem: str, suffix: str, content: bytes) -> str:
        """Under a name of its own, also on a disk that ignores letter case."""
        taken = {path.casefold() for path in self.files}
        names = (
            f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in range(1, len(taken) + 2)
        )
        path = next(name for name in names if name.casefold() not in taken)
        self.files[path] = content
        return path


def rank_of(part: Context) -> str:
    return "primary" if part.question.primary else "secondary"


def with_meanings(table: Table, stratum: Stratum, meanings: Mapping[str, str]) -> Table:
    """Add a column of meanings to the estimates of one stratum."""
    pairs = zip(table.rows, stratum.estimates, strict=True)
    rows = [[*row, meanings.get(name, "")] for row, name in pairs]
    return Table([*table.header, "meaning"], rows, table.keys).pruned()


def constants(context: Context) -> Iterator[Block]:
    """List the constants that a question and its parts name, if the plan explains any of them."""
    if context.parent:
        return
    plan, rows = context.plan, []
    for name in dict.fromkeys(constants_named(plan, context.root)):
        rows.append([name, exact(plan.constants[name]), plan.meaning_of_constant(name) or ""])
    if any(meaning for *_, meaning in rows):
        yield Table(["constant", "value", "meaning"], rows)


def safe(name: str) -> str:
    return re.sub(r"^\.|[^\w.-]", "_", name)[:100]
