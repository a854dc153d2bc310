"""All that decides a fit besides its rows, known without importing the model's library."""

import os
from dataclasses import dataclass, field
from typing import Any

from ....spec.kinds.temporal.classifier import Classifier

CENTROIDS = "centroids"
LIGHTGBM = ("lightgbm.LGBMClassifier", "lightgbm.sklearn.LGBMClassifier")
LIGHTGBM_THREADS = ("num_threads", "num_thread", "nthread", "nthreads", "n_jobs")
LIGHTGBM_SEEDS = ("seed", "random_seed", "random_state")


@dataclass(frozen=True)
class Recipe:
    class_: str
    params: dict[str, Any] = field(default_factory=dict)
    scale: bool = False
    threads: int = 1
    seed: int | None = None  # None where it cannot matter, so that all seeds share the fit

    @property
    def is_lightgbm(self) -> bool:
        return self.class_ in LIGHTGBM

    @property
    def is_rowwise(self) -> bool:
        """Whether a row's probability has the same bits in any batch. With BLAS it has not."""
        return self.is_lightgbm


def recipe_of(model: Classifier, seed: int) -> Recipe:
    params = dict(sorted(model.params.items()))
    used = seed if takes_seed(model) else None
    return Recipe(model.class_, params, model.scale, threads_of(model), used)


def takes_seed(model: Classifier) -> bool:
    """Whether the cell's seed can change a fit. A wrong True only keeps seeds from sharing it."""
    seeds = LIGHTGBM_SEEDS if model.class_ in LIGHTGBM else ("random_state",)
    if any(model.params.get(name) is not None for name in seeds):
        return False
    if model.class_ == "sklearn.linear_model.LogisticRegression":
        return model.params.get("solver", "lbfgs") not in ("lbfgs", "newton-cg", "newton-cholesky")
    return True


def threads_of(model: Classifier) -> int:
    for name in LIGHTGBM_THREADS if model.class_ in LIGHTGBM else ():
        if isinstance(count := model.params.get(name), int):
            # As in joblib, -1 is every core and -2 all but one.
            return count if count > 0 else max(1, (os.cpu_count() or 1) + min(count + 1, 0))
    return model.threads
