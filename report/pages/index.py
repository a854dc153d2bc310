"""The study's index: results/index.html and index.md.

Each question has a section of its own, and no table or plot spans two, so experiments that may not
be compared never stand side by side.
"""

from collections.abc import Iterator, Sequence

from ...guard.standing.timeline import Entry, Milestone
from ...spec.compiled.depends import experiments_for
from ...spec.compiled.names import context_of
from ...spec.layout import REGISTERED, RESULTS, arm_name, results_folder
from ...spec.plan.plan import Plan
from ...spec.results.result import Result
from ..documents.blocks import Block, Bullets, Fact, Facts, Heading, cut
from ..documents.html import as_html
from ..documents.markdown import as_markdown
from ..tables import Table
from ..wording.summary import arrival_facts, opening, standing_of
from .record import incomparable, known_limits, timeline

ENTRIES = 1000
NOT_RUN = "Not run yet."


def index_files(
    plan: Plan, results: Sequence[Result], milestones: Sequence[Milestone], entries: Sequence[Entry]
) -> dict[str, bytes]:
    blocks: list[Block] = [Heading(plan.title, 1)]
    if arrived := sorted({path for result in results for path in result.arrived}):
        blocks.append(Facts(arrival_facts(arrived)))
    blocks += [*questions(plan, results), *other_arms(plan, results)]
    if limits := known_limits(plan, milestones):
        blocks += [Heading("Known limits"), Bullets(limits)]
    blocks += timeline(plan, milestones, list(plan.experiments))
    if entries:
        table = Table(["date", "tag", "event"], [[e.date, e.tag or "", e.what] for e in entries])
        blocks += [Heading("Ledger"), *cut(table, ENTRIES, rest="results/ledger")]
    return {"index.html": as_html(plan.title, blocks), "index.md": as_markdown(blocks)}


def questions(plan: Plan, results: Sequence[Result]) -> Iterator[Block]:
    """Every registered question, so that one without a result cannot be overlooked."""
    registered = {r.question: r for r in results if arm_name(r.standing, r.label) == REGISTERED}
    for name, question in plan.questions.items():
        if result := registered.get(name):
            yield Heading(name, link=page_of(result))
            alone = result.model_copy(update={"arrived": []})  # that stands at the top, once
            yield opening(alone, plan, context_of(plan, name))
            yield Bullets(incomparable(plan, experiments_for(plan, name)))
            continue
        state = (
            NOT_RUN if question.is_defined else f"Addendum {question.defined_in} will define it."
        )
        hypothesis = Fact("Hypothesis", question.hypothesis or "None was stated.")
        yield from [Heading(name), Facts([hypothesis, Fact("Verdict", state)])]


def other_arms(plan: Plan, results: Sequence[Result]) -> Iterator[Block]:
    if others := [
        result for result in results if arm_name(result.standing, result.label) != REGISTERED
    ]:
        yield Heading("Outside the locked plan")
    for result in others:
        yield Heading(f"{result.question}, {standing_of(result)}", 3, page_of(result))
        yield opening(result, plan, None)  # it may have defined its estimates otherwise


def page_of(result: Result) -> str:
    folder = results_folder(arm_name(result.standing, result.label), result.question)
    return f"{folder}/report".removeprefix(f"{RESULTS}/")
