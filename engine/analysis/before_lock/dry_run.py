"""A question tried out before the lock: what would fail, and what is weak by design.

Nobody has looked yet, so nothing that it says may turn on a value that is made from several rows.
Such a column counts as an outcome that is still to come, and a step that would choose rows by
one keeps them all.
"""

import ast
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ....spec.checks.dead_cases import dead_cases
from ....spec.checks.questions import specification_problems
from ....spec.compiled.deciding import Unavailable
from ....spec.compiled.joins import joins_of, maker_of
from ....spec.compiled.names import Context, Place, context_of
from ....spec.compiled.specifications import specifications_of
from ....spec.compiled.steps import PlacedStep, functions_behind, steps_along
from ....spec.compiled.uses import columns_of, derived_columns, grouping_columns, rules_of, uses_of
from ....spec.errors import BadEntry, BadInput
from ....spec.expressions.models.fits import formulas_of
from ....spec.loading.tree import PlanMistake
from ....spec.plan.plan import Plan
from ....spec.plan.samples import FirstStep, FunctionStep, KeepStep, SizeStep, StackStep
from ...data.rows import RowSource
from ...own.folder import files_behind
from ..answer import QuestionAnalysis, StudyAnalysis
from ..own_statistics import OwnCode
from ..results.summary import summarise
from ..samples.pooled import has_summary, is_pooled, lists_pooled
from ..samples.stage import Stage
from ..samples.steps import ACTIONS
from ..samples.table import table_of
from ..selection.frame import RowTable
from ..selection.listing import described
from ..selection.spellings import no_such_value, words_in
from ..selection.strata import matching
from ..selection.voids import VoidGround
from ..stratum import StratumAnalysis
from .foreseen import PlacedFlaw, flaws_at_first_interim, flaws_in_plan, flaws_in_rows
from .inference import check_draws, check_functions, check_units, try_methods
from .models import model_warnings, unfitted
from .open_choices import OpenChoice, model_choices, question_choices, step_choices
from .warnings import Warnings, coarse, hole_in, powerless, undecided_joins, undrawable, worded


class Weaknesses(NamedTuple):
    warnings: list[str]
    choices: list[OpenChoice]
    flaws: list[PlacedFlaw]


def dry_run(plan: Plan, question: str, rows: RowSource, code: Path | None = None) -> Weaknesses:
    """Try a question out. Files of own statistics under `code` are read and never run."""
    if not plan.questions[question].is_defined:
        return Weaknesses([], [], [])
    blind = DryRun(plan, rows, OwnCode(None), is_blind=True)
    try:
        found = _weaknesses(blind, question, code)
    except BadInput:
        real = _on_kept_rows(blind, question, code) if blind.kept_more else None
        if real is None:
            raise
        return Weaknesses([], real.choices, [])
    if blind.has_stopped:  # what the later steps leave open must be asked all the same
        real = _on_kept_rows(blind, question, code) or found
        return found._replace(choices=real.choices)
    if not blind.kept_more or not any(found):
        return found
    real = _on_kept_rows(blind, question, code) or found
    asked = {choice.location for choice in real.choices}
    choices = [choice for choice in found.choices if choice.location in asked]
    flaws = [flaw for flaw in found.flaws if flaw in real.flaws]
    return Weaknesses(found.warnings if real.warnings else [], choices, flaws)


def _on_kept_rows(blind: "DryRun", question: str, code: Path | None) -> Weaknesses | None:
    """Try again with every step, lest a row that the plan leaves out raise a false alarm.

    Its warnings and errors are never shown. None stands for a refusal.
    """
    try:
        return _weaknesses(DryRun(blind.plan, blind.rows, blind.code), question, code)
    except BadInput:
        return None


