"""In a worker: fit the registered model from scratch, and predict with it."""

import inspect
import pickle
import time
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler

from .....spec.kinds.temporal.classifier import file_of
from ....execution.work import CellFailed, Setup
from ....threads import fixed_threads
from ..recipe import CENTROIDS, LIGHTGBM_THREADS, Recipe
from ..sharing import RowBlock, Workspace, key_of
from ..simulation.fit import Fitted, Predictions
from ..simulation.labels import Pool
from .own import loaded

CHUNK_ROWS = 4096  # bounds the features in memory where any batch gives the same bits


def fit(
    workspace: Workspace, recipe: Recipe, pool: Pool, blocks: list[RowBlock]
) -> tuple[Fitted, Predictions]:
    with (
        class_of(workspace.setup, recipe.class_) as class_,
        fixed_threads(recipe.class_, recipe.threads) as warned,
    ):
        learner = Learner(class_, recipe)
        start = time.perf_counter()
        learner.fit(workspace.features(pool.rows()), pool.labels())
        seconds = time.perf_counter() - start
        predictions = predict_blocks(workspace, learner, blocks)
        pickled = pickle.dumps(learner)
    converged = not any(issubclass(each.category, ConvergenceWarning) for each in warned)
    return Fitted(key_of(recipe, pool), pickled, converged, seconds), predictions


def predict(
    workspace: Workspace, recipe: Recipe, fitted: Fitted, blocks: list[RowBlock]
) -> Predictions:
    # Unpickling needs the study's own class loaded.
    with class_of(workspace.setup, recipe.class_), fixed_threads(recipe.class_, recipe.threads):
        return predict_blocks(workspace, pickle.loads(fitted.pickled), blocks)


def predict_blocks(workspace: Workspace, learner: "Learner", blocks: list[RowBlock]) -> Predictions:
    if not (blocks and learner.recipe.is_rowwise):
        return {block.key: learner.predict(workspace.features(block.rows)) for block in blocks}
    # Rows with one feature vector have one prediction.
    rows = np.concatenate([block.rows for block in blocks])
    _, first, inverse = np.unique(workspace.vector[rows], return_index=True, return_inverse=True)
    chunks = np.split(rows[first], range(CHUNK_ROWS, len(first), CHUNK_ROWS))
    values = np.concatenate([learner.predict(workspace.features(chunk)) for chunk in chunks])
    ends = np.cumsum([len(block.rows) for block in blocks[:-1]], dtype=int)
    parts = np.split(values[inverse], ends)
    return {block.key: part for block, part in zip(blocks, parts, strict=True)}


def class_of(setup: Setup, name: str) -> AbstractContextManager[Any]:
    """Give a model's class. One of the study's own is used inside the context alone."""
    if name == CENTROIDS:
        return nullcontext(Centroids)
    if file_of(name):
        return loaded(setup, name)
    module, _, attribute = name.rpartition(".")
    return nullcontext(getattr(import_module(module), attribute))


class Learner:
    """A scaler, if one is registered, and the estimator."""

    def __init__(self, class_: Any, recipe: Recipe) -> None:
        self.recipe, self.scaler = recipe, None
        self.estimator = estimator_of(class_, recipe)

    def fit(self, features: Any, labels: np.ndarray) -> None:
        if self.recipe.scale:
            self.scaler = StandardScaler(with_mean=not sparse.issparse(features), copy=False)
            with sklearn.config_context(skip_parameter_validation=True):
                features = self.scaler.fit_transform(features)
        self.estimator.fit(features, labels)

    def predict(self, features: Any) -> np.ndarray:
        if self.scaler is not None:
            features = self.scaler.transform(features)
        if isinstance(self.estimator, Centroids):
            return self.estimator.distances(features)
        both = np.asarray(self.estimator.predict_proba(features), np.float64)
        if both.shape != (features.shape[0], 2) or not 0 <= both.min() <= both.max() <= 1:
            raise CellFailed(f"{self.recipe.class_} did not give two probabilities for each row")
        return both[:, 1].copy()


def estimator_of(class_: Any, recipe: Recipe) -> Any:
    params = dict(recipe.params)
    if recipe.seed is not None and is_seeded(class_):
        params["random_state"] = recipe.seed
    if not recipe.is_lightgbm:
        return class_(**params)
    from .boosting import boosted

    rest = {name: value for name, value in params.items() if name not in LIGHTGBM_THREADS}
    return boosted(rest, recipe.threads)


@cache
def is_seeded(class_: Any) -> bool:
    """A subclass may pass `**kwargs` up to a parent that takes the seed."""
    for parent in class_.__mro__[:-1] if isinstance(class_, type) else [class_]:
        parameters = inspect.signature(parent).parameters
        if "random_state" in parameters:
            return True
        if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            break
    return False


class Centroids:
    """The class means, for the `centroid` score."""

    def fit(self, features: Any, labels: np.ndarray) -> None:
        parts = (features[labels == label].astype(np.float64) for label in (0, 1))
        self.means = np.vstack([np.asarray(part.mean(axis=0)) for part in parts])

    def distances(self, features: Any) -> np.ndarray:
        if not sparse.issparse(features):
            return cdist(features, self.means)
        wide = features.astype(np.float64)
        norms = np.asarray(wide.multiply(wide).sum(axis=1)).reshape(-1, 1)
        return np.sqrt(np.maximum(norms - 2 * (wide @ self.means.T) + (self.means**2).sum(1), 0))
