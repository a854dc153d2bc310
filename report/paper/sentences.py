"""An estimate for a journal: t(31) = 4.12, p < .001, difference 28.4, 95% CI [14.3, 42.5]."""

import math
import re
from collections.abc import Iterator, Sequence
from statistics import median

from ...spec.base import Scalar
from ...spec.results.analysis import Analysis, Estimate, Stratum
from ...spec.results.notation import Notation
from ...spec.results.result import Result
from ..numbers import LEVELS, exact, named, number
from ..tables import thresholds
from ..wording.remarks import flagged_words

Apart = Sequence[Scalar | None]
STANDINGS = {
    "amended_while_blind": "plan amended before unblinding",
    "deviated": "with a deviation from the registered plan",
    "seen_before_lock": "seen in a pilot before registration",
    "amended_after_results": "plan amended after results were known",
    "blind": "blind review, not a result",
    "posthoc": "post hoc",
    "pilot": "pilot",
}
CORRELATIONS = ("r", "ρ", "τ")
WITHIN_ONE = (*CORRELATIONS, "α", "κ", "partial η²")  # written without the zero before the point
MOST_DECIMALS = 6


def sentences(result: Result, analysis: Analysis, stratum: Stratum) -> dict[str, str]:
    """By estimate. Each says so if the result does not stand as registered, or has a flaw."""
    found = {}
    for name, estimate in stratum.estimates.items():
        if estimate.value is not None:
            notation = analysis.notation.get(name, Notation())
            apart = thresholds(stratum, estimate)
            text = ", ".join(clauses(name, estimate, notation, apart, stratum.n))
            caveats = [STANDINGS.get(result.standing), flagged_words(estimate.flaws)]
            caveats.append("stopped early, at an interim analysis" * analysis.stopped_early)
            caveat = "; ".join(filter(None, caveats))
            found[name] = f"{text} ({caveat})" if caveat else text
    return found


def sentence_lines(result: Result, analysis: Analysis) -> list[str]:
    """Of the estimates that have an interval or a test."""
    return [
        f"{', '.join(filter(None, [named(stratum.by), name]))}: {text}"
        for stratum in analysis.strata
        for name, text in sentences(result, analysis, stratum).items()
        if (stratum.estimates[name].ends[0], stratum.estimates[name].p) != (None, None)
    ]


def clauses(
    name: str, estimate: Estimate, notation: Notation, apart: Apart, n: int
) -> Iterator[str]:
    symbol = notation.statistic if estimate.statistic is not None else None
    test = [statistic(estimate, symbol, apart, n if notation.has_n else None)] if symbol else []
    if notation.measure in CORRELATIONS:  # it comes first, and takes over the df of its t
        df = f"({exact(round(estimate.df, 2))})" if symbol == "t" and estimate.df else ""
        yield from size(f"{notation.measure}{df}", estimate, notation, apart)
        yield from [*([] if df else test), *significance(estimate, notation, apart)]
        return
    yield from [*test, *significance(estimate, notation, apart)]
    if not symbol or symbol != notation.measure or estimate.level:  # else it is the statistic
        is_named = notation.measure not in (None, "χ²")  # which may be an F
        label = str(notation.measure) if is_named else name.replace("_", " ")
        yield from size(label, estimate, notation, apart)


def statistic(estimate: Estimate, symbol: str, apart: Apart, n: int | None) -> str:
    value = float(estimate.statistic or 0)
    if symbol in ("V", "U"):  # sums of ranks, which are exact
        return f"{symbol} = {exact(value)}"
    dfs = [exact(round(df, 2)) for df in (estimate.df, estimate.df2) if df is not None]
    symbol = "F" if len(dfs) == 2 else "z" if symbol == "t" and not dfs else symbol
    dfs += [f"N = {n}"] if n else []
    head = f"{symbol}({', '.join(dfs)})" if dfs else symbol
    return f"{head} = {fixed(value, 2, [*apart, 0])}"


def significance(estimate: Estimate, notation: Notation, apart: Apart) -> Iterator[str]:
    texts = p_values(estimate, apart)
    if "p" in texts:
        notes = ["one-sided"] * notation.one_sided
        if notation.direction:
            than = f" than {notation.against}" if notation.against else ""
            notes.append(f"alternative: {notation.direction}{than}")
        elif notation.against:
            notes.append(f"against {notation.against}")
        yield f"{notation.p} {texts['p']}" + (f" ({', '.join(notes)})" if notes else "")
    if "p_adjusted" in texts:
        yield f"adjusted p {texts['p_adjusted']}"


def p_values(estimate: Estimate, apart: Apart) -> dict[str, str]:
    """A p and its adjusted p get the same number of places."""
    given = {key: p for key in ("p", "p_adjusted") if (p := getattr(estimate, key)) is not None}
    alone = (re.fullmatch(r"= \.(\d+)", p_value(p, 3, apart)) for p in given.values())
    places = max((len(each[1]) for each in alone if each), default=3)
    return {key: p_value(p, places, apart) for key, p in given.items()}


def p_value(p: float, places: int, apart: Apart) -> str:
    """Below .001 it keeps its digits only where a rule has a threshold down there."""
    if p < 0.001 and not any(isinstance(x, float) and p < x < 0.001 for x in apart):
        return "< .001"
    return "> .999" if p > 0.999 else f"= {without_zero(fixed(p, places, [*apart, 0, *LEVELS]))}"


def size(label: str, estimate: Estimate, notation: Notation, apart: Apart) -> Iterator[str]:
    ends = estimate.ends
    figures = [x for x in [estimate.value, *([] if None in ends else ends)] if x is not None]
    is_ratio, is_bounded = notation.is_ratio, notation.measure in WITHIN_ONE
    places = decimals(list(filter(math.isfinite, figures)), 2 if is_ratio or is_bounded else None)
    texts = [fixed(x, places, [*apart, 0, *[1] * (is_ratio or is_bounded)]) for x in figures]
    value, *interval = map(without_zero, texts) if is_bounded else texts
    is_words = "difference" in (notation.measure or "")
    yield f"{label} {value}" if is_words else f"{label} = {value}"
    if interval:
        level = f"{100 * estimate.level:.6g}% " if estimate.level else ""
        yield f"{level}{notation.interval} [{', '.join(interval)}]"


def decimals(figures: Sequence[float], usual: int | None) -> int:
    """Three significant digits, and enough to show the width of the interval."""
    if len(figures) == 1 and figures[0].is_integer() and usual is None:
        return 0
    scale, width = median(map(abs, figures)), max(figures) - min(figures)
    if usual is None:
        usual = 2 - math.floor(math.log10(scale)) if 0 < scale < math.inf else 2
    return max(usual, 1 - math.floor(math.log10(width)) if 0 < width < math.inf else 0, 0)


def fixed(value: float, places: int, apart: Apart) -> str:
    """With more places where rounding would put it on or past a number in `apart`."""
    others = [x for x in apart if isinstance(x, int | float) and x != value]
    for more in range(places, MOST_DECIMALS + 1) if abs(value) < 1e15 else ():
        result = round(value, more) + 0
        if all(result != other and (result < other) == (value < other) for other in others):
            return f"{result:.{more}f}"
    return number(value, others)


def without_zero(text: str) -> str:
    return re.sub(r"^(-?)0\.", r"\1.", text)
