"""Which rows belong to which arm of which stratum."""

import ast
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from ....spec.compiled.names import Context, constants_of
from ....spec.errors import BadEntry
from ....spec.expressions.dates import period
from ....spec.expressions.evaluator import Need, plain
from ....spec.expressions.syntax import Name
from ....spec.plan.questions import Question
from ....spec.results.analysis import Excluded, Record
from ...arrays import Arrays, compare_text, numbers, undefined
from .frame import RowTable
from .listing import rows_left_out
from .voids import Void, VoidGround, joined, objection, only, traced, void_at

MAX_STRATA = 10_000
ANY = -1  # in a key, for a column in which the rows fit every stratum

StratumKey = tuple[int, ...]  # for each `by` column, the code of its value


@dataclass(frozen=True)
class Selection:
    """One stratum's rows, stand-ins included."""

    by: Record
    rows: Mapping[str | None, np.ndarray]  # by arm; without arms, under None
    excluded: list[Excluded]
    unknown: frozenset[str]  # `by` columns in which a missing cell might have made other strata
    first: int | None = None  # the row that names it
    dropped: Mapping[str | None, str] = field(default_factory=dict)  # by arm: a short cell


class RowScope(Arrays):
    def __init__(self, context: Context, table: RowTable) -> None:
        self.context, self.table = context, table
        self.constants = constants_of(context.plan)

    def lookup(self, name: Name) -> Any:
        reference = self.context.resolve(name, "row")
        if reference.kind == "constant":
            return plain(self.context.plan.constants[reference.name])
        return self.column(reference.name)

    def convert(self, name: Name, need: Need) -> Any:
        kind, column, *_ = self.context.resolve(name, "row")
        is_converted = kind == "column" and self.table.converts(column, need)
        return self.column(column, need) if is_converted else None

    def column(self, name: str, need: Need | None = None) -> np.ndarray:
        return self.table.values(name, need)[:-1]


class Groups:
    """Rows by the strata that they fit."""

    def __init__(self, table: RowTable, by: Sequence[str], mask: np.ndarray, fit: Mapping) -> None:
        """`fit` marks, for a `by` column, the rows that go with any value of it."""
        rows = np.flatnonzero(mask)
        keys = {
            str(i): np.where(table.unknown([name]) | fit.get(name, False), ANY, table.codes(name))
            for i, name in enumerate(by)
        }
        self.rows: dict[StratumKey, np.ndarray] = {(): rows}
        if by:
            frame = pl.DataFrame({"row": rows} | {i: key[rows] for i, key in keys.items()})
            groups = frame.group_by(list(keys), maintain_order=True).agg("row")
            found = zip(groups.drop("row").iter_rows(), groups["row"], strict=True)
            _check_count(table, groups.height)
            self.rows = {key: members.to_numpy() for key, members in found}
        self.patterns = {tuple(code == ANY for code in key) for key in self.rows}

    def of(self, key: StratumKey) -> np.ndarray:
        blurred = {_blurred(key, pattern) for pattern in self.patterns}
        found = [self.rows[each] for each in blurred if each in self.rows]
        return np.sort(np.concatenate([np.empty(0, np.intp), *found]))

    def strata(self) -> list[StratumKey]:
        """Stand-ins that cannot tell a `by` column make a stratum only if they fit no other."""
        whole = [key for key in self.rows if ANY not in key]
        fitted = {_blurred(key, pattern) for key in whole for pattern in self.patterns}
        return [key for key in self.rows if ANY not in key or key not in fitted]


def _blurred(key: StratumKey, pattern: Sequence[bool]) -> StratumKey:
    return tuple(ANY if blur else code for code, blur in zip(key, pattern, strict=True))


def _check_count(table: RowTable, count: int) -> None:
    if count > MAX_STRATA:
        raise BadEntry(
            table.label,
            f"`by` makes {count:,} strata, and the limit is {MAX_STRATA:,}. "
            "A column that tells units apart belongs under `units`.",
        )


def split(context: Context, table: RowTable) -> tuple[list[Selection], list[Excluded]]:
    """The strata, and what was left out of none of them."""
    question, kept = context.question, kept_rows(context, table)
    masks = {arm: matching(table, wanted) & kept for arm, wanted in question.arms.items()}
    masks = masks or {None: kept}
    arms = {
        arm: Groups(table, question.by, mask, _ignored(question, table, arm))
        for arm, mask in masks.items()
    }
    _check_apart(context, table, masks)
    making = Groups(table, question.by, _making(question, table, masks), {})
    left = ~np.any(list(masks.values()), 0) & ~table.is_stand_in
    # Cells in no arm are there for other questions; a file's rows may hold a slip of the pen.
    unused = Groups(table, question.by, left if table.is_file else left & ~kept, {})
    selections = []
    for key in making.strata():
        rows = {arm: groups.of(key) for arm, groups in arms.items()}
        excluded = rows_left_out(context, table, unused.rows.pop(key, np.empty(0, int)), kept)
        first = int(making.rows[key][0]) if key else None
        by = table.group_names(question.by, making.rows[key][:1])[0] if key else {}
        selections.append(Selection(by, rows, excluded, _unknown(question, table, rows), first))
    rest = np.sort(np.concatenate([np.empty(0, int), *unused.rows.values()]))
    return selections, rows_left_out(context, table, rest, kept)


