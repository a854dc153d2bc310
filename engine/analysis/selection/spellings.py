"""Names and labels that nearly collide. Either reading could be meant, so the analysis stops."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from ....spec.errors import BadInput
from ....spec.expressions.dates import is_dated
from ....spec.expressions.evaluator import TRUTHS
from ....spec.expressions.names import Context, Place, fixed_value, inside
from ....spec.expressions.syntax import is_ordering, name_of, operands, sides_of
from ....spec.expressions.uses import bare_constants, grouping_columns, uses_of
from ....spec.spelling import loosely, nearest, slips
from .frame import RowTable


def check_spellings(context: Context, table: RowTable) -> None:
    check_constants(table, bare_constants(context))
    check_columns(context, table, _labels(context, table), grouping_columns(context))


def check_constants(table: RowTable, names: Iterable[str]) -> None:
    for name in names:
        if column := table.find(name):
            raise BadInput(
                f"{table.label}: '{name}' is a constant, and the data have a column '{column}' "
                "(letter case and spacing aside). Rename the constant."
            )


def check_columns(
    context: Context, table: RowTable, labels: Mapping[str, set[str]], groups: Iterable[str]
) -> None:
    verbatim = set(map(table.find, context.question.verbatim))
    for column, words in labels.items():
        if column not in verbatim and table.dtype(column) == pl.String:
            _check_labels(context, table, column, words)
    for column in dict.fromkeys(map(table.find, groups)):
        if column and column not in verbatim and table.dtype(column) == pl.String:
            _check_case(context, table, column, labels.get(column, set()))


def no_such_value(table: RowTable, name: str, value: object) -> str:
    values = table.series(name).drop_nulls().unique(maintain_order=True).head(1000).to_list()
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
    for child in operands(node):
        yield from words_in(context, child, inside(node, place))


def _labels(context: Context, table: RowTable) -> dict[str, set[str]]:
    """By column, the labels that the question names."""
    uses = {(use.text, use.place): use for use in uses_of(context)}.values()
    pairs = [pair for use in uses for pair in words_in(context, use.tree, use.place)]
    for name, wanted in (item for arm in context.question.arms.values() for item in arm.items()):
        pairs += [(name, value) for value in (wanted if isinstance(wanted, list) else [wanted])]
    labels = defaultdict(set)
    for name, word in pairs:
        if isinstance(word, str) and not is_dated(word) and (column := table.find(name)):
            labels[column].add(word)
    return labels


def _check_labels(context: Context, table: RowTable, column: str, words: set[str]) -> None:
    counted = table.series(column).drop_nulls().alias("label").value_counts().sort("label")
    counts: dict[str, int] = dict(counted.iter_rows())
    digits = _digits(counted["label"])
    for word in sorted(words):
        # What a program writes beside the plan's label may be its wrong answer. And the label
        # itself may be in a cell that is missing.
        if not table.is_file and (word in counts or table.unknown([column]).any()):
            continue
        alike = counted["label"].filter(digits == _digits(pl.Series([word])))  # few of many ids
        for value in (value for value in alike if value not in words):
            is_case = _folded(value) == _folded(word)
            if _is_slip(word, value, counts) and not (is_case and _is_typed(context, column)):
                raise BadInput(_near_miss(table, column, word, value, word in counts))


def _digits(labels: pl.Series) -> pl.Series:
    return labels.str.replace_all("[^1-9]", "")


def _is_slip(word: str, value: str, counts: dict[str, int]) -> bool:
    """Beside the label itself, only a rare neighbour is a slip: Niger is not Nigeria."""
    if (count := slips(word, value)) is None or word not in counts or not count:
        return count is not None
    is_rare = counts[value] == 1 or 2 * counts[value] < counts[word]
    return count == 1 and len(word) > 4 and is_rare


def _near_miss(table: RowTable, column: str, word: str, value: str, occurs: bool) -> str:
    found = (
        f"'{column}' holds {value!r} beside the plan's {word!r}."
        if occurs
        else f"'{column}' is never {word!r}. Did you mean {value!r}?"
    )
    can_rename = table.is_file and not occurs
    rename = f", or give the data `rename: {{{column}: {{{value}: {word}}}}}`" if can_rename else ""
    return f"{table.label}: {found} Spell them alike{rename}. {_way_out(column)}"


def _check_case(context: Context, table: RowTable, column: str, named: set[str]) -> None:
    """Spellings that the plan itself lists, as factors or labels, are meant."""
    if context.question.from_ or _is_typed(context, column):
        return
    grids = (context.plan.experiments[name].grid() for name in context.question.experiments)
    if any(column in entry for grid in grids for entry in grid):
        return
    values = table.series(column).drop_nulls().unique(maintain_order=True)
    folded = values.str.strip_chars().str.to_lowercase()
    first: dict[str, str] = {}
    for value in values.filter(folded.is_duplicated()):
        other = first.setdefault(_folded(value), value)
        if other != value and not {other, value} <= named:
            raise BadInput(
                f"{table.label}: '{column}' holds both {other!r} and {value!r}, which would count "
                f"as two. Spell them alike. {_way_out(column)}"
            )


def _is_typed(context: Context, column: str) -> bool:
    """Under `dialect.types: {column: text}`, letter case tells values apart."""
    plan = context.plan
    names = (
        d for name in context.question.experiments for d in plan.experiments[name].data_names()
    )
    types = (item for name in names for item in plan.data[name].dialect.types.items())
    return any(loosely(name) == loosely(column) and kind == "text" for name, kind in types)


def _folded(label: str) -> str:
    return label.strip().lower()


def _way_out(column: str) -> str:
    return f"If they are two different labels, give the question `verbatim: [{column}]`."
