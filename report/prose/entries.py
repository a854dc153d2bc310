"""The questions, samples and rules of a plan, as lists and tables."""

from collections.abc import Iterator
from typing import Any

from ...spec.loading.inherit import OWN_KEYS
from ...spec.methods.intervals import INTERVALS, Interval
from ...spec.methods.tests import TESTS
from ...spec.plan.plan import Plan
from ...spec.plan.questions import Question, Rule
from ...spec.stored import without
from ..documents.blocks import Block, Fact, Facts, Heading, Paragraph
from ..tables import PRIMARY, Table
from ..wording.interims import size_lines, stopping_lines
from ..wording.models import model_words
from ..wording.specifications import vary_words
from ..wording.values import phrase, written

# A key without a label goes by its own name.
LABELS = {
    "experiment": "Experiment",
    "sample": "Sample",
    "from": "Built on",
    "rows": "Rows",
    "gate": "Tested only if",
    "where": "Rows kept",
    "by": "Strata (never pooled)",
    "vary": "Specifications",
    "arms": "Arms",
    "shared": "Controls in every stratum",
    "units": "Paired on",
    "eligible": "Eligible units",
    "equal": "Equal in the arms compared",
    "primary": "Primary estimates",
    "key_figures": "Key figures",
    "functions": "Own statistics",
    "interval": "Interval",
    "test": "Test",
    "adjust": "Adjustment for multiple tests",
    "rule": "Rule for each estimate",
    "decide": "Rule for each stratum",
    "overall": "Verdict over all strata",
    "flags": "Flags (marked and kept)",
    "tables": "Tables",
}
SHOWN_APART = ("hypothesis", "defined_in", "models", "estimates", "parts")


def entry_sections(plan: Plan, added: dict[str, list[str]]) -> Iterator[Block]:
    questions = {name: plan.questions[name] for name in added["questions"]}
    if questions:
        yield Heading("Research questions")
        yield overview(questions)
    for name, question in questions.items():
        if question.is_defined:
            yield from question_blocks(plan, name)
    if added["samples"]:
        yield Heading("Samples")
    for name in added["samples"]:
        yield from sample_blocks(plan, name)
    if added["rules"]:
        yield from rule_blocks({name: plan.rules[name] for name in added["rules"]})


def overview(questions: dict[str, Question]) -> Table:
    rows = [[name, each.hypothesis or "", primary_words(each)] for name, each in questions.items()]
    if any(primary for *_, primary in rows):
        rows = [[*row, primary or "none named"] for *row, primary in rows]
    return Table(["Question", "Hypothesis", "Primary estimates"], rows).pruned()


def primary_words(question: Question) -> str:
    names = ", ".join(question.primary)
    if question.is_defined:
        return names
    return f"{names} to be defined in addendum {question.defined_in}".lstrip()


def question_blocks(plan: Plan, name: str) -> Iterator[Block]:
    question = plan.questions[name]
    yield Heading(name, 3)
    settings = analysis_of(question)
    settings.pop("primary", None)  # the overview has them
    yield Facts([Fact(LABELS.get(key, key), text) for key, text in settings.items()])
    if question.parts:
        rows = [
            [label + PRIMARY * bool(part.primary), *departures(plan, name, label)]
            for label, part in question.parts.items()
        ]
        yield Table(
            ["Further analysis", f"As {name}, except", f"Settings of {name} that it drops"], rows
        ).pruned()
    estimates = estimates_table(plan, name)
    if estimates.rows:
        yield estimates


def departures(plan: Plan, name: str, label: str) -> tuple[str, str]:
    """Word what a part sets otherwise than its question, and what it does without."""
    question = plan.questions[name]
    part = question.parts[label]
    inherited = without(analysis_of(question), OWN_KEYS)
    own = analysis_of(part)
    changed = {LABELS.get(key, key): own[key] for key in own if own[key] != inherited.get(key)}
    if part.hypothesis != question.hypothesis:
        changed = {"Hypothesis": (part.hypothesis or "none").strip().rstrip(".")} | changed
    shared = shared_estimates(plan, name, label)
    if not shared == list(part.estimates) == list(question.estimates):
        kept = [f"{name}'s {', '.join(shared)}"] if shared else []
        new = ["its own, below"] if len(shared) < len(part.estimates) else []
        changed["Estimates"] = ", and ".join(kept + new) or "none"
    dropped = [LABELS.get(key, key) for key in inherited if key not in own]
    sentences = [f"{item}: {text.rstrip('.')}." for item, text in changed.items()]
    return " ".join(sentences), "; ".join(dropped)


