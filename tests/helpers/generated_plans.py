"""Generate synthetic studies that use an awkward column, and edits that must not matter to them.

A plan is written with `@c` for the awkward column, `@twin` for a second one of its kind, and
`@row`, `@g` and `@y` for plain ones. The names are filled in last, so an edit can choose others.
"""

import csv
import io
import json
import random
import re
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
import pyreadstat

ROWS = 24
ROW_KEYS = ["steps", "where", "eligible", "by", "units"]  # those of a question that choose its rows
NAMES = {"row": "col_a", "g": "col_b", "y": "col_c", "c": "col_d", "twin": "col_e"}
OTHER_NAMES = ["participant_id", "subject_id", "patient_id", "start_date", "is_done", "zip_code"]


@dataclass(frozen=True)
class Kind:
    """The cells of a column, and a number and a word that a plan might compare them with."""

    cells: list
    number: float
    word: str
    labels: dict | None = None  # value labels, which make the file one of SPSS


KINDS = {
    "padded": Kind(["08", "09", "10", "13"], 9, "09"),
    "long ids": Kind([f"12345678901234567{i}" for i in range(4)], 1, "123456789012345671"),
    "versions": Kind(["1.1", "1.10", "1.2"], 1.2, "1.10"),
    "whole": Kind(["1", "2", "5"], 2, "2"),
    "0 and 1": Kind(["0", "1"], 1, "1"),
    "yes and no": Kind(["yes", "no"], 1, "yes"),
    "true and false": Kind(["TRUE", "FALSE", ""], 0, "TRUE"),
    "days": Kind(["2022-01-09", "2022-01-10", "2022-03-01"], 1, "2022-01-10"),
    "days, day first": Kind(["31/01/2022", "02/02/2022", "01/03/2022"], 1, "2022-02-02"),
    "times": Kind(["2022-01-09 09:30", "2022-01-09 14:00", "2022-02-01 00:00"], 1, "2022-01-09"),
    "numbers and NA": Kind(["1.5", "2", "4", "NA"], 2, "NA"),
    "words and NA": Kind(["north", "south", "NA"], 1, "NA"),
    "countries": Kind(["DE", "FR", "NA"], 1, "NA"),
    "words": Kind(["low", "fair", "high"], 1, "low"),
    "one each": Kind([f"p{i}" for i in range(ROWS // 2)], 1, "p1"),
    "labelled": Kind([1, 2, 3], 2, "Drug", {1: "Placebo", 2: "Drug", 3: "Therapy"}),
    "partly labelled": Kind([1, 2, 3], 2, "Never", {1: "Never", 3: "Always"}),
}


def estimate(value, **keys):
    return {"estimates": {"gain": value}} | keys


def with_test(value="mean(@y)", **keys):
    return estimate(value, interval={"method": "t"}, test={"method": "t"}, rule="shown") | keys


def model(formula, value="coef(fit, '@g[b]')", method="linear", **keys):
    fit = {"method": method, "formula": formula} | keys
    test = {} if value.startswith("anova") else {"test": {"method": "wald"}}
    return estimate(value, models={"fit": fit}, rule="shown") | test


def uses(kind):
    """List the ways to use the column: the keys of a question, with the `steps` of its sample."""
    word, number = repr(kind.word), kind.number
    arms = {"a": {"@g": "a"}, "b": {"@g": "b"}}
    difference = "mean(a.@y) - mean(b.@y)"
    resampled = {"method": "bootstrap", "replicates": 200}
    labels = list(kind.labels.values()) if kind.labels else [cell for cell in kind.cells if cell]
    scores = {label: place for place, label in enumerate(labels)}
    return [
        with_test("mean(@c)"),
        with_test("mean(@c - @twin)"),
        estimate("count(@c)"),
        estimate("mean(undefined(@c))"),
        estimate(f"mean(@c == {word})"),
        estimate("spearman(@c, @y)"),
        estimate("kappa(@c, @twin)"),
        estimate("mean(mean(@y, per=@c))"),
        estimate("mean(@y)", interval=resampled | {"cluster": "@c"}),
        with_test(by=["@c"]),
        with_test(units=["@row", "@c"]),
        with_test(where=f"@c != {word}"),
        with_test(where=f"@c >= {word}"),
        with_test(where=f"@c >= {number}"),
        with_test(where="not undefined(@c)"),
        with_test(eligible=f"@c == {number}"),
        with_test(flags={"odd": f"@c == {word}"}),
        with_test("mean(a.@y)", arms={"a": {"@c": kind.word}}),
        with_test("mean(a.@y)", arms={"a": {"@c": number}}),
        with_test(difference, arms=arms, by=["@c"]),
        # Too few rows for any p below 0.05, which `lock` warns of.
        estimate("mean(@y)", test={"method": "wilcoxon"}, rule="shown", where="@row < 4"),
        model("@y ~ @g + @c"),
        model("@y ~ @g + @c", "anova(fit, '@c')"),
        model("@y ~ @g * @c", "anova(fit, '@g')"),
        model("@y ~ @g + @c", levels={"@c": labels}),
        model("@y ~ @g", errors="cluster", cluster="@c"),
        model("@y ~ @g + (1 | @c)"),
        model("@c ~ @g"),
        model("@c ~ @g", method="logistic"),
        with_test(steps=[{"keep": f"@c != {word}"}]),
        with_test(steps=[{"keep": f"@c >= {number}"}]),
        with_test(steps=[{"first": 9, "by": ["@c"]}]),
        with_test(steps=[{"first": 2, "per": ["@c"]}]),
        with_test("mean(@c)", steps=[{"recode": ["@c"], "values": scores}]),
        with_test("mean(made)", steps=[{"add": {"made": "@y - mean(@y, per=@c) + @row"}}]),
        with_test(by=["made"], steps=[{"add": {"made": "@c"}}]),
        model("@y ~ @g + made") | {"steps": [{"add": {"made": "@c"}}]},
        with_test("mean(made)", steps=[{"summarise": {"made": "mean(@y)"}, "by": ["@c"]}]),
        estimate(
            "count(@y)", by=["made"], steps=[{"stack": ["@c", "@twin"], "into": ["k", "made"]}]
        ),
    ]


@dataclass(frozen=True)
class Study:
    kind: Kind
    seed: int  # of the rows
    question: dict  # Q, whose `gain` is compared
    stated_type: str | None = None  # of the awkward columns, under `dialect.types`
    person: str | None = None
    others: dict = field(default_factory=dict)  # more questions
    later_cases: list = field(default_factory=list)
    names: dict = field(default_factory=lambda: NAMES)
    is_respelled: bool = False  # the file has `ColA` where the plan has `col_a`

    def plan(self):
        data = {"path": self.path}
        if self.person:
            data["person"] = self.person
        if self.stated_type:
            data["dialect"] = {"types": dict.fromkeys(["@c", "@twin"], self.stated_type)}
        questions, samples = deepcopy({"Q": self.question} | self.others), {}
        for name, question in questions.items():
            question["hypothesis"] = "Synthetic."
            if "steps" in question:
                question["sample"] = f"of_{name}"
                samples[f"of_{name}"] = {"experiment": "E", "steps": question.pop("steps")}
            else:
                question["experiment"] = "E"
        cases = [{"verdict": "yes", "when": "p < 0.05"}, *self.later_cases, {"verdict": "no"}]
        document = {
            "format": 1,
            "version": 1,
            "title": "Synthetic",
            "known_at_lock": "Nothing.",
            "data": {"d": data},
            "experiments": {"E": {"kind": "table", "data": "d"}},
            "samples": samples,
            "rules": {"shown": {"cases": cases}},
            "questions": questions,
        }
        return re.sub(r"@([a-z]+)", lambda found: self.names[found[1]], json.dumps(document))

    @property
    def path(self):
        return "d.sav" if self.kind.labels else "d.csv"

    def columns(self):
        draw = random.Random(self.seed)
        cells = (self.kind.cells * ROWS)[:ROWS]
        columns = {
            "row": list(range(ROWS)),
            "g": ["a", "b"] * (ROWS // 2),
            "y": [round(draw.gauss(0.4, 1), 2) for _ in range(ROWS)],
            "c": draw.sample(cells, ROWS),
            "twin": draw.sample(cells, ROWS),
        }
        return {self.header(role): values for role, values in columns.items()}

    def header(self, role):
        name = self.names[role]
        return name.title().replace("_", "") if self.is_respelled else name

    def write(self, folder: Path):
        (folder / "prereg").mkdir(parents=True)
        (folder / "prereg/v1.yaml").write_text(self.plan())
        (folder / "own.py").write_text("def same(rows):\n    return rows\n")
        columns = self.columns()
        if self.kind.labels:
            labels = {self.header(role): self.kind.labels for role in ("c", "twin")}
            path = str(folder / self.path)
            pyreadstat.write_sav(pd.DataFrame(columns), path, variable_value_labels=labels)
        else:
            text = io.StringIO()
            csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
            (folder / self.path).write_text(text.getvalue(), newline="")

    def asking(self, **keys):
        return replace(self, question=self.question | keys)

    def with_plain_question(self):
        """Put a question that nothing can be wrong with in the place of Q."""
        return replace(self, question=with_test())


def study_from(draw):
    kind = draw.choice(list(KINDS.values()))
    stated_type = draw.choice([None, None, None, None, "text", "number"])
    question = draw.choice(uses(kind))
    return Study(
        kind,
        draw.randrange(1000),
        question,
        stated_type,
        draw.choice([None, None, "none", "@row", "@c"]),
        is_respelled=draw.random() < 0.3,
    )


# Each edit takes a study and a source of random choices, and gives the edited study.


def another_estimate(study, draw):
    word = repr(study.kind.word)
    values = ["mean(@c)", "max(@c)", "count(@c)", f"mean(@c == {word})", "mean(mean(@y, per=@c))"]
    value = draw.choice(values)
    if "arms" in study.question:
        value = re.sub(r"(?<!per=)@", "a.@", value)
    other = {"value": value, "interval": None, "test": None, "rule": None}
    return study.asking(estimates=study.question["estimates"] | {"other": other})


def another_question(study, draw):
    return replace(study, others={"Other": draw.choice(uses(study.kind))})


def another_part(study, draw):
    keys = ["arms", "models", "interval", "test", "rule", "by", "where", "eligible", "flags"]
    part = draw.choice([use for use in uses(study.kind) if "steps" not in use])
    return study.asking(parts={"other": dict.fromkeys(keys) | part})


def a_later_case(study, draw):
    condition = draw.choice(["p > 0.5", "p < 0.2", "p >= 0.9", "value > 100"])
    return replace(study, later_cases=[{"verdict": "no", "when": condition}])


def always_true(study, draw):
    word, number = repr(study.kind.word), study.kind.number
    either = draw.choice(
        ["not undefined(@c)", f"@c == {word} or @c != {word}", f"@c < {number} or @c >= {number}"]
    )
    return f"undefined(@c) or {either}"


def a_where_that_keeps_all(study, draw):
    condition = always_true(study, draw)
    if "where" in study.question:
        condition = f"({study.question['where']}) and ({condition})"
    return study.asking(where=condition)


def a_step_that_changes_nothing(study, draw):
    step = draw.choice(
        [
            {"keep": always_true(study, draw)},
            {"first": ROWS},
            {"first": ROWS, "by": ["@c"]},
            {"add": {"@c": "@c", "@y": "@y"}},
            {"add": {"spare": "@c + 1"}},
            {"add": {"spare": "mean(@y, per=@c)"}},
        ]
    )
    return study.asking(steps=[step, *study.question.get("steps", [])])


def a_function_that_returns_its_input(study, draw):
    steps = list(study.question.get("steps", []))
    steps.insert(draw.randint(0, len(steps)), {"function": "own.py:same"})
    return study.asking(steps=steps)


def other_names(study, draw):
    return replace(study, names=dict(zip(NAMES, draw.sample(OTHER_NAMES, len(NAMES)), strict=True)))
