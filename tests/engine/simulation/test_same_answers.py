"""Each simulated run gets the numbers and verdicts that a real run gets on the same rows."""

import json
import math
from itertools import cycle

import numpy as np
import pytest
from asking import plan_of
from prereg.engine.analysis.answer import analyse
from prereg.engine.analysis.own_statistics import OwnCode
from prereg.engine.simulation.answers import answers
from prereg.engine.simulation.making import Blocks, Setting
from prereg.spec.load import load_plan
from prereg.spec.methods.statistics import STATISTICS
from support import Repo

PLAN = """\
format: 1
version: 1
title: Every kind of question (synthetic data)
known_at_lock: Nothing.
data:
  d: {path: d.csv, rows: 48}
experiments:
  E: {kind: table, data: d}
scenarios:
  s:
    data: d
    rows: {site: [north, south], g: [a, b], id: 6, trial: 2}
    columns:
      x: normal(0, 1)
      y: x + 1.1 * (g == 'b') + normal(0, 1) + normal(0, 1, per=id)
      hit: bernoulli(0.5) == 1
      rare: bernoulli(0.03)
      holed: where(bernoulli(0.99), y)
      mood: choice('low', 'high')
samples:
  means:
    experiment: E
    steps:
      - {keep: id > 1}
      - add:
          z: (y - mean(y, per=site)) / sd(y, per=site)
          up: x > 0
          top: mean(y, per=site, where=x > 0)
      - {summarise: {z: mean(z), up: sum(up), top: max(top)}, by: [id, g]}
  trimmed:
    experiment: E
    steps: [{keep: abs(x) < 1.5}]
rules:
  ends:
    cases: [{verdict: up, when: low > 0}, {verdict: down, when: high < 1.5}, {verdict: open}]
  small:
    cases: [{verdict: shown, when: p_adjusted < 0.2}, {verdict: not_shown}]
  both:
    cases: [{verdict: both, when: e.verdict == 'shown' and r.low > 0.4}, {verdict: fewer}]
  all:
    cases: [{verdict: all, when: k == n}, {verdict: some, when: k > 0}, {verdict: none}]
questions:
  welch: {experiment: E, ARMS, estimates: {e: mean(b.y) - mean(a.y)}, T, rule: ends}
  some_rows:
    experiment: E
    estimates:
      e: mean(y, where=x > 0)
      whole: mean(mean(holed, per=id, where=not undefined(holed)))
  some_rows_in_a_step: {sample: means, estimates: {e: mean(top)}}
  strata:
    experiment: E
    by: [site]
    units: [id, trial]
    ARMS
    estimates:
      e: mean(b.y - a.y)
      r: {value: "pearson(a.x, a.y)", interval: {method: fisher_z}}
      m: {value: median(b.y) / sd(a.y), interval: null, test: null, rule: null}
    T
    test: {method: t}
    adjust: {method: holm}
    rule: small
    decide: both
    overall: {count: {k: e.verdict == 'shown'}, rule: all}
  gated:
    {experiment: E, gate: welch.e.verdict == 'up', estimates: {e: mean(y)}, T, rule: ends}
  models:
    experiment: E
    models:
      m: {method: linear, formula: y ~ g * site + x + hit}
      h: {method: linear, formula: y ~ g + x, errors: hc3}
      c: {method: linear, formula: y ~ g + x, errors: cluster, cluster: id}
      w: {method: linear, formula: y ~ g + x, errors: cluster, cluster: [id, site]}
    estimates:
      two_way: coef(w, 'x')
      mean: marginal(m, g='b') - coef(m, 'x')
      robust: exp(coef(h, 'g[b]'))
      clustered: coef(c, 'g[b]')
      term: {value: "anova(m, 'g')", interval: null}
      level: {value: "predicted(m, g='a')", interval: null, test: null, rule: null}
    interval: {method: wald}
    test: {method: wald}
    adjust: {method: bh}
    rule: small
  summarised:
    {sample: means, units: [id], ARMS,
     estimates: {e: mean(b.z - a.z), u: mean(a.up)}, T, rule: ends}
  holed: {experiment: E, estimates: {e: mean(holed)}, T, rule: ends}
  flat: {experiment: E, estimates: {e: mean(rare)}, T, rule: ends}
  aliased:
    experiment: E
    models: {m: {method: linear, formula: y ~ x + rare, fallback: [y ~ x]}}
    estimates: {e: "coef(m, 'x')"}
    interval: {method: wald}
    rule: ends
  one_by_one:
    experiment: E
    models:
      c: {method: linear, formula: y ~ g + x, errors: cr2, cluster: id}
      q: {method: poisson, formula: hit ~ x, errors: quasi}
    estimates:
      small: coef(c, 'g[b]')
      quasi: exp(coef(q, 'x'))
      shuffled:
        value: coef(c, 'x')
        test: {method: permutation, residuals: true, within: id, replicates: 5}
    interval: {method: wald}
    test: {method: wald}
    rule: ends
  kept: {sample: trimmed, estimates: {e: mean(y)}, T, rule: ends}
  chosen: {experiment: E, eligible: x > -1, by: [mood], estimates: {e: mean(y)}, T, rule: ends}
  drawn:
    experiment: E
    functions: {spread: "own.py:spread"}
    estimates: {e: spread(y) - 6}
    interval: {method: bootstrap, replicates: 20}
    rule: ends
  pooled: {from: {question: strata}, where: estimate == 'e', estimates: {e: mean(value)}}
"""
PLAN = PLAN.replace("ARMS", "arms: {a: {g: a}, b: {g: b}}").replace(" T,", " INTERVAL,")
PLAN = PLAN.replace(" T\n", " INTERVAL\n").replace("INTERVAL", "interval: {method: t}")
OWN = "def spread(x):\n    return x.max() - x.min()\n"
TOGETHER = ["welch", "strata", "gated", "models", "summarised"]
RUNS = 10


