"""A question's flags: what they mark among a stratum's rows, units and estimates."""

import ast
import contextlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from ....spec.compiled.deciding import Unavailable
from ....spec.compiled.estimates import estimate_of
from ....spec.expressions.evaluator import Need, plain
from ....spec.expressions.syntax import Name
from ....spec.results.analysis import Flagged, Record
from ...arrays import numbers
from ..scope import Observed
from ..selection.frame import ABSENT, RowTable
from ..selection.listing import MAX_LISTED
from ..selection.strata import RowScope
from ..stratum import StratumAnalysis


def raise_flags(stratum: StratumAnalysis) -> list[Flagged]:
    """Lists the rows and units, and marks the estimates."""
    if stratum.shut:
        return []
    flagged = []
    marks = {"row": _flag_rows, "unit": _flag_units, "estimate": _flag_estimates}
    for name, (condition, place) in stratum.context.flags.items():
        with contextlib.suppress(Unavailable):
            flagged += marks[place](stratum, name, condition)
    return flagged


def _listed(flag: str, pairs: Iterable[tuple[Record, Record]], total: int) -> list[Flagged]:
    listed = [Flagged(flag=flag, unit=unit, values=values) for unit, values in pairs]
    rest = total - len(listed)
    return listed + ([Flagged(flag=flag, unit={}, values={}, count=rest)] if rest else [])


def _flag_units(stratum: StratumAnalysis, flag: str, node: ast.expr) -> list[Flagged]:
    raised = np.flatnonzero(abs(numbers(stratum.scope.vector(node, "truth"))) > 0)
    return _listed(flag, zip(*stratum.listed(node, raised), strict=True), len(raised))


class ArmRows(RowScope):
    def __init__(self, stratum: StratumAnalysis, table: RowTable, rows: np.ndarray) -> None:
        super().__init__(stratum.context, table)
        self.rows = rows

    def column(self, name: str, need: Need | None = None) -> np.ndarray:
        return super().column(name, need)[self.rows]


def _flag_rows(stratum: StratumAnalysis, flag: str, node: ast.expr) -> list[Flagged]:
    """Arm by arm, so that a cell that is missing in one does not silence the others."""
    context, units = stratum.context, stratum.scope.units
    names = [r.name for r in context.references(node, "row") if r.kind == "column"]
    pairs, total = [], 0
    for arm in context.question.arms:
        present = np.flatnonzero(units.rows[arm] != ABSENT)
        truth = ArmRows(stratum, units.table, units.rows[arm][present]).operand(node, "truth").value
        raised = present[abs(numbers(truth)) > 0]
        first, total = raised[: MAX_LISTED - len(pairs)], total + len(raised)
        found = units.table.records(names, units.rows[arm][first])
        values = [{f"{arm}.{name}": value for name, value in row.items()} for row in found]
        pairs += zip(units.identities(arm, first), values, strict=True)
        for name, estimation in stratum.estimations.items() if len(raised) else ():
            if arm in estimate_of(context, name).arms and flag not in estimation.flags:
                estimation.flags.append(flag)
    return _listed(flag, pairs, total)


class FlagScope(Observed):
    """Sees `value`, `low` and the like as those of one estimate."""

    def __init__(self, stratum: StratumAnalysis, estimate: str) -> None:
        super().__init__(stratum.scope.units, stratum.scope.code, stratum.single)
        self.stratum, self.subject, self.place = stratum, estimate, "estimate"

    def lookup(self, name: Name) -> Any:
        if self.place == "estimate":
            return plain(self.stratum.value_of(name, self.subject))
        return super().lookup(name)


def _flag_estimates(stratum: StratumAnalysis, flag: str, node: ast.expr) -> list[Flagged]:
    """Marks each estimate if it reads `value` or the like; else those named, or the stratum."""
    references = list(stratum.context.references(node, "estimate"))
    is_general = any(r.kind == "own" and r.name != "n" for r in references)
    named = {r.name for r in references if r.kind == "estimate" and not r.owner}
    subjects = [name for name in stratum.estimations if is_general or name in named]
    for name in subjects:
        with contextlib.suppress(Unavailable):
            if FlagScope(stratum, name).number(node).item() == 1:
                stratum.estimations[name].flags.append(flag)
    if not subjects and stratum.scope.number(node).item() == 1:
        return [Flagged(flag=flag, unit={}, values={"n": stratum.n})]
    return []
