"""The questions, rules, experiments and data of a plan, as tables."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from ...spec.loading.inherit import OWN_KEYS
from ...spec.methods.intervals import INTERVALS, Interval
from ...spec.methods.tests import TESTS
from ...spec.model.cells import cells_of
from ...spec.model.data import Data
from ...spec.model.plan import Plan
from ...spec.model.questions import Question, Rule
from ..models.pages import model_words
from ..tables import Table, columns_of
from ..text import counted
from .document import Block, Heading, Paragraph
from .flow import sample_blocks

# A key without a label goes by its own name.
LABELS = {
    "experiment": "Experiment",
    "sample": "Sample",
    "from": "Built on",
    "rows": "Rows",
    "gate": "Tested only if",
    "where": "Rows kept",
    "by": "Strata (never pooled)",
    "arms": "Arms",
    "shared": "Controls in every stratum",
    "units": "Paired on",
    "eligible": "Eligible units",
    "equal": "Equal in the arms compared",
    "primary": "Primary estimates",
    "key_figures": "Key figures",
    "functions": "Own statistics",
    "interval": "Interval",
    "test": "Test",
    "adjust": "Adjustment for multiple tests",
    "rule": "Rule for each estimate",
    "decide": "Rule for each stratum",
    "overall": "Verdict over all strata",
    "flags": "Flags (marked and kept)",
    "tables": "Tables",
}
SEALED = "The file is sealed: it may arrive after the lock, and no other is accepted."
SHOWN_APART = ("hypothesis", "defined_in", "models", "estimates", "parts")


def entry_sections(plan: Plan, added: dict[str, list[str]]) -> Iterator[Block]:
    if questions := {name: plan.questions[name] for name in added["questions"]}:
        yield Heading("Research questions")
        yield overview(questions)
        for name, question in questions.items():
            yield from question_blocks(name, question) if question.is_defined else ()
    yield from [Heading("Samples")] if added["samples"] else []
    for name in added["samples"]:
        yield from sample_blocks(name, plan.samples[name])
    yield from [Heading("Decision rules")] if added["rules"] else []
    for name in added["rules"]:
        yield from rule_blocks(name, plan.rules[name])
    if added["constants"] or added["experiments"] or added["data"]:
        yield Heading("Fixed before any run")
    if added["constants"]:
        rows = [[name, phrase(plan.constants[name])] for name in added["constants"]]
        yield Table(["Constant", "Value"], rows)
    for name in added["experiments"]:
        yield from experiment_blocks(plan, name)
    for name in added["data"]:
        yield Heading(f"Data {name}", 3)
        yield from settings(plan.data[name])
        yield from [Paragraph(SEALED)] if plan.data[name].sha256 else []


def overview(questions: dict[str, Question]) -> Table:
    rows = [
        [
            name,
            question.hypothesis or "",
            ", ".join(question.primary),
            ", ".join(name for name in question.estimates if name not in question.primary),
            ", ".join(filter(None, [question.rule, question.decide])),
            "" if question.is_defined else f"addendum {question.defined_in}",
        ]
        for name, question in questions.items()
    ]
    others = "Other estimates" if any(q.primary for q in questions.values()) else "Estimates"
    header = ["Question", "Hypothesis", "Primary estimates", others, "Rule", "To be defined in"]
    return Table(header, rows).pruned()


def question_blocks(name: str, question: Question) -> Iterator[Block]:
    yield Heading(name, 3)
    yield Paragraph(question.hypothesis or "")
    own = analysis_of(question)
    yield Table(["Item", "Value"], [[LABELS.get(key, key), text] for key, text in own.items()])
    yield estimates(question)
    for label, part in question.parts.items():
        yield Heading(f"{name}, {'primary' if part.primary else 'secondary'} analysis {label}", 4)
        yield Paragraph(part.hypothesis or "" if part.hypothesis != question.hypothesis else "")
        its = {key: "none" for key in own if key not in OWN_KEYS} | analysis_of(part)
        if rows := [[LABELS.get(k, k), text] for k, text in its.items() if text != own.get(k)]:
            yield Paragraph(f"As {name}, except:")
            yield Table(["Item", "Value"], rows)
        yield from [estimates(part)] if part.estimates != question.estimates else []


def analysis_of(question: Question) -> dict[str, str]:
    """The question's settings in words. An interval or a test also shows its main defaults."""
    keys = written(question) | {
        key: method_of(method) for key in ("interval", "test") if (method := getattr(question, key))
    }
    items = {key: phrase(value) for key, value in keys.items() if value and key not in SHOWN_APART}
    return items | model_words(question)


