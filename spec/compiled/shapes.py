"""Whether an expression is one value or one per unit, known before there are any data."""

import ast
import re
from functools import lru_cache
from typing import NamedTuple

from ..expressions.evaluator import TRUTHS
from ..expressions.models.fits import READINGS, reading_of
from ..expressions.syntax import (
    ELEMENTWISE,
    BadExpression,
    function_of,
    is_condition,
    is_statistic,
    left_out_of,
    name_of,
    named_of,
    operands,
    per_of,
    where_of,
)
from ..methods.statistics import ARGUMENTS, STATISTICS, Statistic
from ..spelling import nearest
from .names import Context, Place, fixed_value, inside


class Vector(NamedTuple):
    """One value per unit of a sample, or per group of them."""

    sample: str | None  # an independent arm; None for the question's own units
    per: str | None = None


class Comparison(NamedTuple):
    """An estimate in a shape that tests and closed-form intervals understand."""

    centre: str  # mean or median
    samples: list[ast.expr]  # one, or two that are independent

    def tree(self) -> ast.expr:
        """Write it as an expression again."""
        calls = [ast.Call(ast.Name(self.centre), [sample], []) for sample in self.samples]
        return ast.BinOp(calls[0], ast.Sub(), calls[1]) if len(calls) == 2 else calls[0]


@lru_cache(maxsize=4096)
def shape_of(context: Context, node: ast.expr, place: Place) -> Vector | None:
    """None for a single value. Raises BadExpression where the parts do not fit together."""
    if (name := name_of(node)) and name not in TRUTHS:
        reference = context.resolve(name, place)
        # With `from`, an arm that is named outside a statistic is its one row.
        if reference.kind != "column" or (context.question.from_ and place not in ("row", "unit")):
            return None
        return Vector(reference.owner if context.is_independent else None)
    if reading_of(node, context.question.models):
        return None
    if function_of(node) in READINGS.keys() - context.question.functions.keys():
        raise BadExpression(_no_model(context, node))
    check_call(node, set(context.question.functions))
    shapes = [shape_of(context, child, inside(node, place)) for child in operands(node)]
    if left_out_of(node):
        if shapes[0]:
            raise BadExpression(f"{function_of(node)}() needs an estimate, such as mean(x), first.")
        return None
    return _statistic_shape(context, node, shapes) if is_statistic(node) else _common(shapes)


def _no_model(context: Context, node: ast.expr) -> str:
    written, models = [*map(ast.unparse, operands(node)), ""][0], context.question.models
    hint = nearest(written, models) or f" Write {READINGS[str(function_of(node))]}."
    return f"There is no model '{written}' under `models`.{hint}"


def check_call(node: ast.expr, own: set[str], *, in_step: bool = False) -> None:
    function = function_of(node)
    known = [*STATISTICS, *ELEMENTWISE, *READINGS, *own]
    if function and function not in known:
        raise BadExpression(f"There is no function '{function}'.{nearest(function, known)}")
    if function in ELEMENTWISE and function not in own and len(operands(node)) != 1:
        raise BadExpression(f"{function}() takes one argument.")
    entry = None if function in own else STATISTICS.get(function or "")
    if entry and entry.leaves_out and not left_out_of(node):
        raise BadExpression(f"Write {function}(estimate, column), with no arm before the column.")
    if function in READINGS and getattr(node, "keywords", None):
        raise BadExpression(f"This {function}() takes no named arguments.")
    has_per = any(each.arg == "per" for each in getattr(node, "keywords", ()))
    if has_per and not per_of(node) and not in_step:
        raise BadExpression("Here `per=` takes one column. A list belongs in a step of a sample.")
    if has_per and not (entry and entry.per and is_statistic(node)):
        raise BadExpression(f"This {function}() takes no `per=`; only summaries of a column do.")
    condition = where_of(node)
    if condition is None:
        return
    # A step has no other statistics than summaries and correlations.
    if not (entry and is_statistic(node) and (entry.per or in_step)):
        raise BadExpression(f"This {function}() takes no `where=`; only summaries of a column do.")
    if not is_condition(condition) and not name_of(condition):
        raise BadExpression(f"`where={ast.unparse(condition)}` is no condition. Compare it.")


def entry_of(context: Context, node: ast.expr) -> Statistic | None:
    """None for a function of the study's own."""
    function = function_of(node) or ""
    return None if function in context.question.functions else STATISTICS.get(function)


