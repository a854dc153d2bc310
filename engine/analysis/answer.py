"""A question as a whole: its strata, its family of tests, and the verdict over all of them."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...spec.compiled.deciding import Decided, Unavailable, decide
from ...spec.compiled.names import ALPHA, Context, Reference, context_of
from ...spec.compiled.specifications import specifications_of
from ...spec.compiled.stopping import StopRule, first_source, stop_rule_of
from ...spec.errors import BadEntry, BadInput
from ...spec.expressions.evaluator import Scalars
from ...spec.expressions.syntax import BadExpression, Name
from ...spec.plan.plan import Plan
from ...spec.plan.questions import Overall
from ...spec.reasons import Reason, first_of, prefixed, stated
from ...spec.results.analysis import (
    NOT_COMPUTED,
    NOT_TESTED,
    Analysis,
    Excluded,
    Interim,
    Record,
    Stratum,
)
from ...spec.results.reasons import reason_keys
from ..data.rows import RowSource
from ..lockstep import common, count_each, decide_each, per_run, truth_by_run
from ..methods.adjustments import adjusted
from .derived import derived_table, inherited_flaws
from .estimating import Estimation
from .inference.infer import infer
from .interims import Timetable, ending_with, planned
from .own_statistics import OwnCode
from .results.summary import counted, summarise
from .samples.table import people_in, table_of, without_rows
from .selection.frame import RowTable
from .selection.listing import described
from .selection.short_cells import ShortCells
from .selection.spellings import check_spellings
from .selection.strata import Selection, require_grounds, split
from .selection.voids import VoidGround
from .sizes import require_room
from .stratum import StratumAnalysis, verdict_of

Keep = Callable[[RowTable], object]  # is given a question's rows after the steps of its sample


def analyse(
    plan: Plan,
    question: str,
    rows: RowSource,
    code: OwnCode | Path | None,
    keep: Keep = lambda _: None,
) -> Analysis:
    """`code` may be just the study's folder, or None where its own code may not run."""
    if not plan.questions[question].is_defined:
        raise BadInput(f"{question} is only announced. Define it in an addendum, and lock that.")
    study = StudyAnalysis(plan, rows, code if isinstance(code, OwnCode) else OwnCode(code))
    parts = {p: study.summary(f"{question}.{p}") for p in plan.questions[question].parts}
    keep(study.answer(question).table)
    return study.summary(question).model_copy(update={"parts": parts})


@contextlib.contextmanager
def naming(context: Context) -> Iterator[None]:
    try:
        yield
    except BadExpression as error:
        raise BadEntry(f"questions.{context.label}", str(error)) from None
    except RecursionError:
        message = "its estimates nest too deeply, taken together. Shorten them."
        raise BadEntry(f"questions.{context.label}", message) from None


class Course(NamedTuple):
    """How a sample with `interims` went, on the people that there are."""

    people: int
    held: list[bool | None]  # whether `stop` did, at each interim. None: it cannot be evaluated
    last: "StudyAnalysis"  # the analysis with which it ends, if no more people come

    @property
    def stopped_early(self) -> bool:
        return any(self.held)

    def interims(self, rule: StopRule, context: Context) -> list[Interim]:
        """List the interims that were due, with the levels of one question."""
        timetable = planned(rule)
        return [
            Interim(
                n=n, alpha=timetable.alpha(context, n), stopped=bool(held), undecided=held is None
            )
            for n, held in zip(timetable.sizes, self.held, strict=False)
        ]

    def analyses(self, rule: StopRule, context: Context) -> list[Interim]:
        """Add the final analysis, if it came to that."""
        if self.stopped_early or self.last.lacking or not self.people:
            return self.interims(rule, context)
        timetable = ending_with(rule, self.people)
        n = timetable.sizes[-1]
        final = Interim(n=n, alpha=timetable.alpha(context, n), stopped=True)
        return [*self.interims(rule, context), final]