def method_of(method: Any) -> dict[str, Any]:
    entry = (INTERVALS if isinstance(method, Interval) else TESTS).get(str(method.method))
    drawn = {"replicates", "seed"}.intersection(entry.keys if entry else ())
    return method.model_dump(include={"level", "alternative", *drawn, *method.model_fields_set})


def estimates(question: Question) -> Table:
    rows = []
    for name in question.by_rank():
        estimate = question.estimates[name]
        own = {} if isinstance(estimate, str) else written(estimate)
        own.pop("value", None)
        rows.append([name, question.expression_of(name), phrase(own) if own else ""])
    return Table(["Estimate", "Definition", "In place of the above"], rows).pruned()


def rule_blocks(name: str, rule: Rule) -> Iterator[Block]:
    yield Heading(f"Rule {name}", 3)
    yield Paragraph("The first case that holds gives the verdict.")
    rows = [
        [c.verdict, c.when or "otherwise", c.then or "", phrase(c.report or ""), c.publish or ""]
        for c in rule.cases
    ]
    yield Table(["Verdict", "When", "Then", "Reported with it", "Table to publish"], rows).pruned()
    if rule.examples:
        rows = [[phrase(example.given), example.verdict] for example in rule.examples]
        yield Table(["For example", "Verdict"], rows)


def experiment_blocks(plan: Plan, name: str) -> Iterator[Block]:
    experiment = plan.experiments[name]
    yield Heading(f"Experiment {name}", 3)
    yield from settings(experiment)
    yield from map(Paragraph, experiment.sentences())
    if entries := [entry for entry in written(experiment).get("cells", []) if entry]:
        size = counted(len(cells_of(plan, name)), "cell")
        yield Paragraph(f"The grid has {size}. Each row stands for all its combinations.")
        factors = columns_of(entries)
        rows = [[phrase(entry[f]) if f in entry else "" for f in factors] for entry in entries]
        yield Table(factors, rows)


def settings(entry: BaseModel) -> Iterator[Block]:
    keys = {key: value for key, value in written(entry).items() if key != "cells"}
    if isinstance(entry, Data) and entry.rows:
        keys["rows"] = " to ".join(map(str, entry.sizes()))
    idle = ["sparse"] if isinstance(entry, Data) and not entry.features else []
    yield Table(["Item", "Value"], [row for key in keys for row in setting_rows(key, keys[key])])
    defaults = {
        key: value
        for key, value in entry.model_dump(mode="json", by_alias=True).items()
        if key not in (*keys, *idle) and isinstance(value, str | int | float)
    }
    yield Paragraph(f"By default: {phrase(defaults)}." if defaults else "")


def setting_rows(key: str, value: Any) -> list[list[str]]:
    """Each model or monitor gets a row of its own."""
    if isinstance(value, dict) and value and all(isinstance(v, dict) for v in value.values()):
        return [[f"{key}: {name}", phrase(inner)] for name, inner in value.items()]
    return [[key, phrase(value)]]


def written(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


def phrase(value: Any, nested: bool = False) -> str:
    if isinstance(value, dict | list) and value:
        if isinstance(value, dict):
            text = "; ".join(f"{key}: {phrase(item, True)}" for key, item in value.items())
        else:
            text = ", ".join(phrase(item, True) for item in value)
        return f"({text})" if nested else text
    if value is None or isinstance(value, dict | list):
        return "none"
    return value if isinstance(value, str) else json.dumps(value)
