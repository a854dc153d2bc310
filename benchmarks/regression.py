"""Speed of models, on synthetic data: python benchmarks/regression.py

The comparisons with R need Rscript, with lmerTest, survival, ordinal and mmrm.
"""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.formula.api as smf
from prereg.engine.analysis.answer import analyse
from prereg.engine.data.rows import Rows
from prereg.spec.load import load_plan
from processes import PREREG, call

REPLICATES, LOOPED, ROWS = 10_000, 300, 300
MIXED = "y ~ a + (1 + a | person) + (1 | item)"
LME4 = f"""suppressMessages(library(lmerTest)); d <- read.csv("d.csv")
cat(sum(system.time(m <- lme4::lmer({MIXED}, d))[1:2]), coef(summary(lmer({MIXED}, d)))[2, 1:3])"""
IN_R = """library(survival); d <- read.csv("d.csv"); fit <- function() %s ~ a + x + z, data = d)
seconds <- min(replicate(5, sum(system.time(fit())[1:2])))
cat(seconds, format(c(coef(m <- fit())["anew"], sqrt(vcov(m)["anew", "anew"])), digits = 12))"""

MMRM = """suppressMessages(library(mmrm)); d <- read.csv("d.csv", stringsAsFactors = TRUE)
fit <- function() summary(mmrm(y ~ x + a * visit + us(visit | person), d))
seconds <- min(replicate(3, sum(system.time(fit())[1:2])))
cat(seconds, format(coef(fit())["anew", 1:3], digits = 12))"""


def plan_text(method, formula, person=None, **settings):
    question = {
        "experiment": "E",
        "models": {"m": {"method": method, "formula": formula}},
        "estimates": {"e": "coef(m, 'a[new]')"},
    }
    return json.dumps(
        {"format": 1, "version": 1, "title": "Synthetic benchmark", "known_at_lock": "Nothing."}
        | {"data": {"d": {"path": "d.csv", "person": person}}}
        | {"experiments": {"E": {"kind": "table", "data": "d"}}}
        | {"questions": {"Q": question | settings}}
    )


def timed(text, frame):
    plan, start = load_plan({"prereg/v1.yaml": text.encode()}), time.process_time()
    analysis = analyse(plan, "Q", lambda *_: Rows(frame), None)
    return time.process_time() - start, analysis.strata[0].estimates["e"]


def refits(method, outcome, fit):
    generator = np.random.default_rng(1)
    a, (x, z, noise) = generator.random(ROWS) < 0.5, generator.normal(size=(3, ROWS))
    y = 0.3 * a + 0.5 * x + noise
    frame = pl.DataFrame({"a": np.where(a, "new", "care"), "x": x, "z": z, "y": y, "b": y > 0})
    frame, formula = frame.cast({"b": int}), f"{outcome} ~ a + x + z"
    timed(plan_text(method, formula), frame)  # imports
    table, start = pd.DataFrame(frame.to_dict(as_series=False)), time.process_time()
    for _ in range(LOOPED):
        fit(formula, table.iloc[generator.integers(0, ROWS, ROWS)])
    loop = (time.process_time() - start) * REPLICATES / LOOPED
    for key, settings in (
        ("interval", {"method": "bootstrap"}),
        ("test", {"method": "permutation", "shuffle": "a"}),
    ):
        ours, found = timed(plan_text(method, formula, **{key: settings}), frame)
        assert found.reason is None, found.reason
        print(
            f"{method}, {REPLICATES:,} refits by {settings['method']}: {ours:.2f} s; a statsmodels "
            f"formula loop {loop:.0f} s (scaled from {LOOPED}); {loop / ours:.0f} times as fast"
        )


def crossed(people=500, items=100):
    generator = np.random.default_rng(2)
    person, item = np.divmod(np.arange(people * items), items)
    a, own = generator.random(len(item)) < 0.5, generator.normal(size=(3, people))
    y = own[0, person] + (0.1 + 0.4 * own[1, person]) * a + 0.6 * own[2, item]
    y += generator.normal(size=len(y))
    return pl.DataFrame({"person": person, "item": item, "a": np.where(a, "new", "care"), "y": y})


