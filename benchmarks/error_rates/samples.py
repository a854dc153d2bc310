"""Designs without a model: means, proportions, correlations, scores and their resampling."""

import math
from itertools import accumulate

from .design import Design

NOISE = "normal(0, 1)"
ARMS = {"arms": {"a": {"arm": "a"}, "b": {"arm": "b"}}}
DIFFERENCE = "mean(b.y) - mean(a.y)"
BATCHED = 10_000  # runs, of a method that takes many at once
FEWER = 1000  # runs, of a method that is slow or far from erring
PERMUTATION = {"test": {"method": "permutation", "replicates": 199}}


def both(method, **keys):
    """Name a method as the interval and as the test."""
    return {"interval": {"method": method} | keys, "test": {"method": method} | keys}


def bootstrap(**keys):
    return {"interval": {"method": "bootstrap", "replicates": 999} | keys}


def arm_of(treated, unit="id"):
    """Put the first `treated` units in arm b."""
    return f"where({unit} <= {treated}, 'b', 'a')"


def clusters_of(sizes):
    """Number the clusters that have these sizes, along `id`."""
    return " + ".join(f"(id > {end})" for end in accumulate(sizes[:-1]))


def one_sample(method, question, units, estimate="mean(y)", y=NOISE, **others):
    shape = f"{estimate} of {units} units" + ("" if y == NOISE else f", {y}")
    return Design(method, shape, estimate, question, {"id": units}, {"y": y}, **others)


def two_samples(method, question, sizes, estimate=DIFFERENCE, y=NOISE, **others):
    shape = f"{estimate} of {sizes[0]} and {sizes[1]} units" + ("" if y == NOISE else f", {y}")
    columns = {"arm": arm_of(sizes[0]), "y": y}
    return Design(method, shape, estimate, ARMS | question, {"id": sum(sizes)}, columns, **others)


def two_columns(method, question, units, estimate, **others):
    shape, columns = f"{estimate} of {units} units", {"x": NOISE, "y": NOISE}
    return Design(method, shape, estimate, question, {"id": units}, columns, **others)


def means():
    for units in (2, 3, 10):
        yield one_sample("t", both("t"), units, runs=BATCHED)
        yield one_sample("corrected_t", both("corrected_t", test_share=0.2), units, runs=BATCHED)
    for sizes in [(2, 2), (3, 3), (2, 4), (2, 6), (2, 10), (2, 30), (3, 30), (3, 300), (5, 30)]:
        yield two_samples("t", both("t"), sizes, runs=BATCHED)
    gap = "Skew shows only in the outcomes."
    others = {"y": "lognormal(0, 1)", "truth": math.exp(0.5), "runs": BATCHED, "known_gap": gap}
    for units in (10, 100):
        yield one_sample("t", {"interval": {"method": "t"}}, units, **others)
    own = both("own") | {"functions": {"student": "own_t.py:student"}}
    yield one_sample("own", own, 5, "student(y)", runs=FEWER)


def ranks():
    yield one_sample("wilcoxon", {"test": {"method": "wilcoxon"}}, 10, runs=FEWER)
    yield two_samples("mann_whitney", {"test": {"method": "mann_whitney"}}, (3, 30), runs=FEWER)
    yield one_sample("permutation", PERMUTATION, 7, runs=FEWER)
    yield two_samples("permutation", PERMUTATION, (3, 30), runs=FEWER)


def proportions():
    for units, share in [(5, 0.5), (10, 0.1), (30, 0.05), (100, 0.03)]:
        question, y = {"interval": {"method": "wilson"}}, f"bernoulli({share})"
        yield one_sample("wilson", question, units, y=y, truth=share, runs=FEWER)
    exact = {"interval": {"method": "clopper_pearson"}}
    exact["test"] = {"method": "binomial", "against": 0.3}
    yield one_sample("binomial", exact, 10, y="bernoulli(0.3)", truth=0.3, runs=FEWER)
    for sizes, share in [((5, 5), 0.5), ((3, 60), 0.1), ((30, 30), 0.1)]:
        question = {"interval": {"method": "wilson"}, "test": {"method": "z"}}
        yield two_samples("z", question, sizes, y=f"bernoulli({share})", runs=FEWER)
    for units, share in [(20, 0.5), (100, 0.03), (100, 0.05), (100, 0.1)]:
        question, y = {"interval": {"method": "t"}}, f"bernoulli({share})"
        yield one_sample("t", question, units, y=y, truth=share, runs=BATCHED)
    for sizes, share in [((15, 150), 0.1), ((15, 45), 0.1), ((15, 15), 0.1), ((15, 150), 0.4)]:
        yield two_samples("t", both("t"), sizes, y=f"bernoulli({share})")
    for method, question in [
        ("bootstrap", bootstrap(replicates=399)),
        ("wilson", {"interval": {"method": "wilson"}, "test": {"method": "fisher_exact"}}),
    ]:
        yield two_samples(method, question, (15, 150), y="bernoulli(0.1)", runs=400)
    question = {"test": {"method": "fisher_exact"}}
    yield two_samples("fisher_exact", question, (10, 10), y="bernoulli(0.5)", runs=FEWER)
    question = ARMS | {"units": ["id"], "test": {"method": "mcnemar", "exact": False}}
    rows, columns = {"id": 12, "arm": ["a", "b"]}, {"y": "bernoulli(0.5)"}
    yield Design("mcnemar", "12 pairs", "mean(b.y - a.y)", question, rows, columns, runs=FEWER)


