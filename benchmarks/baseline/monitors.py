"""The four drift monitors. Each is prepared once, then gives a p-value or None for each slot."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from scipy.special import logit
from scipy.stats import ks_2samp
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.utils.sparsefuncs import mean_variance_axis

from .stream import generator, shuffled

TIE = 1e-12


class KS:
    uses_seed = False

    def __init__(self, settings, arm):
        X, y = arm.stream.X[arm.initial].astype(float), arm.stream.y[arm.initial]
        (m0, v0), (m1, v1) = (moments(X[y == label]) for label in (0, 1))
        spread = np.sqrt((v0 + v1) / 2)
        effect = np.divide(abs(m1 - m0), spread, out=np.zeros_like(spread), where=spread > 0)
        self.columns = np.argsort(-effect, kind="stable")[: settings["features"]]

    def p(self, arm, slot, reference, sample, P):
        old, new = (dense(arm.stream.X[rows][:, self.columns]) for rows in (reference, sample))
        return min(1, len(self.columns) * float(ks_2samp(old, new).pvalue.min()))


class MMD:
    uses_seed = True

    def __init__(self, settings, arm):
        X = arm.stream.X[arm.initial]
        components = min(settings["components"], X.shape[1] - 1)
        self.settings, self.svd = settings, TruncatedSVD(components, random_state=arm.seed).fit(X)

    def p(self, arm, slot, reference, sample, P):
        old, new = arm.stream.X[reference], arm.stream.X[sample]
        Z = np.vstack([self.embed(old, arm.model.probability(old)), self.embed(new, P)])
        D = pdist(StandardScaler().fit_transform(Z), "sqeuclidean")
        kernel = np.exp(-squareform(D) / (np.median(D) or 1))
        rng, count = arm.generator("mmd", slot.id), self.settings["permutations"]
        orders = np.array([np.arange(len(Z)), *(rng.permutation(len(Z)) for _ in range(count))])
        # The biased MMD squared is w'Kw, where w is 1/m on one sample and -1/n on the other.
        weights = np.full(orders.shape, -1 / len(sample))
        np.put_along_axis(weights, orders[:, : len(reference)], 1 / len(reference), axis=1)
        values = (weights @ kernel * weights).sum(axis=1)
        return rank_p(values[0], values[1:])

    def embed(self, X, P):
        clip = self.settings["clip"]
        return np.c_[self.svd.transform(X), logit(np.clip(P, clip, 1 - clip))]


class Domain:
    uses_seed = False

    def __init__(self, settings, arm):
        self.settings, self.stream, self.nulls = settings, arm.stream, []
        size = min(settings["sample"], len(arm.holdout) // 2)
        for number in range(settings["nulls"]):
            rng = generator(settings["null_seed"], arm.window.key, "null", str(number))
            rows = shuffled(arm.holdout, rng)
            self.nulls.append(self.auc(rows[:size], rows[size : 2 * size], rng))

    def p(self, arm, slot, reference, sample, P):
        return rank_p(self.auc(reference, sample, arm.generator("folds", slot.id)), self.nulls)

    def auc(self, reference, sample, rng):
        X = self.stream.X[np.r_[reference, sample]]
        y = np.repeat([0, 1], [len(reference), len(sample)])
        seed, P = int(rng.integers(2**31)), np.zeros(len(y))
        folds = StratifiedKFold(self.settings["folds"], shuffle=True, random_state=seed)
        for train, test in folds.split(X, y):
            scaler = StandardScaler(with_mean=not sparse.issparse(X))
            model = LogisticRegression(C=self.settings["C"], max_iter=self.settings["max_iter"])
            model.fit(scaler.fit_transform(X[train]), y[train])
            P[test] = model.predict_proba(scaler.transform(X[test]))[:, 1]
        return roc_auc_score(y, P)


class PUniformity:
    uses_seed = False

    def __init__(self, settings, arm):
        self.least = settings["min_per_class"]

    def p(self, arm, slot, reference, sample, P):
        threshold, found = arm.experiment["threshold"], []
        for predicted in np.unique(threshold < P):
            new, old = (p[(p > threshold) == predicted] for p in (P, arm.buffer_P))
            if len(old) < self.least:
                return None
            found.append(
                ks_2samp(1 - np.maximum(new, 1 - new), 1 - np.maximum(old, 1 - old)).pvalue
            )
        return min(1, len(found) * float(min(found)))


METHODS = {"ks": KS, "mmd": MMD, "domain": Domain, "p_uniformity": PUniformity}


def rank_p(observed, nulls):
    return (1 + int((np.asarray(nulls) >= observed - TIE).sum())) / (len(nulls) + 1)


def moments(X):
    return mean_variance_axis(X, axis=0) if sparse.issparse(X) else (X.mean(axis=0), X.var(axis=0))


def dense(X):
    return (X.toarray() if sparse.issparse(X) else X).astype(float)