def mixed(folder):
    frame, text = crossed(), plan_text("linear", MIXED, test={"method": "wald"})
    timed(text, crossed(20, 10))  # imports
    ours, found = timed(text, frame)
    print(f"crossed model on {frame.height:,} rows, with Satterthwaite's df: {ours:.2f} s")
    print(f"  value, se and df: {found.value:.6f} {found.se:.6f} {found.df:.2f}")
    frame.write_csv(folder / "d.csv")
    if shutil.which("Rscript"):
        seconds, *figures = subprocess.check_output(["Rscript", "-e", LME4], cwd=folder).split()
        print(f"  lme4, the fit alone: {float(seconds):.2f} s; lmerTest: {[*map(float, figures)]}")
    (folder / "prereg").mkdir()
    (folder / "prereg/v1.yaml").write_text(text)
    for command in (["init", "-q"], ["add", "-A"]):
        call(folder, "git", *command)
    call(folder, PREREG, "lock", "--yes")
    seconds, peak = call(folder, PREREG, "run", "Q")
    print(f"  all of `prereg run`: {seconds:.1f} s, at most {peak:.0f} MiB")


def likelihood(folder, method, rows, levels=0):
    """One fit with its errors, beside R's."""
    generator = np.random.default_rng(3)
    a, (x, z) = generator.random(rows) < 0.5, generator.normal(size=(2, rows))
    y = generator.exponential(np.exp(-0.3 * a - 0.5 * x))
    y = np.argsort(np.argsort(y)) * levels // rows if levels else y.round(3)
    died = (generator.random(rows) < 0.7) * 1
    frame = pl.DataFrame({"a": np.where(a, "new", "care"), "x": x, "z": z, "y": y, "died": died})
    model = {"method": method, "formula": "y ~ a + x + z"} | ({} if levels else {"event": "died"})
    text = plan_text(method, "", models={"m": model}, interval={"method": "wald"})
    ours, found = min((timed(text, frame) for _ in range(5)), key=lambda each: each[0])
    frame.write_csv(folder / "d.csv")
    script = IN_R % {"ordinal": "ordinal::clm(factor(y)", "cox": "coxph(Surv(y, died)"}[method]
    theirs, *figures = map(
        float, subprocess.check_output(["Rscript", "-e", script], cwd=folder).split()
    )
    assert np.allclose(figures, [found.value, found.se], rtol=1e-6), (figures, found)
    print(f"{method}, {rows:,} rows, {levels or 'no'} levels: {ours:.3f} s; R {theirs:.3f} s")


def repeated_measures(folder, people=1000, visits=6):
    """An MMRM with drop-out and its whole table of coefficients, beside that of R's mmrm."""
    generator = np.random.default_rng(4)
    person, visit = np.divmod(np.arange(people * visits), visits)
    a, x = generator.random(people) < 0.5, generator.normal(size=people)
    y = generator.normal(size=(people, visits)).cumsum(1) + (0.3 * a + x)[:, None]
    columns = {"person": [f"p{n}" for n in person], "visit": [f"v{n}" for n in visit]}
    columns |= {"a": np.where(a, "new", "care")[person], "x": x[person], "y": y.ravel()}
    frame = pl.DataFrame(columns).filter(visit < generator.geometric(0.06, people)[person])
    model = {"method": "mmrm", "formula": "y ~ x + a * visit", "repeated": ["visit"]}
    text = plan_text("mmrm", "", "person", models={"m": model}, interval={"method": "wald"})
    ours, found = min((timed(text, frame) for _ in range(3)), key=lambda each: each[0])
    frame.write_csv(folder / "d.csv")
    printed = subprocess.check_output(["Rscript", "-e", MMRM], cwd=folder)
    theirs, *figures = map(float, printed.split())
    assert np.allclose(figures, [found.value, found.se, found.df], rtol=1e-3), (figures, found)
    print(f"mmrm, {people:,} people and {visits} visits: {ours:.3f} s; R {theirs:.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        mixed(Path(scratch))
        for rows in (1000, 10_000) if shutil.which("Rscript") else ():
            for method, levels in ("cox", 0), ("ordinal", 7), ("ordinal", 101):
                likelihood(Path(scratch), method, rows, levels)
        if shutil.which("Rscript"):
            repeated_measures(Path(scratch))
    refits("linear", "y", lambda formula, rows: smf.ols(formula, rows).fit())
    refits("logistic", "b", lambda formula, rows: smf.logit(formula, rows).fit(disp=False))
