"""The tables that the terminal and the report share."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..spec.base import Scalar
from ..spec.results.analysis import Analysis, Estimate, Ruling, Stratum
from .numbers import UNDEFINED, exact, named, shown

OVERALL = "the question"  # what its own verdict is about
DETAILS = ("SE", "statistic", "df")
PRIMARY = " (primary)"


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
    return all(
        re.fullmatch(rf"[-\d.e+]*(%? ±[\d.]+)?|{UNDEFINED}|withheld", cell) for cell in cells
    )


def columns_of(records: Iterable[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record))


def factors(strata: Sequence[Stratum]) -> list[str]:
    return columns_of(stratum.by for stratum in strata)


def estimate_names(strata: Sequence[Stratum]) -> list[str]:
    return columns_of(stratum.estimates for stratum in strata)


def estimates_table(stratum: Stratum, *, marked: bool = True) -> Table:
    """`marked` says of each primary estimate that it is one."""
    rows = [
        [name + PRIMARY * (marked and each.primary), *with_details(stratum, each), *judgement(each)]
        for name, each in stratum.estimates.items()
    ]
    return Table(estimate_header([stratum]), rows)


def thresholds(*judged: Stratum | Estimate) -> list[Scalar | None]:
    """The numbers that their rules read, across which no figure is rounded."""
    return [value for each in judged if each.ruling for value in each.ruling.given.values()]


def judgement(estimate: Estimate) -> list[str]:
    return [estimate.verdict or "", reported(estimate.ruling), ", ".join(estimate.flags)]


def reported(ruling: Ruling | None) -> str:
    """The figures that a verdict's case reports."""
    pairs = ruling.figures.items() if ruling else ()
    return "; ".join(f"{name.replace('_', ' ')} {shown(value)}" for name, value in pairs)


def estimate_header(strata: Sequence[Stratum]) -> list[str]:
    levels = {each.level for stratum in strata for each in stratum.estimates.values() if each.level}
    percents = " or ".join(f"{100 * level:.6g}%" for level in sorted(levels))
    interval = f"{percents} interval".strip()
    return ["estimate", "value", interval, *DETAILS, "p", "adj. p", "verdict", "with", "flags"]


def header_with(by: Sequence[str], others: Sequence[str]) -> list[str]:
    """A header in which a `by` column, such as `estimate`, is told from one of ours."""
    return [*(f"by_{name}" if name in others else name for name in by), *others]


def long_table(strata: Sequence[Stratum], borrowed: Container[str] = ()) -> Table:
    """One row for each estimate of each stratum. The `borrowed` ones do not rest on its n."""
    by, rows = factors(strata), []
    for stratum in strata:
        keys = [exact(stratum.by.get(factor)) for factor in by]
        own_rows = estimates_table(stratum).rows
        for name, (label, *rest) in zip(stratum.estimates, own_rows, strict=True):
            rows.append([*keys, label, "" if name in borrowed else str(stratum.n), *rest])
    first, *others = estimate_header(strata)
    return Table(header_with(by, [first, "n", *others]), rows, len(by) + 1).pruned()


def figures(estimate: Estimate, apart: Sequence[Scalar | None] = ()) -> list[str]:
    """Value, interval, p and adjusted p, none rounded across a number that its rule reads."""
    apart = [*apart, *thresholds(estimate)]
    ends = list(estimate.ends)
    interval = "" if ends == [None, None] else "[{}, {}]".format(*(shown(e, apart) for e in ends))
    tests = ["" if p is None else shown(p, apart) for p in (estimate.p, estimate.p_adjusted)]
    return [value_of(estimate, apart), interval, *tests]


def value_of(estimate: Estimate, apart: Sequence[Scalar | None]) -> str:
    return "withheld" if estimate.reason_code == "withheld" else shown(estimate.value, apart)


def with_details(stratum: Stratum, estimate: Estimate) -> list[str]:
    """The figures, with the standard error, the statistic and its df before a p."""
    apart = thresholds(stratum, estimate)
    value, interval, *tests = figures(estimate, apart)
    groups = [[estimate.se], [estimate.statistic], [estimate.df, estimate.df2]]
    details = [", ".join(shown(x, apart) for x in group if x is not None) for group in groups]
    return [value, interval, *(each if tests[0] else "" for each in details), *tests]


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
    return Table(header_with(by, ["n", *names]), rows, len(by)).pruned()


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
    found = {about or OVERALL: verdict for about, verdict in verdicts(analysis).items()}
    for name, part in analysis.parts.items():
        found |= {f"part {name} {about}".strip(): v for about, v in verdicts(part).items()}
    return found


def amended_table(original: Analysis, amended: Analysis) -> Table:
    """Verdicts that changed come first."""
    before, after = all_verdicts(original), all_verdicts(amended)
    rows = [[on, before.get(on, "none"), after.get(on, "none")] for on in before | after]
    return Table(["verdict on", "original", "amended"], sorted(rows, key=lambda r: r[1] == r[2]))
