"""LightGBM without its scikit-learn wrapper, which reloads every model from text. Same bits."""

from typing import Any

import lightgbm
import numpy as np

# With any of these the wrapper does more than pass parameters on.
WRAPPED = {"class_weight", "objective", "objective_type", "app", "application", "loss"}


def boosted(params: dict[str, Any], threads: int) -> Any:
    quiet: dict[str, Any] = {} if params.keys() & {"verbose", "verbosity"} else {"verbose": -1}
    wrapper = lightgbm.LGBMClassifier(**params, **quiet, n_jobs=threads)
    return wrapper if params.keys() & WRAPPED else Boosted(wrapper.get_params())


class Boosted:
    def __init__(self, params: dict[str, Any]) -> None:
        self.rounds, self.threads = params.pop("n_estimators"), params["n_jobs"]
        del params["importance_type"], params["class_weight"]
        self.params = params | {"objective": "binary"}

    def fit(self, features: Any, labels: np.ndarray) -> None:
        rows = lightgbm.Dataset(features, labels, params=self.params)
        self.booster = lightgbm.train(self.params, rows, self.rounds, keep_training_booster=True)
        self.booster.free_dataset()

    def predict_proba(self, features: Any) -> np.ndarray:
        positive = np.asarray(self.booster.predict(features, num_threads=self.threads))
        return np.column_stack([1 - positive, positive])
