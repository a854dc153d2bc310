"""Whether a bootstrap or a permutation can be drawn as the plan says."""

from collections.abc import Iterator

from ..expressions.names import Context
from ..expressions.syntax import left_out_of, per_of, spelled, walk
from ..expressions.unit import columns_read, shuffled_per, varying
from ..methods.entry import listed
from ..methods.intervals import Interval
from ..methods.tests import Test
from ..model.base import Problem
from ..spelling import nearest


def block_problems(interval: Interval) -> Iterator[Problem]:
    if bool(interval.block) != bool(interval.order):
        yield Problem((), "Blocks need their length and a column, such as `block: 10, order: day`.")
    for key in ("cluster", "within", "kind") if interval.block else ():
        if key in interval.model_dump(exclude_defaults=True):
            yield Problem((key,), f"`{key}` does not go with `block`. Remove one of them.")


def leaving_objection(context: Context, name: str, key: str) -> str | None:
    if any(left_out_of(node) for root in varying(context, name).values() for node in walk(root)):
        return f"{name} leaves groups out in turn, which has no {key}. Give it `{key}: null`."
    return None


def _key(column: str) -> str:
    return spelled(column).casefold().strip("_")


def shuffles_arms(context: Context, test: Test) -> bool:
    """Shuffling a column that tells the arms apart moves whole rows between them."""
    telling = {_key(column) for arm in context.question.arms.values() for column in arm}
    return test.shuffle is None or _key(test.shuffle) in telling


def shuffle_objection(context: Context, name: str, test: Test) -> str | None:
    read, shuffle = [r.name for r in columns_read(context, name)], test.shuffle or ""
    if len(per := shuffled_per(context, name, test)) > 1:
        return f"{name} is per '{per[0]}' and per '{per[1]}'. Give its test the `per` to shuffle."
    if shuffle and _key(shuffle) in map(_key, listed(test.within)):
        return f"'{shuffle}' cannot be shuffled within itself. Take it out of `within`."
    if shuffles_arms(context, test):
        if len(context.arms_read(name)) < 2:
            return f"{name} compares no arms. Name one of its columns in its test's `shuffle`."
        if test.within and not context.is_independent:
            return "Paired arms are swapped within each unit already. Remove `within`."
    elif _key(shuffle) not in map(_key, read + _groupings(context, name)):
        hint = nearest(shuffle, read)
        return f"{name} does not read '{shuffle}', so shuffling it tests nothing.{hint}"
    return None


def _groupings(context: Context, name: str) -> list[str]:
    nodes = (node for root in varying(context, name).values() for node in walk(root))
    return [per for node in nodes if (per := per_of(node))]
