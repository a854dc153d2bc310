"""The rows of a question with `from`: one for each estimate in each stratum of another."""

from collections.abc import Sequence

import numpy as np

from ...spec.compiled.estimates import estimate_of
from ...spec.compiled.names import Context, Reference
from ...spec.compiled.uses import derived_columns
from ...spec.digest import digest_of
from ...spec.reasons import stated
from ...spec.results.analysis import FEWEST, NOT_COMPUTED, Record
from ...spec.validity.flaw import Flaw
from ..data.rows import tidy
from .covered import COVERS, rows_of
from .estimating import Estimation
from .selection.frame import Gap, RowTable
from .selection.people import NOBODY, People
from .stratum import StratumAnalysis

INFERRED = ("low", "high", "p", "p_adjusted", "se", "statistic", "verdict")


def derived_table(context: Context, source: Sequence[StratumAnalysis], seed: int) -> RowTable:
    rows: list[Record] = []
    gaps, replicates, controls, people = {}, [], [], []
    drawn = [
        f.replicates for s in source for f in s.estimations.values() if f.replicates is not None
    ]
    count = min(map(len, drawn), default=0)
    if not source:
        rows.append({"estimate": None})
        gaps[0] = Gap(stated("missing_stratum", "Its source has no strata."), frozenset())
    for number, stratum in enumerate(source):
        by = stratum.selection.by
        for name, estimation in stratum.estimations.items():
            if reason := next(iter(estimation.missing.values()), None):
                known = frozenset([*by, "estimate"]) - stratum.selection.unknown
                gaps[len(rows)] = Gap(reason, known)
            rows.append(by | {"estimate": name} | _numbers(context, estimation) | {"n": stratum.n})
            replicates.append(_shuffled(estimation.replicates, count, seed, by))
            controls.append((number, _controls(stratum, name)))
            people.append(_people(stratum, name))
    frame = tidy([({}, rows)])
    tables = [stratum.scope.units.table for stratum in source]
    are_shown = all(table.people is None or table.people.are_shown for table in tables)
    everyone = People(np.array(people or [[NOBODY] * FEWEST]), are_shown)
    return RowTable(
        f"questions.{context.label}", frame, gaps, False, replicates, controls, everyone
    )


def inherited_flaws(
    stratum: StratumAnalysis, name: str, source: Sequence[StratumAnalysis]
) -> list[Flaw]:
    """Give the flaws of the rows that an estimate reads, unless it takes only their values."""
    estimate = estimate_of(stratum.context, name)
    takes_replicates = estimate.interval is not None and estimate.interval.method is None
    columns = [each for each in estimate.reached if each.kind == "column"]
    if not (takes_replicates or any(each.name in INFERRED for each in columns)):
        return []
    by_row = [each.flaws for earlier in source for each in earlier.estimations.values()]
    rows = {row for each in columns for row in rows_of(stratum.scope.units, each.owner).tolist()}
    return [flaw for row in sorted(rows) if row < len(by_row) for flaw in by_row[row]]


def _people(stratum: StratumAnalysis, name: str) -> list[int]:
    """List as many of its people as the estimate is shown to rest on."""
    units = stratum.scope.units
    found = list(range(FEWEST))
    if units.table.people:
        arms = estimate_of(stratum.context, name).arms or [None]
        found = units.table.people.among(np.concatenate([rows_of(units, arm) for arm in arms]))
    if not units.table.has_runs:
        found = found[: stratum.single(Reference("estimate", name, key=COVERS))]
    return found + [NOBODY] * (FEWEST - len(found))


def _controls(stratum: StratumAnalysis, name: str) -> frozenset[int]:
    arms = {r.owner for r in estimate_of(stratum.context, name).columns} & set(
        stratum.question.shared
    )
    return frozenset(row for arm in arms for row in stratum.selection.rows[arm][:1].tolist())


def _numbers(context: Context, estimation: Estimation) -> Record:
    verdict = estimation.decided.verdict
    columns = derived_columns(context)
    numbers = {key: value for key, value in estimation.numbers.items() if key in columns}
    for key in ("low", "high"):
        if key in numbers and np.isinf(numbers[key]).any():  # no column holds an infinity
            numbers[key] = np.nan
    return {**numbers, "verdict": None if verdict == NOT_COMPUTED else verdict}


def _shuffled(
    replicates: np.ndarray | None, count: int, seed: int, by: Record
) -> np.ndarray | None:
    """Strata share their seed, so their replicates rise and fall together until each is shuffled.

    The estimates of one stratum get the same shuffle, and stay as dependent as they are.
    """
    if replicates is None:
        return None
    generator = np.random.default_rng([seed, int(digest_of(by), 16)])
    return replicates[generator.permutation(count)]
