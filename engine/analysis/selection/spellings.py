"""Names and labels that nearly collide. Either reading could be meant, so the analysis stops."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from ....spec.compiled.names import Context, Place, fixed_value, inside
from ....spec.compiled.uses import bare_constants, columns_of, grouping_columns, uses_of
from ....spec.errors import BadEntry, BadInput
from ....spec.expressions.dates import is_dated
from ....spec.expressions.evaluator import TRUTHS
from ....spec.expressions.syntax import children_of, is_ordering, name_of, sides_of
from ....spec.spelling import name_key, nearest
from ...data.labels import NearMiss, near_misses
from .frame import RowTable


def check_spellings(context: Context, table: RowTable) -> None:
    check_constants(table, bare_constants(context.sampler or context))
    labels = _labels(context, table)
    listed = [name for model in context.question.models.values() for name in model.levels]
    worded = {*labels, *map(table.find, listed)}
    check_types(table, [name for _, name in columns_of(context) if table.find(name) not in worded])
    check_columns(context, table, labels, grouping_columns(context))


def check_types(table: RowTable, names: Iterable[str]) -> None:
    """Refuse a column that has no one type, such as numbers with a stray word."""
    for name in names if table.schema else []:
        if fault := table.described(name).fault:
            raise BadInput(fault)


def check_constants(table: RowTable, names: Iterable[str]) -> None:
    for name in names:
        if column := table.find(name):
            raise BadEntry(
                table.label,
                f"'{name}' is a constant, and the data have a column '{column}' "
                "(letter case and spacing aside). Rename the constant.",
            )


def check_columns(
    context: Context, table: RowTable, labels: Mapping[str, set[str]], groups: Iterable[str]
) -> None:
    """Refuse labels that nearly are a word of the plan, or in a grouping column each other."""
    grouping = dict.fromkeys(filter(None, map(table.find, groups)))
    verbatim = set(map(table.find, context.question.verbatim))
    for column in dict.fromkeys([*labels, *grouping]):
        words = frozenset(labels.get(column, ()))
        if column in grouping:
            table.converted(column, "group")  # `1.1` and `1.10` would be one group
        is_text = table.dtype(column) == pl.String or (words and table.converts(column, words))
        if not is_text or column in verbatim:
            continue
        in_groups = column in grouping and not _is_planned(context, column)
        values = table.series(column, words or None)
        for miss in near_misses(values, words, in_groups=in_groups, typos=True):
            if not _is_meant(context, table, column, miss, words):
                raise BadEntry(table.label, _near_miss(table, column, miss, words))


def _is_planned(context: Context, column: str) -> bool:
    """Whether its labels are the plan's own, as a factor's are, or were judged at their source."""
    grids = [context.plan.experiments[name].grid() for name in context.question.experiments]
    return bool(context.question.from_) or any(column in entry for g in grids for entry in g)


def _is_meant(
    context: Context, table: RowTable, column: str, miss: NearMiss, words: frozenset[str]
) -> bool:
    if miss.is_of_case and _is_registered_text(context, column):
        return True
    if table.is_file or miss.other not in words:
        return False
    # What a program writes beside the plan's label may be its wrong answer. And the label itself
    # may be in a cell that is missing.
    return miss.other in table.series(column) or bool(table.unknown([column]).any())


def _is_registered_text(context: Context, column: str) -> bool:
    """Under `dialect.types: {column: text}`, letter case tells values apart."""
    plan = context.plan
    for experiment in context.question.experiments:
        for entry in plan.experiments[experiment].data_names():
            for name, kind in plan.data[entry].dialect.types.items():
                if kind == "text" and name_key(name) == name_key(column):
                    return True
    return False


def _near_miss(table: RowTable, column: str, miss: NearMiss, words: frozenset[str]) -> str:
    label, other = miss
    remedy = "Spell them alike"
    if other not in words:
        found = f"'{column}' holds both {other!r} and {label!r}, which would count as two."
    elif other in table.series(column, words):
        found = f"'{column}' holds {label!r} beside the plan's {other!r}."
    else:
        found = f"'{column}' is never {other!r}. Did you mean {label!r}?"
        if table.is_file:
            remedy += f", or give the data `rename: {{{column}: {{{label}: {other}}}}}`"
    schema = table.described(column)
    place = schema.locate(label)
    if place:
        found += f" {label!r} stands in {place}."
    if miss.is_of_case:
        found += " They differ only in letter case."
    way_out = f"If they are two different labels, give the question `verbatim: [{column}]`."
    return f"{found} {remedy}. {way_out}"


def no_such_value(table: RowTable, name: str, value: object) -> str:
    need = frozenset([value]) if isinstance(value, str) else None
    values = table.series(name, need).drop_nulls().unique(maintain_order=True).head(1000).to_list()
    hint = nearest(str(value), map(str, values)) or f" Its values include {values[:8]}."
    return f"'{name}' is never {value!r}.{hint}"


def words_in(context: Context, node: ast.expr, place: Place) -> Iterator[tuple[str, str]]:
    """Each column that is tested for a text, with that text."""
    for side, other in () if is_ordering(node) else sides_of(node):
        name, word = name_of(side), fixed_value(context.plan, other)
        if name and name not in TRUTHS and isinstance(word, str):
            reference = context.resolve(name, place)
            if reference.kind in ("column", "by"):
                yield reference.name, word
    for child in children_of(node):
        yield from words_in(context, child, inside(node, place))


def _labels(context: Context, table: RowTable) -> dict[str, set[str]]:
    """By column, the labels that the question names."""
    uses = {(use.text, use.place): use for use in uses_of(context)}.values()
    pairs = [pair for use in uses for pair in words_in(context, use.tree, use.place)]
    for name, wanted in (item for arm in context.question.arms.values() for item in arm.items()):
        pairs += [(name, value) for value in (wanted if isinstance(wanted, list) else [wanted])]
    labels = defaultdict(set)
    for name, word in pairs:
        column = table.find(name)
        if column and isinstance(word, str):
            labels[column].update([] if is_dated(word) else [word])
    return labels
