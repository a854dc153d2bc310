"""The answers in a block of runs: together where they can be, and else run by run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ...spec.errors import BadInput
from ...spec.expressions.names import Context
from ...spec.results.analysis import NOT_TESTED
from ...spec.scenarios.reach import own_origins
from ..analysis.answer import QuestionAnalysis, StudyAnalysis
from ..analysis.own_statistics import OwnCode
from ..analysis.selection.frame import RowTable, measured_table
from ..analysis.selection.spellings import check_spellings
from ..analysis.stratum import StratumAnalysis
from ..arrays import is_text
from ..lockstep import Diverged, common
from .making import Block


class Answered(NamedTuple):
    label: str
    runs: np.ndarray  # in the block
    answer: QuestionAnalysis | BadInput


@dataclass(eq=False)
class RunsTable(RowTable):
    """A drawn column can be computed with. To choose or group rows by it takes a single run."""

    has_runs = True
    drawn: Mapping[str, np.ndarray] = field(default_factory=dict)

    def series(self, name: str) -> pl.Series:
        if self.find(name) in self.drawn:
            raise Diverged
        return super().series(name)

    def dtype(self, name: str) -> Any:
        column = self.find(name) or name
        return self.frame.schema[column] if column in self.drawn else super().dtype(name)

    def take(self, name: str, rows: np.ndarray) -> np.ndarray:
        if (values := self.drawn.get(self.find(name) or "")) is None:
            return super().take(name, rows)
        if is_text(values) or common(np.isnan(values).any(-1)) or (rows < 0).any():
            raise Diverged
        return values.take(rows, -1)


class RunsAnalysis(StudyAnalysis):
    """Its answers are whole in every run. What fails may fail in one, so it raises Diverged."""

    def __init__(self, block: Block, code: OwnCode) -> None:
        super().__init__(block.plan, block.source(0), code)
        self.block = block

    def table(self, context: Context) -> RowTable:
        if context.question.sample or len(origins := own_origins(context)) != 1:
            raise Diverged
        first, drawn = measured_table(context, self.rows), self.block.made[origins[0]].drawn
        table = RunsTable(first.label, first.frame, is_file=first.is_file, drawn=drawn)
        check_spellings(context, table)
        return table

    def work_out(self, context: Context) -> QuestionAnalysis:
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
        study = RunsAnalysis(block.only(runs), code)
        for label in wanted:
            try:
                yield Answered(label, runs, study.answer(label))
            except Diverged as diverged:
                sides = [] if diverged.side is None else [diverged.side, ~diverged.side]
                groups += [(runs[side], [label]) for side in sides]
                for run in () if sides else runs.tolist():
                    alone[run].append(label)
    for run, wanted in sorted(alone.items()):
        study = StudyAnalysis(block.plan, block.source(run), code)
        yield from (Answered(label, np.array([run]), _answer(study, label)) for label in wanted)


def _answer(study: StudyAnalysis, label: str) -> QuestionAnalysis | BadInput:
    try:
        return study.answer(label)
    except BadInput as error:
        return error


def go_together(block: Block, labels: list[str]) -> bool:
    """Whether these runs do, or at least each side of a gate."""
    study = RunsAnalysis(block, OwnCode(None))
    for label in labels:
        try:
            study.answer(label)
        except Diverged as diverged:
            if diverged.side is None:
                return False
    return True
