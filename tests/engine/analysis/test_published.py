"""Published figures, recomputed by the product's analysis."""

import json
from pathlib import Path

import polars as pl
import pytest
from asking import ask
from prereg.engine.methods.adjustments import adjusted
from support import Repo, shared

DRIFTWATCH = Path(__file__).parent / "driftwatch"
PAIRED = {"units": ["volume"], "arms": {"A": {"run": "A"}, "B": {"run": "B"}}}


def published(name):
    return pl.read_csv(DRIFTWATCH / f"{name}.csv")


def values(analysis):
    return {
        (*stratum.by.values(), name): found.value
        for stratum in analysis.strata
        for name, found in stratum.estimates.items()
    }


def run_example(tmp_path, name):
    repo = Repo.create(tmp_path, copy=shared(f"examples/{name}"))
    repo.prereg("lock", "--yes")
    return repo.prereg("run", "H1", "--json").json["strata"][0]


def test_kinship(tmp_path):
    stratum = run_example(tmp_path, "kinship")
    found = [
        [round(e[k], 4) for k in ("value", "low", "high", "p")]
        for e in stratum["estimates"].values()
    ]
    assert found == [[0.5, 0.0213, 0.9787, 0.0198], [-0.0417, -0.5089, 0.4256, 0.8326]]
    assert stratum["verdict"] == "corroborated"


def test_stability(tmp_path):
    stratum = run_example(tmp_path, "stability")
    expected = json.loads(shared("data/stability-published/expected.json").read_text())["v2"]
    assert (stratum["verdict"], stratum["n"], len(stratum["excluded"])) == ("FAIL", 48, 16)
    keys = ["spearman_rho", "mean_abs_diff", "mean_shift_b_minus_a", "sd_shift", "top10_overlap"]
    found = [each["value"] for each in stratum["estimates"].values()]
    assert found == pytest.approx([expected["primary"][key] for key in keys], rel=1e-14)
    bands = {row.pop("volume"): row for row in stratum["tables"]["rank_bands"]}
    assert len(bands) == 48 and bands == expected["rank_bands"]


def test_genept():
    question = {
        "estimates": {"L": "median(minilm_L)", "R": "median(minilm_R)"},
        "interval": {"method": "bootstrap"},
        "test": {"method": "wilcoxon"},
        "adjust": {"method": "holm"},
        "rule": "r",
    }
    cases = [
        {"verdict": "material", "when": "low > 0 and value >= 0.02"},
        {"verdict": "not material"},
    ]
    table = pl.read_csv(shared("data/genept/results.csv"))
    left, right = ask(question, table, rules={"r": {"cases": cases}}).strata[0].estimates.values()
    found = [x for e in (left, right) for x in (e.value, e.low, e.high)]
    expected = [0.0053366, 0.0028253, 0.0071238, 0.0039813, 0.0025887, 0.0059162]
    assert found == pytest.approx(expected, abs=1e-7)
    assert [left.p, right.p] == pytest.approx([1.52326e-14, 4.38223e-14], rel=1e-5, abs=0)
    assert (left.p_adjusted, right.p_adjusted) == (2 * left.p, right.p)
    assert left.verdict == right.verdict == "not material"


def test_variance_components():
    estimates = {
        "between": "var(score) - mean(score_std ** 2 / decoded)",
        "within": "mean(score_std ** 2)",
        "reliability": "between / (between + within / 24)",
        "sd_of_difference": "sqrt(2 * within / 24)",
    }
    table = pl.read_csv(shared("data/stability-published/v1_campaign.csv"))
    found = values(ask({"estimates": estimates}, table)).values()
    assert list(map(round, found, [2, 2, 3, 2])) == [134.45, 406.30, 0.888, 5.82]


def test_earlier_resample():
    estimates = {
        "rho": "spearman(A.score, B.score)",
        "r": "pearson(A.score, B.score)",
        "shift": "mean(B.score - A.score)",
        "spread": "sd(B.score - A.score)",
    }
    table = pl.read_csv(shared("data/stability-published/v1_disjoint.csv"))
    found = values(ask(PAIRED | {"estimates": estimates}, table)).values()
    assert list(map(round, found, [5, 3, 2, 1])) == [0.62814, 0.609, 5.46, 10.1]