class StudyAnalysis:
    """Answers each question once, when it is first read."""

    gated = True

    def __init__(self, plan: Plan, rows: RowSource, code: OwnCode) -> None:
        self.plan, self.rows, self.code = plan, rows, code
        self.lacking: Reason | None = None  # why nobody can tell here which rows are its own
        self._answers: dict[str, QuestionAnalysis] = {}
        self._samples: dict[Context, RowTable] = {}  # that specifications share
        self._courses: dict[str, Course] = {}
        self._settled: frozenset[str] = frozenset()  # samples whose size is that of one analysis

    def answer(self, label: str) -> "QuestionAnalysis":
        if label not in self._answers:
            study = self.at_end(label)
            context = context_of(study.plan, label)
            with naming(context):
                is_own = study is self
                self._answers[label] = self.work_out(context) if is_own else study.answer(label)
        return self._answers[label]

    def summary(self, label: str) -> Analysis:
        summary, context = self.answer(label).summary(), context_of(self.plan, label)
        rule = stop_rule_of(context)
        if rule is None:
            return summary
        course = self.course(rule)
        ending = {"interims": course.analyses(rule, context), "stopped_early": course.stopped_early}
        return summary.model_copy(update=ending)

    def under(self, variant: Plan) -> "StudyAnalysis":
        """Analyse the same data in the same way, under a variant of the plan."""
        study = type(self)(variant, self.rows, self.code)
        study._settled = self._settled
        return study

    def _on_first(self, timetable: Timetable, size: int) -> "StudyAnalysis":
        study = self.under(timetable.plan_at(size))
        study._settled |= {timetable.rule.sample}
        return study

    def at_end(self, label: str) -> "StudyAnalysis":
        """Give the analysis whose answer counts: this one, or the one where its sample stopped."""
        rule = stop_rule_of(context_of(self.plan, label))
        if rule is None or rule.sample in self._settled:
            return self
        return self.course(rule).last

    def course(self, rule: StopRule) -> Course:
        if rule.sample not in self._courses:
            self._courses[rule.sample] = self._follow(rule)
        return self._courses[rule.sample]

    def _follow(self, rule: StopRule) -> Course:
        """Make each interim analysis that is due, until `stop` holds."""
        try:
            people = people_in(first_source(rule.bound[0]), rule.sample, self.rows, self.code)
        except VoidGround:  # each question says so in its answer
            people = 0
        held: list[bool | None] = []
        for size in (each for each in rule.interims.at if each <= people):
            study = self._on_first(planned(rule), size)
            held.append(study.stops(rule, size))
            if study.lacking:
                return Course(people, held[:-1], study)
            if held[-1]:
                return Course(people, held, study)
        timetable = ending_with(rule, people)
        return Course(people, held, self._on_first(timetable, timetable.sizes[-1]))

    def stops(self, rule: StopRule, people: int) -> bool | None:
        """Evaluate `stop`. Why that failed is dropped, since it may tell of the outcomes."""

        def value_of(name: Name) -> Any:
            reference = rule.resolve(name, "stratum")
            if reference.owner:
                return self.read(reference, {})
            if reference.kind == "constant":
                return self.plan.constants[reference.name]
            return context_of(self.plan, rule.read[0]).alpha if reference == ALPHA else people

        try:
            if not any(self.answer(label).has_runs for label in rule.read):
                return Scalars(value_of).truth(rule.condition)
            return common(truth_by_run(rule.condition, value_of) == 1)
        except Unavailable as error:
            if error.reason.is_due_to("needs_own_code"):  # it has an answer, only not here
                self.lacking = error.reason
                self._answers.clear()
        except BadInput:
            pass
        return None

    def work_out(self, context: Context) -> "QuestionAnalysis":
        answer = QuestionAnalysis(self, context, self.tables(context))
        for stratum in answer.strata:
            stratum.apply_eligible()
            stratum.estimate(gated=self.gated)
            infer(stratum.scope, stratum.estimations)
        answer.judge()
        return answer

    def tables(self, context: Context) -> dict[Context, RowTable]:
        """Give the rows of each specification. A question without `vary` is its only one."""
        return {each: self.table(each) for each in specifications_of(context)}

    def table(self, context: Context) -> RowTable:
        if self.lacking:
            return without_rows(f"questions.{context.label}", self.lacking, is_file=True)
        if source := context.question.from_:
            strata = self.answer(source.question).strata
            table = derived_table(context, strata, source.independent.seed)
        else:
            table = self.on_sound_grounds(context)
        check_spellings(context, table)
        return table

    def on_sound_grounds(self, context: Context) -> RowTable:
        """Give the measured rows, or none if the plan would leave some out for a blank summary."""
        try:
            table = self._sample(context)
            require_grounds(context, table)
        except VoidGround as error:
            return self.in_place_of_rows(context, error)
        return table

    def _sample(self, context: Context) -> RowTable:
        if context.sampler is None:
            return self.measured(context)
        if context.sampler not in self._samples:
            self._samples[context.sampler] = self.measured(context.sampler)
        return self._samples[context.sampler]

    def in_place_of_rows(self, context: Context, error: VoidGround) -> RowTable:
        reason = Reason("blank_summary", "{objection}", objection=str(error))
        return without_rows(f"questions.{context.label}", reason, is_file=True)

    def measured(self, context: Context) -> RowTable:
        return table_of(context, self.rows, self.code)

    def read(self, reference: Reference, by: Record) -> Any:
        other = self.answer(str(reference.owner))
        if reference[:2] == ("stratum", "verdict") and other.question.overall:
            return verdict_of(other.decided)
        wanted = {name: by[name] for name in other.question.by}
        if (stratum := other.by_values.get(tuple(wanted.values()))) is None:
            reason = Reason(
                "missing_stratum",
                "{question} lacks a stratum{first}.",
                question=reference.owner,
                first=first_of(described(wanted)),
            )
            raise Unavailable(reason)
        return stratum.single(reference._replace(owner=None))


