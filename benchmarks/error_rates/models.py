"""Designs with a model."""

from .design import Design
from .samples import BATCHED, FEWER, NOISE, arm_of, bootstrap, both, clusters_of

ARM = "coef(m, 'arm[b]')"
SLOPE = "coef(m, 'x')"
SITE = "normal(0, 0.7, per=site)"
# For each model: its outcome, given a linear predictor, and the keys that it needs.
OUTCOMES = {
    "linear": ("{} + " + NOISE, {}),
    "logistic": ("bernoulli(1 / (1 + exp(-({}))))", {}),
    "poisson": ("poisson(3 * exp({}))", {}),
    "negative_binomial": ("poisson(3 * exp({}))", {}),
    "ordinal": ("cut({} + " + NOISE + ", 1, -0.5, 2, 0.5, 3)", {}),
    "cox": ("exponential(exp({}))", {"event": "died"}),
}


def fitted(model, shape, rows, columns, keys, formula="y ~ arm", estimate=ARM, **others):
    """Make a design whose `columns` are followed by an outcome that rests on `predictor`."""
    outcome, needed = OUTCOMES.get(model, ("", {}))
    predictor, inference = others.pop("predictor", "0"), others.pop("inference", both("wald"))
    columns = {"died": "bernoulli(0.8)"} | columns if needed else dict(columns)
    columns.setdefault("y", outcome.format(predictor))
    question = {"models": {"m": {"method": model, "formula": formula} | needed | keys}} | inference
    method = others.pop("method", f"{model} {keys.get('errors', 'classical')}")
    is_batched = method in ("linear classical", "linear hc3", "linear cluster")
    others.setdefault("runs", BATCHED if is_batched else FEWER)
    return Design(method, shape, estimate, question, rows, columns, **others)


def two_groups(model, errors, sizes, note="", columns=(), **others):
    shape, rows = f"{sizes[0]} and {sizes[1]} units{note}", {"id": sum(sizes)}
    columns = {"arm": arm_of(sizes[0]), **dict(columns)}
    return fitted(model, shape, rows, columns, {"errors": errors}, **others)


def in_sites(model, errors, treated, sites, **others):
    shape, rows = f"{treated} treated of {sites} clusters", {"site": sites, "id": 8}
    columns, keys = {"arm": arm_of(treated, "site")}, {"errors": errors, "cluster": "site"}
    return fitted(model, shape, rows, columns, keys, predictor=SITE, **others)


def independent():
    for sizes in [(2, 2), (1, 30), (2, 30), (30, 30)]:
        yield two_groups("linear", "classical", sizes)
    for sizes in [(3, 3), (2, 6), (2, 10), (2, 30), (3, 10), (3, 30), (3, 100), (4, 30)]:
        yield two_groups("linear", "hc3", sizes)
    for sizes in [(4, 100), (5, 30), (5, 100), (6, 100), (10, 100), (30, 30)]:
        yield two_groups("linear", "hc3", sizes)
    columns, gap = {"y": "normal(0, where(id <= 10, 2, 1))"}, "Variances show only in the outcomes."
    note = ", the fewer with twice the SD"
    yield two_groups("linear", "classical", (10, 40), note, columns, known_gap=gap)
    yield two_groups("linear", "hc3", (10, 40), note, columns)
    rows, anova = {"id": 4, "arm": ["a", "b", "c"]}, "anova(m, 'arm')"
    yield fitted("linear", "anova of 3 x 4 units", rows, {}, {}, estimate=anova, inference={})
    for model in ("logistic", "ordinal", "cox", "poisson"):
        for sizes in [(5, 5), (3, 40), (30, 30)]:
            yield two_groups(model, "classical", sizes)
    for sizes in [(1, 40), (2, 60)]:
        yield two_groups("cox", "classical", sizes)
    for sizes in [(5, 40), (30, 30)]:
        yield two_groups("logistic", "hc3", sizes)
    for events in (5, 10):
        note, columns = f", {events} events", {"died": f"bernoulli({events / 60})"}
        yield two_groups("cox", "classical", (30, 30), note, columns)