def correlations():
    for units in (4, 5, 10):
        yield two_columns("fisher_z", both("fisher_z"), units, "pearson(x, y)", runs=BATCHED)
    for units in (4, 5, 10):
        yield two_columns("t", {"test": {"method": "t"}}, units, "spearman(x, y)")
    yield two_columns("fisher_z", both("fisher_z"), 6, "spearman(x, y)", runs=FEWER)
    yield two_columns("fisher_z", both("fisher_z"), 6, "kendall(x, y)", runs=FEWER)


def omnibus():
    rows = {"id": 5, "g": ["a", "b", "c"]}
    columns = {"x": NOISE, "y": NOISE, "z": NOISE, "b": "bernoulli(0.5)", "t": "exponential(1)"}
    for estimate in ("kruskal(g, y)", "friedman(x, y, z)", "chi_square(g, b)"):
        yield Design("own", f"{estimate} of 3 x 5 units", estimate, {}, rows, columns, runs=FEWER)
    for sizes in [(5, 5), (1, 40), (2, 40), (3, 100), (5, 40), (10, 40)]:
        shape, rows = f"log_rank of {sizes[0]} and {sizes[1]} units", {"id": sum(sizes)}
        columns = {"arm": arm_of(sizes[0]), "t": "exponential(1)", "died": "bernoulli(0.8)"}
        yield Design("own", shape, "log_rank(arm, t, died)", {}, rows, columns)
    question = {"test": PERMUTATION["test"] | {"shuffle": "arm"}}
    shape, columns = "log_rank of 2 and 40 units", columns | {"arm": arm_of(2)}
    estimate = "log_rank(arm, t, died)"
    yield Design("permutation", shape, estimate, question, {"id": 42}, columns, runs=500)


def scores():
    """A shift of 0, 1.19 or 1.812 SD gives an AUC of 0.5, 0.8 or 0.9."""
    for cases in (5, 10, 20, 30, 50):
        for shift, auc in [(0, 0.5), (1.1902, 0.8), (1.8124, 0.9)]:
            columns = {"case": f"id <= {cases}", "x": f"{shift} * (id <= {cases}) + {NOISE}"}
            shape, rows = f"an AUC of {auc}, {cases} cases and 100 controls", {"id": cases + 100}
            question = {"interval": {"method": "delong"}}
            gap = "" if auc > 0.5 else "The true AUC is not known at the lock: see that of 0.9."
            others = {"truth": auc, "known_gap": gap}
            yield Design("delong", shape, "auc(x, case)", question, rows, columns, **others)
    for cases in (3, 5, 10, 20):
        score = f"1.1902 * (id <= {cases}) + {NOISE}"
        columns = {"case": f"id <= {cases}", "x": score, "y": score}
        shape, rows = f"two AUCs of 0.8, {cases} cases and 100 controls", {"id": cases + 100}
        yield Design("delong", shape, "auc(x, case) - auc(y, case)", both("delong"), rows, columns)

    for cases in (5, 10, 20):
        columns = {"case": f"id <= {cases}", "x": f"1.8124 * (id <= {cases}) + {NOISE}"}
        shape, rows = f"an AUC of 0.9, {cases} cases and 60 controls", {"id": cases + 60}
        question = bootstrap(kind="bca", within="case", replicates=399)
        yield Design("bca", shape, "auc(x, case)", question, rows, columns, truth=0.9, runs=500)


