"""Own functions in R, served by the real Rscript. All data are synthetic."""

import json
import shutil
import statistics

import numpy as np
import polars as pl
import pytest
from asking import ask, estimate
from prereg.engine.analysis.own_statistics import OwnCode
from prereg.engine.analysis.samples.frames import arrays_of, frame_of
from prereg.spec.compiled.deciding import Unavailable
from prereg.spec.errors import BadInput
from scipy import stats
from support import Repo

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")

X = [1.0, 2.0, 6.0, 4.5]
OWN = {"interval": {"method": "own"}, "test": {"method": "own"}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Tests share it, and with it one Rscript."""
    return tmp_path_factory.mktemp("study")


def called(folder, source, call="f(x)", columns=None, entry=None, **question):
    (folder / "own.R").write_text(source, encoding="utf-8")
    functions = {"f": {"function": "own.R:f"} | (entry or {})}
    return estimate(call, columns or {"x": X}, code=folder, functions=functions, **question)


def stepped(folder, source, frame, logical=()):
    (folder / "own.R").write_text(source, encoding="utf-8")
    request = {"do": "step", "columns": frame.columns}
    return OwnCode(folder).reply("own.R:f", request, arrays_of(frame), logical)


def test_it_brings_its_own_interval_and_test(folder):
    source = """f <- function(x, level = 0.95) {
      t <- t.test(x, conf.level = level)
      c(value = mean(x), low = t$conf.int[1], high = t$conf.int[2], p = t$p.value, df = 1, df2 = 3)
    }"""
    found = called(folder, source, **OWN | {"interval": {"method": "own", "level": 0.9}})
    test = stats.ttest_1samp(X, 0)
    assert [found.low, found.high] == pytest.approx(list(test.confidence_interval(0.9)))
    assert (found.p, found.df, found.df2) == (pytest.approx(test.pvalue), 1, 3)


def test_a_bootstrap_is_the_same_as_in_python(folder):
    (folder / "own.py").write_text("def f(x, k):\n    return x[0] + k * x.max()\n")
    interval = {"method": "bootstrap", "replicates": 200}
    columns = {"x": [float(i * i) for i in range(30)]}
    found = called(
        folder, "f <- function(x, k) x[1] + k * max(x)", "f(x, 3)", columns, interval=interval
    )
    python = estimate(
        "f(x, 3)", columns, code=folder, functions={"f": "own.py:f"}, interval=interval
    )
    assert found.low is not None
    assert (found.value, found.low, found.high) == (python.value, python.low, python.high)


def test_truths_select_rows_and_blanks_are_na(folder):
    source = "f <- function(d, k) sum(d$x[d$ok], d$x[d$`x > 4`], na.rm = TRUE) + k * sum(is.na(d))"
    columns = {"x": X, "ok": [False, True, None, False], "g": ["a", None, "NA", ""]}
    entry = {"frame": True, "blanks": True}
    assert called(folder, source, "f(x, ok, x > 4, g, 100)", columns, entry).value == 212.5


def test_values_cross_exactly(folder):
    frame = pl.DataFrame(
        {
            "number": [0.1 + 0.2, 5e-324, -np.inf, None],
            "whole": [1, 2, 3, -(2**31) + 1],
            "größe 身長": ["Ünï 日本語 🙂", 'a"\\\n' * 9000, "", None],
            "truth": [True, False, None, True],
        }
    )
    source = """\ufefff <- function(rows) {
      stopifnot(is.logical(rows$truth), rows[["größe 身長"]][1] == "Ünï 日本語 🙂")
      rows
    }"""
    assert frame_of(stepped(folder, source, frame, [3])).equals(frame)
    assert frame_of(stepped(folder, "f <- identity", frame.clear())).shape == (0, 4)


def test_a_step_may_return_factors_dates_and_scaled_columns(folder):
    source = """f <- function(rows) {
      rows$arm <- factor(c("b", NA, "a"), levels = c("b", "a"))
      rows$next_day <- as.Date(rows$day) + 1
      rows$days <- rows$next_day - as.Date("2020-02-28")
      rows$z <- scale(1:3)
      rows[3:1, ]
    }"""
    reply = stepped(folder, source, pl.DataFrame({"day": ["2020-02-28", None, "1969-12-30"]}))
    frame = frame_of(reply)
    assert reply["index"] == [2, 1, 0]
    assert frame["arm"].to_list() == ["a", None, "b"]
    assert frame["next_day"].cast(pl.String).to_list() == ["1969-12-31", None, "2020-02-29"]
    assert (frame["days"][2], frame["z"].to_list()) == (1, [1, 0, -1])
    with pytest.raises(Unavailable) as raised:
        source = "f <- function(rows) data.frame(a = I(list(1, 2:3)))"
        stepped(folder, source, frame.select("z"))
    assert "column 'a' must have one" in raised.value.reason.in_full()


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("f <- function(x) {\n  y <- 1\n  stop('no ', x[3])\n}", "at line 3: Error: no 6"),
        ("g <- function(x) {\n  lm(x ~ z)\n}\nf <- function(x) g(x)", "at line 2: Error: object"),
        ("\nf <- function(x) log('a')", "at line 2"),
        ("f <- mean\nstop('early')", "at line 2: Error: early"),
        ("f <- function(x) x", "one number"),
        ("f <- function(x) list(values = 1)", "needs a 'value'"),
        ("f <- function(x) f(x)", "own.R:f failed"),
        ("f <- function(x) quit(status = 3)", "its process exited with code 3"),
        ("f <- function(x) tools::pskill(Sys.getpid(), tools::SIGKILL)", "by signal 9"),
        ("f <- function(x) length(readLines('loose.txt'))", "reaches loose.txt"),
    ],
)
def test_a_failure_is_a_reason(folder, source, said):
    (folder / "loose.txt").write_text("Not pinned.\n")
    found = called(folder, source)
    assert found.value is None
    assert said in found.model_dump_json()


def test_no_answer_depends_on_what_was_asked_before(folder):
    (folder / "a.R").write_text(
        "library(splines); options(digits = 3, mine = 1); left <- 1; c <- list <- stop\n"
        "f <- function(x) { closeAllConnections(); sink(tempfile()); setwd('..'); runif(1) }\n"
    )
    (folder / "b.R").write_text(
        "set.seed(1)\nf <- function(x) {\n"
        "  stopifnot(!exists('bs'), !exists('left'), is.null(getOption('mine')))\n"
        "  getOption('digits') + runif(1)\n}\n"
    )
    question = {"functions": {"a": "a.R:f", "b": "b.R:f"}}
    question["estimates"] = {"a1": "a(x)", "b1": "b(x)", "b2": "b(x + 1)", "a2": "a(x + 1)"}
    found = ask(question, {"x": X}, code=folder).strata[0].estimates
    assert found["a1"].value == found["a2"].value is not None
    assert found["b1"].value == found["b2"].value == pytest.approx(7.2655087)  # R's, for that seed


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("slope <- function(x) 1", "defines no function 'slopes'. Did you mean"),
        ("slopes <- function(x) {\n1 +* 2 }", "Cannot read own.R as R: own.R:2"),
        ("library(notone)\nslopes <- function(x = nottwo::y) x[, 1]", '"notone", "nottwo"'),
        ("source('loose.R')", "sources 'loose.R', and that is not pinned"),
        ("source('pinned.R')", "parameter `level`"),
    ],
)
def test_lock_reads_the_file_and_does_not_run_it(folder, source, said):
    (folder / "pinned.R").write_text("slopes = function(x) stats::sd(x)\n")
    (folder / "own.R").write_text(f"{source}\nquit()\n")
    with pytest.raises(BadInput, match=said):
        OwnCode(folder, ["pinned.R"]).inspect("own.R:slopes", ["level"])


def test_lock_says_that_r_is_missing(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    assert "R is not installed" in called(folder, "f <- mean").model_dump_json()
    with pytest.raises(BadInput, match="needs R"):
        OwnCode(folder).inspect("own.R:f")


def test_a_study_runs_in_one_rscript_and_keeps_its_answers(tmp_path, monkeypatch):
    (tmp_path / "profile").write_text("quit()\n")
    monkeypatch.setenv("R_PROFILE_USER", str(tmp_path / "profile"))
    question = {"hypothesis": "It is large.", "sample": "S"}
    question["functions"] = {"f": "own.R:process.id"}
    question["estimates"] = {"m": "mean(y)", "first": "max(process)", "second": "f(y)"}
    plan = {"format": 1, "version": 1, "title": "Synthetic", "known_at_lock": "Nothing."}
    plan["data"] = {"t": {"path": "t.csv"}}
    plan["experiments"] = {"E": {"kind": "table", "data": "t"}}
    plan["samples"] = {"S": {"experiment": "E", "steps": [{"function": "step.R:late"}]}}
    plan["questions"] = {"Q": question}
    files = {
        "prereg/v1.yaml": json.dumps(plan),
        "t.csv": "y,late\n1,TRUE\n2,FALSE\n4,\n8,TRUE\n",
        "step.R": "late <- function(d) transform(d[which(d$late), ], process = Sys.getpid())\n",
        "own.R": "process.id <- function(y) { print('ALOUD'); message('ALOUD'); Sys.getpid() }\n",
    }
    repo = Repo.create(tmp_path / "study", files)
    repo.prereg("lock", "--yes")
    assert "ALOUD" not in repo.prereg("run", "Q").text
    before = json.loads(repo.read("results/Q/result.json"))["strata"]
    mean, first, second = (each["value"] for each in before[0]["estimates"].values())
    assert mean == statistics.mean([1, 8])
    assert first == second is not None
    repo.prereg("run", "Q")
    assert json.loads(repo.read("results/Q/result.json"))["strata"] == before
    said = " ".join(repo.prereg("verify").text.split())
    assert "The functions for results/Q ran on R " in said
    assert said.endswith("add --rerun, which runs the study's own code.")
    assert "answers otherwise now" in repo.prereg("verify", "--rerun", expect=1).text


def test_it_is_simulated_like_the_statistic_that_it_copies(tmp_path):
    own = {"value": "f(y)"} | OWN
    built_in = {"value": "mean(y)", "interval": {"method": "t"}, "test": {"method": "t"}}
    question = {"hypothesis": "It is large.", "experiment": "E", "rule": "sign"}
    question |= {"functions": {"f": "own.R:f"}, "estimates": {"own": own, "built_in": built_in}}
    plan = {"format": 1, "version": 1, "title": "Synthetic", "known_at_lock": "Nothing."}
    plan["data"] = {"t": {"path": "t.csv", "rows": 20}}
    plan["experiments"] = {"E": {"kind": "table", "data": "t"}}
    plan["rules"] = {"sign": {"cases": [{"verdict": "up", "when": "low > 0"}, {"verdict": "no"}]}}
    plan["scenarios"] = {"s": {"data": "t", "rows": {"i": 20}, "columns": {"y": "normal(0.5, 1)"}}}
    source = """f <- function(y) with(t.test(y), {
      list(value = estimate, low = conf.int[1], high = conf.int[2], p = p.value)
    })"""
    files = {"prereg/v1.yaml": json.dumps(plan | {"questions": {"Q": question}}), "own.R": source}
    repo = Repo.create(tmp_path, files)
    (entry,) = repo.prereg("simulate", "--runs", 40, "--json").json
    first, second = (each["verdicts"] for each in entry["strata"][0]["estimates"].values())
    assert first == second and 0 < first["up"] < 1