def _weaknesses(trial: "DryRun", question: str, code: Path | None) -> Weaknesses:
    plan, warnings = trial.plan, []
    flaws = []
    own = OwnCode(code, files_behind(code, plan.locks) if code else ())
    for context in context_of(plan, question).with_parts():
        for target in functions_behind(plan, context.question.sample):
            own.inspect(target)
        _check_combinations(context)
        check_functions(context, own)
        check_units(context)
        trial.answer(context.label)
        warnings += undecided_joins(context)
        warnings += trial.warnings[context.label]
        flaws += dict.fromkeys(trial.flaws[context.label])
        for name in dict.fromkeys(use.name for use in rules_of(context.question)):
            warnings += [f"{question}: {warning}" for warning in dead_cases(context, name)]
    return Weaknesses(list(dict.fromkeys(warnings)), trial.choices, flaws)


def _check_combinations(context: Context) -> None:
    """Validation has tried each value of `vary`, but not each with every other."""
    for specification in specifications_of(context) if context.question.vary else []:
        for location, message in specification_problems(specification):
            raise PlanMistake((*context.location, *location), message)


class DryRun(StudyAnalysis):
    """Goes through the steps of the analysis, bar resampling, on whatever is known in advance."""

    def __init__(
        self, plan: Plan, rows: RowSource, code: OwnCode, *, is_blind: bool = False
    ) -> None:
        super().__init__(plan, rows, code)
        self.is_blind = is_blind  # to summaries; made-up rows have nothing to hide
        self.kept_more = False  # than the plan does, since it chooses by a summary
        self.has_stopped = False  # at a step that takes the values of one
        self.warnings: dict[str, list[str]] = {}
        self.flaws: dict[str, list[PlacedFlaw]] = {}
        self.choices: list[OpenChoice] = []
        self.unknowable: set[str] = set()

    def at_end(self, label: str) -> StudyAnalysis:
        """Make no interim analysis, since where a sample stops is an outcome."""
        return self

    def table(self, context: Context) -> RowTable:
        experiments = (self.plan.experiments[name] for name in context.question.experiments)
        if context.question.sample and not all(each.rows_are_data for each in experiments):
            for joined in joins_of(context).values():  # a table among them can still be tried
                self.table(joined)
            return RowTable(f"questions.{context.label}", pl.DataFrame())  # steps need outcomes
        return super().table(context)

    def measured(self, context: Context) -> RowTable:
        def inspect(placed: PlacedStep, stage: Stage) -> Stage | None:
            self.choices += step_choices(maker_of(context, placed.sample), placed, stage)
            if isinstance(placed.step, FunctionStep):  # it is not run, and may hand columns on
                self.choices += model_choices(context, replace(stage.table, is_file=False))
            return self.in_place_of_step(placed, stage) if self.is_blind else None

        table = table_of(context, self.rows, self.code, inspect)
        return table if self.is_blind else replace(table, pooled=frozenset())

    def in_place_of_step(self, placed: PlacedStep, stage: Stage) -> Stage | None:
        """Keep every row where a summary would choose. Stop where one is recoded or grouped by."""
        step, pooled = placed.step, stage.table.pooled
        if isinstance(step, KeepStep):
            is_by_summary = is_pooled(self.plan, step.condition, pooled)
        else:
            is_by_summary = lists_pooled(step, pooled) and not isinstance(step, StackStep)
        if not is_by_summary:
            return None
        if not isinstance(step, KeepStep | FirstStep | SizeStep):
            self.has_stopped = True
            raise Unavailable("A step takes the values of a summary.")
        ACTIONS[step.action](step, stage)  # for its objections to types and blanks
        self.kept_more = True
        return stage

    def in_place_of_rows(self, context: Context, error: VoidGround) -> RowTable:
        self.choices.append(OpenChoice(error.location, error.message, is_of_spelling=False))
        return super().in_place_of_rows(context, error)

    def work_out(self, context: Context) -> QuestionAnalysis:
        tables, label = self.tables(context), context.label
        self.warnings[label] = []
        are_knowable = [self._try_rows(each, table) for each, table in tables.items()]
        if not all(are_knowable):
            self.unknowable.add(label)
            self.flaws[label] = [flaw for each in tables for flaw in flaws_in_plan(each)]
            first, table = next(iter(tables.items()))
            empty = RowTable(table.label, table.frame.clear())
            return QuestionAnalysis(self, context, {first: empty})
        answer = QuestionAnalysis(self, context, tables)
        strata: dict[Context, list[StratumAnalysis]] = {each: [] for each in tables}
        for stratum in answer.strata:
            strata[stratum.context].append(stratum)
        for each, table in tables.items():
            _check_strata(each, table, strata[each])
        _check_family(answer)
        found = []
        for each, table in tables.items():
            found += self._try_strata(each, table, strata[each])
        self.warnings[label] += worded([*found, *powerless(answer)], answer)
        self.flaws[label] = self._flaws(answer)
        answer.judge()
        for stratum in answer.strata:
            summarise(stratum)
        return answer

    def _try_rows(self, context: Context, table: RowTable) -> bool:
        """Check one specification's rows, and tell whether its strata are known in advance."""
        source, warnings = context.question.from_, self.warnings[context.label]
        for _, name in columns_of(context):
            table.series(name)
        _check_flow(context, table)
        has_rows = table.frame.height and not table.gaps
        has_rows = has_rows and not (source and source.question in self.unknowable)
        if has_rows:
            unmatched = list(_unmatched_words(context, table))
            warnings += [*_check_arms(context, table), *unmatched]
        warnings += [f"{context.root}: {each}" for each in table.warnings]
        if has_rows and table.is_file:
            self.choices += question_choices(context, table)
        return bool(has_rows) and _is_knowable(context, table)

    def _try_strata(
        self, context: Context, table: RowTable, strata: list[StratumAnalysis]
    ) -> Warnings:
        """Try the strata of one specification."""
        is_settled = _knows(context, table, context.eligible, "unit")
        if is_settled and self.is_blind and context.eligible and has_summary(context.eligible):
            is_settled = False
        if table.is_file and context.eligible and not is_settled:
            self.kept_more = True
            self.choices += _void_choices(context, table, _with_eligible(self, context, table))
        for stratum in strata:
            yield from _try_out(stratum, table, is_settled)
        self.choices += _void_choices(context, table, strata)
        yield from model_warnings([(each.scope, each.selection.by) for each in strata])

    def _flaws(self, answer: QuestionAnalysis) -> list[PlacedFlaw]:
        question = answer.question
        is_whole = bool(answer.table.is_file or question.units or question.from_)
        is_whole = is_whole or not self.is_blind
        found = [x for each in answer.strata for x in flaws_in_rows(each, has_all_rows=is_whole)]
        foreseen = flaws_at_first_interim if is_whole else flaws_in_plan
        found += [flaw for each in answer.tables for flaw in foreseen(each)]
        return found