def kept_rows(context: Context, table: RowTable) -> np.ndarray:
    """The rows that meet `where`, and the stand-ins whose measurements might have."""
    node = context.where
    if node is None:
        return np.ones(table.frame.height, bool)
    truth = numbers(RowScope(context, table).operand(node, "truth").value)
    kept = np.where(undefined(truth), table.unknown(_columns_in(context, node)), truth != 0)
    if not table.gaps:
        return kept

    def unmeasured(part: ast.expr) -> Void | None:
        return void_at(table.unknown(_columns_in(context, part)), "A planned cell is missing.")

    # What was never measured is no blank, so `not undefined(x)` does not leave it out.
    open_rows = traced(RowScope(context, table), node, unmeasured)
    return kept if open_rows is None else kept | open_rows.rows


def _columns_in(context: Context, node: ast.expr) -> list[str]:
    return [each.name for each in context.references(node, "row") if each.kind == "column"]


def require_grounds(context: Context, table: RowTable) -> None:
    """Refuse a `where`, arms or strata that would leave a row out for a void value."""
    if not table.voids:
        return
    question, kept = context.question, kept_rows(context, table)

    def require(key: str, void: Void | None, left_out: np.ndarray) -> None:
        why = objection(void, left_out)
        if why:
            raise VoidGround((*context.location, key), why)

    def source(node: ast.expr) -> Void | None:
        return joined(map(table.void, _columns_in(context, node)))

    if context.where is not None:
        require("where", traced(RowScope(context, table), context.where, source), ~kept)
    in_an_arm = np.any([matching(table, wanted) for wanted in question.arms.values()] or [kept], 0)
    for wanted in question.arms.values():
        require("arms", _void_for_arm(table, wanted), kept & ~in_an_arm)
    for name in filter(table.void, question.by):
        require("by", table.void(name), kept & in_an_arm & table.nulls(name))


def _void_for_arm(table: RowTable, wanted: Mapping[str, Any]) -> Void | None:
    """Find the rows that nothing but void values could keep out of an arm."""
    found = joined(map(table.void, wanted))
    for name, values in wanted.items():
        void = table.void(name)
        fits = matching(table, {name: values})
        found = only(found, fits if void is None else fits | void.rows)
    return found


def matching(table: RowTable, wanted: Mapping[str, Any], *, surely: bool = False) -> np.ndarray:
    mask = np.ones(table.frame.height, bool)
    for name, values in wanted.items():
        equal = _is_in(table, name, values if isinstance(values, list) else [values])
        mask &= equal if surely else equal | table.unknown([name])
    return mask


def _is_in(table: RowTable, name: str, values: list[Any]) -> np.ndarray:
    """Compare each value as `==` would: text with labels, and numbers with numbers."""
    words = frozenset(value for value in values if isinstance(value, str))
    mask = _is_among(table, name, list(words), words)
    mask |= _is_among(table, name, [value for value in values if isinstance(value, bool)], "truth")
    quantities = [value for value in values if not isinstance(value, bool | str)]
    # Among labels such as `high`, the dose 10 is a label too.
    need = "number" if _is_quantity(table, name) else None
    return mask | _is_among(table, name, quantities, need)


def _is_quantity(table: RowTable, name: str) -> bool:
    column = table.described(name)
    return column.type != "date" and (column.type != "text" or column.open_term is not None)


def _is_among(table: RowTable, name: str, values: list[Any], need: Need | None) -> np.ndarray:
    mask = np.zeros(table.frame.height, bool)
    if not values:
        return mask
    series = table.series(name, need)
    if series.dtype == pl.String:
        words = pl.concat([pl.Series([value]).cast(pl.String) for value in values])
        if any(map(period, words)):
            labels = table.values(name, need)[:-1]
            days = [compare_text(operator.eq, labels, word) for word in words]
            return np.any(days, 0) & series.is_not_null().to_numpy()
        return series.is_in(words.to_list()).fill_null(False).to_numpy(writable=True)
    column, noise = Arrays().with_noise(table.values(name, need)[:-1])
    for value in values:
        if not isinstance(value, str):
            mask |= abs(column - value) <= noise
    return mask


def _ignored(question: Question, table: RowTable, arm: str | None) -> dict[str, Any]:
    """A shared arm goes with every value of a `by` column that it fixes or lacks."""
    if arm is None or arm not in question.shared:
        return {}
    return {name: table.nulls(name) | (name in question.arms[arm]) for name in question.by}


def _making(question: Question, table: RowTable, masks: Mapping[Any, np.ndarray]) -> np.ndarray:
    making = np.any([mask for arm, mask in masks.items() if arm not in question.shared], 0)
    for arm in question.shared:
        making &= ~matching(table, question.arms[arm], surely=True)
    return making


def _check_apart(context: Context, table: RowTable, masks: Mapping[Any, np.ndarray]) -> None:
    question = context.question
    infers = any(question.interval_of(e) or question.test_of(e) for e in question.estimates)
    if context.is_independent and infers and not question.from_:
        twice = np.flatnonzero((np.sum(list(masks.values()), 0) > 1) & ~table.is_stand_in)
        if len(twice):
            a, b, *_ = (arm for arm, mask in masks.items() if mask[twice[0]])
            raise BadEntry(
                table.label,
                f"the arms '{a}' and '{b}' share rows, so they are not independent "
                "samples. Narrow one of them, or pair them with `units`.",
            )


def _unknown(question: Question, table: RowTable, rows: Mapping[Any, np.ndarray]) -> frozenset[str]:
    stand_ins = (table.stand_ins(members) for members in rows.values())
    known = {gap.known for gaps in stand_ins for gap in gaps}
    return frozenset(n for n in question.by for each in known if (table.find(n) or n) not in each)
