"""One question, loaded from a real registration and answered on rows that a test makes up."""

import json

import polars as pl
from prereg.engine.analysis.answer import analyse
from prereg.engine.analysis.before_lock.dry_run import dry_run
from prereg.engine.data.rows import Rows, tidy
from prereg.spec.load import load_plan
from prereg.spec.plan.cells import cells_of
from prereg.spec.results.result import CellNote

SIGN = {"cases": [{"verdict": "up", "when": "value > 0"}, {"verdict": "down"}]}


def plan_of(question, *, cells=None, questions=None, measures=("x",), labels=(), **sections):
    """The question Q on the experiment E: a table, or a program if `cells` are given."""
    program = {"kind": "command", "command": ["run"], "measures": measures, "labels": labels}
    experiment = program | {"cells": cells} if cells else {"kind": "table", "data": "d"}
    source = {} if "from" in question else {"experiment": "E"}
    others = {name: {"experiment": "E"} | each for name, each in (questions or {}).items()}
    document = {
        "format": 1,
        "version": 1,
        "title": "Synthetic",
        "known_at_lock": "Nothing.",
        "data": {"d": {"path": "d.csv"}},
        "experiments": {"E": experiment},
        "questions": others | {"Q": source | question},
    }
    return load_plan({"prereg/v1.yaml": json.dumps(document | sections).encode()})


def ask(question, columns, *, code=None, **sections):
    frame = pl.DataFrame(columns)
    return analyse(plan_of(question, **sections), "Q", lambda *_: Rows(frame), code)


def estimate(value, columns, *, code=None, **question):
    """The one estimate of the one stratum."""
    (stratum,) = ask({"estimates": {"e": value}} | question, columns, code=code).strata
    return stratum.estimates["e"]


def two_groups(value, a, b, **question):
    columns = {"g": ["a"] * len(a) + ["b"] * len(b), "x": [float(v) for v in [*a, *b]]}
    return estimate(value, columns, arms={"a": {"g": "a"}, "b": {"g": "b"}}, **question)


def measured(plan, measure, fails=lambda factors: False):
    """Rows from `measure(factors)` for each planned cell, but for those that fail."""

    def source(experiment, level, wanted):
        cells = [cell.factors for cell in cells_of(plan, experiment)]
        missing = [
            CellNote(experiment=experiment, factors=factors, state="failed", reason="It crashed")
            for factors in filter(fails, cells)
        ]
        return Rows(tidy((f, measure(f)) for f in cells if not fails(f)), missing)

    return source


def flaws(plan, columns=None):
    """The warnings of `lock`."""
    return weaknesses(plan, columns).warnings


def weaknesses(plan, columns=None):
    rows = (
        measured(plan, lambda _: [{}])
        if columns is None
        else lambda *_: Rows(pl.DataFrame(columns))
    )
    return dry_run(plan, "Q", rows)
