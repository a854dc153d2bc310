"""The tables and sentences of a simulation, which the terminal and the pages share."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import floor, log10
from typing import NamedTuple

from ...spec.results.analysis import NOT_COMPUTED, NOT_TESTED, Record
from ...spec.results.simulation import Shares, Simulated, SimulatedEstimate
from ...spec.scenarios.sizes import is_registered, size_in_words, size_warnings
from ..numbers import exact, named, rounded
from ..tables import Table, columns_of
from ..text import counted

LEGEND = "Shares are of all runs; ± is one standard error of simulation."
MARK = "*"
GATED = (
    "Bias and coverage are of the runs whose gate opened. A gate that selects on related data "
    "shifts both, however sound the method."
)
NO_TRUTH = "With `truth` in a scenario come bias, coverage and a warning of false positives."


class Line(NamedTuple):
    """The shares of an estimate, a stratum or a whole question."""

    entry: Simulated
    by: Record
    subject: str
    shares: Shares

    @property
    def given(self) -> Record:
        return self.entry.given

    @property
    def warnings(self) -> list[str]:
        return getattr(self.shares, "warnings", [])


def by_question(found: Sequence[Simulated]) -> dict[str, dict[str, list[Simulated]]]:
    """By scenario, then by question or part."""
    groups: dict[str, dict[str, list[Simulated]]] = defaultdict(lambda: defaultdict(list))
    for each in (each for whole in found for each in (whole, *whole.parts.values()) if each.runs):
        groups[each.scenario][each.question].append(each)
    return groups


def lines_of(entries: Sequence[Simulated]) -> Iterator[Line]:
    """Estimates with no verdict and no truth are shown only where nothing has one."""
    lines = [line for entry in entries for line in _lines(entry)]
    telling = [
        x
        for x in lines
        if x.shares.verdicts or x.warnings or getattr(x.shares, "truth", None) is not None
    ]
    yield from telling or [line for line in lines if isinstance(line.shares, SimulatedEstimate)]


def _lines(entry: Simulated) -> Iterator[Line]:
    for stratum in entry.strata:
        yield from (Line(entry, stratum.by, *each) for each in stratum.estimates.items())
        yield from [Line(entry, stratum.by, "(stratum)", stratum)] if _judged(stratum) else ()
    is_shown = _judged(entry) or entry.warnings or not entry.strata
    yield from ([Line(entry, {}, "(overall)", entry)] if is_shown else ())


def _judged(shares: Shares) -> bool:
    """By a rule of its own, and not only by a gate, which its estimates show."""
    return bool(shares.verdicts.keys() - {NOT_COMPUTED, NOT_TESTED})


def never_given(entries: Sequence[Simulated]) -> list[str]:
    shares = [line.shares.verdicts for line in lines_of(entries)]
    return [name for name in columns_of(shares) if not any(each.get(name) for each in shares)]


def shares_table(entries: Sequence[Simulated], left_out: Collection[str] = ()) -> Table:
    lines = list(lines_of(entries))
    given, by = [*entries[0].given], columns_of(line.by for line in lines)
    verdicts = [v for v in columns_of(line.shares.verdicts for line in lines) if v not in left_out]
    rows = [
        [
            f"{line.entry.rows:,}{MARK * _is_planned(line.entry)}",
            *(exact(line.given[name]) for name in given),
            *(exact(line.by.get(name)) for name in by),
            line.subject,
            "WARNING" if line.warnings else "",
            *(_share(line.shares.verdicts.get(v), line.shares.errors.get(v)) for v in verdicts),
            *_accuracy(line.shares),
            f"{line.entry.expected_size:,.1f}" if line.entry.expected_size else "",
        ]
        for line in lines
    ]
    header = ["rows", *given, *by, "estimate", "", *verdicts, "mean", "bias", "coverage"]
    header.append("expected size")
    return Table(header, rows, len(given) + len(by) + 3).pruned()


def _is_planned(entry: Simulated) -> bool:
    return is_registered(entry.rows, entry.registered_rows)


def _share(share: float | None, error: float | None) -> str:
    points = 100 * (error or 0)
    return "" if share is None else f"{share:.1%} ±{points:.{2 if 0 < points < 0.05 else 1}f}"


def _accuracy(shares: Shares) -> list[str]:
    if not isinstance(shares, SimulatedEstimate):
        return ["", "", ""]
    mean = rounded(shares.mean, 4) if shares.bias is None and shares.mean is not None else ""
    return [mean, _bias(shares), _share(shares.coverage, shares.coverage_error)]


def _bias(estimate: SimulatedEstimate) -> str:
    """To the first digit of its error."""
    bias, error = estimate.bias, estimate.bias_error
    if bias is None or not error or not 1e-7 < error < 1e7:
        return "" if bias is None else rounded(bias, 2)
    places = max(0, -floor(log10(error)))
    return f"{bias:z.{places}f} ±{error:.{places}f}"


def heading_of(scenario: str, questions: dict[str, list[Simulated]]) -> str:
    first = next(iter(questions.values()))[0]
    return f"Scenario {scenario}: {counted(first.runs, 'run')} of made-up data, seed {first.seed}"


def notes_of(entries: Sequence[Simulated]) -> Iterator[str]:
    """The registered size, why something was not computed, and whose rows were borrowed."""
    if registered := entries[0].registered_rows:
        marked = f"marked {MARK}" if any(map(_is_planned, entries)) else "which no line here has"
        yield f"The registered size is {size_in_words(registered)} rows, {marked}."
    for entry in (entry for entry in entries if entry.short):
        where = f"With {named(entry.given)}, the" if entry.given else "The"
        yield (
            f"{where} scenario runs out of people before the sample's `size` in "
            f"{entry.short:.1%} of runs. Those are analysed as they are."
        )
    reasons: dict[str, str] = {}
    for line in lines_of(entries):
        if (reason := line.shares.reason) and NOT_TESTED not in line.shares.verdicts:
            reasons.setdefault(line.subject, f"{_called(line)}, in at least one run: {reason}")
    yield from reasons.values()
    if any(
        NOT_TESTED in x.shares.verdicts and any(_accuracy(x.shares)[1:]) for x in lines_of(entries)
    ):
        yield GATED
    for flaw in dict.fromkeys(flaw for entry in entries for flaw in entry.flaws):
        given = [named(entry.given) for entry in entries if flaw in entry.flaws]
        where = f" with {'; '.join(given)}" if len(given) < len(entries) else ""
        yield f"Flaw{where}: {flaw}"
    for origin, scenario in entries[0].borrowed.items():
        yield f"The rows of {origin} come from the scenario {scenario}."


def warning_lines(found: Sequence[Simulated]) -> list[str]:
    return [*size_lines(found), *error_lines(found)]


def size_lines(found: Sequence[Simulated]) -> Iterator[str]:
    for scenario, questions in by_question(found).items():
        entries = next(iter(questions.values()))
        yield from size_warnings(scenario, [x.rows for x in entries], entries[0].registered_rows)


def error_lines(found: Sequence[Simulated]) -> list[str]:
    return [
        f"{question}.{_called(line)} in the scenario {scenario}: {warning}"
        for scenario, questions in by_question(found).items()
        for question, entries in questions.items()
        for line in lines_of(entries)
        for warning in line.warnings
    ]


def _called(line: Line) -> str:
    values = ", ".join(filter(None, [named(line.given), named(line.by)]))
    return f"{line.subject} ({values})" if values else line.subject


def legend(found: Sequence[Simulated]) -> str:
    estimates = (e for each in found for stratum in each.strata for e in stratum.estimates.values())
    return LEGEND if any(each.truth is not None for each in estimates) else f"{LEGEND} {NO_TRUTH}"
