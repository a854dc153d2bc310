"""What a plan says to each question of a registry, in lines of plain text."""

from collections.abc import Iterator

from ...spec.compiled.names import ALPHA, Context, contexts_of
from ...spec.compiled.uses import columns_of, references_of
from ...spec.layout import tag_name
from ...spec.plan.cells import cells_of
from ...spec.plan.plan import Plan
from ...spec.plan.questions import DEFAULT_ALPHA
from ..prose.entries import LABELS, analysis_of
from ..text import counted
from ..wording.interims import size_lines, stopping_lines
from ..wording.models import model_words
from ..wording.summary import inferences, selection
from ..wording.values import phrase

Lines = Iterator[str]


def prose(plan: Plan, key: str) -> list[str]:
    text = getattr(plan.about, key) or []
    return [
        line for line in (text.split("\n\n") if isinstance(text, str) else text) if line.strip()
    ]


def title(plan: Plan) -> Lines:
    yield plan.title


def stopping_rule(plan: Plan) -> Lines:
    yield from prose(plan, "stopping_rule")


def stopping(plan: Plan) -> Lines:
    for name, sample in plan.samples.items():
        if sample.size and not sample.interims:
            yield f"The sample {name} is analysed once, when it has reached {sample.size:,}."
        yield from stopping_lines(plan, name)


def known(plan: Plan) -> Lines:
    for version in plan.versions:
        when = f"At addendum {version.version}: " if version.version > 1 else ""
        yield when + version.known_at_lock


def hypotheses(plan: Plan) -> Lines:
    for name, question in plan.questions.items():
        due = "" if question.is_defined else f" Addendum {question.defined_in} will define it."
        yield from [f"{name}: {question.hypothesis}{due}"] if question.hypothesis else []


def blinding(plan: Plan) -> Lines:
    yield from (data.blinding_in_words(name) for name, data in plan.data.items() if data.blind)


def data_sets(plan: Plan) -> Lines:
    for name, data in plan.data.items():
        yield f"Data {name}: {', '.join(data.paths())}." + (
            f" {data.source}" if data.source else ""
        )


def sizes(plan: Plan) -> Lines:
    for name, data in plan.data.items():
        yield from (
            [f"Data {name}: {' to '.join(map(str, data.sizes()))} rows."] if data.rows else []
        )
    for name, sample in plan.samples.items():
        yield from (f"Sample {name}: {s.words()}." for s in sample.steps if s.action == "first")
        yield from size_lines(plan, name)
    for name, experiment in plan.experiments.items():
        if not experiment.rows_are_data:
            yield f"Experiment {name}: {counted(len(cells_of(plan, name)), 'cell')}."


def power(plan: Plan) -> Lines:
    for name, scenario in plan.scenarios.items():
        given = f" ({phrase(scenario.given)})" if scenario.given else ""
        yield f"Power is simulated in the scenario {name}{given}."


def conditions(plan: Plan) -> Lines:
    for name, experiment in plan.experiments.items():
        yield from (f"Experiment {name}: {phrase(entry)}." for entry in experiment.grid() if entry)
    for context in main_analyses(plan):
        question = context.question
        if arms := [f"{name} ({selection(arm)})" for name, arm in question.arms.items()]:
            pairing = f", paired on {', '.join(question.units)}" if question.units else ""
            yield f"{context.label} compares {'; '.join(arms)}{pairing}."
        for model in question.models.values():
            yield from (f"Levels of {name}: {phrase(each)}." for name, each in model.levels.items())


def variables(plan: Plan) -> Lines:
    for context in main_analyses(plan):
        if names := dict.fromkeys(name for _, name in columns_of(context)):
            yield f"{context.label} reads {', '.join(names)}."


def estimates(plan: Plan) -> Lines:
    for context in main_analyses(plan):
        for name in context.question.by_rank():
            rank = " (primary)" if name in context.question.primary else ""
            yield f"{context.label}: {name}{rank} = {defined(context, name)}"


def defined(context: Context, estimate: str) -> str:
    part = context.label.removeprefix(f"{context.root}.") if context.parent else None
    meaning = context.plan.meaning_of_estimate(context.root, estimate, part)
    expression = context.question.expression_of(estimate)
    return f"{expression} ({meaning})" if meaning else expression


