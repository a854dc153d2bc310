"""The specifications of `vary`: each is the question under a variant of the plan."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import Any

from ..base import Location, Scalar
from ..expressions.models.fits import filled, model_columns
from ..expressions.syntax import BadExpression
from ..methods.models import Regression
from .names import Context
from .steps import constants_of_steps, steps_behind
from .variants import with_changes

Choices = Mapping[str, Scalar]  # one value for each name under `vary`


@lru_cache(maxsize=64)
def specifications_of(context: Context) -> list[Context]:
    """Give every combination, the first name changing fastest. Without `vary`, the question."""
    vary = context.question.vary
    if not vary:
        return [context]
    combinations = product(*reversed(vary.values()))
    return _specified(context, (dict(zip(vary, each[::-1], strict=True)) for each in combinations))


def one_at_a_time(context: Context) -> list[Context]:
    """Give the first specification, and those that differ from it in one name."""
    vary = context.question.vary
    if not vary:
        return [context]
    first = {name: values[0] for name, values in vary.items()}
    combinations = [first]
    for name, values in vary.items():
        combinations += [first | {name: value} for value in values[1:]]
    return _specified(context, combinations)


def _specified(context: Context, combinations: Iterable[Choices]) -> list[Context]:
    plan, found = context.plan, []
    in_steps = constants_of_steps(plan, steps_behind(plan, context.question.sample))
    samplers: dict[tuple, Context] = {}
    for choices in combinations:
        of_sample = {name: value for name, value in choices.items() if name in in_steps}
        key = tuple(of_sample.values())
        if key not in samplers:
            # Its formulas stay open, so that its rows have the columns of all specifications.
            variant = with_changes(plan, _constants(context, of_sample))
            samplers[key] = Context(variant, context.label)
        changes = [*_constants(context, choices), *_question(context, choices)]
        found.append(Context(with_changes(plan, changes), context.label, choices, samplers[key]))
    return found


def _constants(context: Context, choices: Choices) -> Iterator[tuple[Location, Any]]:
    constants = context.plan.constants
    yield ("constants",), {name: choices.get(name, value) for name, value in constants.items()}


def _question(context: Context, choices: Choices) -> Iterator[tuple[Location, Any]]:
    question = context.question
    models = {name: _model(model, choices) for name, model in question.models.items()}
    yield context.location, question.model_copy(update={"vary": {}, "models": models})


def _model(model: Regression, choices: Choices) -> Regression:
    """Fill in its formulas, and drop the `levels` of columns that only other choices bring."""
    formula, *fallback = (filled(text, choices) for text in model.formulas)
    chosen = model.model_copy(update={"formula": formula, "fallback": fallback})
    if not model.levels:
        return chosen
    try:
        own = {name for _, name in model_columns(chosen, [])}
        idle = {name for _, name in model_columns(model, [])} - own
    except BadExpression:  # validation reports that formula, and no level is to blame
        idle = set(model.levels)
    levels = {name: each for name, each in model.levels.items() if name not in idle}
    return chosen.model_copy(update={"levels": levels})
