"""The tables that the terminal and the report share."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..spec.analysis import Analysis, Estimate, Excluded, Record, Stratum
from ..spec.base import Scalar
from .numbers import UNDEFINED, exact, named, shown
from .status import verdict_counts
from .text import counted

ESTIMATE = ["estimate", "value", "interval", "p", "adj. p", "verdict", "flags"]


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    keys: int = 1  # how many leading columns name a row

    def columns(self) -> list[tuple[str, ...]]:
        """Each with its header first."""
        return list(zip(self.header, *self.rows, strict=True))

    def pruned(self) -> "Table":
        """Without the columns that hold nothing."""
        kept = [at for at in range(len(self.header)) if any(row[at] for row in self.rows)]
        return Table(
            [self.header[at] for at in kept],
            [[row[at] for at in kept] for row in self.rows],
            sum(at < self.keys for at in kept),
        )


def is_numeric(cells: Iterable[str]) -> bool:
    return all(re.fullmatch(rf"[-\d.e+]*|{UNDEFINED}", cell) for cell in cells)


def factors(strata: Sequence[Stratum]) -> list[str]:
    return list(dict.fromkeys(name for stratum in strata for name in stratum.by))


def estimate_names(strata: Sequence[Stratum]) -> list[str]:
    return list(dict.fromkeys(name for stratum in strata for name in stratum.estimates))


def estimates_table(stratum: Stratum) -> Table:
    apart = list(stratum.ruling.given.values()) if stratum.ruling else []
    rows = [
        [name, *figures(estimate, apart), estimate.verdict or "", ", ".join(estimate.flags)]
        for name, estimate in stratum.estimates.items()
    ]
    return Table(ESTIMATE, rows)


def long_table(strata: Sequence[Stratum]) -> Table:
    """One row for each estimate of each stratum."""
    by, tables = factors(strata), [estimates_table(stratum) for stratum in strata]
    rows = [
        [*(exact(stratum.by.get(factor)) for factor in by), name, str(stratum.n), *rest]
        for stratum, table in zip(strata, tables, strict=True)
        for name, *rest in table.rows
    ]
    return Table([*by, ESTIMATE[0], "n", *ESTIMATE[1:]], rows, len(by) + 1).pruned()


def figures(estimate: Estimate, apart: Sequence[Scalar | None] = ()) -> list[str]:
    """Value, interval, p and adjusted p, none rounded across a number that its rule reads."""
    apart = [*apart, *(estimate.ruling.given.values() if estimate.ruling else ())]
    ends = [estimate.low, estimate.high]
    interval = "" if ends == [None, None] else "[{}, {}]".format(*(shown(e, apart) for e in ends))
    tests = ["" if p is None else shown(p, apart) for p in (estimate.p, estimate.p_adjusted)]
    return [shown(estimate.value, apart), interval, *tests]


def overview_table(strata: Sequence[Stratum]) -> Table:
    """One row for each stratum, for estimates that are only described."""
    by, names = factors(strata), estimate_names(strata)
    rows = [
        [
            *(exact(stratum.by.get(factor)) for factor in by),
            str(stratum.n),
            *(summary(stratum.estimates.get(name)) for name in names),
        ]
        for stratum in strata
    ]
    return Table([*by, "n", *names], rows, len(by)).pruned()


def summary(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    value, interval, *_ = figures(estimate)
    return " ".join(filter(None, [value, interval, *estimate.flags]))


def verdicts(analysis: Analysis) -> dict[str, str]:
    """Every verdict, by what it is about."""
    found = {"": analysis.verdict}
    for stratum in analysis.strata:
        where = named(stratum.by)
        found[where] = found.get(where) or stratum.verdict
        for name, estimate in stratum.estimates.items():
            found[f"{where}: {name}" if where else name] = estimate.verdict
    return {about: verdict for about, verdict in found.items() if verdict}


def all_verdicts(analysis: Analysis) -> dict[str, str]:
    found = {about or "the question": verdict for about, verdict in verdicts(analysis).items()}
    for name, part in analysis.parts.items():
        found |= {f"part {name} {about}".strip(): v for about, v in verdicts(part).items()}
    return found


def amended_table(original: Analysis, amended: Analysis) -> Table:
    """Verdicts that changed come first."""
    before, after = all_verdicts(original), all_verdicts(amended)
    rows = [[on, before.get(on, "none"), after.get(on, "none")] for on in before | after]
    return Table(["verdict on", "original", "amended"], sorted(rows, key=lambda r: r[1] == r[2]))


def headline(analysis: Analysis) -> str:
    """The highest verdict that the plan defines, or a count of those below it."""
    counts = Counter(verdict_counts(analysis))
    if counts.total() == 1:
        return next(iter(counts))
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())


def left_out(analysis: Analysis) -> list[tuple[Record, Excluded]]:
    """Each exclusion, with its stratum."""
    within = [(stratum.by, each) for stratum in analysis.strata for each in stratum.excluded]
    return within + [({}, each) for each in analysis.excluded]


def exclusion_lines(excluded: Iterable[Excluded]) -> list[str]:
    counts: Counter[str] = Counter()
    for each in excluded:
        counts[each.reason] += each.count
    return [f"Excluded {count:,}. Required: {reason}" for reason, count in counts.items()]


def flag_lines(strata: Sequence[Stratum]) -> list[str]:
    counts: Counter[str] = Counter()
    for stratum in strata:
        for each in stratum.flagged:
            counts[each.flag] += each.count
        counts.update(flag for each in stratum.estimates.values() for flag in each.flags)
    return [
        f"Flag {flag} was raised {counted(count, 'time')}; what it marks is kept."
        for flag, count in counts.items()
    ]


def reasons(stratum: Stratum) -> list[str]:
    """Why an estimate lacks a number or a verdict; a shared reason is given once."""
    names: dict[str, list[str]] = {}
    for name, estimate in stratum.estimates.items():
        if estimate.reason and estimate.reason != stratum.reason:
            names.setdefault(estimate.reason, []).append(name)
        if estimate.lost:
            share = f"{shown(100.0 * estimate.lost)}% of replicates were {UNDEFINED} or not kept"
            names.setdefault(share, []).append(name)
    return [f"{', '.join(group)}: {reason}" for reason, group in names.items()]


def all_reasons(stratum: Stratum) -> list[str]:
    own = [f"{stratum.verdict}. {stratum.reason}"] if stratum.reason else []
    return own + reasons(stratum)


def consequences(stratum: Stratum) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, estimate in stratum.estimates.items():
        if estimate.ruling and estimate.ruling.then:
            names.setdefault(estimate.ruling.then, []).append(name)
    own = [f"Then: {stratum.ruling.then}"] if stratum.ruling and stratum.ruling.then else []
    return own + [f"Then, for {', '.join(group)}: {then}" for then, group in names.items()]
