"""The expression language as text: a small part of Python's syntax, parsed and never run."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from ..errors import BadInput
from ..methods.statistics import STATISTICS

MAX_LENGTH = 5_000
MAX_DEPTH = 150  # a sum of 100 items is 100 deep

Name = tuple[str, ...]  # `trust.low` is ("trust", "low")

ELEMENTWISE = ("abs", "sqrt", "log", "exp", "undefined")
YIELDING = ("exp", "lowest_without", "highest_without")  # `own.exp(x)` calls a plan's own instead
ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Pow: "power",
    ast.Mod: "mod",
}
COMPARISONS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)


class BadExpression(BadInput):
    """Says what is wrong with an expression; the catcher says where it stands."""


@lru_cache(maxsize=4096)
def spelled(name: str) -> str:
    """A registered name as expressions write it: `C-D1` is `C_D1`."""
    return re.sub(r"\W", "_", name)


@lru_cache(maxsize=4096)
def parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise BadExpression(f"An expression holds at most {MAX_LENGTH:,} characters. Split it up.")
    if "#" in re.sub(r"'[^']*'|\"[^\"]*\"", "", text):
        raise BadExpression("An expression holds no '#'. Put the comment on a line of its own.")
    text = text.replace("\n", " ").strip()
    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        if re.search(r"\b(na\.rm|is\.na)\b", text):
            raise BadExpression(
                f"Cannot read the expression '{text}'. For R's is.na(x), write undefined(x); for "
                "na.rm, mean(x, where=not undefined(x)); and for ifelse(c, a, b), `a if c else b`."
            ) from None
        raise BadExpression(
            f"Cannot read the expression '{text}'. Check its brackets; write == to compare, "
            "_ for a dot or a space in a name, and _ after a name that Python reserves (class_)."
        ) from None
    _check(text, tree, 1)
    return tree


def _check(text: str, node: ast.expr, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise BadExpression(f"An expression nests at most {MAX_DEPTH} deep. Split it up.")
    if not _is_allowed(node):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            raise BadExpression(
                f"Give the arguments of {node.func.id}() in their order, without names. Only "
                f"`per=` and `where=` have one; this has {ast.get_source_segment(text, node)}."
            )
        raise BadExpression(
            "Expressions hold numbers, quoted text, names, + - * / ** %, comparisons, `in [...]`, "
            "`and`, `or`, `not`, `a if ... else b` and functions; this has "
            f"{ast.get_source_segment(text, node)}."
        )
    for child in children_of(node):
        _check(text, child, depth + 1)


def _is_allowed(node: ast.expr) -> bool:
    match node:
        case ast.Constant(value=int() | float() as number):
            return abs(number) < 1e308
        case ast.Constant(value=str()) | ast.BoolOp() | ast.IfExp():
            return True
        case ast.BinOp(op=op):
            return type(op) in ARITHMETIC
        case ast.UnaryOp(op=op):
            return not isinstance(op, ast.Invert)
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[choices]):
            return isinstance(choices, ast.List | ast.Tuple) and bool(choices.elts)
        case ast.Compare(ops=ops):
            return all(isinstance(op, COMPARISONS) for op in ops)
        case ast.Call(func=ast.Attribute() as function, keywords=[]):
            return name_of(function) in [("own", name) for name in YIELDING]
        case ast.Call(func=ast.Name(id="marginal" | "predicted"), keywords=keywords):
            return all(each.arg for each in keywords)
        case ast.Call(func=ast.Name(), keywords=keywords):
            is_each_once = len({each.arg for each in keywords}) == len(keywords)
            options = [each for each in keywords if each.value is not named_of(node)]
            return is_each_once and all(map(_is_option, options))
    return name_of(node) is not None


def _is_option(keyword: ast.keyword) -> bool:
    if keyword.arg != "per":
        return keyword.arg == "where"
    names = keyword.value.elts if isinstance(keyword.value, ast.List) else [keyword.value]
    return bool(names) and all(isinstance(name, ast.Name) for name in names)


@lru_cache(maxsize=16384)
def operands(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Call(args=[estimate, _]) if left_out_of(node):
            return [estimate]
        case ast.Call(args=values) if named := named_of(node):
            return [*values, named]
        case ast.Call(func=ast.Name(id="choice"), args=[ast.List(elts=values)]):
            return values
        case ast.BinOp(left=left, right=right):
            return [left, right]
        case ast.IfExp(test=test, body=then, orelse=otherwise):
            return [test, then, otherwise]
        case ast.UnaryOp(operand=operand):
            return [operand]
        case ast.BoolOp(values=values) | ast.Call(args=values):
            return values
        case ast.Compare(left=left, ops=[ast.In() | ast.NotIn()], comparators=[choices]):
            return [left, *getattr(choices, "elts", [])]
        case ast.Compare(left=left, comparators=others):
            return [left, *others]
    return []


def children_of(node: ast.expr) -> list[ast.expr]:
    """List a node's operands, and after them the condition of its `where=`."""
    condition = where_of(node)
    return operands(node) if condition is None else [*operands(node), condition]


