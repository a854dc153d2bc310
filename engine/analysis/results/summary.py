"""A judged stratum as plain results, with its flags and its per-unit tables."""

import ast
import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ....spec.compiled.deciding import Unavailable
from ....spec.compiled.estimates import estimate_of
from ....spec.compiled.shapes import Vector, shape_of
from ....spec.errors import BadEntry
from ....spec.expressions.syntax import operands, walk, where_of
from ....spec.reasons import joined
from ....spec.results.analysis import Estimate, Record, Stratum
from ....spec.results.reasons import reason_keys
from ...arrays import is_text
from ..estimating import samples_of
from ..inference.repeats import people_in
from ..scope import Observed
from ..selection.frame import records
from ..stratum import StratumAnalysis
from .describing import descriptives
from .fits import fit_results, shows_a_row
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
        people=max(people_in(stratum.scope, [each]) for each in stratum.scope.units.samples),
        verdict=verdict,
        **reason_keys(reason),
        ruling=ruling,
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
    found["level"] = interval.level if interval else None
    found["primary"] = name in stratum.question.primary
    found["fewest"] = people_in(stratum.scope, samples_of(stratum.scope, name))
    if "value" in found:
        found["fewest"] = min([found["fewest"], *_people_chosen(stratum.scope, name)])
    if not stratum.shut and shows_a_row(stratum.scope, name):
        found["fewest"] = 1
    return Estimate(
        **found,
        **reason_keys(joined(reasons)),
        verdict=verdict,
        ruling=ruling,
        flags=estimation.flags,
    )


def _people_chosen(scope: Observed, name: str) -> Iterator[int]:
    """Count the people that each `where=` of an estimate chose. Too few must stay private."""
    context = scope.context
    named = [each for each in estimate_of(context, name).reached if each.kind == "estimate"]
    for each in [name, *(other.name for other in named if not other.owner)]:
        for summary in filter(where_of, walk(context.tree(each))):
            sample, per = shape_of(context, operands(summary)[0], "unit") or Vector(None)
            try:
                chosen = scope.chosen(summary)
            except Unavailable:
                continue
            if per:
                chosen = chosen[scope.groups(sample, per)[0]]
            if chosen.any():
                units = replace(scope.units, rows={sample: scope.units.rows[sample][chosen]})
                yield people_in(Observed(units, scope.code, scope.single), [sample])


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
