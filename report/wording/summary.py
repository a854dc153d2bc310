"""A result in words: its verdict, its standing and how its numbers were made."""

from collections.abc import Collection, Container, Iterator

from ...spec.base import Model
from ...spec.compiled.forms import method_of
from ...spec.compiled.names import Context
from ...spec.methods.statistics import STATISTICS
from ...spec.plan.plan import Plan
from ...spec.plan.questions import Question
from ...spec.results.analysis import Analysis, Record
from ...spec.results.result import AS_PLANNED, Original, Result
from ..documents.blocks import Fact, Facts
from ..numbers import exact, named
from ..tables import reported, verdicts
from ..text import counted
from .interims import ending_lines, shortfall_of
from .legend import known_at_locks
from .remarks import all_reasons, explained_flaws, headline, leading, primary_lines, raised_flags
from .specifications import curve_lines, vary_words
from .stages import picks

STANDINGS = {
    "registered": "run as locked",
    "amended_while_blind": "the plan changed before the data were unblinded",
    "deviated": "a logged deviation applies",
    "seen_before_lock": "a pilot had seen these very numbers",
    "amended_after_results": "the plan changed after results existed",
    "blind": "a review without the true values, and no result",
    "posthoc": "outside the locked plan",
    "pilot": "run before the lock",
}
REMARKS, NAMED = 20, 3


def standing_of(result: Result) -> str:
    return f"{result.standing} ({result.label})" if result.label else result.standing


def known_facts(result: Result, plan: Plan) -> list[Fact]:
    """Say what was known at the result's locks. A pilot ran under none."""
    known = {} if result.standing == "pilot" else known_at_locks(plan, result.tag)
    if len(known) == 1:
        return [Fact("Known at the lock", text) for text in known.values()]
    return [Fact(f"Known at {tag}", text) for tag, text in known.items()]


def standing_facts(result: Result, title: str = "Standing") -> list[Fact]:
    style = "good" if result.standing == "registered" else "warning"
    standing = Fact(title, f"{standing_of(result)}: {STANDINGS[result.standing]}", style)
    return [standing, *(Fact("Because", reason) for reason in result.because)]


def opening(result: Result, plan: Plan, context: Context | None) -> Facts:
    facts = [Fact("Hypothesis", result.hypothesis or "None was stated.")]
    facts += verdict_facts(result) or [
        Fact("Verdict", "None: the plan gives this question no rule.")
    ]
    facts += [Fact("Flaw", line, "warning") for line in explained_flaws(result)]
    if result.interims:
        facts.append(Fact("Interim analyses", " ".join(ending_lines(result))))
    facts += [Fact("Primary", line) for line in primary_lines(result, context)]
    facts += [Fact("Specifications", line) for line in curve_lines(result)]
    facts += [Fact("Chosen", line) for line in picks(result.chosen)]
    facts += [Fact("Flagged and kept", line, "warning") for line in raised_flags(result)]
    if result.original:
        facts.append(Fact("Originally", original_verdict(result.original)))
    facts += standing_facts(result)
    for name in result.part_standings:
        facts += standing_facts(result.for_part(name), f"Standing of the part {name}")
    facts += known_facts(result, plan)
    facts += arrival_facts(result.arrived)
    facts += [Fact("Disclosed", disclosure) for disclosure in result.caveats]
    if result.corrections:
        facts.append(Fact("Corrected", corrected(result), "warning"))
    if result.missing:
        facts.append(Fact("Missing", counted(len(result.missing), "planned cell"), "warning"))
    return Facts([*facts, Fact("Tag", result.tag or "None yet.")])


def original_verdict(original: Original) -> str:
    shortfall = shortfall_of(original)
    if shortfall:
        return f"no verdict, under {original.tag}. {shortfall}"
    return f"{headline(original) or 'no verdict'}, under {original.tag}"


def amended_when(result: Result) -> str:
    """Word an amendment by the standing of the question, or else of its parts."""
    standings = {result.standing, *(part.standing for part in result.part_standings.values())}
    if "amended_after_results" in standings:
        return "Amended after results"
    return "Amended while blind" if "amended_while_blind" in standings else "Amended"


def arrival_facts(paths: Collection[str]) -> list[Fact]:
    """Word the best case, in which the plan was locked before there were data."""
    return [Fact("Data", path + AS_PLANNED) for path in paths]


def verdict_facts(analysis: Analysis) -> list[Fact]:
    noun, judged = leading(analysis)
    if len(judged) != 1:
        title = f"Verdicts on {len(judged)} {noun}"
        return (
            [Fact(title, named_verdicts(analysis) or headline(analysis), "verdict")]
            if judged
            else []
        )
    (only,) = judged
    then = only.ruling and only.ruling.then
    notes = {"With": reported(only.ruling), "Reason": only.reason, "Consequence": then}
    facts = [Fact(name, text) for name, text in notes.items() if text]
    return [Fact("Verdict", str(only.verdict), "verdict"), *facts]


