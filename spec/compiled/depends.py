"""What a question's result rests on: other questions, experiments, code, rules and constants."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..base import Model
from ..expressions.syntax import names_in, parse, spelled
from ..plan.experiment import Experiment, Need
from ..plan.plan import Plan
from ..plan.questions import DEFAULT_ALPHA
from ..plan.samples import samples_behind
from ..plan.stages import needs_of, sources_of, with_sources
from ..stored import brief, without
from .estimates import estimate_of
from .forms import COMPARISON
from .joins import with_joined
from .names import ALPHA, Context, contexts_of
from .steps import constants_of_steps, functions_behind, person_columns, sized_samples, steps_behind
from .stopping import interim_samples, read_by_stop, stop_rule_of
from .uses import read_by, references_of, rules_of

UNASKED = ("like", "source", "private", "person", "stand_in")  # keys of data that alter no result


def subjects_of(plan: Plan, question: str) -> list[str]:
    """List what has a standing of its own: the question `alone`, then each of its parts."""
    return [alone(question), *(f"{question}.{part}" for part in plan.questions[question].parts)]


def alone(question: str) -> str:
    """Name a question without its parts. Its bare name takes them in."""
    return f"{question}."


def root_of(subject: str) -> str:
    return subject.partition(".")[0]


def labels_of(plan: Plan, subject: str) -> list[str]:
    """List the contexts that a question, a question `alone` or a part stands for."""
    contexts = contexts_of(plan)
    return [c.label for c in contexts if subject in (c.label, c.root, alone(c.label))]


def questions_for(plan: Plan, question: str) -> list[str]:
    """The question, then those that it reads through parts, `from`, gates, names and needs."""
    return _distinct(context.root for context in _reached(plan, question))


def experiments_for(plan: Plan, question: str) -> list[str]:
    own = (name for each in _reached(plan, question) for name in each.question.experiments)
    return with_sources(plan, own)


def stages_behind(plan: Plan, needs: Iterable[Need]) -> list[str]:
    """The experiments that must be complete before a cell with these needs can run."""
    return with_sources(plan, (name for need in needs for name in _stages_of(plan, need)))


def _stages_of(plan: Plan, need: Need) -> list[str]:
    questions = [need.question] if need.question else pickers_of(plan, sources_of(plan, need))
    return [*sources_of(plan, need), *(n for q in questions for n in experiments_for(plan, q))]


def pickers_of(plan: Plan, experiments: Iterable[str]) -> list[str]:
    """The questions that pick for these experiments, or for their earlier stages."""
    needs = needs_of(plan, with_sources(plan, experiments))
    return _distinct(need.question for need in needs if need.question)


def code_for(plan: Plan, question: str) -> list[str]:
    """The files of the researcher's own statistics and steps."""
    targets = (t for each in _reached(plan, question) for t in each.question.targets.values())
    steps = step_functions(plan, question)
    return _distinct(target.rpartition(":")[0] for target in (*targets, *steps))


def step_functions(plan: Plan, question: str) -> list[str]:
    """Without running these, not even its rows are known."""
    return [t for c in _reached(plan, question) for t in functions_behind(plan, c.question.sample)]


def definition(plan: Plan, question: str) -> dict[str, Any]:
    """All of the plan that can alter the question's result, and nothing else."""
    contexts = _reached(plan, question)
    questions = {context.label: context.question for context in contexts}
    experiments = _picked(plan.experiments, experiments_for(plan, question))
    rules = (use.name for each in questions.values() for use in rules_of(each))
    data = (name for experiment in experiments.values() for name in experiment.data_names())
    parents = {c.label: _inherited(c) for c in contexts if _inherited(c)}
    names = (name for q in questions.values() for name in samples_behind(plan.samples, q.sample))
    samples = _dumped(_picked(plan.samples, names), "samples")
    levels = {c.label: c.alpha for c in contexts if c.alpha != DEFAULT_ALPHA and rests_on_alpha(c)}
    people = {c.label: person_columns(plan, c.question) for c in contexts if rests_on_person(c)}
    for joined in (each for context in contexts for each in with_joined(context)[1:]):
        if sized_samples(plan, joined.question.sample):
            people[f"samples.{joined.question.sample}"] = person_columns(plan, joined.question)
    return {
        **({"person": people} if people else {}),
        **({"alpha": levels} if levels else {}),
        **({"samples": samples} if samples else {}),
        "questions": _dumped(questions, "questions", "defined_in", "parts", "key_figures", "alpha"),
        "inherited": parents,
        "rules": _dumped(_picked(plan.rules, rules), "rules", "examples"),
        "constants": _picked(plan.constants, _constants(contexts, experiments.values())),
        "experiments": _dumped(experiments, "experiments", "like", "workers"),
        "data": _dumped(_picked(plan.data, data), "data", *UNASKED),
    }