def analyses(plan: Plan) -> Lines:
    for context in main_analyses(plan):
        yield from (f"{context.label}: {line}" for line in analysis(context))


def analysis(context: Context) -> Lines:
    question, settings = context.question, analysis_of(context.question)
    keys = ("experiment", "sample", "from", "rows", "gate", "by", "shared", "equal", "functions")
    yield from (f"{LABELS[key]}: {settings[key]}." for key in keys if key in settings)
    yield from (f"{name}: {words}" for name, words in model_words(question).items())
    yield from (f"{name} = {defined(context, name)}" for name in question.by_rank())
    yield from inferences(question)
    if context.alpha != DEFAULT_ALPHA or ALPHA in references_of(context):
        yield f"Significance level (alpha): {phrase(context.alpha)}"


def criteria(plan: Plan) -> Lines:
    for context in main_analyses(plan):
        yield from (f"{context.label}: {line}" for line in judging(context))
    for name, rule in plan.rules.items():
        cases = (
            f"{c.verdict} {f'if {c.when}' if c.when else 'otherwise'}"
            + (f" (then: {c.then})" if c.then else "")
            for c in rule.cases
        )
        yield f"Rule {name}, in which the first case that holds decides: {'; '.join(cases)}."
    yield from [f"Constants: {phrase(plan.constants)}."] if plan.constants else []
    for name in filter(plan.meaning_of_constant, plan.constants):
        yield f"{name}: {plan.meaning_of_constant(name)}"


def judging(context: Context) -> Lines:
    question, settings = context.question, analysis_of(context.question)
    for name in filter(question.rule_of, question.estimates):
        yield f"{name} is judged by the rule {question.rule_of(name)}."
    keys = ("decide", "overall", "flags")
    yield from (f"{LABELS[key]}: {settings[key]}." for key in keys if key in settings)


def steps(plan: Plan, *, excluding: bool) -> Lines:
    for name, sample in plan.samples.items():
        for number, step in enumerate(sample.steps, 1):
            if step.excludes == excluding:
                reason = f" ({step.reason})" if step.reason else ""
                yield f"Sample {name}, step {number}: {step.words()}{reason}."


def transformations(plan: Plan) -> Lines:
    yield from steps(plan, excluding=False)


def exclusions(plan: Plan) -> Lines:
    yield from steps(plan, excluding=True)
    for context in main_analyses(plan):
        yield from (f"{context.label}: {line}" for line in filters(context))


def filters(context: Context) -> Lines:
    settings = analysis_of(context.question)
    yield from (f"{LABELS[k]}: {settings[k]}." for k in ("where", "eligible") if k in settings)


def missing(plan: Plan) -> Lines:
    yield (
        "Only the registered steps, exclusions and functions deal with blanks. An estimate that "
        "meets any other blank is reported as not computed."
    )
    for name, data in plan.data.items():
        if codes := data.dialect.missing:
            yield f"In the data {name}, these count as blank: {phrase(codes)}."


def secondary(plan: Plan) -> Lines:
    for context in (each for each in contexts_of(plan) if not is_main(each)):
        yield " ".join(
            [
                f"Secondary analysis {context.label}:",
                *analysis(context),
                *filters(context),
                *judging(context),
            ]
        )


def record(plan: Plan) -> Lines:
    yield from (f"Known limit: {limit}" for limit in plan.versions[0].limits_in_words())
    for version in plan.versions[1:]:
        yield f"Addendum {version.version}: {version.title}"
        for limit in version.limits_in_words():
            yield f"Known limit, added by addendum {version.version}: {limit}"
        for c in version.changes:
            yield f"{c.path} was {phrase(c.from_)}, and became {phrase(c.to)}: {c.reason}"
    yield f"The full plan is in the study's repository, for the git tag {tag_name(plan.version)}."


def is_main(context: Context) -> bool:
    return context.parent is None or bool(context.question.primary)


def main_analyses(plan: Plan) -> list[Context]:
    return [each for each in contexts_of(plan) if each.question.is_defined and is_main(each)]
