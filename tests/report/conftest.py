"""Studies that are locked and run once, and read by many tests."""

import json

import numpy as np
import polars as pl
import pytest
from support import Repo, shared

HOSTILE = "<script>alert(1)</script> [bold]x[/] $a^b$ **b** \\end{x} | \x1b[2J &amp; 日本"
UNITS = [
    "=1+1",
    "@SUM(A1)",
    "<img src=x onerror=alert(1)>",
    "$\\frac$",
    "[a](b)",
    "-2+3",
    "w" * 200,
    "u7",
]


def started(path, plan, files):
    plan = {"format": 1, "version": 1, "title": "Synthetic", "known_at_lock": "Nothing."} | plan
    repo = Repo.create(path, {"prereg/v1.yaml": json.dumps(plan, indent=1), **files})
    repo.prereg("lock", "--yes")
    repo.ran = repo.prereg("run", "--all")
    return repo


@pytest.fixture(scope="session")
def stability(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("stability"), copy=shared("examples/stability"))
    repo.prereg("lock", "--yes")
    repo.ran = repo.prereg("run", "--all")
    return repo


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """Markup of every kind, wherever a plan or a table can hold text."""
    a = [1.0, 2, 3, 4, 5, 6, 7, 8]
    table = pl.DataFrame(
        {"unit": UNITS, "site": "$x_$ <b>", "a": a, "b": [2.5, 2.25, 5, 4.5, 7, 6.5, 9, None]}
    ).with_columns(secret=pl.lit("SECRET"))
    cases = [
        {"verdict": "yes", "when": "gain.low > margin", "then": HOSTILE, "publish": "bands"},
        {"verdict": "no", "publish": "withheld"},
    ]
    question = {
        "hypothesis": HOSTILE,
        "experiment": "E",
        "by": ["site"],
        "units": ["unit"],
        "eligible": "not undefined(b)",
        "estimates": {"gain": "mean(b - a)"},
        "interval": {"method": "t"},
        "flags": {"large": "b > 8"},
        "tables": {
            "bands": {"best": "min(rank(a), rank(b))", "worst": "max(rank(a), rank(b))"},
            "withheld": {"hidden": "a * 1234.5"},
            "always": {"change": "a - b"},
        },
        "decide": "support",
    }
    plan = {
        "title": HOSTILE,
        "known_at_lock": HOSTILE,
        "known_limits": [HOSTILE],
        "constants": {"margin": 0.25},
        "data": {"d": {"path": "d.csv"}},
        "experiments": {"E": {"kind": "table", "data": "d"}},
        "rules": {"support": {"cases": cases}},
        "questions": {"Q": question},
    }
    return started(tmp_path_factory.mktemp("hostile"), plan, {"d.csv": table.write_csv().encode()})


@pytest.fixture(scope="session")
def temporal(tmp_path_factory):
    """A synthetic stream whose features drift, under periodic and monitored retraining."""
    rng, day = np.random.default_rng(0), np.arange(1600) * 56 // 1600
    label = (rng.random(len(day)) < 0.3).astype(int)
    stream = pl.DataFrame(
        {"t": np.datetime64("2020-01-06") + day, "y": label}
        | {f"x{i}": rng.normal(size=len(day)) + 1.5 * label + i * day / 25 for i in range(2)}
    )
    data = {
        "path": "s.csv",
        "time": "t",
        "label": {"column": "y", "positive": 1},
        "features": ["x0", "x1"],
        "slots": {"every": "1 week", "start": "2020-01-06", "end": "2020-03-02"},
        "windows": {"train": 2, "test": 5, "stride": 1},
    }
    grid = {
        "kind": "temporal",
        "data": ["s"],
        "min_positives": 5,
        "threshold": 0.5,
        "workers": 1,
        "models": {"lr": {"class": "sklearn.linear_model.LogisticRegression"}},
        "cells": [
            {
                "policy": "periodic",
                "period": 2,
                "delay": [0, 1],
                "budget": [10, 50],
                "seed": [0, 1],
            },
            {"policy": "periodic", "period": 2, "delay": 0, "budget": 10, "seed": 2},
        ],
    }
    labels = {"delay": 0, "budget": 50, "reserved": 0.2, "seed": 0}
    watched = {
        "like": "grid",
        "holdout": 0.25,
        "buffer": 100,
        "min_per_class": 5,
        "alarms": {"alpha": 0.05, "min_gap": 2},
        "monitors": {"ks": {"method": "ks", "sample": 100, "features": 2}},
        "cells": [{"policy": ["never", "monitor"], "monitor": "ks"} | labels],
    }
    cases = [{"verdict": "found", "when": "low > 0"}, {"verdict": "small", "when": "high < margin"}]
    common = {"by": ["data", "model"], "interval": {"method": "t"}, "rule": "effect"}
    questions = {
        "labels": {
            "experiment": "grid",
            "units": ["window", "seed"],
            "arms": {
                "soon": {"delay": 0, "budget": 50},
                "late": {"delay": 1, "budget": 50},
            },
            "estimates": {"lag": "mean(soon.aut - late.aut)"},
        },
        "alarms": {
            "experiment": "watched",
            "units": ["window"],
            "arms": {"idle": {"policy": "never"}, "alert": {"policy": "monitor"}},
            "estimates": {"gain": "mean(alert.aut - idle.aut)"},
        },
    }
    plan = {
        "constants": {"margin": 0.01},
        "data": {"s": data},
        "experiments": {"grid": grid, "watched": watched},
        "rules": {"effect": {"cases": [*cases, {"verdict": "open"}]}},
        "questions": {name: common | question for name, question in questions.items()},
    }
    decision = {
        "id": "ADR-0001",
        "title": "A hold-out changes the first model",
        "status": "accepted",
        "date": "2026-01-01",
        "context": "Only one experiment has a hold-out.",
        "options": {"A": "Keep them apart."},
        "choice": "A",
        "incomparable": ["grid", "watched"],
    }
    files = {
        "s.csv": stream.write_csv().encode(),
        "prereg/decisions/ADR-0001.yaml": json.dumps(decision),
    }
    return started(tmp_path_factory.mktemp("temporal"), plan, files)