def _check_flow(context: Context, table: RowTable) -> None:
    steps = steps_along(context.plan, context.question.sample)
    for placed, left in zip(steps, table.flow, strict=False):
        if not left.rows:
            message = " ".join(["After this step no row is left. Correct it.", *table.warnings])
            raise PlanMistake(placed.action, _with_choices(context, message))


def _with_choices(context: Context, message: str) -> str:
    return f"With {described(dict(context.choices))}: {message}" if context.choices else message


def _is_known(context: Context, table: RowTable, column: str) -> bool:
    """Whether a column has its values before any outcome exists."""
    is_outcome = context.question.from_ and column in derived_columns(context)[1:]
    return table.find(column) is not None and not is_outcome and not table.is_pooled(column)


def _knows(context: Context, table: RowTable, condition: ast.expr | None, place: Place) -> bool:
    references = context.references(condition, place) if condition else ()
    return all(_is_known(context, table, r.name) for r in references if r.kind == "column")


def _is_knowable(context: Context, table: RowTable) -> bool:
    question = context.question
    names = [*question.by, *question.units, *(c for arm in question.arms.values() for c in arm)]
    is_there = all(_is_known(context, table, name) for name in names)
    if any(map(table.is_pooled, _as_labels(context, table))):
        return False
    return is_there and _knows(context, table, context.where, "row")