def bootstraps():
    for units in (2, 3, 5, 8, 10, 12, 15, 20, 40):
        yield one_sample("bootstrap", bootstrap(), units)
    for units in (3, 5, 10, 15, 20, 40):
        yield one_sample("bca", bootstrap(kind="bca"), units)
    for sizes in [(3, 3), (5, 5), (8, 8), (10, 10), (3, 40), (5, 40), (8, 40), (12, 40)]:
        yield two_samples("bootstrap", bootstrap(), sizes)
    for units in (5, 7, 9, 10):
        yield one_sample("bootstrap", bootstrap(), units, "median(y)", runs=FEWER)
    for units in (10, 20):
        yield two_columns("bootstrap", bootstrap(), units, "pearson(x, y)")
    for clusters in (3, 5, 10, 15, 30):
        rows, columns = {"seed": clusters, "id": 5}, {"y": f"normal(0, 1, per=seed) + {NOISE}"}
        question = bootstrap(cluster="seed")
        yield Design(
            "cluster bootstrap", f"{clusters} clusters", "mean(y)", question, rows, columns
        )
    shape, question = "3 clusters of 100 and 12 of 10", bootstrap(cluster="site", replicates=399)
    columns = {
        "site": clusters_of([100] * 3 + [10] * 12),
        "y": f"normal(0, 0.5, per=site) + {NOISE}",
    }
    yield Design("cluster bootstrap", shape, "mean(y)", question, {"id": 420}, columns, runs=FEWER)
    for size in (2, 3, 5, 10):
        shape, rows = f"within 10 groups of {size}", {"site": 10, "id": size}
        yield Design("bootstrap", shape, "mean(y)", bootstrap(within="site"), rows, {"y": NOISE})
    for blocks in (3, 5, 10, 20):
        shape, question = f"{blocks} blocks of 5 days", bootstrap(block=5, order="day")
        yield Design(
            "block bootstrap", shape, "mean(y)", question, {"day": 5 * blocks}, {"y": NOISE}
        )
    others = {"runs": FEWER, "known_gap": "This method has no limit, only the flag `coarse`."}
    for windows in (3, 5, 10, 20):
        interval = {"method": "two_stage_bootstrap", "blocks": "window", "within": "seed"}
        question = {"interval": interval | {"replicates": 999}}
        rows, y = {"window": windows, "seed": 3}, f"normal(0, 1, per=window) + {NOISE}"
        shape = f"{windows} windows by 3 seeds"
        yield Design("two_stage_bootstrap", shape, "mean(y)", question, rows, {"y": y}, **others)


def crossed():
    """The gain varies from seed to seed, and from item to item."""
    paired = ARMS | {"units": ["item", "seed"]}
    rows = {"item": 300, "seed": 3, "arm": ["a", "b"]}
    columns = {"y": f"normal(0, 0.08, per=[seed, arm]) + normal(0, 0.3, per=[item, arm]) + {NOISE}"}
    questions = {
        ("bootstrap", "row"): bootstrap(replicates=399),
        ("cluster bootstrap", "item"): bootstrap(replicates=399, cluster="item"),
        ("t", "row"): both("t"),
        ("t", "seed"): {"interval": {"method": "t"}, "test": {"method": "t", "per": "seed"}},
    }
    for (method, unit), question in questions.items():
        shape = f"300 items by 3 seeds, by {unit}"
        yield Design(method, shape, "mean(b.y - a.y)", paired | question, rows, columns, runs=500)
    shape, question = "300 items by 3 seeds, the item as person", paired | both("t")
    question["test"] = {"method": "t", "per": "item"}
    gap = "Nothing in the plan tells seeds from fixed conditions."
    others = {"runs": 500, "data": {"person": "item"}, "known_gap": gap}
    yield Design("t", shape, "mean(b.y - a.y)", question, rows, columns, **others)
    rows, columns = {"id": 20, "trial": 5}, {"y": f"normal(0, 1, per=id) + {NOISE}"}
    shape, data = "5 rows of each of 20 people, by row", {"person": "id"}
    yield Design("t", shape, "mean(y)", both("t"), rows, columns, runs=BATCHED, data=data)


def effect_sizes():
    question = {"interval": {"method": "noncentral_t"}}
    yield one_sample("noncentral_t", question, 3, "cohen_d(y)", runs=400)
    yield two_samples("noncentral_t", question, (3, 30), "cohen_d(b.y, a.y)", runs=400)


def survival_curves():
    """Times are exponential with a mean of 1, and so are those of censoring with a mean of 4."""
    columns = {"due": "exponential(1)", "lost": "exponential(4)"}
    columns |= {"died": "due < lost", "time": "where(due < lost, due, lost)"}
    for function, horizon, truth in [
        ("survival", 0.1, math.exp(-0.1)),
        ("survival", 0.7, math.exp(-0.7)),
        ("restricted_mean", 0.7, 1 - math.exp(-0.7)),
    ]:
        for units in (10, 20, 50, 100):
            estimate, question = (
                f"{function}(time, died, {horizon})",
                {"interval": {"method": "wald"}},
            )
            shape = f"{estimate} of {units} units"
            is_bare = horizon < 0.5 and units < 50
            gap = "With one or two events, most intervals reach 1 or are not given." * is_bare
            rows, others = {"id": units}, {"truth": truth, "runs": FEWER, "known_gap": gap}
            yield Design("wald curve", shape, estimate, question, rows, columns, **others)
        for sizes in [(4, 4), (10, 10), (5, 40), (10, 100), (20, 100), (40, 40)]:
            calls = [f"{function}({arm}.time, {arm}.died, {horizon})" for arm in "ba"]
            shape = f"{function} at {horizon}, {sizes[0]} against {sizes[1]} units"
            rows, made = {"id": sum(sizes)}, columns | {"arm": arm_of(sizes[0])}
            question = ARMS | both("wald")
            yield Design("wald curve", shape, " - ".join(calls), question, rows, made, runs=FEWER)


FAMILIES = (
    effect_sizes,
    survival_curves,
    means,
    ranks,
    proportions,
    correlations,
    omnibus,
    scores,
    bootstraps,
    crossed,
)
