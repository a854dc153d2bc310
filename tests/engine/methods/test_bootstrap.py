"""The bootstraps beside SciPy, and beside plain loops that make the documented draws."""

import numpy as np
import pytest
from asking import ask, estimate, two_groups
from scipy import stats

rng = np.random.default_rng(5)
X, Y = rng.normal(size=(2, 300)).round(1)
BOOTSTRAP = {"method": "bootstrap", "replicates": 500, "seed": 7}


def assert_percentiles(found, replicates):
    assert (found.low, found.high) == pytest.approx(np.percentile(replicates, [2.5, 97.5]), 1e-10)


@pytest.mark.parametrize(
    ("value", "statistic"),
    [
        ("mean(x - y)", lambda x, y: np.mean(x - y)),
        ("median(x)", lambda x, y: np.median(x)),
        ("sd(x) / mean(abs(y))", lambda x, y: x.std(ddof=1) / abs(y).mean()),
        ("mean(abs(x - median(x)))", lambda x, y: abs(x - np.median(x)).mean()),
        ("spearman(x, y)", lambda x, y: np.corrcoef(stats.rankdata([x, y], axis=1))[0, 1]),
    ],
)
def test_same_as_scipy_across_batches(value, statistic):
    found = estimate(value, {"x": X, "y": Y}, interval=BOOTSTRAP)
    expected = stats.bootstrap(
        (X, Y), statistic, paired=True, n_resamples=500, method="percentile", rng=7
    )
    assert_percentiles(found, expected.bootstrap_distribution)
    assert found.bias == pytest.approx(expected.bootstrap_distribution.mean() - statistic(X, Y))


def test_constant_input_has_no_interval():
    found = estimate("mean(x)", {"x": [0.0] * 5}, interval=BOOTSTRAP)
    assert (found.low, found.high, found.lost) == (None, None, 0)


def test_independent_arms_are_drawn_apart():
    a, b = X[:40], Y[:25]
    picks = [np.random.default_rng([7, k]).integers(0, n, (500, n)) for k, n in ((1, 40), (2, 25))]
    found = two_groups("mean(a.x) - mean(b.x)", a, b, interval=BOOTSTRAP)
    assert_percentiles(found, a[picks[0]].mean(1) - b[picks[1]].mean(1))


def test_groups_within_replicates():
    group = np.arange(300) % 3
    found = estimate("min(mean(x, per=g))", {"x": X, "g": group}, interval=BOOTSTRAP)
    picks = np.random.default_rng(7).integers(0, 300, (500, 300))
    assert_percentiles(found, [min(X[i][group[i] == g].mean() for g in range(3)) for i in picks])


def test_clusters_of_unequal_size():
    cluster = np.concatenate([np.arange(12), rng.integers(0, 12, 48)])
    columns = {"x": X[:60], "c": cluster, "g": ["a", "b"] * 30}
    interval = BOOTSTRAP | {"cluster": "c"}
    members = [np.flatnonzero(cluster == c) for c in range(12)]
    picks = np.random.default_rng(7).integers(0, 12, (500, 12))
    drawn = [np.concatenate([members[c] for c in each]) for each in picks]
    for value, replicates in {
        "median(x)": [np.median(X[i]) for i in drawn],
        "sum(x) / n": [X[i].mean() for i in drawn],
        "mean(mean(x, per=c))": [np.mean([X[members[c]].mean() for c in each]) for each in picks],
    }.items():
        assert_percentiles(estimate(value, columns, interval=interval), replicates)
    arms = {"a": {"g": "a"}, "b": {"g": "b"}}
    spanning = estimate("mean(a.x) - mean(b.x)", columns, interval=interval, arms=arms)
    assert_percentiles(spanning, [X[i[i % 2 == 0]].mean() - X[i[i % 2 == 1]].mean() for i in drawn])


