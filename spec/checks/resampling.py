"""Whether a bootstrap or a permutation can be drawn as the plan says."""

from collections.abc import Iterator

from ..base import Problem
from ..compiled.combinations import Combination
from ..compiled.estimates import estimate_of
from ..compiled.forms import FORMS
from ..compiled.names import Context
from ..compiled.shapes import entry_of
from ..expressions.models.fits import formulas_of, is_mixed
from ..expressions.models.formula import parts_of
from ..expressions.syntax import left_out_of, per_of, spelled, walk
from ..methods.entry import listed
from ..methods.intervals import Interval
from ..methods.tests import Test
from ..spelling import name_key, nearest


def block_problems(interval: Interval) -> Iterator[Problem]:
    if bool(interval.block) != bool(interval.order):
        yield Problem((), "Blocks need their length and a column, such as `block: 10, order: day`.")
    for key in ("cluster", "within", "kind") if interval.block else ():
        if key in interval.model_dump(exclude_defaults=True):
            yield Problem((key,), f"`{key}` does not go with `block`. Remove one of them.")


def leaving_objection(context: Context, name: str, key: str) -> str | None:
    if any(
        left_out_of(node)
        for root in estimate_of(context, name).varying.values()
        for node in walk(root)
    ):
        return f"{name} leaves groups out in turn, which has no {key}. Give it `{key}: null`."
    return None


def shuffles_arms(context: Context, test: Test) -> bool:
    """Shuffling a column that tells the arms apart moves whole rows between them."""
    telling = {name_key(column) for arm in context.question.arms.values() for column in arm}
    return test.shuffle is None or name_key(test.shuffle) in telling


def shuffle_objection(context: Context, name: str, test: Test) -> str | None:
    if test.residuals:
        objection = _residuals_objection(context, name, test)
        if objection or test.shuffle is None:  # the estimate says what is tested
            return objection
    if len(per := estimate_of(context, name).shuffled_per(test)) > 1:
        return f"{name} is per '{per[0]}' and per '{per[1]}'. Give its test the `per` to shuffle."
    arm, column = context.question.shuffled_by(test)
    if column and name_key(column) in map(name_key, listed(test.within)):
        return f"'{column}' cannot be shuffled within itself. Take it out of `within`."
    if column is None or shuffles_arms(context, test):
        return _arms_objection(context, name, test)
    read = [(r.owner, r.name) for r in estimate_of(context, name).columns]
    read += [(None, each) for each in _groupings(context, name)]
    moved = [name_key(each) == name_key(column) and arm in (None, owner) for owner, each in read]
    if not any(moved):
        hint = nearest(column, [each for _, each in read])
        return f"{name} does not read '{test.shuffle}', so shuffling it tests nothing.{hint}"
    if all(moved) and (
        arm or not context.is_independent or len(estimate_of(context, name).arms) < 2
    ):
        other = ", or name one arm's column" if len(read) > 1 else ""
        return f"{name} reads only '{test.shuffle}', so its order is moot. Remove `shuffle`{other}."
    return None


def _residuals_objection(context: Context, name: str, test: Test) -> str | None:
    estimate = estimate_of(context, name)
    if not (estimate.combination or FORMS["term"].fits(context, estimate.tree)):
        return (
            f"`residuals: true` needs an estimate written as {FORMS['term'].written}, or as "
            f"{FORMS['combination'].written}. Rewrite {name}, or remove `residuals`."
        )
    model = context.question.models[estimate.readings[0].model]
    if model.method != "linear" or is_mixed(model) or model.order or model.weights:
        return (
            "`residuals: true` needs a linear model with no random term and no `errors: hac` "
            f"or `weights`. Test {name} with `wald`."
        )
    within = set(map(name_key, listed(test.within)))
    for group in [*model.clusters, *estimate.shuffled_per(test)]:
        if name_key(group) not in within:
            return (
                f"Shuffling the residuals of {name} would tear the groups of '{group}' apart. Add "
                "it to `within`, or to compare whole groups use `wald` with `errors: cr2`."
            )
    if any(() not in formula.terms for formula in formulas_of(model)):
        return f"`residuals: true` needs an intercept in the model of {name}. Remove its 0 or - 1."
    if estimate.combination and _rests_on_intercept(estimate.combination):
        return (
            f"{name} rests on the outcome's mean, which shuffling leaves as it is. Test a "
            "difference or a slope, or use `wald`."
        )
    return None


def _rests_on_intercept(combination: Combination) -> bool:
    weights = [
        weight
        for weight, reading in combination.weighted
        if reading.function == "marginal" or not parts_of(reading.term)
    ]
    return abs(sum(weights)) > 1e-9 * sum(map(abs, weights))


def _arms_objection(context: Context, name: str, test: Test) -> str | None:
    if len(arms := estimate_of(context, name).arms) < 2:
        return f"{name} compares no arms. Name one of its columns in its test's `shuffle`."
    if context.is_independent:
        return None
    entry = entry_of(context, context.tree(name))
    if entry and entry.paired and not (entry.test and entry.across):
        return (
            f"{name} is about how columns go together, which swapping arms does not test. Name one "
            f"to shuffle, such as `shuffle: {spelled(arms[0])}.x`."
        )
    return (
        "Paired arms are swapped within each unit already. Remove `within`."
        if test.within
        else None
    )


def _groupings(context: Context, name: str) -> list[str]:
    nodes = (node for root in estimate_of(context, name).varying.values() for node in walk(root))
    return [per for node in nodes if (per := per_of(node))]
