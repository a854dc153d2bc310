"""How far a sample with a `size` has come. It tells a count and whether to go on: no look."""

from pathlib import Path
from typing import NamedTuple

from ...spec.compiled.names import Context, context_of
from ...spec.compiled.steps import steps_along
from ...spec.compiled.stopping import stop_rule
from ...spec.plan.samples import SizeStep
from ...spec.results.analysis import Interim
from ..data.rows import RowSource
from .answer import QuestionAnalysis, StudyAnalysis
from .own_statistics import OwnCode
from .samples.table import people_in


class Collected(NamedTuple):
    sample: str
    people: int  # those that its steps leave, however many
    size: int
    interims: list[Interim]  # those that are due at this count, up to one that stops

    @property
    def is_complete(self) -> bool:
        return self.people >= self.size or any(each.stopped for each in self.interims)


def collected(
    context: Context, sample: str, rows: RowSource, code: OwnCode | Path | None
) -> Collected:
    """Count the people of a sample that a question reads, and make the interims that are due."""
    own = code if isinstance(code, OwnCode) else OwnCode(code)
    size = context.plan.samples[sample].size or 0
    if context.plan.samples[sample].interims is None:
        return Collected(sample, people_in(context, sample, rows, own), size, [])
    rule = stop_rule(context.plan, sample)
    course = StudyAnalysis(context.plan, rows, own).course(rule)
    leading = context_of(context.plan, rule.read[0])
    return Collected(sample, course.people, size, course.interims(rule, leading))


def analysed(answer: QuestionAnalysis) -> Collected | None:
    """Count the people that the last `size` behind an answer left, at the analysis that counts."""
    found = None
    steps = steps_along(answer.context.plan, answer.question.sample)
    for (sample, _, step), left in zip(steps, answer.table.flow, strict=False):
        if isinstance(step, SizeStep):
            people = left.units if step.person else left.rows
            found = None if people is None else Collected(sample, people, step.size, [])
    return found
