"""The flaws of interim analyses: tests that are repeated at a level which is meant for one."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..compiled.estimates import CompiledEstimate
from ..compiled.names import ALPHA, Context, Place, Reference, context_of, fixed_value
from ..compiled.stopping import StopRule, stop_rule_of
from ..compiled.uses import uses_of
from ..expressions.syntax import name_of, walk
from .flaw import Flaw

P_VALUES = ("p", "p_adjusted")
OF_TEST = (*P_VALUES, "statistic")
OF_INTERVAL = ("low", "high")
RATE = "10.7% with three tests at 5%"


class Criterion(NamedTuple):
    """One comparison in `stop` or in a rule."""

    context: Context
    tree: ast.Compare
    place: Place
    estimate: str | None = None  # the one that its rule judges

    @property
    def references(self) -> list[Reference]:
        """List what it names, with the owner and the estimate that a rule leaves unsaid."""
        found = []
        for each in self.context.references(self.tree, self.place):
            if each.kind == "own":
                each = Reference("estimate", str(self.estimate), key=each.name)
            if each.kind in ("estimate", "stratum", "count"):
                each = each._replace(owner=each.owner or self.context.label)
            found.append(each)
        return found

    def reads(self, estimate: CompiledEstimate, keys: tuple[str, ...]) -> bool:
        subject = ("estimate", estimate.name, estimate.context.label)
        return any(each[:3] == subject and each.key in keys for each in self.references)


def stopping_flaws(estimate: CompiledEstimate) -> Iterator[Flaw]:
    rule = stop_rule_of(estimate.context)
    if rule is None:
        return
    deciding = [each for each in behind_stop(rule) if not _is_harmless(rule, each)]
    if rule.interims.spending is None:
        if any(each.reads(estimate, OF_TEST + OF_INTERVAL) for each in deciding):
            yield Flaw(
                "repeated_tests",
                f"the sample {rule.sample} stops on a test or an interval, and each of its "
                "analyses uses the whole alpha",
                RATE,
                "give its `interims` a `spending`, such as obrien_fleming",
            )
        return
    judging = [*deciding, *_in_rules(estimate.context)]
    if any(each.reads(estimate, OF_TEST) and ALPHA not in each.references for each in judging):
        yield Flaw(
            "repeated_tests",
            f"its test is held against a fixed number, which the `spending` of the sample "
            f"{rule.sample} does not lower",
            RATE,
            "write `p < alpha`, and set the level with the key `alpha` and not as a constant",
        )


def rests_on_inference(rule: StopRule) -> bool:
    """Tell whether `stop` reads a test or an interval, itself or through a verdict."""
    references = (each for comparison in behind_stop(rule) for each in comparison.references)
    return any(each == ALPHA or each.key in OF_TEST + OF_INTERVAL for each in references)


def behind_stop(rule: StopRule) -> list[Criterion]:
    """List the comparisons in `stop`, and in the rules of the verdicts that it reads."""
    found = list(_comparisons(rule, rule.condition, "stratum"))
    for comparison in found:
        for reference in comparison.references:
            found += [new for new in _behind(rule, reference) if new not in found]
    return found


def _behind(rule: StopRule, reference: Reference) -> Iterator[Criterion]:
    """List the comparisons that make a verdict, or a count of strata."""
    kind, name, owner, key = reference
    if kind not in ("estimate", "stratum", "count") or owner == rule.label:
        return
    context = context_of(rule.plan, str(owner))
    if kind == "count" and name in context.counts:
        yield from _comparisons(context, context.counts[name], "stratum")
    if key == "verdict":
        yield from (each for each in _in_rules(context) if each.estimate == name)
    if (kind, name) == ("stratum", "verdict"):
        yield from (each for each in _in_rules(context) if each.estimate is None)


def _in_rules(context: Context) -> Iterator[Criterion]:
    for use in uses_of(context):
        if use.role in ("case", "count"):
            yield from _comparisons(context, use.tree, use.place, use.estimate)


def _comparisons(
    context: Context, tree: ast.expr, place: Place, estimate: str | None = None
) -> Iterator[Criterion]:
    for node in walk(tree):
        if isinstance(node, ast.Compare):
            yield Criterion(context, node, place, estimate)


def _is_harmless(rule: StopRule, comparison: Criterion) -> bool:
    """Tell whether it is a bound on p in `stop` that cannot double the false positives.

    Stopping for futility, as at `p > 0.5`, adds none. Haybittle and Peto's `p < 0.001` adds at
    most that much at each interim.
    """
    tree = comparison.tree
    is_negated = any(isinstance(getattr(n, "op", None), ast.Not) for n in walk(rule.condition))
    if comparison.context is not rule or is_negated or len(tree.ops) > 1 or not name_of(tree.left):
        return False
    bound = fixed_value(rule.plan, tree.comparators[0])
    if not isinstance(bound, int | float) or not comparison.references:
        return False
    _, _, owner, key = comparison.references[0]
    if key not in P_VALUES:
        return False
    alpha = context_of(rule.plan, str(owner)).alpha
    if isinstance(tree.ops[0], ast.Gt | ast.GtE):
        return bound >= alpha
    return isinstance(tree.ops[0], ast.Lt | ast.LtE) and bound * len(rule.interims.at) < alpha
