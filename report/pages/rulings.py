"""The registered rules with the numbers put in."""

import ast
from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

from ...spec.base import Scalar
from ...spec.compiled.names import Context
from ...spec.compiled.uses import rules_of
from ...spec.plan.questions import Case
from ...spec.results.analysis import INFINITIES, Analysis, Record, Ruling
from ..closeness import Closeness, Replay
from ..documents.blocks import Block, Bullets, Paragraph, Step, Steps, cut
from ..numbers import exact, named, shown
from ..tables import Table, columns_of

IN_FULL = 2  # a rule that was applied more often is shown once, with a table of its uses
ROWS = 200


class Application(NamedTuple):
    by: Record
    subject: str  # an estimate; nothing where the stratum itself was judged
    ruling: Ruling


def rule_blocks(context: Context, analysis: Analysis) -> Iterator[Block]:
    primary = context.question.primary
    applied = sorted(rulings(analysis), key=lambda use: use.subject not in primary)
    quoted = {use.name for use in rules_of(context.parent)} if context.parent else set()
    for name in dict.fromkeys(use.name for use in reversed(list(rules_of(context.question)))):
        rule = Closeness(context, name)
        uses = [use for use in applied if use.ruling.rule == name]
        if 0 < len(uses) <= IN_FULL:
            for use in uses:
                about = ", ".join(filter(None, [use.subject, named(use.by)]))
                yield from in_full(rule, about, use.ruling)
            continue
        if name in quoted:
            yield Paragraph(f"Rule {name}, as above.")
        else:
            yield Paragraph(f"Rule {name}. The first case that holds gives the verdict.")
            yield Steps([step(rule, case, rule.constants, "") for case in rule.rule.cases])
        yield from cut(uses_table(rule, uses[:ROWS]), ROWS, len(uses))


def rulings(analysis: Analysis) -> Iterator[Application]:
    if analysis.ruling:
        yield Application({}, "all strata", analysis.ruling)
    for stratum in analysis.strata:
        judged = [("", stratum), *stratum.estimates.items()]
        yield from (Application(stratum.by, name, e.ruling) for name, e in judged if e.ruling)


def in_full(rule: Closeness, about: str, ruling: Ruling) -> Iterator[Block]:
    applied = f", applied to {about}" if about else ""
    yield Paragraph(f"Rule {ruling.rule}{applied}. The first case that holds gives the verdict.")
    cases = rule.rule.cases
    states = ["not met"] * ruling.case + ["met"] + ["not reached"] * len(cases)
    given = rule.constants | ruling.given
    yield Steps([step(rule, c, given, state) for c, state in zip(cases, states, strict=False)])
    if turns := rule.turns(ruling):
        yield Paragraph("How close it was, moving one number at a time:")
        yield Bullets([turn.sentence() for turn in turns])


def step(rule: Closeness, case: Case, given: Record, state: str) -> Step:
    condition = ast.unparse(case.condition) if case.condition else ""
    numbers = filled_in(rule, case, given)
    return Step(
        verdict=case.verdict,
        condition=f"if {condition}" if condition else "otherwise",
        numbers="" if numbers == condition else numbers,
        state=state,
        then=" ".join(filter(None, [case.then, *reports(case)])),
    )


def reports(case: Case) -> list[str]:
    return [f"Report {name} = {text}." for name, text in case.report.items()]


def uses_table(rule: Closeness, uses: list[Application]) -> Table:
    rows, factors = [], columns_of([use.by for use in uses])
    for by, subject, ruling in uses:
        case = rule.rule.cases[ruling.case]
        numbers = filled_in(rule, case, rule.constants | ruling.given) or "no other case holds"
        nearest = "; ".join(turn.brief() for turn in rule.turns(ruling))
        keys = [exact(by.get(factor)) for factor in factors]
        rows.append([*keys, subject, case.verdict, numbers, nearest])
    header = [*factors, "estimate", "verdict", "because", "nearest other"]
    return Table(header, rows, len(factors) + 1).pruned()


def filled_in(rule: Closeness, case: Case, given: Record) -> str:
    if case.condition is None:
        return ""
    replay = Replay(given)
    apart = [replay.limit(threshold) for threshold in rule.thresholds]
    values = {
        name: literal(value, exact(value) if name in rule.constants else shown(value, apart))
        for name, value in given.items()
    }
    return ast.unparse(Filler(values).visit(deepcopy(case.condition)))


def literal(value: Scalar | None, text: str) -> ast.expr:
    if isinstance(value, str) and value not in INFINITIES.values():
        return ast.Constant(value)
    # As an operator, a minus sign gets its brackets where it needs them.
    return ast.UnaryOp(ast.USub(), ast.Name(text[1:])) if text[0] == "-" else ast.Name(text)


class Filler(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self.values = values

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.expr:
        return self.values.get(ast.unparse(node), node)

    visit_Attribute = visit_Name