class QuestionAnalysis:
    def __init__(
        self, study: StudyAnalysis, context: Context, tables: Mapping[Context, RowTable]
    ) -> None:
        """`tables` has the rows of each specification."""
        self.study, self.context, self.question = study, context, context.question
        self.tables, self.table = tables, next(iter(tables.values()))
        self.has_runs, self.decided = self.table.has_runs, Decided()
        self.short = {each: ShortCells(each, table) for each, table in tables.items()}
        self.excluded: list[Excluded] = []
        selections: list[tuple[Context, Selection]] = []
        for specification, table in tables.items():
            own, outside = split(specification, table)
            self.excluded += [each for each in outside if each not in self.excluded]
            selections += [(specification, each) for each in own]
        require_room(context, [selection for _, selection in selections])
        self.strata = [self._stratum(*each) for each in selections]

    def _stratum(self, specification: Context, rows: Selection) -> StratumAnalysis:
        dropped = self.short[specification].dropped(rows)
        rows = replace(rows, by={**rows.by, **specification.choices}, dropped=dropped)
        table, study = self.tables[specification], self.study
        return StratumAnalysis(specification, table, rows, study.code, study.read)

    @cached_property
    def shares_flow(self) -> bool:
        return all(table.flow == self.table.flow for table in self.tables.values())

    @cached_property
    def by_values(self) -> dict[tuple, StratumAnalysis]:
        return {tuple(stratum.selection.by.values()): stratum for stratum in self.strata}

    @property
    def tested(self) -> list[Estimation]:
        names = [name for name in self.question.estimates if self.question.test_of(name)]
        return [stratum.estimations[name] for stratum in self.strata for name in names]

    def judge(self) -> None:
        self._adjust()
        for stratum in self.strata:
            stratum.judge()
        gates = [stratum.shut for stratum in self.strata]
        if not self.strata:
            reason = stated("missing_stratum", "No row is left, so there are no strata.")
            self.decided = Decided(NOT_COMPUTED, reason)
        elif all(gate and gate.verdict == NOT_TESTED for gate in gates):
            self.decided = gates[0] or Decided()
        elif self.question.overall:
            self.decided = self._overall(self.question.overall)

    def _adjust(self) -> None:
        adjust, tested = self.question.adjust, self.tested
        if adjust is None or not tested:
            return
        try:
            family = self._family(adjust.family, tested)
        except Unavailable as error:
            for estimation in tested:
                if "p" not in estimation.missing:
                    estimation.give_up(["p_adjusted"], error)
            return
        raw = np.stack(np.broadcast_arrays(*(each.numbers["p"] for each in tested)), -1)
        results = adjusted(adjust.method, raw, family)
        for at, estimation in enumerate(tested):
            estimation.numbers["p_adjusted"] = per_run(results[..., at, None])

    def _family(self, size: int | None, tested: list[Estimation]) -> int:
        for estimation in tested:  # it has a p-value, only not here, so 1 would be wrong
            reason = estimation.missing.get("p")
            if reason and reason.is_due_to("needs_own_code"):
                raise Unavailable(reason)
        if size is None:
            self._count_strata()
            return len(tested)
        if size < len(tested):
            raise Unavailable(f"There are {len(tested)} tests, more than the family of {size}.")
        return size

    def _count_strata(self) -> int:
        with_strata = {stratum.context for stratum in self.strata}
        for specification in self.tables:
            if specification not in with_strata:  # or the others would pass for all
                text = f"No row is left with {described(dict(specification.choices))}."
                raise Unavailable(stated("missing_stratum", text))
        for stratum in self.strata:
            if stratum.selection.unknown:
                reason = next(iter(stratum.scope.units.gaps.values()))
                raise Unavailable(prefixed("The number of strata is not known.", reason))
        return len(self.strata)

    def _overall(self, overall: Overall) -> Decided:
        def value_of(name: Name) -> Any:
            reference = self.context.resolve(name, "overall")
            if reference.kind != "count":
                return self.strata[0].single(reference)
            count = self._count_strata()
            return count if reference.name == "n" else self._count(overall, reference.name)

        judge = decide_each if self.has_runs else decide
        return judge(overall.rule, self.context.plan.rules[overall.rule], value_of)

    def _count(self, overall: Overall, name: str) -> Any:
        """Count the strata where it holds. One where it is undefined leaves the count unknown."""
        condition = self.context.counts[name]
        if self.has_runs:
            return count_each(condition, [stratum.value_of for stratum in self.strata])
        truths = [Scalars(stratum.value_of).truth(condition) for stratum in self.strata]
        if None in truths:
            by = described(self.strata[truths.index(None)].selection.by)
            reason = Reason(
                "undefined_condition",
                "'{condition}' is undefined in a stratum{first}.",
                condition=overall.count[name],
                first=first_of(by),
            )
            raise Unavailable(reason)
        return truths.count(True)

    def find_flaws(self) -> None:
        """An estimate that rests on the intervals or tests of its `from` has their flaws too."""
        for stratum in self.strata:
            stratum.find_flaws()
        if self.question.from_ is None:
            return
        source = self.study.answer(self.question.from_.question)
        source.find_flaws()
        for stratum in self.strata:
            for name, estimation in stratum.estimations.items():
                inherited = inherited_flaws(stratum, name, source.strata)
                estimation.flaws = list(dict.fromkeys([*estimation.flaws, *inherited]))

    def summary(self) -> Analysis:
        with naming(self.context):
            self.find_flaws()
            strata = [self._summary_of(stratum) for stratum in self.strata]
            verdict, reason, ruling = self.decided
            if ruling:
                ruling = counted(self.strata[0], ruling, "overall")
        return Analysis(
            strata=strata,
            verdict=verdict,
            **reason_keys(reason),
            ruling=ruling,
            excluded=self.excluded,
            flow=list(self.table.flow) if self.shares_flow else [],
            varied=list(self.question.vary),
        )

    def _summary_of(self, stratum: StratumAnalysis) -> Stratum:
        summary = summarise(stratum)
        flagged = summary.flagged + self.short[stratum.context].of(stratum.selection)
        flow = [] if self.shares_flow else list(self.tables[stratum.context].flow)
        return summary.model_copy(update={"flagged": flagged, "flow": flow})
