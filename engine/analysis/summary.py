"""A judged stratum as plain results, with its flags and its per-unit tables."""

import contextlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...spec.errors import BadInput
from ...spec.expressions.deciding import Unavailable
from ...spec.expressions.evaluator import plain
from ...spec.expressions.syntax import Name, parse
from ...spec.methods.intervals import Interval
from ...spec.results.analysis import Estimate, Flagged, Record, Stratum
from ..arrays import is_text, numbers
from .estimating import Estimation
from .scope import Observed
from .selection.frame import records
from .stratum import StratumAnalysis

MAX_TABLE_ROWS = 100_000


def summarise(stratum: StratumAnalysis) -> Stratum:
    flagged, tables = [], {}
    for name, text in () if stratum.shut else stratum.question.flags.items():
        with contextlib.suppress(Unavailable):
            on_units = stratum.context.flag_place(text) == "unit"
            flagged += (_flag_units if on_units else _flag_estimates)(stratum, name, text)
    for name, columns in () if stratum.shut else stratum.question.tables.items():
        with contextlib.suppress(Unavailable):  # ranks among fewer units would be other ranks
            tables[name] = _table(stratum, columns)
    verdict, reason, ruling = stratum.shut or stratum.decided
    return Stratum(
        by=stratum.selection.by,
        n=stratum.n,
        verdict=verdict,
        reason=reason,
        ruling=ruling,
        excluded=stratum.excluded,
        flagged=flagged,
        estimates={
            name: _estimate(estimation, stratum.question.interval_of(name))
            for name, estimation in stratum.estimations.items()
        },
        tables=tables,
    )


def _estimate(estimation: Estimation, interval: Interval | None) -> Estimate:
    verdict, reason, ruling = estimation.decided
    reasons = " ".join(dict.fromkeys([*estimation.reasons, *([reason] if reason else [])]))
    # Adding zero turns -0.0 into 0.0.
    found: dict[str, Any] = {k: v + 0.0 for k, v in estimation.numbers.items() if math.isfinite(v)}
    found["level"] = interval.level if interval else None
    return Estimate(
        **found, verdict=verdict, reason=reasons or None, ruling=ruling, flags=estimation.flags
    )


def _flag_units(stratum: StratumAnalysis, flag: str, text: str) -> list[Flagged]:
    raised = np.flatnonzero(abs(numbers(stratum.scope.vector(parse(text)))) > 0)
    pairs = zip(*stratum.listed(parse(text), raised), strict=True)
    listed = [Flagged(flag=flag, unit=unit, values=values) for unit, values in pairs]
    rest = len(raised) - len(listed)
    return listed + ([Flagged(flag=flag, unit={}, values={}, count=rest)] if rest else [])


class FlagScope(Observed):
    """Sees `value`, `low` and the like as those of one estimate."""

    def __init__(self, stratum: StratumAnalysis, estimate: str) -> None:
        super().__init__(stratum.scope.units, stratum.scope.code, stratum.single)
        self.stratum, self.subject, self.place = stratum, estimate, "estimate"

    def lookup(self, name: Name) -> Any:
        if self.place == "estimate":
            return plain(self.stratum.value_of(name, self.subject))
        return super().lookup(name)


def _flag_estimates(stratum: StratumAnalysis, flag: str, text: str) -> list[Flagged]:
    """Marks each estimate if it reads `value` or the like; else those named, or the stratum."""
    node = parse(text)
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


def _table(stratum: StratumAnalysis, columns: Mapping[str, str]) -> list[Record]:
    units = stratum.scope.units
    count = units.size(None)
    if count > MAX_TABLE_ROWS:
        raise BadInput(
            f"{units.table.label}: a table would have {count:,} rows, and the limit is "
            f"{MAX_TABLE_ROWS:,}. Remove `tables`, or narrow the question."
        )
    values = {
        name: _cells(np.broadcast_to(stratum.scope.vector(parse(text)), count))
        for name, text in columns.items()
    }
    rows = zip(units.identities(None, np.arange(count)), records(values, count), strict=True)
    return [unit | row for unit, row in rows]


def _cells(values: np.ndarray) -> list[Any]:
    """A column of whole numbers, such as ranks, is written without decimals."""
    if is_text(values) or values.dtype.kind == "U":
        return values.tolist()
    known = values[~np.isnan(values)]
    kind = float if (known % 1).any() or (abs(known) > 2**53).any() else int
    return [None if math.isnan(value) else kind(value) for value in values.tolist()]
