"""A result in words: its verdict, its standing and how its numbers were made."""

from ..spec.analysis import Analysis, Record
from ..spec.base import Model
from ..spec.questions import Question
from ..spec.result import Result
from .document import Fact, Facts
from .numbers import exact, named
from .tables import headline, reasons
from .text import counted

STANDINGS = {
    "registered": "run as locked",
    "deviated": "a logged deviation applies",
    "amended_after_results": "the plan changed after results existed",
    "posthoc": "outside the locked plan",
    "pilot": "run before the lock",
}
REMARKS = 20


def standing_of(result: Result) -> str:
    return f"{result.standing} ({result.label})" if result.label else result.standing


def opening(result: Result) -> Facts:
    facts = [Fact("Hypothesis", result.hypothesis or "None was stated.")]
    facts += verdict_facts(result) or [
        Fact("Verdict", "None: the plan gives this question no rule.")
    ]
    if original := result.original:
        facts.append(
            Fact("Originally", f"{headline(original) or 'no verdict'}, under {original.tag}")
        )
    style = "good" if result.standing == "registered" else "warning"
    facts.append(Fact("Standing", f"{standing_of(result)}: {STANDINGS[result.standing]}", style))
    facts += [Fact("Because", reason) for reason in result.because]
    if result.missing:
        facts.append(Fact("Missing", counted(len(result.missing), "planned cell"), "warning"))
    return Facts([*facts, Fact("Tag", result.tag or "None yet.")])


def verdict_facts(analysis: Analysis) -> list[Fact]:
    facts = [Fact("Verdict", verdict, "verdict")] if (verdict := headline(analysis)) else []
    only = analysis.strata[0] if len(analysis.strata) == 1 else None
    deciding = analysis if analysis.verdict or only is None else only
    if deciding.reason:
        facts.append(Fact("Reason", deciding.reason))
    if deciding.ruling and deciding.ruling.then:
        facts.append(Fact("Consequence", deciding.ruling.then))
    return facts


def remarks(analysis: Analysis) -> list[str]:
    """What the table of estimates has no column for."""
    lines = [
        f"{named(stratum.by)}: {line}" if stratum.by else line
        for stratum in analysis.strata
        for line in reasons(stratum)
    ]
    more = [f"{len(lines) - REMARKS:,} more are in result.json."] if len(lines) > REMARKS else []
    return lines[:REMARKS] + more


def methods(question: Question) -> list[str]:
    lines = [f"{name} = {question.expression_of(name)}" for name in question.estimates]
    if question.arms:
        arms = (f"{name} ({selection(arm)})" for name, arm in question.arms.items())
        pairing = f", paired on {', '.join(question.units)}" if question.units else ""
        lines.append(f"Arms{pairing}: {'; '.join(arms)}.")
    for title, method_of in (("Interval", question.interval_of), ("Test", question.test_of)):
        users: dict[str, list[str]] = {}
        for name in question.estimates:
            if method := method_of(name):
                users.setdefault(described(method), []).append(name)
        for text, names in users.items():
            whose = f" of {', '.join(names)}" if len(names) < len(question.estimates) else ""
            lines.append(f"{title}{whose}: {text}.")
    return lines + ([f"Adjustment: {described(question.adjust)}."] if question.adjust else [])


def selection(arm: dict) -> str:
    values = {key: value if isinstance(value, list) else [value] for key, value in arm.items()}
    return named({key: " or ".join(map(exact, each)) for key, each in values.items()})


def described(method: Model) -> str:
    """The method, what the plan sets, and the level or the direction even where it does not."""
    keys = method.model_fields_set | {"level", "alternative"}
    settings = named(method.model_dump(include=keys - {"method"}))
    name = getattr(method, "method", None) or "percentiles of the replicates"
    return f"{name} ({settings})" if settings else name


def estimate_records(analysis: Analysis, result: Result) -> list[Record]:
    """The estimates with every digit. A stratum's column gives way to ours of the same name."""
    records = []
    for stratum in analysis.strata:
        for name, estimate in stratum.estimates.items():
            own = {"estimate": name, "n": stratum.n}
            own |= estimate.model_dump(exclude={"ruling", "flags"})
            own |= {"flags": " ".join(estimate.flags), "stratum_verdict": stratum.verdict}
            own |= {"standing": result.standing, "tag": result.tag}
            records.append({apart(key, own): value for key, value in stratum.by.items()} | own)
    return records


def apart(factor: str, taken: Record) -> str:
    return f"by_{factor}" if factor in taken else factor