def covariates():
    """The outcome rests on none of them."""
    for model, units, count in [
        ("logistic", 40, 10),
        ("ordinal", 30, 10),
        ("cox", 30, 10),
        ("cox", 60, 10),
    ]:
        names = [f"x{number}" for number in range(count)]
        columns = {"arm": arm_of(units // 2)} | dict.fromkeys(names, NOISE)
        shape, formula = f"{units} units, {count} covariates", " + ".join(["y ~ arm", *names])
        yield fitted(model, shape, {"id": units}, columns, {}, formula, runs=600)
    names = [f"x{number}" for number in range(10)]
    columns = {"arm": arm_of(75), "died": "bernoulli(0.1)"} | dict.fromkeys(names, NOISE)
    shape, formula = "150 units, 15 events, 10 covariates", " + ".join(["y ~ arm", *names])
    yield fitted("cox", shape, {"id": 150}, columns, {}, formula, runs=600)


def whole_terms():
    """An F of many levels rests on a variance for each."""
    others = {"estimate": "anova(m, 'arm')", "inference": {}}
    for arms, size in [
        (3, 3),
        (3, 5),
        (3, 10),
        (4, 5),
        (4, 10),
        (4, 20),
        (8, 5),
        (8, 10),
        (8, 20),
        (8, 40),
    ]:
        rows = {"arm": list("abcdefgh"[:arms]), "id": size}
        shape = f"anova of {arms} x {size} units"
        yield fitted("linear", shape, rows, {}, {"errors": "hc3"}, **others)
        shape = f"anova of {arms} x {size} clusters"
        keys = {"errors": "cluster", "cluster": "site"}
        rows = {"site": arms * size, "id": 3}
        steps = ", ".join(f"{size * number + 0.5}, 'arm{number}'" for number in range(1, arms))
        columns = {"arm": f"cut(site, 'arm0', {steps})"}
        yield fitted("linear", shape, rows, columns, keys, predictor=SITE, **others)
        if size == 5:
            keys = keys | {"errors": "cr2"}
            yield fitted("linear", shape, rows, columns, keys, predictor=SITE, **others)
    for sites in (5, 20):
        shape, rows = f"anova of 4 arms in each of {sites} clusters", {"site": sites, "id": 2}
        keys, predictor = {"errors": "cluster", "cluster": "site"}, "normal(0, 1, per=[site, arm])"
        rows["arm"] = ["a", "b", "c", "d"]
        yield fitted("linear", shape, rows, {}, keys, predictor=predictor, **others)


def counts():
    for spread in (0.4, 1):
        note, predictor = f", overdispersed by an SD of {spread}", f"normal(0, {spread})"
        shape, rows, columns = f"30 and 30 units{note}", {"id": 60}, {"arm": arm_of(30)}
        yield fitted("poisson", shape, rows, columns, {}, predictor=predictor)
    note, predictor = ", overdispersed by an SD of 0.7", "normal(0, 0.7)"
    for sizes in [(5, 5), (3, 40), (5, 40), (10, 40), (10, 10), (30, 30)]:
        yield two_groups("poisson", "hc3", sizes, note, predictor=predictor)
    for sizes in [(5, 5), (3, 40), (30, 30)]:
        yield two_groups("poisson", "quasi", sizes, note, predictor=predictor)
    yield two_groups("logistic", "quasi", (30, 30))


def negative_binomial():
    note, predictor = ", overdispersed by an SD of 0.7", "normal(0, 0.7)"
    for sizes in [(3, 3), (5, 5), (8, 8), (12, 12), (3, 40), (30, 30)]:
        yield two_groups("negative_binomial", "classical", sizes, note, predictor=predictor)


def weighted():
    columns = {"arm": arm_of(50), "w": "exp(normal(0, 1))"}
    for errors in ("unstated", "hc3"):
        keys = {"weights": "w"} | ({} if errors == "unstated" else {"errors": errors})
        shape, method = "100 units, weights with a log SD of 1", f"weights {errors}"
        yield fitted("linear", shape, {"id": 100}, columns, keys, method=method)
    columns = {"arm": arm_of(20), "chance": "1 / (1 + exp(normal(0, 0.8)))", "n": "10"}
    columns["y"] = " + ".join(["bernoulli(chance)"] * 10)
    for errors in ("unstated", "quasi"):
        keys = {"out_of": "n"} | ({} if errors == "unstated" else {"errors": errors})
        shape, method = "40 units of 10 trials, overdispersed by an SD of 0.8", f"out_of {errors}"
        yield fitted("logistic", shape, {"id": 40}, columns, keys, method=method)


def repeated():
    """People differ in their slopes, so there is no sphericity."""
    keys, others = {"repeated": ["visit"]}, {"data": {"person": "id"}, "inference": {}}
    outcome = f"normal(0, 1, per=id) + visit * normal(0, 0.5, per=id) + {NOISE}"
    for model, sizes in [
        ("repeated_anova", [(3, 3), (5, 20), (20, 20)]),
        ("mmrm", [(4, 4), (6, 6), (8, 8), (12, 12), (20, 20)]),
    ]:
        for first, second in sizes:
            shape = f"anova of {first} and {second} people by 4 visits"
            rows, columns = {"id": first + second, "visit": 4}, {"arm": arm_of(first), "y": outcome}
            estimate = "anova(m, 'arm:visit')"
            yield fitted(model, shape, rows, columns, keys, "y ~ arm * visit", estimate, **others)
    for size in (10, 22):
        shape, rows = f"anova of {size} and {size} people by 8 visits", {"id": 2 * size, "visit": 8}
        columns, estimate = {"arm": arm_of(size), "y": outcome}, "anova(m, 'arm:visit')"
        yield fitted("mmrm", shape, rows, columns, keys, "y ~ arm * visit", estimate, **others)
    estimate = "marginal(m, arm='b', visit=4) - marginal(m, arm='a', visit=4)"
    others["inference"] = both("wald") | {"where": "visit == 1 or visit <= last"}
    simpler = keys | {"fallback": ["y ~ arm * visit + (1 | id)"]}
    for size, settings in [(6, keys), (20, simpler)]:
        shape, rows = (
            f"{size} and {size} people, of whom 30% drop out",
            {"id": 2 * size, "visit": 4},
        )
        columns = {"arm": arm_of(size), "y": outcome, "last": "uniform(1, 11, per=id)"}
        yield fitted("mmrm", shape, rows, columns, settings, "y ~ arm * visit", estimate, **others)


def clustered():
    few_treated = [(treated, 30) for treated in (1, 2, 3, 4, 5, 6, 8, 15)]
    few = [(2, 4), (3, 6), (4, 8), (5, 10), (2, 10), (3, 10), (4, 12), (20, 40)]
    for treated, sites in [*few_treated, *few, (5, 100), (6, 100), (8, 100)]:
        yield in_sites("linear", "cluster", treated, sites)
    for sites in (2, 3, 5, 10):
        shape, rows = f"both arms in each of {sites} clusters", {"site": sites, "id": 8}
        columns, keys = {"arm": arm_of(4)}, {"errors": "cluster", "cluster": "site"}
        predictor = "normal(0, 0.7, per=[site, arm])"
        yield fitted("linear", shape, rows, columns, keys, predictor=predictor)
    for model in ("logistic", "poisson", "ordinal", "cox"):
        for treated, sites in [(3, 20), (10, 20)]:
            yield in_sites(model, "cluster", treated, sites)
    for treated, sites in [(3, 30), (15, 30)]:
        inference = bootstrap(cluster="site", replicates=399)
        method = "cluster bootstrap"
        yield in_sites("linear", "cluster", treated, sites, inference=inference, method=method)


def unequal_clusters():
    """Each arm has one large cluster and nine of 10 rows. The ICC is 0.2."""
    for errors, large in [
        ("cluster", 20),
        ("cluster", 70),
        ("cluster", 200),
        ("cr2", 70),
        ("cr2", 200),
    ]:
        shape = f"one cluster of {large} and nine of 10 in each arm"
        rows = {"arm": ["a", "b"], "id": large + 90}
        columns = {"site": f"{clusters_of([large] + [10] * 9)} + 10 * (arm == 'b')"}
        keys, predictor = {"errors": errors, "cluster": "site"}, "normal(0, 0.5, per=site)"
        yield fitted("linear", shape, rows, columns, keys, predictor=predictor, runs=FEWER)


def fixed_people():
    rows = {"p": [f"p{number}" for number in range(24)], "arm": ["a", "b"]}
    others = {"predictor": "normal(0, 0.5, per=[p, arm])", "data": {"person": "p"}, "runs": FEWER}
    for trials, keys in [(1, {}), (6, {}), (6, {"errors": "cluster", "cluster": "p"})]:
        shape = f"a term for each of 24 people, {trials} trials in each arm"
        yield fitted("linear", shape, rows | {"trial": trials}, {}, keys, "y ~ arm + p", **others)


def cluster_level_slopes():
    for errors, sizes in [("cluster", (4, 6, 10, 15, 30)), ("cr2", (4, 10))]:
        for sites in sizes:
            shape, rows = f"a slope between {sites} clusters", {"site": sites, "id": 8}
            columns, keys = {"x": "normal(0, 1, per=site)"}, {"errors": errors, "cluster": "site"}
            yield fitted("linear", shape, rows, columns, keys, "y ~ x", SLOPE, predictor=SITE)


def corrected_clusters():
    for treated, sites in [(1, 30), (2, 4), (2, 10), (2, 30), (3, 30), (5, 100)]:
        yield in_sites("linear", "cr2", treated, sites)
    for model in ("logistic", "poisson"):
        yield in_sites(model, "cr2", 3, 20)
        yield in_sites(model, "cr2", 3, 6)


def two_way():
    keys = {"errors": "cluster", "cluster": ["item", "seed"]}
    predictor = "normal(0, 0.2, per=[seed, arm]) + normal(0, 0.5, per=[item, arm])"
    for seeds in (2, 3, 5, 10):
        shape, rows = f"30 items by {seeds} seeds", {"item": 30, "seed": seeds, "arm": ["a", "b"]}
        yield fitted("linear", shape, rows, {}, keys, predictor=predictor, method="linear two-way")


def series():
    for days, lags in [(10, 2), (20, 2), (20, 6), (50, 3), (50, 10), (100, 4), (100, 25), (200, 4)]:
        shape, keys = f"{days} days, {lags} lags", {"errors": "hac", "lags": lags, "order": "day"}
        yield fitted("linear", shape, {"day": days}, {"x": NOISE}, keys, "y ~ x", SLOPE)


def meta_analyses():
    columns = {"s": "uniform(0.1, 0.3)", "y": "normal(0, 0.3) + normal(0, s)"}
    for errors, sizes in [("classical", (2, 3, 5, 8, 10, 20)), ("hartung_knapp", (2, 3, 10))]:
        for studies in sizes:
            shape, keys = f"{studies} studies", {"errors": errors, "se": "s"}
            estimate, rows = "coef(m, 'intercept')", {"id": studies}
            yield fitted("meta", shape, rows, columns, keys, "y ~ 1", estimate, runs=2000)


def shuffles():
    test = {"method": "permutation", "shuffle": "x", "replicates": 199}
    grid = [("permutation", each) for each in (0, 0.3, 0.5, 0.6, 0.7, 0.9)]
    for method, overlap in [*grid, ("permutation residuals", 0.9)]:
        keys = {} if method == "permutation" else {"residuals": True}
        columns = {"z": NOISE, "x": f"{overlap} * z + normal(0, sqrt(1 - {overlap} ** 2))"}
        shape, rows = f"shuffling x, correlated {overlap} with z", {"id": 100}
        others = {"predictor": "z", "inference": {"test": test | keys}, "method": method}
        yield fitted("linear", shape, rows, columns, {}, "y ~ x + z", SLOPE, **others)


def mixed():
    rows, slopes = {"site": 16, "arm": ["a", "b"], "id": 10}, "normal(0, 0.4, per=[site, arm])"
    for terms in ("1", "1 + arm"):
        shape, formula = f"({terms} | site) where slopes vary", f"y ~ arm + ({terms} | site)"
        others = {"predictor": f"{SITE} + {slopes}", "method": "linear mixed"}
        yield fitted("linear", shape, rows, {}, {}, formula, **others)
    for model, sizes in [
        ("linear", (6,)),
        ("logistic", (6, 10, 14, 20, 40)),
        ("poisson", (6, 10, 14, 20)),
    ]:
        for sites in sizes:
            shape, rows = f"{sites // 2} treated of {sites} sites", {"site": sites, "id": 20}
            others = {"predictor": SITE, "method": f"{model} mixed"}
            columns = {"arm": arm_of(sites // 2, "site")}
            yield fitted(model, shape, rows, columns, {}, "y ~ arm + (1 | site)", **others)
    for model, sites, spread in [("linear", 4, 0.4), ("logistic", 6, 0.4), ("logistic", 6, 1)]:
        shape = f"a random slope with an SD of {spread} in {sites} sites"
        rows, slopes = {"site": sites, "id": 30}, f"normal(0, {spread}, per=[site, arm])"
        others = {"predictor": f"{SITE} + {slopes}", "method": f"{model} mixed", "runs": 400}
        if (model, spread) == ("logistic", 0.4):
            others["known_gap"] = "The true SD is not known at the lock: see that of 1."
        formula = "y ~ arm + (1 + arm | site)"
        yield fitted(model, shape, rows, {"arm": arm_of(15)}, {}, formula, **others)


FAMILIES = (
    independent,
    covariates,
    whole_terms,
    counts,
    negative_binomial,
    weighted,
    repeated,
    clustered,
    unequal_clusters,
    fixed_people,
    cluster_level_slopes,
    corrected_clusters,
    two_way,
    series,
    meta_analyses,
    shuffles,
    mixed,
)