def _statistic_shape(
    context: Context, node: ast.expr, shapes: list[Vector | None]
) -> Vector | None:
    function, entry, way = function_of(node), entry_of(context, node), way_of(context, node)
    if entry and not entry.numeric and is_condition(operands(node)[0]):
        raise BadExpression(
            f"{function}() counts all values. For how many meet a condition, use sum()."
        )
    if entry and entry.paired and "s" not in way:
        _common(shapes)
    if not entry and context.question.own(str(function)).frame:
        _common(shapes)
    if entry and "s" not in way and "s" in "".join(entry.ways) and _arm_count(context, node) > 1:
        raise BadExpression(f"{function}() is for independent arms. With `units`, use friedman().")
    if entry and entry.named:
        _check_named(context, node, entry.named, way)
    if entry and entry.infers and not are_apart(context, operands(node)[: way.count("x")]):
        raise BadExpression(f"These values are paired. Write {function}(x - y).")
    first, condition = shapes[0], where_of(node)
    if condition is not None:
        chosen = shape_of(context, condition, "unit")
        if chosen is None:
            raise BadExpression(
                f"`where={ast.unparse(condition)}` reads no column. Name one in it."
            )
        _common([first, chosen])
    if first and (per := per_of(node)):
        if first.per:
            raise BadExpression("Values that are already per group cannot be grouped again.")
        return Vector(first.sample, per)
    return first if entry and entry.by_unit else None


def _check_named(context: Context, call: ast.expr, name: str, way: str) -> None:
    given = named_of(call)
    if given is None and "k" in way:
        raise BadExpression(f"Name the number in {function_of(call)}(): write `{name}=`.")
    value = 1 if given is None else fixed_value(context.plan, given)
    if not isinstance(value, int | float) or value <= 0:
        raise BadExpression(f"`{name}=` is a number above zero, or a constant.")


def are_apart(context: Context, columns: list[ast.expr]) -> bool:
    """Tell whether each of these belongs to a sample of its own."""
    shapes = [shape_of(context, column, "unit") for column in columns]
    return len({shape.sample for shape in shapes if shape}) == len(shapes)


@lru_cache(maxsize=4096)
def way_of(context: Context, call: ast.expr) -> str:
    """What each argument of a statistic is, in the letters of ARGUMENTS."""
    function, entry = function_of(call), entry_of(context, call)
    shapes = [shape_of(context, child, "unit") for child in operands(call)]
    given = "".join("x" if shape else "k" for shape in shapes)
    if entry is None and "x" not in given:
        raise BadExpression(f"{function}() needs at least one column.")
    if entry is None:
        return given
    has_arms = are_apart(context, operands(call))
    for way in sorted(entry.ways, key=lambda way: "s" not in way):
        if re.fullmatch(re.sub("[gbs]", "x", way), given) and (has_arms or "s" not in way):
            return (letters := way.rstrip("+")).ljust(len(given), letters[-1])
    for name in filter(None, map(name_of, operands(call))):
        if name[0] in context.question.arms and context.resolve(name, "unit").kind == "estimate":
            raise BadExpression(
                f"'{'.'.join(name)}' belongs to the estimate {name[0]}, and is no column of that "
                "arm. Rename the estimate."
            )
    words = [", ".join(map(ARGUMENTS.__getitem__, way)) for way in entry.ways]
    raise BadExpression(f"Write {' or '.join(f'{function}({way})' for way in words)}.")


def arguments_of(context: Context, call: ast.expr, letters: str) -> list[ast.expr]:
    """Those of a statistic of ours that are one of these kinds."""
    if not is_statistic(call) or left_out_of(call) or not entry_of(context, call):
        return []
    pairs = zip(operands(call), way_of(context, call), strict=False)
    return [argument for argument, letter in pairs if letter in letters]


def _arm_count(context: Context, call: ast.expr) -> int:
    return len({r.owner for r in context.references(call, "unit") if r.kind == "column"} - {None})


def _common(shapes: list[Vector | None]) -> Vector | None:
    vectors = {shape for shape in shapes if shape}
    if len({vector.sample for vector in vectors}) > 1:
        raise BadExpression(
            "These arms are independent, so their values cannot be matched one to one. "
            "Pair them with `units`, or compare summaries: mean(a.x) - mean(b.x)."
        )
    if len(vectors) > 1:
        raise BadExpression("Values with different `per=` cannot be matched one to one.")
    return vectors.pop() if vectors else None


def comparison_of(context: Context, node: ast.expr) -> Comparison | None:
    """`mean(x)`, `median(x)`, or the difference of two of a kind; otherwise None."""
    is_difference = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub)
    calls = operands(node) if is_difference else [node]
    centre = function_of(calls[0])
    if centre not in ("mean", "median") or any(
        function_of(c) != centre or per_of(c) or where_of(c) for c in calls
    ):
        return None
    samples = [operands(call)[0] for call in calls]
    shapes = {shape for sample in samples if (shape := shape_of(context, sample, "unit"))}
    if len({shape.sample for shape in shapes}) == len(samples):
        return Comparison(centre, samples)
    if centre == "mean" and len(shapes) == 1:
        return Comparison(centre, [ast.BinOp(samples[0], ast.Sub(), samples[1])])
    return None


def group_of(context: Context, sample: ast.expr) -> str | None:
    shape = shape_of(context, sample, "unit")
    return shape.per if shape else None