def rests_on_person(context: Context) -> bool:
    """Tell whether `person` can change a number, by a `size`, `repeated` or a default of `ids`."""
    question = context.question
    if any(model.repeated for model in question.models.values()):
        return True
    if sized_samples(context.plan, question.sample):
        return bool(person_columns(context.plan, question))
    is_open = any(question.own(name).ids is None for name in question.functions)
    has_interval = any(map(question.interval_of, question.estimates))
    return is_open and has_interval and bool(person_columns(context.plan, question))


def rests_on_alpha(context: Context) -> bool:
    """Tell whether `alpha` can change a result, and not only a warning.

    Besides what names it, a test on averages reads it: it gives no significant p to an estimate
    whose averages have the other sign.
    """
    if ALPHA in references_of(context) or interim_samples(context):
        return True
    for name in context.question.estimates:
        estimate = estimate_of(context, name)
        if estimate.test_form == COMPARISON and (estimate.test_per or estimate.interval_per):
            return True
    return False


def constants_named(plan: Plan, question: str) -> list[str]:
    """By its expressions and rules."""
    return _constants(_reached(plan, question), ())


def unused_constants(plan: Plan) -> list[str]:
    """Those that no expression and no argument of a command names."""
    used = set(_constants(contexts_of(plan), plan.experiments.values()))
    used.update(name for each in contexts_of(plan) for name in each.question.vary)
    cases = [case for rule in plan.rules.values() for case in rule.cases]
    conditions = [text for case in cases for text in (case.when, *case.report.values())]
    conditions += [step.drop for each in plan.experiments.values() for step in each.shrink]
    for each in plan.scenarios.values():
        texts = [*each.rows.values(), *each.columns.values(), *each.truth.values()]
        conditions += [text for text in texts if isinstance(text, str)]
    named = {name[0] for text in conditions if text for name in names_in(parse(text))}
    return [name for name in plan.constants if name not in used and spelled(name) not in named]


def _reached(plan: Plan, question: str) -> list[Context]:
    """The question with its parts, and of other questions only the parts that it reads."""
    known = {context.label: context for context in contexts_of(plan)}
    labels = labels_of(plan, question)
    for label in labels:
        read = [*read_by(known[label]), *pickers_of(plan, known[label].question.experiments)]
        read += read_by_stop(known[label])
        labels.extend(new for new in read if new in known and new not in labels)
    return [known[label] for label in labels]


def _inherited(context: Context) -> dict[str, str]:
    """The estimates that a part takes from its parent."""
    names = (r.name for r in references_of(context) if r.kind == "estimate" and not r.owner)
    return {n: context.expressions[n] for n in names if n not in context.question.estimates}


def _constants(contexts: Iterable[Context], experiments: Iterable[Experiment]) -> list[str]:
    named = []
    for context in contexts:  # `vary` replaces the value that the plan gives
        named += [name for name in constants_read(context) if name not in context.question.vary]
    return named + sorted(name for each in experiments for name in each.constant_names())


def constants_read(context: Context) -> list[str]:
    steps = steps_behind(context.plan, context.question.sample)
    in_steps = constants_of_steps(context.plan, steps)
    rule = stop_rule_of(context)
    named = [*references_of(context), *(rule.named if rule else ())]
    return [r.name for r in named if r.kind == "constant"] + in_steps


def _picked(entries: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: entries[name] for name in names if name in entries}


def _dumped(models: Mapping[str, Model], section: str, *idle: str) -> dict[str, Any]:
    return {name: without(brief(model, section), idle) for name, model in models.items()}


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