def named_verdicts(analysis: Analysis) -> str:
    """Where there are so few that naming them is clearer than counting them."""
    found = verdicts(analysis)
    is_few = len(found) == len(leading(analysis)[1]) <= NAMED
    return "; ".join(f"{about}: {verdict}" for about, verdict in found.items()) if is_few else ""


def remarks(analysis: Analysis) -> list[str]:
    """What the table of estimates has no column for."""
    lines = [
        ": ".join(filter(None, [named(stratum.by), line]))
        for stratum in analysis.strata
        for line in all_reasons(stratum)
    ]
    more = [f"{len(lines) - REMARKS:,} more are in result.json."] if len(lines) > REMARKS else []
    return lines[:REMARKS] + more


def methods(question: Question, parent: Question | None) -> list[str]:
    """How the numbers were made. A part says only where it differs from its question."""
    own = [*definitions(question), *inferences(question)]
    known = {*definitions(parent), *inferences(parent)} if parent else set()
    same = ["The other settings are the question's."] if known.intersection(own) else []
    return [line for line in own if line not in known] + same


def definitions(question: Question) -> Iterator[str]:
    yield from (f"{name} = {question.expression_of(name)}" for name in question.estimates)
    source = question.from_.question if question.from_ else ", ".join(question.experiments)
    source = f"the sample {question.sample}" if question.sample else source
    yield f"Rows of {source}" + (f", where {question.where}" if question.where else "")
    if question.arms:
        arms = (f"{name} ({selection(arm)})" for name, arm in question.arms.items())
        pairing = f", paired on {', '.join(question.units)}" if question.units else ""
        yield f"Arms{pairing}: {'; '.join(arms)}"
    yield from (f"Varied: {words}" for words in vary_words(question).values())
    if question.equal and question.arms:
        yield f"Required to be equal in the arms compared: {', '.join(question.equal)}"
    for title, condition in (("Eligible", question.eligible), ("Gate", question.gate)):
        if condition:
            yield f"{title}: {condition}"
    for name, condition in question.overall.count.items() if question.overall else ():
        yield f"{name} = the number of strata where {condition}"
    yield from (f"Flag {name}: {condition}" for name, condition in question.flags.items())


def inferences(question: Question) -> Iterator[str]:
    for title, settings_of in (("Interval", question.interval_of), ("Test", question.test_of)):
        users: dict[str, list[str]] = {}
        for name in question.estimates:
            if method := settings_of(name):
                built_in = title == "Test" and built_in_test(question, name)
                users.setdefault(built_in or described(method), []).append(name)
        for text, names in users.items():
            whose = f" of {', '.join(names)}" if len(names) < len(question.estimates) else ""
            yield f"{title}{whose}: {text}"
    if question.adjust:
        yield f"Adjustment: {described(question.adjust)}"


def built_in_test(question: Question, name: str) -> str | None:
    """The plan says `own` of a statistic that brings its p, whoever wrote the statistic."""
    test, function = question.test_of(name), question.function_of(name)
    if not test or "own" not in method_of(test).forms or function in question.functions:
        return None
    if entry := STATISTICS.get(function or ""):
        return entry.words.removesuffix(", with its p")
    return "The model's test of that term (ANOVA)"


def selection(arm: dict) -> str:
    values = {key: value if isinstance(value, list) else [value] for key, value in arm.items()}
    return named({key: " or ".join(map(exact, each)) for key, each in values.items()})


def described(method: Model) -> str:
    """The method, what the plan sets, and the level or the direction even where it does not."""
    name = getattr(method, "method", None) or "percentiles of the replicates"
    keys = method.model_fields_set | ({"level"} if name == "own" else {"level", "alternative"})
    values = method.model_dump(include=keys - {"method"})
    settings = named({k: " and ".join(v) if isinstance(v, list) else v for k, v in values.items()})
    return f"{name} ({settings})" if settings else name


def estimate_records(analysis: Analysis, result: Result, borrowed: Container[str]) -> list[Record]:
    """The estimates with every digit. A stratum's column gives way to ours of the same name."""
    records = []
    for stratum in analysis.strata:
        for name, estimate in stratum.estimates.items():
            own = {"estimate": name, "n": None if name in borrowed else stratum.n}
            own |= estimate.model_dump(exclude={"ruling", "flags", "flaws", "primary", "unbounded"})
            own["low"], own["high"] = estimate.ends
            own |= {"flags": " ".join(estimate.flags), "stratum_verdict": stratum.verdict}
            own |= {"standing": result.standing, "tag": result.tag, "primary": estimate.primary}
            figures = estimate.ruling.figures if estimate.ruling else {}
            own |= {f"with_{label}": value for label, value in figures.items()}
            records.append({apart(key, own): value for key, value in stratum.by.items()} | own)
    return records


def apart(factor: str, taken: Record) -> str:
    return f"by_{factor}" if factor in taken else factor


def corrected(result: Result) -> str:
    last = result.corrections[-1]
    return (
        f"{counted(len(result.corrections), 'figure')}, by prereg {last.release} after "
        f"{last.earlier_release}"
    )