def _as_labels(context: Context, table: RowTable) -> Iterator[str]:
    """List the columns whose single values a check may name, or tell apart."""
    question = context.question
    slopes = set()
    for model in question.models.values():
        yield from model.levels
        slopes.update(name for formula in formulas_of(model) for name in formula.predictors)
    yield from question.equal
    yield from (name for name in grouping_columns(context) if name not in slopes)
    yield from (name for _, name in columns_of(context) if table.dtype(name) == pl.String)


def _with_eligible(study: DryRun, context: Context, table: RowTable) -> list[StratumAnalysis]:
    """Apply `eligible` on the side, only to learn whether it meets a blank summary."""
    answer = QuestionAnalysis(study, context, {context: table})
    for stratum in answer.strata:
        stratum.apply_eligible()
    return answer.strata


def _check_arms(context: Context, table: RowTable) -> Iterator[str]:
    """An arm that is empty is an error; one value of a list that never occurs, a warning."""
    for arm, wanted in context.question.arms.items():
        known = {name: values for name, values in wanted.items() if _is_known(context, table, name)}
        absent = [
            no_such_value(table, name, value)
            for name, values in known.items()
            for value in (values if isinstance(values, list) else [values])
            if not matching(table, {name: value}).any()
        ]
        if not matching(table, known).any():
            why = absent[0] if absent else f"nothing has {described(known)} at once."
            raise BadEntry(table.label, f"the arm '{arm}' is empty: {why}")
        yield from (f"{context.label}: in the arm '{arm}', {message}" for message in absent)


def _unmatched_words(context: Context, table: RowTable) -> Iterator[str]:
    """A misspelt value would exclude nobody, or everybody."""
    for use in uses_of(context):
        if use.role not in ("where", "eligible"):
            continue
        for name, word in words_in(context, use.tree, use.place):
            has_values = _is_known(context, table, name) and not table.nulls(name).all()
            if has_values and not matching(table, {name: word}).any():
                yield f"{context.label}: in `{use.role}`, {no_such_value(table, name, word)}"


def _check_strata(context: Context, table: RowTable, strata: list[StratumAnalysis]) -> None:
    if not any(stratum.n for stratum in strata):
        message = _with_choices(context, "no row is left to analyse. Correct `where` or the arms.")
        raise BadEntry(table.label, "\n".join([message, *_unmatched_words(context, table)]))


def _check_family(answer: QuestionAnalysis) -> None:
    question, table = answer.question, answer.table
    family = question.adjust and question.adjust.family
    if family and family < len(answer.tested):
        raise BadEntry(
            table.label,
            f"it has {len(answer.tested)} tests, and `adjust.family` is {family}. "
            "Raise it, or switch some tests off with `test: null`.",
        )


def _void_choices(
    context: Context, table: RowTable, strata: list[StratumAnalysis]
) -> list[OpenChoice]:
    """Ask once, if `eligible` or a summary's `where=` leaves units out for a blank summary."""
    grounds = [ground for stratum in strata for ground in stratum.scope.void_grounds]
    if not grounds or not table.is_file:  # a program's outcomes are all still blank
        return []
    key, why = grounds[0]
    return [OpenChoice((*context.location, key), why, is_of_spelling=False)]


def _try_out(stratum: StratumAnalysis, table: RowTable, is_settled: bool) -> Warnings:
    question, by = stratum.question, stratum.selection.by
    if is_settled:
        stratum.apply_eligible()
        is_settled = not (table.is_file and stratum.scope.units.gaps)  # none can be told eligible
    unfitted(stratum.scope)
    stratum.estimate(gated=False)
    for name, estimation in stratum.estimations.items():
        check_draws(stratum.scope, name)
        if is_settled and (hole := hole_in(stratum, name, table)):
            yield f"estimates will be not_computed. {hole}", by
        yield from ((warning, by) for warning in undrawable(stratum, name))
        if table.is_file and not math.isnan(estimation.numbers["value"]):
            try_methods(stratum, name)
        estimation.missing.clear()  # outcomes are still to come; `from` needs a row for each
    for interval in dict.fromkeys(map(question.interval_of, question.estimates)):
        if interval and interval.blocks and table.find(interval.blocks):
            yield from ((warning, by) for warning in coarse(stratum, interval))
