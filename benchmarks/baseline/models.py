"""The two classifiers, and the conformal calibration of one."""

from functools import cached_property

import numpy as np
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import StandardScaler


def uses_seed(settings):
    return settings["class"] == "lightgbm.LGBMClassifier"


class Model:
    def __init__(self, settings, seed, threads, stream, rows):
        self.stream, self.rows, self.scaler = stream, rows, None
        X = stream.X[rows]
        if settings.get("scale"):
            self.scaler = StandardScaler(with_mean=not sparse.issparse(X))
            X = self.scaler.fit_transform(X)
        if uses_seed(settings):
            options = {"random_state": seed, "n_jobs": threads, "verbose": -1}
            self.classifier = LGBMClassifier(**settings["params"], **options)
        else:
            self.classifier = LogisticRegression(**settings["params"])
        self.classifier.fit(X, stream.y[rows])

    def inputs(self, X):
        return self.scaler.transform(X) if self.scaler else X

    def probability(self, X):
        return self.classifier.predict_proba(self.inputs(X))[:, 1].astype(float)

    @cached_property
    def centroids(self):
        X, y = self.inputs(self.stream.X[self.rows]).astype(float), self.stream.y[self.rows]
        return np.vstack([np.asarray(X[y == label].mean(axis=0)) for label in (0, 1)])

    def scores(self, kind, X, P):
        """How strange each row is as a negative, and as a positive."""
        if kind == "centroid":
            distances = euclidean_distances(self.inputs(X).astype(float), self.centroids)
            return distances.T
        return np.array([P, 1 - P])


def calibrate(scores, y):
    return [np.sort(scores[label][y == label]) for label in (0, 1)]


def p_values(calibration, scores, kind):
    scores = scores * (1 - 1e-12) if kind == "centroid" else scores  # equal but for rounding
    return np.array(
        [
            (1 + len(known) - np.searchsorted(known, new)) / (len(known) + 1)
            for known, new in zip(calibration, scores, strict=True)
        ]
    )
