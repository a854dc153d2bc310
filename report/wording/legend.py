"""What the plan says about a result's names: their meanings, and what was known at the lock."""

import ast
from collections.abc import Iterator, Mapping, Sequence

from ...spec.compiled.names import Context
from ...spec.expressions.syntax import is_statistic, walk
from ...spec.layout import tag_name
from ...spec.plan.plan import Plan


def known_at_locks(plan: Plan, tag: str | None) -> dict[str, str]:
    """Give what was known at each lock up to this one, since a later text adds to the earlier."""
    known = {}
    for version in plan.versions:
        known[tag_name(version.version)] = version.known_at_lock
        if tag_name(version.version) == tag:
            return known
    return {}


def origin_of_limits(version: int, seen: Sequence[str]) -> str:
    """Say which lock brought a known limit, and what had been seen by then."""
    lock = f"{'stated in' if version == 1 else 'added by'} {tag_name(version)}"
    if seen:
        return f"{lock}, when results could be known: {' and '.join(seen)}"
    return f"{lock}, with no result on record"


def meanings_of(context: Context) -> dict[str, str]:
    """Give the meaning of each estimate that has one."""
    part = context.label.removeprefix(f"{context.root}.") if context.parent else None
    meanings = {}
    for name in context.question.by_rank():
        meaning = context.plan.meaning_of_estimate(context.root, name, part)
        if meaning:
            meanings[name] = meaning
    return meanings


def meaning_lines(meanings: Mapping[str, str]) -> list[str]:
    return [f"{name}: {meaning}" for name, meaning in meanings.items()]


def borrowed_estimates(context: Context) -> dict[str, str]:
    """Find the estimates that read none of the question's rows, and say where each comes from.

    The question's n is not theirs.
    """
    borrowed = {}
    for name in context.question.estimates:
        node = context.tree(name)
        references = context.reached(node, "stratum")
        own = [each for each in references if each.kind != "constant" and not each.owner]
        named = [context.tree(each.name) for each in own if each.kind == "estimate"]
        has_column = any(each.kind == "column" for each in references)
        if has_column or len(named) < len(own) or any(map(has_statistic, [node, *named])):
            continue
        sources = dict.fromkeys(each.owner or "the plan's constants" for each in references)
        if sources:
            borrowed[name] = " and ".join(sources)
    return borrowed


def has_statistic(expression: ast.expr) -> bool:
    return any(is_statistic(node) for node in walk(expression))


def borrowed_lines(borrowed: Mapping[str, str]) -> Iterator[str]:
    for source in dict.fromkeys(borrowed.values()):
        names = ", ".join(name for name in borrowed if borrowed[name] == source)
        yield f"{names}: taken from {source}, so the n of this analysis does not apply."
