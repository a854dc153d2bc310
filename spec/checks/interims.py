"""Mistakes in a sample's `interims`."""

from collections.abc import Iterator
from itertools import pairwise

from ..base import Problem
from ..compiled.names import ALPHA, context_of
from ..compiled.stopping import StopRule, interim_samples, sides_tested
from ..expressions.syntax import BadExpression
from ..plan.samples import samples_behind
from ..scenarios.reach import behind
from ..validity.sequential import rests_on_inference
from .expressions import use_problems
from .rules import check_single_condition


def interim_problems(rule: StopRule) -> Iterator[Problem]:
    yield from _size_problems(rule)
    behind = samples_behind(rule.plan.samples, rule.sample)
    for name in (name for name in behind if name != rule.sample and behind[name].interims):
        message = f"It rests on the sample {name}, which has `interims` too. Keep one of them."
        yield Problem(("interims",), message)
        return
    objection = next(_objections_to_stop(rule), None)
    if objection:
        yield Problem(("interims", "stop"), objection)
    elif rule.interims.spending:
        yield from (
            Problem(("interims", "spending"), text) for text in _objections_to_spending(rule)
        )


def _size_problems(rule: StopRule) -> Iterator[Problem]:
    at = rule.interims.at
    if any(later <= earlier for earlier, later in pairwise([0, *at])):
        yield Problem(("interims", "at"), "Each number must be above 0, and above the one before.")
    elif at[-1] >= rule.size:
        message = f"An interim comes before `size`, which is {rule.size:,}. Remove {at[-1]:,}."
        yield Problem(("interims", "at"), message)


def _objections_to_stop(rule: StopRule) -> Iterator[str]:
    """Only the first counts, since each takes for granted that those before it do not apply."""
    try:
        check_single_condition(rule.interims.stop)
    except BadExpression as error:
        yield str(error)
    yield from (problem.message for problem in use_problems(rule))
    if not rule.read:
        yield "This names no question. Write it as in `H1.gain.verdict == 'shown'`."
    read = [context_of(rule.plan, label) for label in rule.read]
    for context in read:
        if rule.sample not in interim_samples(context):
            yield (
                f"{context.label} is not answered on this sample, or on one that starts from it. "
                "Name only questions that are."
            )
    for context in behind(rule.plan, rule.read):
        for other in (name for name in interim_samples(context) if name != rule.sample):
            yield (
                f"This rests on {context.label}, which waits for the `interims` of the sample "
                f"{other}. Name only questions that do not."
            )
    levels = {(each.alpha, max(sides_tested(each.question))) for each in read}
    if ALPHA in rule.named and len(levels) > 1:
        yield (
            f"`alpha` is not the same for {' and '.join(rule.read)}. "
            "Compare with it in their rules, and read their verdicts here."
        )


def _objections_to_spending(rule: StopRule) -> Iterator[str]:
    if not rests_on_inference(rule):
        yield (
            "`stop` reads no test and no interval, so this changes nothing in it. Have it read "
            "`p < alpha`, an end of an interval, or a verdict that does."
        )
    for context in rule.bound:
        if len(sides_tested(context.question)) > 1:
            yield (
                f"{context.label} has one-sided and two-sided tests, whose levels differ at each "
                "analysis. Give them one `alternative`, or move some to a part."
            )
