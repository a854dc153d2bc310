"""Mistakes in a question's `vary`."""

from collections.abc import Iterator
from math import prod

from ..base import Problem
from ..compiled.depends import constants_read
from ..compiled.names import Context, context_of
from ..compiled.steps import constants_in, constants_of_steps, steps_behind
from ..compiled.stopping import interim_samples
from ..expressions.models.fits import open_names
from ..plan.samples import SizeStep
from ..plan.stages import with_sources
from ..spelling import name_key, nearest

MAX_SPECIFICATIONS = 4096


def list_problems(context: Context) -> Iterator[Problem]:
    """Find what keeps the specifications from being made at all."""
    question = context.question
    for name, values in question.vary.items():
        if not values or len(set(values)) < len(values):
            yield Problem(("vary", name), "List at least one value, and each of them once.")
        if name_key(name) in map(name_key, question.by):
            yield Problem(("vary", name), f"'{name}' is also a column under `by`. Rename it here.")
    count = prod(map(len, question.vary.values()))
    if count > MAX_SPECIFICATIONS:
        message = f"It makes {count:,} specifications, and the limit is {MAX_SPECIFICATIONS:,}."
        yield Problem(("vary",), f"{message} Shorten its lists.")
    for model_name, model in question.models.items():
        for name in open_names(" ".join(model.formulas)):
            if name not in question.vary:
                hint = nearest(name, question.vary) or " List its choices there."
                message = f"A formula has {{{name}}}, which is not under `vary`.{hint}"
                yield Problem(("models", model_name), message)


def name_problems(context: Context) -> Iterator[Problem]:
    """Refuse a name that is no constant, since it would be taken for a column."""
    known = [*context.plan.constants, *_in_formulas(context)]
    for name in context.question.vary:
        if name not in known:
            hint = nearest(name, known) or " Give it a value under `constants`."
            message = f"'{name}' is no constant, and no formula here has {{{name}}}.{hint}"
            yield Problem(("vary", name), message + _for_a_part(context))


def reach_problems(context: Context) -> Iterator[Problem]:
    """Refuse a name that changes nothing, or something that all specifications must share."""
    source = context.question.from_
    if source and context_of(context.plan, source.question).question.vary:
        message = f"{source.question} has `vary`. Judge its specifications there, with `overall`."
        yield Problem(("from",), message)
    if not context.question.vary:
        return
    for sample in interim_samples(context):
        message = (
            f"The sample {sample} has `interims`, and its levels hold for one analysis at each. "
            "Remove `vary`, or put this question on a sample without them."
        )
        yield Problem(("vary",), message)
    shared, read = dict(_shared_constants(context)), constants_read(context)
    for name in context.question.vary:
        if name in shared:
            yield Problem(("vary", name), f"'{name}' {shared[name]}")
        elif name not in read and name not in _in_formulas(context):
            message = f"Nothing in {context.label} or its sample reads '{name}'. Remove it."
            yield Problem(("vary", name), message + _for_a_part(context))


def _shared_constants(context: Context) -> Iterator[tuple[str, str]]:
    """List the constants that must have one value, each with the reason and a remedy."""
    plan, question = context.plan, context.question
    for experiment in with_sources(plan, question.experiments):
        why = f"sets the cells of {experiment}, which run once. Make it a factor, and use `by`."
        yield from ((name, why) for name in plan.experiments[experiment].constant_names())
    for placed in steps_behind(plan, question.sample):
        if isinstance(placed.step, SizeStep):
            why = (
                f"decides who counts towards the `size` of {placed.sample}. Move its step to a "
                "sample that starts from that one."
            )
            steps = steps_behind(plan, placed.sample)
            yield from ((name, why) for name in constants_of_steps(plan, steps))
    trees = [context.gate] if context.gate else []
    if question.overall:
        for case in plan.rules[question.overall.rule].cases:
            trees += filter(None, [case.condition, *case.figures.values()])
    why = "is read by the `gate` or the rule of `overall`, which need one value. Use two constants."
    for tree in trees:
        yield from ((name, why) for name in constants_in(plan, tree))


def _in_formulas(context: Context) -> list[str]:
    models = context.question.models.values()
    return open_names(" ".join(text for model in models for text in model.formulas))


def _for_a_part(context: Context) -> str:
    return " A part can have its own `vary`, or `vary: {}`." if context.parent else ""