def sides_of(node: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    """What a comparison sets against what, both ways round."""
    if not isinstance(node, ast.Compare):
        return []
    left, *others = operands(node)
    if isinstance(node.ops[0], ast.In | ast.NotIn):
        return [(left, other) for other in others]
    return [pair for a, b in pairwise([left, *others]) for pair in ((a, b), (b, a))]


def walk(node: ast.expr) -> Iterator[ast.expr]:
    yield node
    for child in children_of(node):
        yield from walk(child)


@lru_cache(maxsize=16384)
def name_of(node: ast.expr) -> Name | None:
    fields: list[str] = []
    while isinstance(node, ast.Attribute):
        fields.insert(0, node.attr)
        node = node.value
    return (node.id, *fields) if isinstance(node, ast.Name) else None


def names_in(node: ast.expr) -> list[Name]:
    return list(dict.fromkeys(name for part in walk(node) if (name := name_of(part))))


def function_of(node: ast.expr) -> str | None:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return None


def _option(node: ast.expr, name: str) -> ast.expr | None:
    """Give a call's named argument. Those of marginal() and predicted() name columns instead."""
    if not isinstance(node, ast.Call) or function_of(node) in ("marginal", "predicted"):
        return None
    return next((each.value for each in node.keywords if each.arg == name), None)


def per_of(node: ast.expr) -> str | None:
    """Give the column of a call's `per=`."""
    column = _option(node, "per")
    return column.id if isinstance(column, ast.Name) else None


def named_of(node: ast.expr) -> ast.expr | None:
    """Give the last operand of a statistic that takes it by name, as in `scale=1`."""
    entry = STATISTICS.get(function_of(node) or "")
    return _option(node, entry.named) if entry and entry.named else None


def where_of(node: ast.expr) -> ast.expr | None:
    """Give the condition of a summary's `where=`."""
    return _option(node, "where")


def left_out_of(node: ast.expr) -> str | None:
    """The column of `lowest_without(x, column)`. Like that of `per=`, it is no operand."""
    match node:
        case ast.Call(func=ast.Name(id=name), args=[_, ast.Name(id=column)]) if name in STATISTICS:
            return column if STATISTICS[name].leaves_out else None
    return None


def grouping_of(node: ast.expr) -> str | None:
    return per_of(node) or left_out_of(node)


def is_statistic(node: ast.expr) -> bool:
    """Whether it is a call that reads whole columns, not one value at a time."""
    function = function_of(node)
    if function in ("min", "max"):
        return len(operands(node)) < 2
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return True
    return function is not None and function not in ELEMENTWISE


def is_ordering(node: ast.expr) -> bool:
    operators = node.ops if isinstance(node, ast.Compare) else ()
    return any(isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in operators)


def is_condition(node: ast.expr) -> bool:
    match node:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            return True
    return function_of(node) == "undefined"
