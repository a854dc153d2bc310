"""A judged stratum as plain results, with its flags and its per-unit tables."""

import ast
import contextlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ....spec.compiled.deciding import Unavailable, names_read
from ....spec.compiled.names import Place, Reference
from ....spec.errors import BadEntry
from ....spec.expressions.evaluator import TRUTHS
from ....spec.expressions.syntax import names_in
from ....spec.reasons import joined
from ....spec.results.analysis import Estimate, Record, Ruling, Stratum
from ....spec.results.reasons import reason_keys
from ...arrays import is_text
from ..covered import COVERS, behind_names, is_shared, rows_of
from ..selection.frame import records
from ..stratum import StratumAnalysis
from .describing import descriptives
from .fits import fit_results
from .flags import raise_flags

MAX_TABLE_ROWS = 100_000


def summarise(stratum: StratumAnalysis) -> Stratum:
    flagged, tables = raise_flags(stratum), {}
    for name, columns in () if stratum.shut else stratum.context.tables.items():
        with contextlib.suppress(Unavailable):  # ranks among fewer units would be other ranks
            tables[name] = _table(stratum, columns)
    models = {} if stratum.shut else fit_results(stratum.scope, stratum.estimations)
    verdict, reason, ruling = stratum.shut or stratum.decided
    return Stratum(
        by=stratum.selection.by,
        n=stratum.n,
        is_shared=is_shared(stratum.scope.units, rows_of(stratum.scope.units, None)),
        verdict=verdict,
        **reason_keys(reason),
        ruling=counted(stratum, ruling, "stratum"),
        excluded=stratum.excluded,
        flagged=flagged,
        estimates={name: _estimate(stratum, name) for name in stratum.question.by_rank()},
        models=models,
        descriptives=[] if stratum.shut else descriptives(stratum.scope.units),
        tables=tables,
    )


def _estimate(stratum: StratumAnalysis, name: str) -> Estimate:
    estimation, interval = stratum.estimations[name], stratum.question.interval_of(name)
    verdict, reason, ruling = estimation.decided
    reasons = [*estimation.reasons, reason] if reason else estimation.reasons
    # Adding zero turns -0.0 into 0.0.
    found: dict[str, Any] = {k: v + 0.0 for k, v in estimation.numbers.items() if math.isfinite(v)}
    found["unbounded"] = [end for end in ("low", "high") if math.isinf(estimation.numbers[end])]
    found["level"] = interval.level if interval else None
    found["primary"] = name in stratum.question.primary
    found["fewest"] = stratum.single(Reference("estimate", name, key=COVERS))
    flaws = {}
    for flag in dict.fromkeys(flaw.flag for flaw in estimation.flaws):
        flaws[flag] = " Also, ".join(str(flaw) for flaw in estimation.flaws if flaw.flag == flag)
    return Estimate(
        **found,
        **reason_keys(joined(reasons)),
        verdict=verdict,
        ruling=counted(stratum, ruling, "estimate"),
        flags=list(dict.fromkeys([*flaws, *estimation.flags])),
        flaws=flaws,
    )


def counted(stratum: StratumAnalysis, ruling: Ruling | None, place: Place) -> Ruling | None:
    """Add how many people are behind the names that a rule and its figures read."""
    if ruling is None:
        return None
    context, rule = stratum.context, stratum.context.plan.rules[ruling.rule]
    figures = rule.cases[ruling.case].figures.values()
    names = [*names_read(rule), *(name for tree in figures for name in names_in(tree))]
    read = [context.resolve(name, place) for name in names if name not in TRUTHS]
    return ruling.model_copy(update={"fewest": behind_names(stratum.scope, read)})


def _table(stratum: StratumAnalysis, columns: Mapping[str, ast.expr]) -> list[Record]:
    units = stratum.scope.units
    count = units.size(None)
    if count > MAX_TABLE_ROWS:
        raise BadEntry(
            units.table.label,
            f"a table would have {count:,} rows, and the limit is "
            f"{MAX_TABLE_ROWS:,}. Remove `tables`, or narrow the question.",
        )
    values = {
        name: _cells(np.broadcast_to(stratum.scope.vector(tree), count))
        for name, tree in columns.items()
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
