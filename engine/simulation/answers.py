"""The answers in a block of runs: together where they can be, and else run by run."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...spec.compiled.names import Context
from ...spec.errors import BadInput
from ...spec.plan.plan import Plan
from ...spec.results.analysis import NOT_TESTED
from ..analysis.answer import QuestionAnalysis, StudyAnalysis
from ..analysis.own_statistics import OwnCode
from ..analysis.selection.frame import RowTable
from ..analysis.stratum import StratumAnalysis
from ..data.rows import RowSource
from ..lockstep import Diverged
from .making import Block


class Answered(NamedTuple):
    label: str
    runs: np.ndarray  # in the block
    answer: QuestionAnalysis | BadInput


class OneRun(StudyAnalysis):
    """Its questions share their samples, whose steps take most of its time."""

    def __init__(self, plan: Plan, rows: RowSource, code: OwnCode) -> None:
        super().__init__(plan, rows, code)
        self.samples: dict[tuple, RowTable] = {}

    def measured(self, context: Context) -> RowTable:
        question = context.question
        key = (question.sample, str(question.experiment), question.rows, *question.verbatim)
        key += (repr(context.plan.constants),)  # `vary` changes them
        if key not in self.samples:
            self.samples[key] = super().measured(context)
        return replace(self.samples[key], label=f"questions.{context.label}")


class RunsAnalysis(StudyAnalysis):
    """Its answers are whole in every run. What fails may fail in one, so it raises Diverged."""

    def work_out(self, context: Context) -> QuestionAnalysis:
        if context.question.from_:
            raise Diverged
        try:
            answer = super().work_out(context)
        except BadInput:
            raise Diverged from None
        if not all(map(_is_whole, answer.strata)):
            raise Diverged
        return answer


def _is_whole(stratum: StratumAnalysis) -> bool:
    if stratum.shut:
        return stratum.shut.verdict == NOT_TESTED
    fell_back = any(stratum.scope.fit(name).failures for name in stratum.question.models)
    return not fell_back and not any(each.reasons for each in stratum.estimations.values())


def answers(block: Block, labels: list[str], code: OwnCode) -> Iterator[Answered]:
    """Each label gets one answer for each run."""
    alone: dict[int, list[str]] = defaultdict(list)
    groups = [(np.arange(block.size), labels)]
    for runs, wanted in groups:
        study = RunsAnalysis(block.plan, block.only(runs).together(), code)
        for label in wanted:
            try:
                yield Answered(label, runs, study.answer(label))
            except Diverged as diverged:
                sides = [] if diverged.side is None else [diverged.side, ~diverged.side]
                groups += [(runs[side], [label]) for side in sides]
                for run in () if sides else runs.tolist():
                    alone[run].append(label)
    for run, wanted in sorted(alone.items()):
        study = OneRun(block.plan, block.source(run), code)
        yield from (Answered(label, np.array([run]), _answer(study, label)) for label in wanted)


def _answer(study: StudyAnalysis, label: str) -> QuestionAnalysis | BadInput:
    try:
        return study.answer(label)
    except BadInput as error:
        return error


def go_together(block: Block, labels: list[str]) -> bool:
    """Whether these runs do, or at least each side of a gate."""
    study = RunsAnalysis(block.plan, block.together(), OwnCode(None))
    for label in labels:
        try:
            study.answer(label)
        except Diverged as diverged:
            if diverged.side is None:
                return False
    return True
