"""A question tried out before the lock: what would fail, and what is weak by design."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...spec.analysis import Record
from ...spec.deciding import Unavailable
from ...spec.errors import BadInput
from ...spec.methods import BOOTSTRAPS, Interval
from ...spec.names import Context
from ...spec.plan import Plan
from ...spec.reach import significance_level, unreachable_cases
from ...spec.shapes import Vector, comparison_of, shape_of
from ...spec.spelling import nearest
from ...spec.syntax import parse, spelled
from ...spec.uses import DERIVED, columns_of, references_of, rules_of
from ..rows import RowSource
from .answer import Answer, Study
from .draws import Undefined, grid_of
from .estimating import closed_form, tested
from .listing import described
from .own import OwnCode
from .significance import adjusted, smallest_p
from .strata import matching
from .stratum import StratumAnalysis
from .summary import summarise
from .table import ABSENT, Table

Flaws = Iterator[tuple[str, Record]]  # each with the stratum that has it


def rehearse(plan: Plan, question: str, rows: RowSource, code: Path | None = None) -> list[str]:
    """The flaws of the design. Files of own statistics under `code` are read and never run."""
    if not plan.questions[question].is_defined:
        return []
    rehearsal, flaws = Rehearsal(plan, rows, OwnCode(None)), []
    for context in Context(plan, question).with_parts():
        for target in context.question.functions.values():
            OwnCode(code).inspect(target)
        rehearsal.answer(context.label)
        flaws += rehearsal.flaws[context.label]
        for name in dict.fromkeys(use.name for use in rules_of(context.question)):
            flaws += unreachable_cases(plan, name)
    return list(dict.fromkeys(flaws))


class Rehearsal(Study):
    """Goes through the steps of the analysis, bar resampling, on whatever is known in advance."""

    def __init__(self, plan: Plan, rows: RowSource, code: OwnCode) -> None:
        super().__init__(plan, rows, code)
        self.flaws: dict[str, list[str]] = {}
        self.unknowable: set[str] = set()

    def work_out(self, context: Context) -> Answer:
        table, source = self.table(context), context.question.from_
        _check_columns(context, table)
        self.flaws[context.label] = []
        if not _is_knowable(context, table) or (source and source.question in self.unknowable):
            self.unknowable.add(context.label)
            _check_arms(context, table, partly=True)
            return Answer(self, context, Table(table.label, table.frame.clear()))
        _check_arms(context, table, partly=False)
        answer = Answer(self, context, table)
        _check_strata(answer, table)
        found = [flaw for stratum in answer.strata for flaw in _try_out(stratum, table)]
        self.flaws[context.label] = _worded(context, [*found, *_powerless(answer, table)], answer)
        answer.judge()
        for stratum in answer.strata:
            summarise(stratum)
        return answer


def _knows(context: Context, table: Table, text: str | None) -> bool:
    """Whether a condition reads only columns that are there already."""
    if text is None:
        return True
    place = "row" if text == context.question.where else "unit"
    read = [r.name for r in context.references(parse(text), place) if r.kind == "column"]
    return all(map(table.find, read))


def _is_knowable(context: Context, table: Table) -> bool:
    question = context.question
    names = [*question.by, *question.units, *(c for arm in question.arms.values() for c in arm)]
    # The rows of `from` have their columns, but only these have their values.
    if question.from_ and question.where is not None:
        names += [r.name for r in context.references(parse(question.where), "row")]
    outcomes = set(DERIVED[1:]) if question.from_ else set()
    is_there = all(map(table.find, names)) and _knows(context, table, question.where)
    return is_there and table.frame.height > 0 and not table.gaps and not outcomes & set(names)


def _check_columns(context: Context, table: Table) -> None:
    if not table.is_file or not table.frame.width:
        return
    for _, name in columns_of(context):
        table.series(name)
    if not context.question.arms:
        for reference in references_of(context):
            if reference.kind == "constant" and spelled(reference.name) in table.frame.columns:
                raise BadInput(
                    f"{table.label}: '{reference.name}' is both a constant and a column of the "
                    "table. Rename the constant."
                )


def _check_arms(context: Context, table: Table, *, partly: bool) -> None:
    for arm, wanted in context.question.arms.items():
        known = {name: values for name, values in wanted.items() if table.find(name)}
        if partly and (context.question.from_ or not table.frame.height):
            continue
        for name, values in known.items():
            for value in values if isinstance(values, list) else [values]:
                if not matching(table, {name: value}).any():
                    raise BadInput(_no_such_value(table, arm, name, value))
        if not matching(table, known).any():
            raise BadInput(
                f"{table.label}: the arm '{arm}' is empty: nothing has {described(known)} at once. "
                "Correct the arm, or add such cells."
            )


def _no_such_value(table: Table, arm: str, name: str, value: object) -> str:
    values = table.series(name).drop_nulls().unique(maintain_order=True).head(1000).to_list()
    hint = nearest(str(value), map(str, values)) or f" Its values include {values[:8]}."
    return f"{table.label}: the arm '{arm}' matches nothing: '{name}' is never {value!r}.{hint}"


def _check_strata(answer: Answer, table: Table) -> None:
    question = answer.question
    if not any(stratum.n for stratum in answer.strata):
        raise BadInput(f"{table.label}: no row is left to analyse. Correct `where` or the arms.")
    family = question.adjust and question.adjust.family
    if family and family < len(answer.tested):
        raise BadInput(
            f"{table.label}: it has {len(answer.tested)} tests, and `adjust.family` is {family}. "
            "Raise it, or switch some tests off with `test: null`."
        )


def _try_out(stratum: StratumAnalysis, table: Table) -> Flaws:
    context, question, by = stratum.context, stratum.question, stratum.selection.by
    is_settled = not question.from_ and _knows(context, table, question.eligible)
    if is_settled:
        stratum.apply_eligible()
    stratum.estimate(gated=False)
    for name, finding in stratum.findings.items():
        if is_settled and (hole := _hole(stratum, name, table)):
            yield f"estimates will be not_computed. {hole}", by
        if table.is_file and not math.isnan(finding.numbers["value"]):
            _try_methods(stratum, name)
        finding.missing.clear()  # outcomes are still to come; `from` needs a row for each
    for interval in dict.fromkeys(map(question.interval_of, question.estimates)):
        if interval and interval.blocks and table.find(interval.blocks):
            yield from ((flaw, by) for flaw in _coarse(stratum, interval))


def _try_methods(stratum: StratumAnalysis, name: str) -> None:
    """Methods for proportions refuse other values."""
    interval, test = stratum.question.interval_of(name), stratum.question.test_of(name)
    with stratum.findings[name].attempting([]):
        if interval and interval.method not in (None, *BOOTSTRAPS):
            closed_form(stratum.scope, name, interval)
        if test and test.method in ("z", "mcnemar"):
            tested(stratum.scope, name, test)


def _hole(stratum: StratumAnalysis, name: str, table: Table) -> str | None:
    context, units = stratum.context, stratum.scope.units
    for kind, column, arm, _ in context.reached(parse(context.expressions[name]), "stratum"):
        if kind == "column" and arm and not units.size(arm):
            return f"The arm '{arm}' is empty."
        if kind == "column" and (units.rows[arm] == ABSENT).any():
            first = units.identities(None, np.flatnonzero(units.rows[arm] == ABSENT)[:1])[0]
            return f"The arm '{arm}' has no row for the unit {described(first)}."
        is_missing = table.is_file and "value" in stratum.findings[name].missing
        if kind == "column" and is_missing and (hole := units.hole(arm, column)):
            return f"{hole} Say which units count with `eligible` or `where`."
    return None


def _coarse(stratum: StratumAnalysis, interval: Interval) -> Iterator[str]:
    try:
        grid = grid_of(stratum.scope.units, interval)
    except Undefined as error:
        yield f"there will be no interval. {error}"
    except Unavailable:
        return
    else:
        if grid.is_coarse:
            yield (
                f"too few windows for the block length: {len(grid.positions)} values of "
                f"'{interval.blocks}' hold fewer than two blocks of {grid.block_length}, so the "
                "intervals will be coarse and too narrow. Add windows, or widen the stride."
            )


def _powerless(answer: Answer, table: Table) -> Flaws:
    question, level = answer.question, significance_level(answer.context)
    members = [
        (s, name) for s in answer.strata for name in question.estimates if question.test_of(name)
    ]
    least = [_least_p(stratum, name, table) for stratum, name in members]
    raw = [p for p, _ in least]
    adjust = question.adjust
    after = adjusted(adjust.method, raw, adjust.family or len(raw)) if adjust else raw
    for (stratum, _), (p, sample), corrected in zip(members, least, after, strict=True):
        if corrected > level:
            then = f", and p >= {corrected:.3g} after {adjust.method}" if adjust else ""
            yield (
                f"the test cannot reach significance at {level:g}: {sample} gives p >= {p:.3g}"
                f"{then}. Add units, or rest the verdict on the interval.",
                stratum.selection.by,
            )


def _least_p(stratum: StratumAnalysis, name: str, table: Table) -> tuple[float, str]:
    context, units = stratum.context, stratum.scope.units
    test = stratum.question.test_of(name)
    comparison = comparison_of(context, parse(context.expressions[name]))
    assert test and comparison
    sizes = []
    for node in comparison.samples:
        sample, per = shape_of(context, node, "unit") or Vector(None)
        per = test.per or per
        # A program may write any number of rows for a cell.
        if not (table.find(per) if per else table.is_file or stratum.question.units):
            return 0.0, ""
        try:
            sizes.append(units.groups(sample, per)[1] if per else units.size(sample))
        except Unavailable:
            return 0.0, ""
    counted = f"values of '{test.per}'" if test.per else "units"
    return smallest_p(test, sizes), f"{test.method} on {' and '.join(map(str, sizes))} {counted}"


def _worded(context: Context, flaws: list[tuple[str, Record]], answer: Answer) -> list[str]:
    """One line for each flaw, however many strata have it."""
    strata: dict[str, dict[str, None]] = {}
    for flaw, by in flaws:
        strata.setdefault(flaw, {})[described(by)] = None
    lines = []
    for flaw, where in list(strata.items())[:20]:
        more = f" and {len(where) - 1} more" if len(where) > 1 else ""
        place = f" ({next(iter(where))}{more})" if len(where) < len(answer.strata) else ""
        lines.append(f"{context.label}{place}: {flaw}")
    return lines
