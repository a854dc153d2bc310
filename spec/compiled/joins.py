"""The samples and experiments that a question's steps join, each compiled as a question is."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from ..plan.questions import Question
from ..plan.samples import JoinStep, SizeStep, chain_of
from .names import Context
from .steps import PlacedStep, steps_along


@dataclass(frozen=True, eq=False, kw_only=True)
class JoinedContext(Context):
    """What one `join` adds, as a question that asks for nothing but those rows."""

    outer: Context  # whose steps hold the join
    position: int  # among those steps
    step: JoinStep

    @cached_property
    def parent(self) -> None:
        return None

    @cached_property
    def question(self) -> Question:
        key = "sample" if self.step.join in self.plan.samples else "experiment"
        verbatim = self.outer.question.verbatim
        question = Question.model_validate({key: self.step.join, "verbatim": verbatim})
        question.follow(self.plan.samples)
        return question

    @property
    def placed(self) -> PlacedStep:
        return steps_along(self.plan, self.outer.question.sample)[self.position]


@lru_cache(maxsize=1024)
def joins_of(context: Context) -> dict[int, JoinedContext]:
    """Give what each of its own joins adds, by the step's position."""
    steps = [placed.step for placed in steps_along(context.plan, context.question.sample)]
    return {
        at: JoinedContext(context.plan, context.label, outer=context, position=at, step=step)
        for at, step in enumerate(steps)
        if isinstance(step, JoinStep)
    }


def with_joined(context: Context) -> list[Context]:
    """List a question and all that it joins, also through other joins."""
    found = [context]
    for each in found:
        found += joins_of(each).values()
    return found


def makers_of(context: Context, sample: str) -> list[Context]:
    """Find those whose own rows pass through a sample: the question, or what it joins."""
    samples = context.plan.samples
    return [c for c in with_joined(context) if sample in chain_of(samples, c.question.sample)]


def maker_of(context: Context, sample: str) -> Context:
    return makers_of(context, sample)[0]


def cuts_ahead(source: Context, after: int = 0) -> list[str]:
    """Name the samples whose `size` cuts these rows, before they are joined or afterwards."""
    steps = steps_along(source.plan, source.question.sample)[after:]
    own = [placed.sample for placed in steps if isinstance(placed.step, SizeStep)]
    if isinstance(source, JoinedContext):
        return [*own, *cuts_ahead(source.outer, source.position)]
    return own
