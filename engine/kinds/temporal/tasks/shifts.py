"""In a worker: the monitors' statistics. A `pair` is the reference's rows and the slot's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import sklearn
from scipy import sparse, special, stats
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from .....spec.kinds.temporal.monitors import DomainMonitor, MmdMonitor, UniformityMonitor
from ....threads import fixed_threads
from ..draws import Entropy, generator
from ..sharing import Workspace, key_of
from ..simulation.labels import Pool
from ..simulation.monitors import Axes, exceeded

Pair = list[np.ndarray]


@contextmanager
def unchecked() -> Iterator[None]:
    """One thread, and none of scikit-learn's checks: they take as long as these small fits."""
    with (
        fixed_threads(__name__),
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        yield


def separating(workspace: Workspace, pool: Pool, count: int) -> np.ndarray:
    """The features whose class means are the most standard deviations apart."""
    rows, labels = pool.rows(), pool.labels()
    (m0, v0), (m1, v1) = (moments(workspace.features(rows[labels == label])) for label in (0, 1))
    spread = np.sqrt((v0 + v1) / 2)
    distance = np.divide(np.abs(m1 - m0), spread, out=np.zeros_like(spread), where=spread > 0)
    return np.argsort(-distance, kind="stable")[:count]


def moments(features: Any) -> tuple[Any, Any]:
    scaler = StandardScaler(with_mean=False).fit(features.astype(np.float64))
    return scaler.mean_, scaler.var_


def ks(workspace: Workspace, columns: np.ndarray, pair: Pair) -> float:
    chosen = [workspace.features(rows)[:, columns] for rows in pair]
    first, second = (np.sort(x.toarray() if sparse.issparse(x) else x, axis=0).T for x in chosen)
    # At equal sample sizes the widest gap has the smallest p, so one test is enough.
    widest = int(np.argmax([gap(a, b) for a, b in zip(first, second, strict=True)]))
    return min(1.0, len(columns) * ks_p(first[widest], second[widest]))


def gap(first: np.ndarray, second: np.ndarray) -> int:
    """The Kolmogorov-Smirnov distance of two sorted samples, times both sizes."""
    points = np.concatenate([first, second])
    below = [np.searchsorted(sample, points, "right") for sample in (first, second)]
    return np.abs(below[0] * len(second) - below[1] * len(first)).max()


def ks_p(first: np.ndarray, second: np.ndarray) -> float:
    with unchecked():  # SciPy warns when it falls back on the asymptotic p
        result: Any = stats.ks_2samp(first, second)
    return float(result.pvalue)


def uniformity(
    workspace: Workspace, monitor: UniformityMonitor, threshold: float, probabilities: Pair
) -> float | None:
    found = []
    for label in np.unique(probabilities[1] > threshold):
        buffer, sample = (p[(p > threshold) == label] for p in probabilities)
        if len(buffer) < monitor.min_per_class:
            return None
        found.append(ks_p(*(1 - np.maximum(p, 1 - p) for p in (sample, buffer))))
    return min(1.0, len(found) * min(found))


def axes(workspace: Workspace, pool: Pool, components: int, seed: int) -> Axes:
    features = workspace.features(pool.rows())
    found: Any = np.empty((0, 1), np.float32)
    if count := min(components, features.shape[1] - 1):
        with unchecked():
            found = TruncatedSVD(count, random_state=seed).fit(features).components_
    return Axes(key_of(found), found)


def mmd(
    workspace: Workspace,
    monitor: MmdMonitor,
    entropy: Entropy,
    axes: Axes,
    pair: Pair,
    probabilities: Pair,
) -> float:
    with unchecked():
        projected = np.vstack([workspace.features(rows) @ axes.components.T for rows in pair])
        clipped = np.clip(np.concatenate(probabilities), monitor.clip, 1 - monitor.clip)
        kernel = gaussian_kernel(np.column_stack([projected, special.logit(clipped)]))
        weights = splits(len(pair[0]), len(pair[1]), monitor.permutations, generator(*entropy))
        values = np.einsum("ij,ij->i", weights @ kernel, weights)
    return exceeded(values[1:], values[0])


def gaussian_kernel(points: np.ndarray) -> np.ndarray:
    spread = points.std(axis=0)
    squared = pdist((points - points.mean(axis=0)) / np.where(spread, spread, 1), "sqeuclidean")
    kernel = squareform(np.exp(-squared / (np.median(squared) or 1)))
    np.fill_diagonal(kernel, 1)
    return kernel


def splits(first: int, second: int, permutations: int, rng: np.random.Generator) -> np.ndarray:
    """Rows w with MMD² = w K w: the observed split, then the permuted ones."""
    orders = np.tile(np.arange(first + second), (permutations + 1, 1))
    orders[1:] = rng.permuted(orders[1:], axis=1)
    weights = np.full(orders.shape, -1 / second)
    np.put_along_axis(weights, orders[:, :first], 1 / first, axis=1)
    return weights


def domain_auc(workspace: Workspace, monitor: DomainMonitor, entropy: Entropy, pair: Pair) -> float:
    return cross_validated_auc(workspace, monitor, pair, generator(*entropy))


def null_aucs(
    workspace: Workspace, monitor: DomainMonitor, window: str, holdout: range
) -> np.ndarray:
    size, aucs = min(monitor.sample, len(holdout) // 2), []
    for index in range(monitor.nulls):
        rng = generator(monitor.null_seed, window, "null", str(index))
        rows = rng.permutation(np.arange(holdout.start, holdout.stop))
        aucs.append(cross_validated_auc(workspace, monitor, [rows[:size], rows[size:][:size]], rng))
    return np.array(aucs)


def cross_validated_auc(
    workspace: Workspace, monitor: DomainMonitor, pair: Pair, rng: np.random.Generator
) -> float:
    features, (first, second) = workspace.features(np.concatenate(pair)), map(len, pair)
    origin, scores = np.repeat([0, 1], [first, second]), np.empty(first + second)
    folds = StratifiedKFold(monitor.folds, shuffle=True, random_state=int(rng.integers(2**31)))
    with unchecked():
        for train, test in folds.split(origin, origin):
            scaler = StandardScaler(with_mean=not sparse.issparse(features))
            model = LogisticRegression(C=monitor.C, max_iter=monitor.max_iter)
            scaled = scaler.fit(features[train]).transform(features)
            scores[test] = model.fit(scaled[train], origin[train]).predict_proba(scaled[test])[:, 1]
    # The Mann-Whitney form of the AUC.
    return (stats.rankdata(scores)[first:].sum() - second * (second + 1) / 2) / (first * second)
