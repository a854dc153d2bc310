"""The registered rules with the numbers put in."""

import ast
from collections.abc import Iterator
from copy import deepcopy

from ..spec.analysis import Analysis, Record, Ruling
from ..spec.base import Scalar
from ..spec.plan import Plan
from ..spec.questions import Case, Question
from ..spec.syntax import parse
from ..spec.uses import rules_of
from .closeness import Closeness, Replay
from .document import Block, Bullets, Paragraph, Step, Steps, cut
from .numbers import exact, named, shown
from .tables import Table

IN_FULL = 2  # a rule that was applied more often is shown once, with a table of its uses
ROWS = 200


def rule_blocks(plan: Plan, question: Question, analysis: Analysis) -> Iterator[Block]:
    applied = list(rulings(analysis))
    for name in dict.fromkeys(use.name for use in reversed(list(rules_of(question)))):
        rule = Closeness(plan, name)
        uses = [(about, ruling) for about, ruling in applied if ruling.rule == name]
        if 0 < len(uses) <= IN_FULL:
            for about, ruling in uses:
                yield from in_full(rule, about, ruling)
        else:
            yield Paragraph(f"Rule {name}. The first case that holds gives the verdict.")
            yield Steps([step(rule, case, rule.constants, "") for case in rule.rule.cases])
            yield from cut(uses_table(rule, uses), ROWS)


def rulings(analysis: Analysis) -> Iterator[tuple[str, Ruling]]:
    """Each use of a rule, and what it judged."""
    if analysis.ruling:
        yield "all strata", analysis.ruling
    for stratum in analysis.strata:
        where = named(stratum.by)
        if stratum.ruling:
            yield where, stratum.ruling
        for name, estimate in stratum.estimates.items():
            if estimate.ruling:
                yield f"{name} ({where})" if where else name, estimate.ruling


def in_full(rule: Closeness, about: str, ruling: Ruling) -> Iterator[Block]:
    applied = f", applied to {about}" if about else ""
    yield Paragraph(f"Rule {ruling.rule}{applied}. The first case that holds gives the verdict.")
    cases = rule.rule.cases
    states = ["not met"] * ruling.case + ["met"] + ["not reached"] * len(cases)
    given = rule.constants | ruling.given
    yield Steps([step(rule, c, given, state) for c, state in zip(cases, states, strict=False)])
    if turns := rule.turns(ruling):
        yield Paragraph("How close it was, moving one number at a time:")
        yield Bullets([str(turn) for turn in turns])


def step(rule: Closeness, case: Case, given: Record, state: str) -> Step:
    condition = ast.unparse(parse(case.when)) if case.when else ""
    numbers = filled_in(rule, case, given)
    return Step(
        verdict=case.verdict,
        condition=f"if {condition}" if condition else "otherwise",
        numbers="" if numbers == condition else numbers,
        state=state,
        then=case.then or "",
    )


def uses_table(rule: Closeness, uses: list[tuple[str, Ruling]]) -> Table:
    rows = []
    for about, ruling in uses:
        case = rule.rule.cases[ruling.case]
        numbers = filled_in(rule, case, rule.constants | ruling.given) or "no other case holds"
        rows.append([about, case.verdict, numbers, " ".join(map(str, rule.turns(ruling)))])
    return Table(["applied to", "verdict", "because", "how close it was"], rows).pruned()


def filled_in(rule: Closeness, case: Case, given: Record) -> str:
    if case.when is None:
        return ""
    replay = Replay(given)
    apart = [replay.limit(threshold) for _, threshold in rule.thresholds]
    values = {
        name: literal(value, exact(value) if name in rule.constants else shown(value, apart))
        for name, value in given.items()
    }
    return ast.unparse(Filler(values).visit(deepcopy(parse(case.when))))


def literal(value: Scalar | None, text: str) -> ast.expr:
    if isinstance(value, str):
        return ast.Constant(value)
    # As an operator, a minus sign gets its brackets where it needs them.
    return ast.UnaryOp(ast.USub(), ast.Name(text[1:])) if text[0] == "-" else ast.Name(text)


class Filler(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self.values = values

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.expr:
        return self.values.get(ast.unparse(node), node)

    visit_Attribute = visit_Name
