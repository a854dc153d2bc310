"""A model's formula in R's notation, expanded into terms. It is parsed here and never run."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ...spelling import name_key
from ..syntax import MAX_LENGTH, BadExpression, spelled

MAX_TERMS, MAX_BRACKETS = 500, 20
INTERCEPT = "intercept"
_NAME = r"`[^`]+`|[^\W\d][\w.]*"
_TOKEN = re.compile(rf"{_NAME}|[\d.]+|\|\||\S")
_PART = re.compile(r"\s*(`[^`]+`|[^\[\]:`]+?)\s*(?:\[(.*?)\])?\s*(?::|$)", re.DOTALL)

Term = tuple[str, ...]  # the columns that are multiplied; none for the intercept
Parts = tuple[tuple[str, str | None], ...]  # a coefficient: each column, with its level
_ADD = "Make the column in a sample with `add`; for categories, use `levels`."
_INSTEAD = {  # of R's functions that make no column
    "Surv": "Write the time alone, and give the model its `event`.",
    "strata": "Name that column under the model's `within`.",
    "cluster": "Give the model `errors: cluster` and its `cluster`.",
    "offset": "Name that column under the model's `offset`.",
    "cbind": "Write the successes alone, and name the column of all trials under `out_of`.",
    "Error": "Use `method: repeated_anova`, and list the within-person factors under `repeated`.",
    "us": "Use `method: mmrm`, and list the visit's column under `repeated`.",
    "cs": "For compound symmetry, give a `linear` model or a `fallback` the term (1 | person).",
    **dict.fromkeys(
        ["ar1", "ar1h", "csh", "toep", "toeph", "ad", "adh"],
        "`method: mmrm`, with `repeated`, has an unstructured covariance and no other.",
    ),
}


class RandomTerm(NamedTuple):
    """`(terms | group)`. Its effects are correlated."""

    terms: tuple[Term, ...]
    group: Term


class Formula(NamedTuple):
    outcome: str
    terms: tuple[Term, ...]  # in R's order: the intercept, main effects, then interactions
    random: tuple[RandomTerm, ...]

    @property
    def fixed(self) -> list[str]:
        return _columns(self.terms)

    @property
    def predictors(self) -> list[str]:
        return _columns([*self.terms, *(term for each in self.random for term in each.terms)])

    @property
    def groups(self) -> list[str]:
        return _columns(each.group for each in self.random)

    @property
    def columns(self) -> list[str]:
        return _columns([(self.outcome, *self.predictors, *self.groups)])

    def predictor(self, written: str) -> str | None:
        """Find the fixed column that a name means. Of `x` and `X`, each means itself."""
        alike = [name for name in self.fixed if name_key(name) == name_key(written)]
        spellings = (spelled(written), written.removesuffix("_"))
        exact = [name for name in alike if spelled(name) in spellings]
        if exact:
            return exact[0]
        return alike[0] if len(alike) == 1 else None

    def respelt(self, parts: Parts) -> Parts:
        """Name a coefficient's columns as the formula does."""
        return tuple((self.predictor(name) or name, level) for name, level in parts)

    def term(self, columns: Iterable[str]) -> Term | None:
        """The term of these columns, in whichever order."""
        wanted = sorted(self.predictor(name) or name for name in columns)
        return next((each for each in self.terms if sorted(each) == wanted), None)


def _columns(terms: Iterable[Term]) -> list[str]:
    return list(dict.fromkeys(column for term in terms for column in term))


def term_name(term: Term) -> str:
    return ":".join(term) or INTERCEPT


def coefficient_name(parts: Parts) -> str:
    return term_name(tuple(name if level is None else f"{name}[{level}]" for name, level in parts))


def parts_of(coefficient: str) -> Parts:
    """`a[x]:b` is (("a", "x"), ("b", None))."""
    found = list(_PART.finditer(coefficient))
    if not found or "".join(each[0] for each in found) != coefficient:
        raise BadExpression(f"Cannot read the term '{coefficient}'. Write it as 'a[level]:b'.")
    parts = tuple((each[1].strip("`"), each[2]) for each in found)
    return () if parts == ((INTERCEPT, None),) else parts


def label(level: object) -> str:
    """A level as a coefficient's name holds it."""
    if isinstance(level, bool):
        return str(level).lower()
    return repr(level + 0.0).removesuffix(".0") if isinstance(level, float) else str(level)


@lru_cache(maxsize=8192)
def parse_formula(text: str) -> Formula:
    if len(text) > MAX_LENGTH:
        raise BadExpression(f"A formula holds at most {MAX_LENGTH:,} characters.")
    return _Parser(text).formula()


