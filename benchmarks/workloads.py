"""The shipped DriftWatch study on one stream, with every arm but fewer windows and seeds."""

import io
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from prereg.spec.loading.document import read_document
from prereg.spec.loading.shipped import STUDIES, variant_files

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/helpers"))

from downloads import DAY, REAL_LAMDA, hashes, stamps
from support import SHARED

BOOKINGS = SHARED / "examples/bookings"
FIRST_FORTNIGHT = np.datetime64("2016-02-15")  # from here on, slots pass the gate at 5% too
FIRST_MONTH = np.datetime64("2019-01")


def registered(name):
    return read_document(name, (STUDIES / "driftwatch/prereg" / name).read_bytes()).value


def slots_for(windows):
    shape = registered("v1.yaml")["data"]["lamda"]["windows"]
    return shape["train"] + shape["test"] + (windows - 1) * shape["stride"]


def plan_files(name, data, seeds, more=None):
    """RQ1 to RQ4, with LAMDA's windows. `data` replaces keys of its entry, which `name` renames."""
    replace = {file: fewer_seeds(file, seeds) for file in ("v1.yaml", "v2.yaml", "v3.yaml")}
    replace["v1.yaml"] |= {
        "title": f"Benchmark on {name}",
        **{f"data.{name}.{key}": value for key, value in ({"rows": None} | data).items()},
        **dict.fromkeys(["data.bodmas", "data.bodmas_chow", "data.bodmas_single"]),
        **dict.fromkeys(["questions.RQ5", "questions.RQ5_later"]),  # they compare two streams
        "known_limits": None,  # some name those questions
        "experiments.E2.data": [name],
        "experiments.E2_chow.data": [f"{name}_chow"],
        "experiments.E0_single.data": [f"{name}_single"],
        "experiments.E2.shrink": None,
        "experiments.E2.workers": None,
        "experiments.E2.models.lgbm.params.n_jobs": None,
    }
    for file, values in (more or {}).items():
        replace[file] |= values
    files = variant_files({"study": "driftwatch", "rename": {"lamda": name}, "replace": replace})
    del files["prereg/v4.yaml"]
    return files


def fewer_seeds(file, seeds):
    replace = {}
    for name, experiment in registered(file)["experiments"].items():
        cells = [c | {"seed": [s for s in c["seed"] if s < seeds]} for c in experiment["cells"]]
        replace[f"experiments.{name}.cells"] = [cell for cell in cells if cell["seed"]]
    return replace


def span(every, start, length):
    first, last = (str(edge.astype("M8[D]")) for edge in (start, start + length))
    return {"every": every, "start": first, "end": last}


def table_entry(keys):
    """LAMDA's entry, made that of a plain table."""
    return dict.fromkeys(["source", "join", "id", "sparse", "drop_invalid"]) | keys


def bookings(windows, seeds):
    example = read_document("v1.yaml", (BOOKINGS / "prereg/v1.yaml").read_bytes()).value
    data = example["data"]["bookings"]
    data["slots"] = span("2 weeks", FIRST_FORTNIGHT, 14 * slots_for(windows))
    del data["windows"]
    files = plan_files("bookings", table_entry(data), seeds)
    return files | {data["path"]: (BOOKINGS / data["path"]).read_bytes()}


def synthetic_sparse(months, seeds, rows, features, more=None, **shape):
    """In LAMDA's layout, with `rows` in each month."""
    data = {"source": "Synthetic.", "slots": span("1 month", FIRST_MONTH, months)}
    files = plan_files("synthetic_sparse", data, seeds, more)
    apps = synthetic_apps(months, rows, features, **shape)
    metadata = apps.select("added", sha256=pl.col("hash").str.to_uppercase())
    files["data/synthetic_sparse/metadata.csv"] = metadata.write_csv().encode()
    for (year,), part in apps.drop("added").group_by(pl.col("year_month").str.head(4)):
        path = f"data/synthetic_sparse/Baseline/{year}/{year}_train.parquet"
        files[path] = written(partial(part.write_parquet, compression="snappy"))
    return files


def written(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def synthetic_apps(months, rows, features, density=REAL_LAMDA["density"], malware=0.2):
    rng = np.random.default_rng(0)
    month = np.arange(months).repeat(rows)
    label = np.concatenate([rng.permutation(rows) < malware * rows for _ in range(months)])
    added = (FIRST_MONTH + month).astype("M8[s]") + rng.integers(0, 28 * DAY, len(month))
    columns = {"hash": hashes(rng, len(month)), "label": label.astype(int), "added": stamps(added)}
    columns["year_month"] = (FIRST_MONTH + month).astype(str)
    counts = feature_counts(rng, month, label, features, round(density * features))
    return pl.DataFrame(columns | {f"feat_{at}": column for at, column in enumerate(counts)})


def feature_counts(rng, month, label, features, per_row):
    """Features by rows. A few are common and most are rare, and both classes drift.

    Each row is of a family that favours some features. A family lasts a few months, and those
    of malware have a few favourites in common, which let an old model catch part of a new one.
    """
    popularity = 1 / (np.arange(features) + 0.01 * features)
    draw = partial(rng.choice, features, p=popularity / popularity.sum())
    families, marks = month.max() // 2 + 4, max(per_row // 3, 4)
    favourites = draw((2, families, marks))
    favourites[1, :, : marks // 2] = favourites[1, 0, : marks // 2]
    family = np.round(month / 2 + rng.normal(1, 1, len(month))).astype(int) % families
    columns = draw((len(month), per_row))
    own = rng.random((len(month), marks)) < 0.35
    columns[:, :marks][own] = favourites[label.astype(int), family][own]
    counts = np.zeros((features, len(month)), np.int8)
    np.add.at(counts, (columns, np.arange(len(month))[:, None]), 1)
    return counts
