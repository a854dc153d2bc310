"""The stopping rule of a sample with `interims`, and the questions that it binds."""

import ast
import contextlib
from functools import cached_property

from ..expressions.syntax import BadExpression, parse
from ..plan.plan import Plan
from ..plan.questions import Question
from ..plan.samples import Interims, samples_behind
from .names import Context, Reference, context_of, contexts_of


class StopRule(Context):
    """A sample's `stop`, compiled. It names things as the gate of a question on that sample does.

    Its `label` is `samples.NAME`.
    """

    @cached_property
    def parent(self) -> None:
        return None

    @cached_property
    def question(self) -> Question:
        return Question.model_construct(sample=self.sample, gate=self.interims.stop)

    @property
    def sample(self) -> str:
        return self.label.removeprefix("samples.")

    @property
    def interims(self) -> Interims:
        interims = self.plan.samples[self.sample].interims
        assert interims, "only a sample with `interims` has a stopping rule"
        return interims

    @property
    def size(self) -> int:
        return self.plan.samples[self.sample].size or 0

    @property
    def condition(self) -> ast.expr:
        return parse(self.interims.stop)

    @cached_property
    def named(self) -> list[Reference]:
        """List what it names. A faulty name ends the list: validation reports it."""
        found = []
        with contextlib.suppress(BadExpression):
            for reference in self.references(self.condition, "stratum"):
                found.append(reference)
        return found

    @property
    def read(self) -> list[str]:
        """List the questions and parts that it names. Its `alpha` is that of the first."""
        return list(dict.fromkeys(each.owner for each in self.named if each.owner))

    @cached_property
    def bound(self) -> list[Context]:
        """List the questions and parts that are answered where the sample stops."""
        return [each for each in contexts_of(self.plan) if self.sample in interim_samples(each)]


def stop_rule(plan: Plan, sample: str) -> StopRule:
    return StopRule(plan, f"samples.{sample}")


def stop_rule_of(context: Context) -> StopRule | None:
    """Give the rule that decides on how many people a question is answered."""
    samples = interim_samples(context)
    return stop_rule(context.plan, samples[0]) if samples else None


def read_by_stop(context: Context) -> list[str]:
    """List the questions and parts that decide on how many people this one is answered."""
    rule = stop_rule_of(context)
    return rule.read if rule else []


def interim_samples(context: Context) -> list[str]:
    """Name the samples with `interims` that a question's rows come from, also through `from`."""
    behind = samples_behind(context.plan.samples, first_source(context).question.sample)
    return [name for name, sample in behind.items() if sample.interims]


def first_source(context: Context) -> Context:
    """Follow `from` to the question that reads measured rows."""
    if context.question.from_ is None:
        return context
    unvisited = {each.label for each in contexts_of(context.plan)}  # a faulty plan may have a ring
    while context.question.from_ and context.question.from_.question in unvisited:
        unvisited.remove(context.question.from_.question)
        context = context_of(context.plan, context.question.from_.question)
    return context


def sides_tested(question: Question) -> set[int]:
    """Give the numbers of sides that its tests have. Without a test that is two."""
    tests = filter(None, map(question.test_of, question.estimates))
    return {2 if test.alternative == "two_sided" else 1 for test in tests} or {2}