def of_run(figure, at):
    return figure[at] if isinstance(figure, np.ndarray) else figure


def flat(answer, at):
    found = {"verdict": of_run(answer.decided.verdict, at)}
    for stratum in answer.strata:
        by = str(stratum.selection.by)
        found[by] = of_run((stratum.shut or stratum.decided).verdict, at)
        for name, each in stratum.estimations.items():
            numbers = {key: of_run(x, at) for key, x in each.numbers.items()}
            found |= {(by, name, k): x for k, x in numbers.items() if math.isfinite(x)}
            found[by, name] = of_run(each.decided.verdict, at)
    return found


def flat_result(result):
    found = {"verdict": result["verdict"]}
    for stratum in result["strata"]:
        found[by := str(stratum["by"])] = stratum["verdict"]
        for name, each in stratum["estimates"].items():
            figures = {k: x for k, x in each.items() if isinstance(x, float) and k != "level"}
            found |= {(by, name, k): pytest.approx(x, rel=1e-9) for k, x in figures.items()}
            found[by, name] = each["verdict"]
    return found


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "own.py").write_text(OWN)
    plan = load_plan({"prereg/v1.yaml": PLAN.encode()})
    block = Blocks(plan, Setting("s", {})).draw(0, RUNS)
    answered = list(answers(block, [*plan.questions], OwnCode(folder)))
    found = {(a.label, run): flat(a.answer, at) for a in answered for at, run in enumerate(a.runs)}
    assert sum(len(each.runs) for each in answered) == len(found) == RUNS * len(plan.questions)
    return folder, block, answered, found


def test_each_run_is_answered_as_real_rows_are(simulated):
    folder, block, _, found = simulated
    for (label, run), ours in found.items():
        real = analyse(block.plan, label, block.source(run), folder)
        assert ours == flat_result(real.model_dump()), (label, run)


def test_runs_go_together_and_still_differ(simulated):
    _, _, answered, found = simulated
    assert all(each.answer.has_runs for each in answered if each.label in TOGETHER)
    verdicts = {
        label: {found[label, r].get(("{}", "e")) for r in range(RUNS)} for label, _ in found
    }
    assert verdicts["welch"] >= {"up", "open"}
    for label, verdict in (
        ("gated", "not_tested"),
        ("holed", "not_computed"),
        ("flat", "not_computed"),
    ):
        assert verdicts[label] > {verdict}
    assert len({found["strata", run]["verdict"] for run in range(RUNS)}) > 1


def test_a_run_on_a_file_of_those_rows(simulated, tmp_path):
    _, block, _, found = simulated
    # The lock refuses a blank that the plan does not leave out.
    plan = PLAN.replace("mean(holed)", "mean(y)").replace(
        "    data: d\n", "    data: d\n    runs: 1\n"
    )
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": plan, "own.py": OWN})
    assert f"scenario s: {', '.join(block.plan.questions)}." in repo.prereg("lock", "--yes").out
    block.source(3)("E", "rows", None).frame.write_csv(tmp_path / "d.csv")
    for label in "gated", "summarised":
        repo.prereg("run", label, "--json", "--workers", 1)
        result = json.loads(repo.read(f"results/{label}/result.json"))
        assert found[label, 3] == flat_result(result)


def calls():
    for name, entry in STATISTICS.items():
        for way in (way for way in entry.ways if "s" not in way):
            if entry.infers and way.count("x") > 1:  # they would have to be independent arms
                continue
            pools = {"x": cycle(["y", "i", "k"]), "g": cycle(["k", "g"]), "b": cycle("b")}
            words = {"k": "0.5" if name == "quantile" else "2", "e": "mean(y)"}
            if entry.named:
                words["k"] = f"{entry.named}=2"
            given = [next(pools[x]) if x in pools else words[x] for x in way.replace("+", "x")]
            yield f"{name}({', '.join(given)})".replace("mean(y), k", "mean(y), g")


@pytest.mark.parametrize("call", list(calls()))
def test_every_statistic_takes_runs(call):
    columns = {"y": "uniform(0, 1)", "k": "choice(1, 2, 3)", "b": "bernoulli(0.5)"}
    scenario = {"data": "d", "rows": {"g": [1, 2, 3], "i": 5}, "columns": columns}
    estimate = {"value": f"sum({call} * y)" if call.startswith("rank") else call, "test": None}
    plan = plan_of({"estimates": {"e": estimate}}, scenarios={"s": scenario})
    block = Blocks(plan, Setting("s", {})).draw(0, 3)
    for _, runs, answer in answers(block, ["Q"], OwnCode(None)):
        for at, run in enumerate(runs):
            real = analyse(plan, "Q", block.source(run), None)
            assert flat(answer, at) == flat_result(real.model_dump())
