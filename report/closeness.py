"""How far a verdict was from another, found by running its rule again on nearby numbers."""

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from ..spec.base import Scalar
from ..spec.compiled.deciding import first_case
from ..spec.compiled.names import Context
from ..spec.compiled.uses import rule_constants
from ..spec.expressions.evaluator import DIGITS, TRUTHS, Rounded, Scalars, Unbounded, plain
from ..spec.expressions.syntax import Name, function_of, name_of, names_in, operands, walk
from ..spec.plan.questions import Rule
from ..spec.results.analysis import INFINITIES, Record, Ruling
from .numbers import exact, number, shown

ENDS = ("value", "low", "high")


@dataclass(frozen=True)
class Threshold:
    """A measured quantity that a rule compares, and what it is compared with."""

    name: str  # the quantity as text
    quantity: ast.expr
    other: ast.expr
    sign: int


@dataclass(frozen=True)
class Turn:
    """The nearest value of one quantity at which the verdict differs."""

    name: str
    value: float
    threshold: float
    probe: float
    verdict: str

    @property
    def distance(self) -> float:
        return abs(self.threshold - self.value)

    @property
    def side(self) -> int:
        """Where the other verdict starts: below the threshold (-1), at it (0) or above it (1)."""
        is_count = isinstance(self.value, int)
        return 0 if is_count else (self.probe > self.threshold) - (self.probe < self.threshold)

    @property
    def point(self) -> str:
        return number(self.threshold if self.side else self.probe, [self.value])

    def sentence(self) -> str:
        gap = f"{number(self.distance)} from" if self.distance else "exactly on"
        start = f"{self.name} is {shown(self.value, [self.threshold])}, {gap} the threshold"
        where = ["at", "above", "below"][self.side]
        return f"{start}: {where} {self.point} the verdict would be {self.verdict}."

    def brief(self) -> str:
        gap = f"{number(self.distance)} away" if self.distance else "on the threshold"
        return f"{self.verdict} if {self.name} {'=><'[self.side]} {self.point} ({gap})"


def _as_read(name: Name, given: Record) -> Scalar | None:
    """Look up what a rule read. An unbounded end is on record as text."""
    value = given.get(".".join(name))
    for infinity, text in INFINITIES.items():
        if name[-1] in ENDS and value == text:
            return Unbounded(infinity)
    return value


class Replay(Scalars):
    """Evaluates on the numbers that a rule was given, with some nodes set to another value."""

    def __init__(self, given: Record, moved: dict[ast.expr, float] | None = None) -> None:
        super().__init__(lambda name: _as_read(name, given))
        self.moved = moved or {}

    def rounded(self, node: ast.expr) -> Rounded:
        is_moved = node in self.moved
        return self.with_noise(plain(self.moved[node])) if is_moved else super().rounded(node)

    def verdict(self, rule: Rule) -> str | None:
        index, holds = first_case(rule, self)
        return rule.cases[index].verdict if holds else None

    def limit(self, threshold: Threshold) -> float | None:
        value = self.evaluate(threshold.other)
        if isinstance(value, str) or not math.isfinite(value):
            return None
        return threshold.sign * value + 0


def thresholds(nodes: list[ast.expr], constants: Record) -> Iterator[Threshold]:
    for node in nodes:
        if isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.In | ast.NotIn):
            for pair in pairwise(operands(node)):
                for side, other in (pair, pair[::-1]):
                    if is_measured(side, constants) and not isinstance(side, ast.Compare):
                        yield from unwrapped(side, other)


def is_measured(node: ast.expr, constants: Record) -> bool:
    return any(name not in TRUTHS and name[0] not in constants for name in names_in(node))


def unwrapped(side: ast.expr, other: ast.expr) -> list[Threshold]:
    """`abs(x)` is compared with a limit on each side of zero."""
    quantity, signs = (operands(side)[0], (1, -1)) if function_of(side) == "abs" else (side, (1,))
    return [Threshold(ast.unparse(quantity), quantity, other, sign) for sign in signs]


class Closeness:
    def __init__(self, context: Context, rule: str) -> None:
        self.rule = context.plan.rules[rule]
        fixed = rule_constants(context, rule)
        self.constants: Record = {name: value for (name,), value in fixed.items()}
        nodes = [node for condition in self.rule.conditions for node in walk(condition)]
        self.thresholds = list(thresholds(nodes, self.constants))
        self.nodes = [(ast.unparse(node), node) for node in nodes]

    def margins(self, names: set[str]) -> dict[float, str]:
        """The fixed numbers that the rule compares these quantities with, and their names."""
        replay = Replay(self.constants)
        found = ((replay.limit(t), t) for t in self.thresholds if t.name in names)
        return {
            limit: "-" * (t.sign < 0) + ast.unparse(t.other) if names_in(t.other) else exact(limit)
            for limit, t in found
            if limit is not None
        }

    def turns(self, ruling: Ruling) -> list[Turn]:
        """For each estimate or count, the least move of one number that changes the verdict."""
        given, verdict = self.constants | ruling.given, self.rule.cases[ruling.case].verdict
        if Replay(given).verdict(self.rule) != verdict:
            return []
        tried = (turn for threshold in self.thresholds for turn in self._turns(threshold, given))
        found = (turn for turn in tried if turn.verdict != verdict)
        nearest: dict[str, Turn] = {}
        for turn in sorted(found, key=lambda turn: abs(turn.probe - turn.value)):
            owner, _, field = turn.name.rpartition(".")
            nearest.setdefault(owner if field in ENDS else turn.name, turn)
        return list(nearest.values())

    def _turns(self, threshold: Threshold, given: Record) -> Iterator[Turn]:
        replay, name, quantity = Replay(given), threshold.name, threshold.quantity
        value = given.get(name) if name_of(quantity) else replay.evaluate(quantity)
        limit = replay.limit(threshold)
        if limit is None or isinstance(value, str | bool | None) or math.isnan(value):
            return
        for probe in probes(value, limit):
            moved = [name, *pushed(name, probe, given)]
            nodes = {node: probe for text, node in self.nodes if text in moved}
            if verdict := Replay(given, nodes).verdict(self.rule):
                yield Turn(name, value, limit, probe, verdict)


def probes(value: float, limit: float) -> list[float]:
    """The threshold, and its neighbours on either side."""
    if isinstance(value, int):
        return [n for n in range(math.ceil(limit) - 1, math.floor(limit) + 2) if n >= 0]
    step = abs(limit) * 10.0 ** (2 - DIGITS) or math.ulp(0)  # any nearer is equal but for rounding
    return [limit, limit - step, limit + step]


def pushed(name: str, probe: float, given: Record) -> list[str]:
    """Both ends of an interval, if moving one to `probe` would take it past the other."""
    owner, dot, _ = name.rpartition(".")
    ends = [f"{owner}{dot}low", f"{owner}{dot}high"]
    low, high = map((given | {name: probe}).get, ends)
    crossed = isinstance(low, int | float) and isinstance(high, int | float) and low > high
    return ends if crossed else []