def test_driftwatch_gaps():
    table = published("rq1_mean_f1_by_position")
    (aware,) = set(table["series"]) - {"random_split"}
    trapezoid = "mean({0}.mean_f1 * (1 - (position == 0 or position == max(position)) / 2))"
    question = {
        "by": ["dataset", "model"],
        "units": ["position"],
        "arms": {"aware": {"series": aware}, "random": {"series": "random_split"}},
        "estimates": {
            "a_aut_time_aware": trapezoid.format("aware") + " * n / (n - 1)",
            "a_aut_random_split": trapezoid.format("random") + " * n / (n - 1)",
            "gap": "a_aut_random_split - a_aut_time_aware",
        },
    }
    assert values(ask(question, table)) == pytest.approx(long(published("rq1_expected")), abs=1e-12)


def long(table):
    rows = table.unpivot(index=["dataset", "model"]).rows()
    return {tuple(key): value for *key, value in rows}


def test_driftwatch_contrasts_units_slopes_and_concavity():
    def step(low, high):
        return f"100 * mean({high}.a_aut - {low}.a_aut) / mean({high}.queries_per_slot - {low}.queries_per_slot)"  # noqa: E501

    budgets = {"b05": 0.5, "b1": 1, "b2": 2, "b5": 5}
    arms = {name: {"delay": 0, "budget_pct": b} for name, b in budgets.items()}
    arms |= {f"late{b}": {"delay": 3, "budget_pct": b} for b in (1, 5)} | {
        "never": {"policy": "never"}
    }
    question = {
        "where": "seeds == '0-9'",
        "by": ["dataset", "model"],
        "units": ["seeds"],
        "arms": arms,
        "estimates": {
            "C-D1": "mean(b1.a_aut - late1.a_aut)",
            "C-D2": "mean(b5.a_aut - late5.a_aut)",
            "C-P": "mean(b5.a_aut - never.a_aut)",
            "C-B": "mean(b5.a_aut - b05.a_aut)",
        },
        "parts": {
            "unit": {
                "estimates": {
                    "D1": "C_D1 / 3",
                    "D2": "C_D2 / 3",
                    "P": step("never", "b5"),
                    "B": step("b05", "b5"),
                }
            },
            "steps": {
                "estimates": {
                    "gain_0.5_to_1": step("b05", "b1"),
                    "gain_1_to_2": step("b1", "b2"),
                    "gain_2_to_5": step("b2", "b5"),
                    "concavity": "gain_0_5_to_1 - gain_2_to_5",
                }
            },
            "slopes": {
                "where": "seeds == '0-4' and policy == 'periodic'",
                "by": ["dataset", "model", "budget_pct"],
                "arms": {f"d{d}": {"delay": d} for d in range(4)},
                "estimates": {
                    "s": "mean(0.3 * (d3.a_aut - d0.a_aut) + 0.1 * (d2.a_aut - d1.a_aut))"
                },
            },
        },
    }
    analysis = ask(question, published("rq2_arm_means"))
    contrasts = published("rq2_contrasts_expected")
    units = {(d, m, f"C-{name}"): v for (d, m, name), v in values(analysis.parts["unit"]).items()}
    for column, found in (("estimate", values(analysis)), ("unit_value", units)):
        rows = contrasts.select("dataset", "model", "contrast", column).rows()
        assert found == pytest.approx({tuple(key): value for *key, value in rows}, abs=2e-7)
    slopes = {
        (d, m, f"slope_b{b:g}"): v for (d, m, b, _), v in values(analysis.parts["slopes"]).items()
    }
    secondary = long(published("rq2_secondary_expected"))
    assert slopes | values(analysis.parts["steps"]) == pytest.approx(secondary, abs=2e-7)


def test_driftwatch_verdicts_and_holm():
    table = published("rq2_contrasts_expected")
    cases = [
        {"verdict": "reversed", "when": "hi < 0"},
        {"verdict": "detected_within_margin", "when": "lo > 0 and hi <= margin"},
        {"verdict": "detected", "when": "lo > 0"},
        {"verdict": "equivalent", "when": "lo >= -margin and hi <= margin"},
        {"verdict": "not_detected"},
    ]
    question = {
        "by": ["dataset", "model", "contrast"],
        "estimates": {"lo": "min(ci_low)", "hi": "min(ci_high)"},
        "decide": "r",
    }
    analysis = ask(question, table, rules={"r": {"cases": cases}}, constants={"margin": 0.01})
    assert [stratum.verdict for stratum in analysis.strata] == table["verdict"].to_list()
    holm = adjusted("holm", table["wilcoxon_p"].to_list(), 16)
    assert holm == pytest.approx(table["holm_p"].to_list(), abs=2e-7)
