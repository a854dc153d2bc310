"""What the data leave open although an answer depends on it. `lock` asks, and never guesses."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ....spec.base import Location
from ....spec.compiled.estimates import estimate_of, named_levels
from ....spec.compiled.names import Context, Place, fixed_value, inside, placed_names
from ....spec.compiled.shapes import arguments_of, entry_of
from ....spec.compiled.steps import PlacedStep, person_columns, values_in
from ....spec.compiled.uses import method_columns, uses_of
from ....spec.expressions.dates import is_dated
from ....spec.expressions.models.fits import formula_of, formulas_of
from ....spec.expressions.models.formula import Formula, parts_of, term_name
from ....spec.expressions.syntax import is_ordering, name_of, operands, sides_of, walk
from ....spec.plan.samples import FirstStep, KeepStep, SizeStep
from ....spec.spelling import name_key
from ...data.labels import near_misses
from ...data.tables.dates import DATE
from ..samples.stage import Stage
from ..samples.steps import first_rows
from ..selection.frame import RowTable

CENTRED = 0.1  # standard deviations between a covariate's mean and zero


class OpenChoice(NamedTuple):
    location: Location
    message: str  # it names the key that settles it
    # A `dialect` or `rename` settles it at no cost in standing, so late data are asked too.
    is_of_spelling: bool


def step_choices(context: Context, placed: PlacedStep, stage: Stage) -> Iterator[OpenChoice]:
    step, table = placed.step, stage.table
    yield from _open_values(table, placed.action)
    for location, tree in step.trees().items():
        columns = {name: name for name in values_in(context.plan, tree)}
        is_kept = isinstance(step, KeepStep)
        here = (*placed.location, *location)
        yield from _misread_columns(context, table, tree, columns, here, is_condition=is_kept)
        for node in walk(tree):
            for sides in _equated(node):
                names = [name for side in sides for name in values_in(context.plan, side)]
                yield from _unlike_labels(table, names, (*placed.location, *location))
    if isinstance(step, FirstStep):
        for name in step.by:
            yield from _unordered_text(table, name, (*placed.location, "by"))
        yield from _torn_person(context, step, stage, placed.action)
    if isinstance(step, SizeStep):
        for name in step.order:
            yield from _unordered_text(table, name, (*placed.location, "order"))


def question_choices(context: Context, table: RowTable) -> Iterator[OpenChoice]:
    question, here = context.question, context.location
    yield from _open_values(table, here)
    for location, name in method_columns(question):
        if location[-1] == "order":
            yield from _unordered_text(table, name, (*here, *location))
    for use in uses_of(context):
        columns = {}
        for name, place in placed_names(use.tree, use.place, question.models):
            reference = context.resolve(name, place)
            if reference.kind == "column":
                columns[".".join(name)] = reference.name
        is_kept = use.role in ("where", "eligible", "flag")
        where = (*here, *use.location)
        yield from _misread_columns(context, table, use.tree, columns, where, is_condition=is_kept)
        for names in _compared_columns(context, use.tree, use.place):
            yield from _unlike_labels(table, names, (*here, *use.location))
    yield from model_choices(context, table)
    for estimate in question.estimates:
        yield from _simple_effects(context, table, estimate)


def model_choices(context: Context, table: RowTable) -> Iterator[OpenChoice]:
    for name, model in context.question.models.items():
        here = (*context.location, "models", name)
        if model.order:
            yield from _unordered_text(table, model.order, (*here, "order"))
        for formula in formulas_of(model):
            stated = {*map(name_key, model.factors)}
            stated |= {key for key, words in named_levels(context, name).items() if words}
            scaled = [formula.outcome] if model.entry.outcome == "ordered" else []
            for column in [*scaled, *formula.predictors]:
                if name_key(column) not in stated:
                    yield from _open_term(table, formula, column, (*here, "formula"))
            if model.outcome == "binary" and formula.outcome not in model.levels:
                yield from _unnamed_event(table, formula.outcome, (*here, "formula"))


def _misread_columns(
    context: Context,
    table: RowTable,
    tree: ast.expr,
    columns: dict[str, str],
    location: Location,
    *,
    is_condition: bool,
) -> Iterator[OpenChoice]:
    """Find numbers that stand as conditions, and labels that are put in order.

    `columns` gives the table's column for each name that the expression writes.
    """

    def column_at(node: ast.expr) -> str | None:
        column = columns.get(".".join(name_of(node) or ()))
        return column if column and table.find(column) else None

    conditions = [tree] if is_condition else []
    for node in walk(tree):
        conditions += _conditions_in(node)
        for side, other in sides_of(node) if is_ordering(node) else []:
            column, word = column_at(side), fixed_value(context.plan, other)
            if column and isinstance(word, str) and not is_dated(word):
                yield from _ordered_by_label(table, column, word, location)
    for column in filter(None, map(column_at, conditions)):
        values = table.series(column, "truth").drop_nulls()
        if not values.dtype.is_numeric():
            continue
        if table.is_pooled(column) or not values.cast(pl.Float64).is_in([0.0, 1.0]).all():
            holds = (
                "is made of a summary"
                if table.is_pooled(column)
                else "holds other values than 0 and 1"
            )
            message = (
                f"'{column}' stands as a condition, and {holds}. Say "
                f"which of its values count, as in `{column} == 1` or `{column} != 0`."
            )
            yield OpenChoice(location, message, is_of_spelling=False)


def _conditions_in(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            return operands(node)
        case ast.IfExp():
            return [node.test]
    return []


def _ordered_by_label(
    table: RowTable, name: str, word: str, location: Location
) -> Iterator[OpenChoice]:
    codes = {label: code for code, label in table.described(name).labels.items()}
    if not codes:
        yield from _unordered_text(table, name, location, word)
        return
    example = f", which is {codes[word]} for {word!r}" if word in codes else ""
    message = (
        f"Labels of '{name}' would be ordered letter by letter. Compare it with a code{example}."
    )
    yield OpenChoice(location, message, is_of_spelling=False)


def _open_values(table: RowTable, location: Location) -> Iterator[OpenChoice]:
    for column in table.schema.values():
        if column.open_value:
            yield OpenChoice(location, column.open_value, is_of_spelling=True)


def _open_term(
    table: RowTable, formula: Formula, column: str, location: Location
) -> Iterator[OpenChoice]:
    schema = table.described(column)
    if not schema.open_term:
        return
    # A line through two values is their contrast, but where it starts matters to an interaction.
    values = table.series(column).drop_nulls().unique()
    interacts = any(column in term and len(term) > 1 for term in formula.terms)
    if len(values) <= 2 and schema.type == "text":
        return
    if len(values) <= 2 and schema.type == "number":
        table.converted(column, "number")  # refuses a code for "Don't know"
        is_step = len(values) < 2 or abs(values[0] - values[1]) == 1
        if is_step and (not interacts or values.min() == 0):
            return
    advice = " The model's `levels` also makes categories, in an order of your own."
    yield OpenChoice(location, schema.open_term + advice, is_of_spelling=True)


def _unnamed_event(table: RowTable, column: str, location: Location) -> Iterator[OpenChoice]:
    if table.dtype(column) != pl.String:
        return
    labels = table.series(column).drop_nulls().unique().sort().to_list()
    if len(labels) == 2:
        message = (
            f"Say which value of '{column}' is the event. Give the model "
            f"`levels: {{{column}: [{labels[0]}, {labels[1]}]}}`, with the event second."
        )
        yield OpenChoice(location, message, is_of_spelling=False)


def _simple_effects(context: Context, table: RowTable, estimate: str) -> Iterator[OpenChoice]:
    """Find a term that `anova` would test only where a number that it interacts with is 0."""
    for reading in estimate_of(context, estimate).readings:
        if not reading.is_of_whole_term:
            continue
        model = context.question.models[reading.model]
        formula = formula_of(model)
        term = formula.term(name for name, _ in parts_of(reading.term)) or ()
        above = [each for each in formula.terms if set(term) < set(each)]
        others = dict.fromkeys(name for each in above for name in each if name not in term)
        for name in others:
            has_levels = named_levels(context, reading.model).get(name_key(name))
            if name in model.factors or has_levels or not _is_off_centre(table, name):
                continue
            key = table.described(name).registering
            at_zero = f"register {key('number')}" if key else "use coef()"
            message = (
                f"'{term_name(term)}' interacts with the numbers in '{name}', so "
                f"{reading.function}() would test it only where '{name}' is 0. If '{name}' is a "
                "factor, list it under the model's `levels`. If it is a covariate, centre it in a "
                "sample: "
                f"`add: {{{name}: {name} - mean({name})}}`. To test at 0, {at_zero}."
            )
            yield OpenChoice((*context.location, "estimates", estimate), message, bool(key))


def _is_off_centre(table: RowTable, name: str) -> bool:
    schema = table.described(name)
    is_quantity = schema.type == "number" or (schema.type == "date" and not schema.open_term)
    if not is_quantity or schema.is_registered or schema.open_term:
        return False
    values = table.values(name, "number")
    values = values[~np.isnan(values)]
    if not len(values) or values.min() == -values.max():
        return False
    if schema.registering is None:  # a step has put its zero where the plan wants it
        return not values.min() < 0 < values.max()
    return abs(values.mean()) > CENTRED * values.std()


def _unordered_text(
    table: RowTable, name: str, location: Location, *words: str
) -> Iterator[OpenChoice]:
    """Text sorts letter by letter, which puts `10:30` before `8:30`."""
    schema = table.described(name)
    if schema.type != "text" or schema.is_registered or not schema.registering:
        return
    labels = pl.concat([table.series(name), pl.Series(words, dtype=pl.String)])
    labels = labels.drop_nulls().unique().sort()
    by_numbers = sorted(labels, key=lambda label: re.sub(r"\d+", lambda n: n[0].zfill(30), label))
    if by_numbers != labels.to_list() or labels.str.contains(DATE).any():
        message = (
            f"'{name}' is text, and would be put in order letter by letter, so that 10 comes "
            f"before 9. Register {schema.registering('text')} if that order is meant, or `date` "
            "or `number` if it is one. Otherwise `recode` it to numbers in a sample."
        )
        yield OpenChoice(location, message, is_of_spelling=True)


def _torn_person(
    context: Context, step: FirstStep, stage: Stage, location: Location
) -> Iterator[OpenChoice]:
    columns = person_columns(context.plan, context.question)
    if step.per or not columns or not all(map(stage.table.find, columns)):
        return
    people = stage.table.codes(*columns)
    kept = np.zeros(len(people), bool)
    kept[first_rows(step, stage)] = True
    if np.isin(people[kept], people[~kept]).any():
        named = ", ".join(columns)
        message = (
            f"`first` counts rows, and would keep only some rows of a person ({named}). To keep "
            f"the first people, `summarise` by [{named}] before it. To keep each person's first "
            f"rows, add `per: [{named}]`."
        )
        yield OpenChoice(location, message, is_of_spelling=False)


def _equated(node: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    """List the pairs of bare names that a comparison tests for equality."""
    pairs = [] if is_ordering(node) else sides_of(node)
    return [(a, b) for a, b in pairs if name_of(a) and name_of(b)][:1]


def _compared_columns(context: Context, node: ast.expr, place: Place) -> Iterator[list[str]]:
    """Find the columns whose labels are set against each other, by `==` or by `kappa`."""
    entry, inner = entry_of(context, node), inside(node, place)
    rated = [arguments_of(context, node, "g")] if entry and entry.across else []
    for sides in [*_equated(node), *rated]:
        references = [r for x in sides if name_of(x) for r in context.references(x, inner)]
        yield [each.name for each in references if each.kind == "column"]
    if entry or not isinstance(node, ast.Call):
        for child in operands(node):
            yield from _compared_columns(context, child, inner)


def _unlike_labels(table: RowTable, names: list[str], location: Location) -> Iterator[OpenChoice]:
    if len(set(names)) != 2 or any(table.described(name).is_registered for name in names):
        return
    if not any(table.dtype(name) == pl.String for name in names):
        return
    first, second = (table.series(name, frozenset()) for name in names)
    if first.dtype != second.dtype:
        return
    for label, other in near_misses(first, set(second.drop_nulls().unique())):
        key = table.described(names[0]).registering
        as_two = f", or {key('text')} if they are two values" if key else ""
        message = (
            f"{label!r} in '{names[0]}' and {other!r} in '{names[1]}' differ only in letter case, "
            f"and would count as a disagreement. Register `rename: {{{names[0]}: "
            f"{{{label}: {other}}}}}`{as_two}."
        )
        yield OpenChoice(location, message, is_of_spelling=True)
        return