def two_stage(grid, length, replicates, seed):
    windows, seeds = grid.shape
    length, generator = min(length, windows), np.random.default_rng(seed)
    starts = generator.integers(0, windows - length + 1, (replicates, -(-windows // length)))
    within = generator.integers(0, seeds, (replicates, windows, seeds))
    for begun, picked in zip(starts, within, strict=True):
        chosen = [start + step for start in begun for step in range(length)][:windows]
        yield np.array([grid[window, picks] for window, picks in zip(chosen, picked, strict=True)])


def grid_question(grid, length, **more):
    rows = [
        {"window": f"w{window}", "seed": seed, "x": value}
        for (window, seed), value in np.ndenumerate(grid)
    ]
    interval = {"method": "two_stage_bootstrap", "blocks": "window", "within": "seed"}
    interval |= {"block_length": length, "replicates": 1500, "seed": 9} | more
    return [rows[i] for i in rng.permutation(len(rows))], interval


@pytest.mark.parametrize(("windows", "seeds", "length"), [(11, 5, 3), (6, 10, 3), (2, 3, 4)])
def test_two_stage_draw_for_draw_whatever_the_order_of_rows(windows, seeds, length):
    grid = X[: windows * seeds].reshape(windows, seeds)
    rows, interval = grid_question(grid, length)
    replicates = list(two_stage(grid, length, 1500, 9))
    found = estimate("mean(x)", rows, interval=interval, units=["window", "seed"])
    assert_percentiles(found, [each.mean() for each in replicates])
    assert found.flags == (["coarse"] if windows < 2 * length else [])
    spread = estimate("mean(sd(x, per=seed))", rows, interval=interval)
    assert_percentiles(spread, [each.std(0, ddof=1).mean() for each in replicates])


def test_a_ragged_grid_gets_no_interval():
    rows, interval = grid_question(X[:20].reshape(4, 5), 2)
    for lacking in range(20):
        found = estimate("mean(x)", rows[:lacking] + rows[lacking + 1 :], interval=interval)
        assert found.low is None and "every seed in every window" in found.reason


def test_keep_filters_and_counts_and_when_withholds():
    grid = np.zeros((6, 2))
    grid[0, 0] = grid[5, 1] = 1
    rows, interval = grid_question(grid, 2, keep="sum(x) > 0")
    replicates = np.array([each.mean() for each in two_stage(grid, 2, 1500, 9)])
    question = {"interval": interval, "flags": {"unstable": "e.lost > 0.025"}}
    found = estimate("mean(x)", rows, **question)
    assert_percentiles(found, replicates[replicates > 0])
    assert (found.lost, found.flags) == ((replicates == 0).mean(), ["unstable"])
    own = {"value": "mean(x)", "interval": {"when": "sum(sum(x, per=window) > 0) >= 3"}}
    withheld = estimate(own, rows, **question)
    assert (withheld.value, withheld.low, withheld.flags) == (1 / 6, None, [])


def test_a_named_estimate_is_resampled_and_its_value_is_not():
    estimates = {"m-1": "mean(x)", "same": "m_1 / m_1", "scaled": "m_1 / m_1.value"}
    found = ask({"estimates": estimates, "interval": BOOTSTRAP}, {"x": X + 5}).strata[0].estimates
    assert (found["same"].bias, found["same"].low) == (0, None)
    assert found["scaled"].low == pytest.approx(found["m-1"].low / found["m-1"].value)


def test_strata_are_made_independent_for_a_question_on_them():
    first = {"by": ["site"], "estimates": {"m": "mean(x)"}, "interval": BOOTSTRAP}
    question = {
        "from": {"question": "first", "independent": {"seed": 1}},
        "arms": {"a": {"site": "a"}, "b": {"site": "b"}},
        "estimates": {"gap": "a - b", "one": "a"},
        "interval": {},
    }
    columns = {"site": ["a"] * 300 + ["b"] * 300, "x": [*X, *X]}
    found = ask(question, columns, questions={"first": first}).strata[0].estimates
    # With the shared seed alone, the replicates of these equal strata would cancel exactly.
    width, single = (found[name].high - found[name].low for name in ("gap", "one"))
    assert width == pytest.approx(single * np.sqrt(2), rel=0.15)
    assert found["one"].low == estimate("mean(x)", {"x": X}, interval=BOOTSTRAP).low


SLOPE = (
    "import numpy as np\n\ndef slope(x, y):\n    print('fit')\n    return np.polyfit(x, y, 1)[0]\n"
)
OWN = {"functions": {"slope": "stats.py:slope"}, "interval": BOOTSTRAP}


def test_own_statistic(tmp_path, capsys):
    (tmp_path / "stats.py").write_text(SLOPE)
    found = estimate("slope(x, y)", {"x": X, "y": Y}, code=tmp_path, **OWN)
    assert found.value == pytest.approx(stats.linregress(X, Y).slope)
    picks = np.random.default_rng(7).integers(0, 300, (500, 300))
    assert_percentiles(found, stats.linregress(X[picks], Y[picks], axis=1).slope)
    assert capsys.readouterr().out == "" and not (tmp_path / "__pycache__").exists()
    assert (
        "needs the study's own code" in estimate("2 * slope(x, y)", {"x": X, "y": Y}, **OWN).reason
    )


@pytest.mark.parametrize("is_on_path", [True, False])
@pytest.mark.parametrize(
    "source",
    [
        "import helper\ndef slope(x, y): return helper.K",
        "def slope(x, y):\n    from helper import K\n    return K",
        "import importlib\ndef slope(x, y): return importlib.import_module('helper').K",
    ],
)
def test_own_statistic_cannot_use_an_unpinned_helper(tmp_path, monkeypatch, source, is_on_path):
    (tmp_path / "stats.py").write_text(source)
    (tmp_path / "helper.py").write_text("K = 1")
    if is_on_path:
        monkeypatch.syspath_prepend(tmp_path)
    found = estimate("slope(x, y)", {"x": X, "y": Y}, code=tmp_path, **OWN)
    assert found.value is None and "helper.py" in found.reason and "not pinned" in found.reason


@pytest.mark.parametrize(
    ("body", "reason"),
    [("1 / 0", "line 1: ZeroDivisionError"), ("x", "one number"), ("exit(3)", "SystemExit")],
)
def test_own_statistic_that_fails_says_why(tmp_path, body, reason):
    (tmp_path / "stats.py").write_text(f"def slope(x, y): return {body}")
    assert reason in estimate("slope(x, y)", {"x": X, "y": Y}, code=tmp_path, **OWN).reason
