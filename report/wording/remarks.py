"""Verdicts, exclusions and flags as the lines that stand beside a table."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ...spec.compiled.names import Context
from ...spec.results.analysis import IN_AN_ARM, Analysis, Estimate, Excluded, Record, Stratum
from ..numbers import UNDEFINED, shown, valued
from ..tables import reported, summary
from ..text import counted
from .legend import borrowed_estimates, meanings_of

STRAYS = 3  # values shown of rows that are in no arm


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
    groups: dict[tuple[str, str], list[Excluded]] = {}
    for each in excluded:
        groups.setdefault((each.reason, each.of), []).append(each)
    return [
        f"Excluded {counted(sum(each.count for each in group), noun)}. Required: {reason}"
        + (strays(group) if reason == IN_AN_ARM else "")
        for (reason, noun), group in groups.items()
    ]


def strays(group: Sequence[Excluded]) -> str:
    """The rarest first, since a slip of the pen is rare."""
    rarest = sorted(group, key=lambda each: each.count)
    found = list(dict.fromkeys(valued(each.values) for each in rarest if each.values))
    more = f"; and {len(found) - STRAYS:,} more" if len(found) > STRAYS else ""
    return f". Found: {'; '.join(found[:STRAYS])}{more}" if found else ""


def flag_counts(strata: Sequence[Stratum]) -> dict[str, int]:
    """A flag on rows also marks the estimates that read them. Those are not counted again."""
    rows: Counter[str] = Counter()
    for each in (each for stratum in strata for each in stratum.flagged):
        rows[each.flag] += each.count
    estimates = (each for stratum in strata for each in stratum.estimates.values())
    return {**Counter(flag for each in estimates for flag in each.flags), **rows}


def flag_lines(strata: Sequence[Stratum]) -> list[str]:
    return [
        f"Flag {flag} was raised {counted(count, 'time')}; what it marks is kept."
        for flag, count in flag_counts(strata).items()
    ]


def raised_flags(analysis: Analysis) -> list[str]:
    """Each flag once, also one that only a part raises."""
    counts = flag_counts(analysis.strata)
    lines = {flag: f"{flag}, {counted(count, 'time')}" for flag, count in counts.items()}
    for name, part in analysis.parts.items():
        for flag, count in flag_counts(part.strata).items():
            lines.setdefault(flag, f"{flag}, {counted(count, 'time')} in the part {name}")
    return list(lines.values())


def flaws_in(analysis: Analysis) -> dict[str, str]:
    """Gather the flaws of its own estimates, by flag."""
    found = {}
    for stratum in analysis.strata:
        for estimate in stratum.estimates.values():
            found |= estimate.flaws
    return found


def flawed_flags(analysis: Analysis) -> list[str]:
    """Name the flaws of a question, and then those of each part."""
    parts = analysis.parts.items()
    of_parts = [f"{flag} in {name}" for name, part in parts for flag in flaws_in(part)]
    return [*flaws_in(analysis), *of_parts]


def _worded_flaws(analysis: Analysis) -> list[tuple[str, str]]:
    """List each flag with each of its explanations, which may differ between estimates."""
    found = []
    for stratum in analysis.strata:
        for estimate in stratum.estimates.values():
            found += estimate.flaws.items()
    return list(dict.fromkeys(found))


def explained_flaws(analysis: Analysis) -> list[str]:
    lines = [f"{flag}: {words}" for flag, words in _worded_flaws(analysis)]
    for name, part in analysis.parts.items():
        for flag, words in _worded_flaws(part):
            if f"{flag}: {words}" not in lines:
                lines.append(f"{flag}, in the part {name}: {words}")
    return lines


def flagged_words(flags: Iterable[str]) -> str:
    names = ", ".join(flags)
    return f"flagged {names}" if names else ""


def primary_names(analysis: Analysis) -> list[str]:
    pairs = (pair for stratum in analysis.strata for pair in stratum.estimates.items())
    return list(dict.fromkeys(name for name, estimate in pairs if estimate.primary))


def primary_lines(analysis: Analysis, context: Context | None) -> list[str]:
    """Name the primary estimates, with their figures if there is one stratum, then the parts'."""
    names = primary_names(analysis)
    if len(analysis.strata) == 1:
        names = [primary_figure(analysis.strata[0], name, context) for name in names]
    parts = (
        f"{', '.join(own)}, in the part {name}" + (f" ({said})" if (said := headline(part)) else "")
        for name, part in analysis.parts.items()
        if (own := primary_names(part))
    )
    return list(filter(None, [", ".join(names), *parts]))


def primary_figure(stratum: Stratum, name: str, context: Context | None) -> str:
    """Give an estimate with its meaning and its n, which only the question's plan can tell."""
    figure = f"{name} = {summary(stratum.estimates[name])}"
    if context is None:
        return figure
    meaning = meanings_of(context).get(name, "").strip().removesuffix(".")
    source = borrowed_estimates(context).get(name)
    basis = f"from {source}" if source else f"n = {stratum.n:,}"
    return f"{figure} ({meaning}; {basis})" if meaning else f"{figure} ({basis})"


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
    own += [f"With: {said}"] if (said := reported(stratum.ruling)) else []
    return own + [f"Then, for {', '.join(group)}: {then}" for then, group in names.items()]


def verdict_counts(analysis: Analysis) -> dict[str, int]:
    return dict(Counter(str(each.verdict) for each in leading(analysis)[1]))


def leading(analysis: Analysis) -> tuple[str, list[Analysis | Stratum | Estimate]]:
    """What has a verdict at the highest level that has any, and the level's name."""
    estimates = [estimate for stratum in analysis.strata for estimate in stratum.estimates.values()]
    levels = {
        "questions": [analysis],
        "strata": analysis.strata,
        "primary estimates": [each for each in estimates if each.primary],
        "estimates": [] if any(each.primary for each in estimates) else estimates,
    }
    judged = ((name, [each for each in level if each.verdict]) for name, level in levels.items())
    return next((each for each in judged if each[1]), ("", []))