class _Parser:
    """By rising precedence: `+ -`, then `* /`, then `:`."""

    def __init__(self, text: str) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(text))]
        self.names = list(dict.fromkeys(each.strip("`") for each in reversed(self.tokens)))
        self.random: list[RandomTerm] = []
        self.depth = 0

    def takes(self, *tokens: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in tokens else None

    def formula(self) -> Formula:
        outcome = self.name()
        if not self.takes("~"):
            raise BadExpression("A formula is one column, `~`, and the terms: y ~ a + b.")
        terms = self.ordered(self.sum([()]))
        if self.tokens[-1]:
            raise self.unexpected()
        return Formula(outcome, terms, tuple(dict.fromkeys(self.random)))

    def sum(self, terms: list[Term]) -> list[Term]:
        sign = self.takes("+", "-") or "+"
        while sign:
            is_zero, count = self.takes("0"), len(self.random)
            found = [()] if is_zero else self.product()
            if sign == "-" and len(self.random) > count:
                raise BadExpression("A random term cannot be taken away. Leave it out.")
            is_added = (sign == "+") != bool(is_zero)
            terms = self.distinct(terms + found) if is_added else _without(terms, found)
            sign = self.takes("+", "-")
        return terms

    def product(self) -> list[Term]:
        count, terms = len(self.random), self.interaction()
        while operator := self.takes("*", "/"):
            right = self.interaction()
            left = terms if operator == "*" else [tuple(_columns(terms))]
            alone = right if operator == "*" else []
            terms = self.distinct([*terms, *alone, *self.crossed(left, right, count)])
        return terms

    def interaction(self) -> list[Term]:
        count, terms = len(self.random), self.atom()
        while self.takes(":"):
            terms = self.distinct(self.crossed(terms, self.atom(), count))
        return terms

    def crossed(self, left: list[Term], right: list[Term], count: int) -> list[Term]:
        if len(self.random) > count:
            raise BadExpression("A random term is only added: y ~ a + (1 | g).")
        return [a + b for a in left for b in right]

    def atom(self) -> list[Term]:
        if self.takes("1"):
            return [()]
        if not self.takes("("):
            return [(self.name(),)]
        self.depth += 1
        if self.depth > MAX_BRACKETS:
            raise BadExpression(f"A formula nests at most {MAX_BRACKETS} brackets.")
        terms = self.random_term() if self.is_random() else self.sum([])
        if not self.takes(")"):
            raise self.unexpected()
        self.depth -= 1
        return terms

    def is_random(self) -> bool:
        """Whether the bracket that was just opened holds a bar."""
        depth = 0
        for token in reversed(self.tokens):
            depth += (token == "(") - (token == ")")
            if depth < 0 or (not depth and token in ("|", "||")):
                return not depth
        return False

    def random_term(self) -> list[Term]:
        count, terms = len(self.random), self.ordered(self.sum([()]))
        if not (bar := self.takes("|", "||")):
            raise self.unexpected()
        groups = self.product()
        if not terms or not groups or () in groups or len(self.random) > count:
            raise BadExpression("Write a random term as (1 | g), (1 + x | g) or (0 + x | g).")
        blocks = [terms] if bar == "|" else [(term,) for term in terms]
        self.random += [RandomTerm(block, group) for group in groups for block in blocks]
        return []

    def name(self) -> str:
        if not re.fullmatch(_NAME, self.tokens[-1]):
            raise self.unexpected()
        name = self.tokens.pop().strip("`")
        if self.tokens[-1] == "(":
            raise BadExpression(
                f"A formula calls no function, and this has {name}(). " + _INSTEAD.get(name, _ADD)
            )
        if name == INTERCEPT:
            raise BadExpression("Write 1 for the intercept, and rename a column of that name.")
        return name

    def unexpected(self) -> BadExpression:
        found = f"has '{self.tokens[-1]}' out of place" if self.tokens[-1] else "ends too soon"
        return BadExpression(
            f"The formula {found}. It holds column names, + - * : /, 1, 0 and (x | g)."
        )

    def distinct(self, terms: list[Term]) -> list[Term]:
        found = dict.fromkeys(tuple(sorted(set(term), key=self.names.index)) for term in terms)
        if len(found) > MAX_TERMS:
            raise BadExpression(f"A formula expands to at most {MAX_TERMS} terms.")
        return list(found)

    def ordered(self, terms: list[Term]) -> tuple[Term, ...]:
        return tuple(sorted(terms, key=len))


def _without(terms: list[Term], others: list[Term]) -> list[Term]:
    return [term for term in terms if term not in others]
