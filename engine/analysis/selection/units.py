"""A stratum's units: its arms joined on the `units` columns, or side by side if there are none."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ....spec.compiled.deciding import Unhandled
from ....spec.compiled.names import Context
from ....spec.errors import BadEntry
from ....spec.expressions.evaluator import Need
from ....spec.expressions.syntax import spelled
from ....spec.reasons import Reason, first_of, stated
from ....spec.results.analysis import Record
from ...arrays import undefined
from .frame import ABSENT, RowTable
from .listing import called, described, identities
from .strata import Selection

ArmName = str | None  # None: the question's own units, and not those of one arm


@dataclass(frozen=True, eq=False)
class Units:
    context: Context
    table: RowTable
    rows: Mapping[
        ArmName, np.ndarray
    ]  # each unit's row in each arm; under None, any row of the unit
    gaps: Mapping[ArmName, Reason]  # why an arm is incomplete
    empty: frozenset[ArmName] = frozenset()  # the samples that had no row, even before `eligible`

    def size(self, sample: ArmName) -> int:
        return len(self.rows[sample])

    @property
    def samples(self) -> list[ArmName]:
        return list(self.rows) if self.context.is_independent else [None]

    def complete(self, arm: ArmName) -> np.ndarray:
        """An arm's rows. All reading goes through here, so none sees fewer cells than planned."""
        if arm in self.gaps:
            raise Unhandled(self.gaps[arm])
        return self.rows[arm]

    def column(self, arm: ArmName, name: str, need: Need | None = None) -> np.ndarray:
        return self.table.take(name, self.complete(arm), need)

    def only(self, chosen: np.ndarray) -> "Units":
        return replace(self, rows={arm: rows[chosen] for arm, rows in self.rows.items()})

    def each_without(self, name: str) -> Iterator["Units"]:
        """Without each value of a column in turn."""
        labels = {sample: self.labels(sample, name) for sample in self.samples}
        for label in np.unique(np.concatenate(list(labels.values()))):
            kept = {arm: labels[arm if arm in labels else None] != label for arm in self.rows}
            yield replace(self, rows={arm: rows[kept[arm]] for arm, rows in self.rows.items()})

    def identities(self, sample: ArmName, positions: np.ndarray) -> list[Record]:
        return identities(self.context, self.table, self.rows[sample][positions])

    def hole(self, arm: ArmName, name: str, need: Need | None = None) -> Reason | None:
        """Say how many units have no value in this column, if any."""
        # Another question's number may be undefined with no data missing, so only a row can lack.
        is_derived, values = self.context.question.from_, self.column(arm, name, need)
        holes = np.flatnonzero(self.rows[arm] == ABSENT if is_derived else undefined(values))
        if not len(holes):
            return None
        first = self.identities(arm if self.context.is_independent else None, holes[:1])[0]
        return Reason(
            "missing_value",
            "{column} is missing for {count:,} of {total:,} units{first}.",
            column=name if arm is None else f"{arm}.{name}",
            count=len(holes),
            total=self.size(arm),
            first=first_of(called(self.context, self.table, first) if first else ""),
        )

    def labels(self, sample: ArmName, name: str) -> np.ndarray:
        """Each unit's group in a column, as the number of the table's first row in that group."""
        is_own = sample is not None or name in self.context.question.units or len(self.rows) == 1
        arms = [sample] if is_own else [arm for arm in self.rows if arm is not None]
        codes = np.append(np.where(self.table.nulls(name), ABSENT, self.table.codes(name)), ABSENT)
        found = np.array([codes[self.rows[arm]] for arm in arms])
        labels = found.max(0)
        if ((found != labels) & (found != ABSENT)).any():
            raise BadEntry(
                self.table.label,
                f"'{name}' differs between the arms of one unit, so it cannot "
                "group units. Name another column, or add it to `units`.",
            )
        if (labels == ABSENT).any():
            text = f"'{name}' is missing for {(labels == ABSENT).sum():,} units."
            raise Unhandled(stated("missing_value", text))
        return labels

    def groups(self, sample: ArmName, name: str) -> tuple[np.ndarray, int]:
        """Labels that count from 0, and how many there are."""
        distinct, labels = np.unique(self.labels(sample, name), return_inverse=True)
        return labels, len(distinct)

    def tie_order(self, sample: ArmName) -> np.ndarray:
        """Each unit's place when units are sorted by name; without `units`, by row."""
        names, rows = self.context.question.units, self.rows[sample]
        if not names:
            return np.arange(len(rows))
        keys = pl.DataFrame(
            {str(i): self.table.series(n).gather(rows) for i, n in enumerate(names)}
        )
        return np.argsort(keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy())


def units_of(context: Context, table: RowTable, selection: Selection) -> Units:
    rows, gaps = {}, {}
    for arm, members in selection.rows.items():
        rows[arm] = members[~table.is_stand_in[members]]
        if missing := table.stand_ins(members):
            more = f" So are {len(missing) - 1:,} more of its arm." if len(missing) > 1 else ""
            first = missing[0].reason
            gaps[arm] = Reason(first.code, "{first}{more}", first=first, more=more)
        elif arm in selection.dropped:
            gaps[arm] = selection.dropped[arm]
    if len(gaps) == len(rows):  # no arm is left to say which units there are
        gaps[None] = next(iter(gaps.values()))
    rows = _joined(context, table, rows) if context.question.units else rows
    # That none of another question's estimates meets `where` is a finding, and no absence.
    empty = [s for s in rows if not len(rows[s]) and (s or not context.question.from_)]
    return Units(context, table, rows, gaps, frozenset(empty) - gaps.keys())


def _joined(context: Context, table: RowTable, rows: Mapping[ArmName, np.ndarray]) -> dict:
    """An outer join, with units in the order in which they first appear."""
    codes, every = table.codes(*context.question.units), np.concatenate(list(rows.values()))
    _check_named(context, table, every)
    units, _ = np.unique(codes[every], return_counts=True)
    joined: dict[ArmName, np.ndarray] = {None: units}
    for arm, members in rows.items():
        places = np.searchsorted(units, codes[members])
        joined[arm] = np.full(len(units), ABSENT)
        joined[arm][places] = members
        if len(twice := members[joined[arm][places] != members]):
            raise BadEntry(
                table.label,
                _two_rows(context, table, arm, members[codes[members] == codes[twice[0]]]),
            )
    return joined


def _check_named(context: Context, table: RowTable, rows: np.ndarray) -> None:
    """Two blanks are not the same unit."""
    for name in context.question.units if table.is_file else ():
        if len(blank := rows[undefined(table.values(name)[rows])]):
            raise BadEntry(
                table.label,
                f"data row {blank.min() + 1} has no '{name}', so it belongs to no "
                "unit. Fill it in, or leave such rows out with "
                f"`where: not undefined({spelled(name)})`.",
            )


def _two_rows(context: Context, table: RowTable, arm: ArmName, rows: np.ndarray) -> str:
    unit = described(table.group_names(context.question.units, rows[:1])[0])
    first, second = table.frame[rows[:2]].rows()
    columns = zip(table.frame.columns, first, second, strict=True)
    place = f" in the arm '{arm}'" if arm else ""
    differing = [name for name, a, b in columns if a != b][:6]
    return (
        f"the unit {unit} has {len(rows)} rows{place}. "
        + (f"They differ in {', '.join(differing)}. " if differing else "")
        + "Tell them apart with `units`, `by`, `where` or the arm's own values."
    )