def shared_estimates(plan: Plan, name: str, label: str) -> list[str]:
    """List the estimates that a part has just as its question does, meaning and all."""
    question = plan.questions[name]
    part = question.parts[label]
    shared = []
    for each in part.estimates:
        if each not in question.estimates:
            continue
        is_picked = part.estimates[each] == question.estimates[each]
        is_same = is_picked or treatment(part, each) == treatment(question, each)
        meaning = plan.meaning_of_estimate(name, each, label)
        if is_same and meaning == plan.meaning_of_estimate(name, each):
            shared.append(each)
    return shared


def treatment(question: Question, estimate: str) -> tuple:
    """Gather how an estimate is computed and judged, however that was written."""
    methods = question.interval_of(estimate), question.test_of(estimate)
    return question.expression_of(estimate), *methods, question.rule_of(estimate)


def analysis_of(question: Question) -> dict[str, str]:
    """The question's settings in words. An interval or a test also shows its main defaults."""
    keys = written(question) | {
        key: method_of(method) for key in ("interval", "test") if (method := getattr(question, key))
    }
    items = {key: phrase(value) for key, value in keys.items() if value and key not in SHOWN_APART}
    return items | vary_words(question) | model_words(question)


def method_of(method: Any) -> dict[str, Any]:
    entry = (INTERVALS if isinstance(method, Interval) else TESTS).get(str(method.method))
    drawn = {"replicates", "seed"}.intersection(entry.keys if entry else ())
    return method.model_dump(include={"level", "alternative", *drawn, *method.model_fields_set})


def estimates_table(plan: Plan, name: str) -> Table:
    """Tabulate a question's estimates, then those that its parts define."""
    question = plan.questions[name]
    rows = [[name, *estimate_row(plan, name, each)] for each in question.by_rank()]
    for label, part in question.parts.items():
        shared = shared_estimates(plan, name, label)
        own = [each for each in part.by_rank() if each not in shared]
        rows += [[label, *estimate_row(plan, name, each, label)] for each in own]
    header = ["Analysis", "Estimate", "Meaning", "Definition", "Own settings"]
    if len(rows) == len(question.estimates):
        return Table(header[1:], [row[1:] for row in rows]).pruned()
    return Table(header, rows, keys=2).pruned()


def estimate_row(plan: Plan, name: str, estimate: str, part: str | None = None) -> list[str]:
    owner = plan.questions[name] if part is None else plan.questions[name].parts[part]
    entry = owner.estimates[estimate]
    own = {} if isinstance(entry, str) else without(written(entry), ["value"])
    settings = [f"no {key}" if own[key] is None else phrase({key: own[key]}) for key in own]
    meaning = plan.meaning_of_estimate(name, estimate, part) or ""
    return [estimate, meaning, owner.expression_of(estimate), ", ".join(settings)]


def rule_blocks(rules: dict[str, Rule]) -> Iterator[Block]:
    yield Heading("Decision rules")
    cases, examples = [], []
    for name, rule in rules.items():
        for case in rule.cases:
            follows = [case.then or "", phrase(case.report or ""), case.publish or ""]
            cases.append([name, case.verdict, case.when or "otherwise", *follows])
        examples += [[name, phrase(each.given), each.verdict] for each in rule.examples]
    when = "When (the first case that holds decides)"
    header = ["Rule", "Verdict", when, "Then", "Reported with it", "Table to publish"]
    yield Table(header, cases).pruned()
    if examples:
        yield Table(["Rule", "For example", "Verdict"], examples)


def sample_blocks(plan: Plan, name: str) -> Iterator[Block]:
    sample = plan.samples[name]
    yield Heading(f"Sample {name}", 3)
    start = f"the sample {sample.sample}" if sample.sample else " and ".join(sample.experiments)
    units = f" A participant is identified by {' and '.join(sample.units)}." if sample.units else ""
    steps = ", after these steps in order" if sample.steps else ""
    yield Paragraph(f"The {sample.rows or 'rows'} of {start}{steps}.{units}")
    rows = [[str(n), step.words(), step.reason or ""] for n, step in enumerate(sample.steps, 1)]
    yield from [Table(["Step", "Does", "Reason"], rows).pruned()] if rows else []
    if sample.size:
        yield Paragraph(" ".join([*size_lines(plan, name), *stopping_lines(plan, name)]))
