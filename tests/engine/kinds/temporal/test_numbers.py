"""Each formula and shortcut against a library or the slow, plain way."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from prereg.engine.kinds.temporal.draws import at_ratio, cap, generator, portion
from prereg.engine.kinds.temporal.recipe import Recipe, recipe_of
from prereg.engine.kinds.temporal.simulation.conformal import Calibration
from prereg.engine.kinds.temporal.simulation.labels import Pool
from prereg.engine.kinds.temporal.simulation.measures import Drop, alarm_quality, aut, drops_in
from prereg.engine.kinds.temporal.simulation.policies import matched_events
from prereg.engine.kinds.temporal.simulation.selectors import smallest
from prereg.engine.kinds.temporal.tasks import shifts
from prereg.engine.kinds.temporal.tasks.learners import Centroids, Learner
from prereg.engine.kinds.temporal.timeline import holdout_cut
from prereg.spec.kinds.temporal.classifier import Classifier
from prereg.spec.kinds.temporal.monitors import (
    Alarms,
    DomainMonitor,
    Drops,
    MmdMonitor,
    UniformityMonitor,
)
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from temporal_study import MONITORED

RNG = np.random.default_rng(0)
Y = RNG.integers(0, 2, 400)
X = (RNG.poisson(1, (400, 6)) + np.outer(Y, [0, 2, 0, 1, 0, 0])).astype(np.float32)
PAIR = [np.arange(70), 100 + np.flatnonzero(Y[100:])[:55]]
FORMS = pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
small_numbers = st.lists(st.integers(0, 5), min_size=2, max_size=30)


def bench(form=np.array):
    return SimpleNamespace(features=lambda rows: form(X[rows]))


def test_aut():
    assert aut([1.0, 0.5, 0.5, 0.2]) == pytest.approx(8 / 15)
    assert aut([0.8, 0.0, 0.8, 0.8, 0.6]) == pytest.approx(0.575)


@pytest.mark.parametrize(
    ("series", "drops"),
    [
        ([0.85, 0.85, 0.85, 0.80, 0.80], [Drop(3, 1)]),
        ([0.85, 0.85, 0.85, 0.81, 0.85], []),
        ([0.9, 0.1, 0.1, 0.9], []),
        ([0.8, 0.8, 0.8, 0.5, 0.4, 0.72, 0.3, 0.1, 0.0], [Drop(3, 2), Drop(6, None)]),
    ],
)
def test_drops(series, drops):
    assert list(drops_in(series, Drops(trailing=3, fall=0.05, recovery=0.9))) == drops


def test_alarm_quality():
    slots = [{"position": s, "alarm": s in (2, 4, 5, 6, 8)} for s in range(12)]
    rule = Alarms(alpha=0.01, count_from=3, within=2)
    assert alarm_quality(slots, [Drop(3, 1), Drop(5, 1), Drop(9, None)], rule) == {
        "watched_slots": 9,
        "alarms": 4,
        "matched_alarms": 3,
        "matched_drops": 2,
        "alarm_lag": 1,
    }


def test_matched_events():
    assert list(matched_events(3, 0, 12)) == [3, 6, 9]
    assert list(matched_events(2, 3, 12)) == [6, 9]
    assert list(matched_events(2, 3, 6)) == [4, 5]
    assert list(matched_events(0, 0, 12)) == list(matched_events(0, 9, 6)) == []


def test_shares_are_exact_where_floats_are_not():
    assert portion(0.29, 50) == 15  # 0.29 * 50 is 14.499999999999998
    assert portion(0.5, 99, of=100) == 0
    assert all(cap(n, 0.1) == n // 9 and cap(n, 0.05) == n // 19 for n in range(2000))


@given(st.integers(0, 99))
def test_a_smaller_ratio_keeps_a_subset_and_every_negative(seed):
    large, small = (at_ratio(np.arange(400), Y, ratio, seed, "slot") for ratio in (0.1, 0.05))
    assert set(np.flatnonzero(Y == 0)) < set(small) < set(large)
    assert Y[large].sum() == (Y == 0).sum() // 9


@given(small_numbers, st.sampled_from([0.01, 0.2, 0.5, 0.99]))
def test_the_holdout_cut_splits_no_timestamp(times, share):
    times = sorted(times)
    cut = min(max(round(len(times) * (100 - round(100 * share)) / 100), 1), len(times) - 1)
    while cut < len(times) and times[cut] == times[cut - 1]:
        cut += 1
    assert holdout_cut(np.array(times), share) == (
        cut if cut < len(times) else times.index(times[-1])
    )


@given(small_numbers, st.integers(1, 30))
def test_selection_is_a_stable_sort(values, count):
    count = min(count, len(values))
    expected = sorted(range(len(values)), key=values.__getitem__)[:count]
    assert smallest(np.array(values), count).tolist() == expected


@given(small_numbers, small_numbers)
def test_conformal_p_values(buffer, slot):
    buffer, slot, labels = np.array(buffer) / 5, np.array(slot) / 5, Y[: len(buffer)]
    found = Calibration(buffer, labels).p_values(slot)
    for label, score in enumerate([lambda p: p, lambda p: 1 - p]):
        own = score(buffer[labels == label])
        assert found[label].tolist() == [(1 + sum(own >= score(p))) / (len(own) + 1) for p in slot]


@FORMS
def test_centroid_distances(form):
    centroids = Centroids()
    centroids.fit(form(X), Y)
    means = [X[label == Y].mean(axis=0, dtype=np.float64) for label in (0, 1)]
    assert centroids.distances(form(X)) == pytest.approx(cdist(X, means), abs=1e-12)


@FORMS
@pytest.mark.parametrize(
    "params",
    [
        {"subsample": 0.8, "subsample_freq": 1, "colsample_bytree": 0.5, "max_bin": 63},
        {"num_iterations": 3, "min_data_in_leaf": 5, "bagging_fraction": 0.5, "bagging_freq": 1},
        {"class_weight": "balanced", "num_threads": 1},
        {"boosting_type": "dart", "is_unbalance": True, "random_state": 9},
    ],
)
def test_lightgbm_has_the_bits_of_its_wrapper(form, params):
    params = params | {"n_estimators": 12, "force_col_wise": True}
    model = Classifier.model_validate({"class": "lightgbm.LGBMClassifier", "params": params})
    learner = Learner(LGBMClassifier, recipe_of(model, 3))
    learner.fit(form(X), Y)
    wrapper = LGBMClassifier(**{"random_state": 3, "n_jobs": 1, "verbose": -1} | params)
    expected = wrapper.fit(form(X), Y).predict_proba(form(X))[:, 1]
    assert np.array_equal(learner.predict(form(X)), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(learner)).predict(form(X)), expected)


@FORMS
def test_scaling_has_the_bits_of_a_pipeline(form):
    learner = Learner(LogisticRegression, Recipe("lr", scale=True))
    learner.fit(form(X), Y)
    pipeline = make_pipeline(StandardScaler(with_mean=form is np.array), LogisticRegression())
    expected = pipeline.fit(form(X), Y).predict_proba(form(X))[:, 1]
    assert np.array_equal(learner.predict(form(X)), expected)


@FORMS
def test_ks(form):
    columns = shifts.separating(bench(form), Pool(range(400), Y), 3)
    assert columns[:2].tolist() == [1, 3]
    tests = [stats.ks_2samp(X[PAIR[0], c], X[PAIR[1], c]).pvalue for c in columns]
    assert shifts.ks(bench(form), columns, PAIR) == 3 * min(tests) < 1


@FORMS
def test_mmd(form):
    monitor = MmdMonitor(**MONITORED["monitors"]["mmd"] | {"permutations": 99})
    pair, axes = [np.arange(30), np.arange(30, 55)], shifts.axes(bench(), Pool(range(400), Y), 2, 0)
    p = np.random.default_rng(1).random(55)
    points = stats.zscore(np.column_stack([X[:55] @ axes.components.T, np.log(p / (1 - p))]))
    squared = cdist(points, points, "sqeuclidean")
    kernel = np.exp(-squared / np.median(squared[np.triu_indices(55, 1)]))

    def statistic(order):
        k = kernel[np.ix_(order, order)]
        return k[:30, :30].mean() + k[30:, 30:].mean() - 2 * k[:30, 30:].mean()

    rng = generator(7)
    larger = sum(statistic(rng.permutation(55)) >= statistic(np.arange(55)) for _ in range(99))
    assert 0 < larger < 99
    assert (
        shifts.mmd(bench(form), monitor, (7,), axes, pair, [p[:30], p[30:]]) == (1 + larger) / 100
    )


@FORMS
def test_domain_auc(form):
    origin = np.repeat([0, 1], [70, 55])
    folds = StratifiedKFold(2, shuffle=True, random_state=int(generator(7).integers(2**31)))
    model = make_pipeline(StandardScaler(with_mean=form is np.array), LogisticRegression())
    rows = form(X[np.concatenate(PAIR)])
    scores = cross_val_predict(model, rows, origin, cv=folds, method="predict_proba")[:, 1]
    found = shifts.domain_auc(
        bench(form), DomainMonitor(**MONITORED["monitors"]["domain"]), (7,), PAIR
    )
    assert found == pytest.approx(roc_auc_score(origin, scores), abs=1e-14)


def test_p_uniformity():
    monitor = UniformityMonitor(**MONITORED["monitors"]["p_uniformity"])
    buffer, sample = np.r_[np.linspace(0, 0.3, 20), 0.9, 0.8], np.linspace(0.2, 0.5, 15)
    expected = stats.ks_2samp(sample, buffer[:20]).pvalue
    assert shifts.uniformity(None, monitor, 0.5, [buffer, sample]) == pytest.approx(expected)
    assert shifts.uniformity(None, monitor, 0.5, [buffer, np.r_[sample, 0.7]]) is None


def test_equal_centroid_distances_tie():
    rng = np.random.default_rng(0)
    counts, labels = rng.poisson(0.03, (3000, 500)), rng.integers(0, 2, 3000)
    features, centroids = sparse.csr_array(counts.astype(np.float32)), Centroids()
    centroids.fit(features, labels)
    exact = (((labels == 0).sum() * counts - counts[labels == 0].sum(0)) ** 2).sum(1)
    distances, own = centroids.distances(features), exact[labels == 0]
    expected = (1 + (own >= exact[:, None]).sum(1)) / (len(own) + 1)
    assert np.array_equal(Calibration(distances, labels).p_values(distances)[0], expected)


def test_centroid_distances_that_nearly_tie_do_not():
    calibration = Calibration(np.array([[1.0, 5.0], [5.0, 1.0]]), np.array([0, 1]))
    assert calibration.p_values(np.array([[1 + 1e-9, 1.0]])).tolist() == [[0.5], [1.0]]
