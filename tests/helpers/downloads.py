"""Synthetic files with the layout and the quirks of the LAMDA and BODMAS downloads.

No value in them is real. The defaults are small; the `REAL` shapes are those of the downloads.
"""

import zipfile
from pathlib import Path

import numpy as np
import polars as pl
from numpy.lib import format as npy

REAL_LAMDA = {"rows": 1_008_381, "features": 4_561, "density": 0.0163, "malware": 0.367}
REAL_BODMAS = {"rows": 134_435, "features": 2_381, "density": 0.276, "malware": 0.47}

MONTHS = np.arange("2013-06", "2025-02", dtype="datetime64[M]")
EMPTY_MONTHS = np.r_[MONTHS[1:3], MONTHS[15:32], MONTHS[48]]
PLACEHOLDERS = np.array(["2015-01-01", "2018-02-01", "2020-01-01"], "datetime64[s]")
DAY = 86_400


def write_lamda(root, rows=12_000, features=24, density=0.2, malware=0.3, months=None, seed=0):
    """Into `data/lamda/`. `months`, such as ["2019-01", ...], replaces the 120 real ones.

    Besides `rows` good rows there are three malformed ones: a month, a label and a hash.
    """
    rng, folder = np.random.default_rng(seed), Path(root, "data/lamda")
    months = np.setdiff1d(MONTHS, EMPTY_MONTHS) if months is None else np.array(months, "M8[M]")
    # The first training slots of the long run are as large as the largest real ones.
    busy = (months >= np.datetime64("2018-11")) & (months < np.datetime64("2019-03"))
    month = spread(months, rows, np.where(busy, 1.41, 1))
    added = month.astype("M8[s]") + rng.integers(0, 28 * DAY, rows)
    label = spread_labels(rng, month, malware)
    apps = pl.DataFrame(
        {
            "hash": hashes(rng, rows),
            "label": label,
            "family": np.where(label, "synthetic", "benign"),
            "vt_count": 4.0 * label,
            "year_month": month.astype(str),
            "added": stamps(added),
            "year": month.astype("M8[Y]").astype(str),
            "part": rng.choice(["train", "test"], rows, p=[0.8, 0.2]),
        }
    ).sample(fraction=1, shuffle=True, seed=seed)
    for (year, part), share in pl.concat([apps, malformed(apps)]).group_by(
        "year", "part", maintain_order=True
    ):
        drift = (int(year) - 2013) / 12
        counts = feature_counts(rng, share["label"].to_numpy(), features, density, drift)
        frame = share.drop("added", "year", "part").hstack(
            [pl.Series(f"feat_{at}", column) for at, column in enumerate(counts)]
        )
        path = folder / f"Baseline/{year}/{year}_{part}.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        frame.write_parquet(path, compression="snappy", row_group_size=frame.height)
    apps.select(
        sha256=pl.col("hash").str.to_uppercase(),
        vt_detection="vt_count",
        added="added",
        label=pl.col("label").cast(pl.Float64),
        year="year",
        year_month="year_month",
        family="family",
    ).write_csv(folder / "metadata.csv")
    return apps


def malformed(apps):
    faults = [{"year_month": "unknown"}, {"label": 2}, {"hash": "not-a-hash"}]
    rows = [apps.row(0, named=True) | {"hash": f"{at:064x}"} | f for at, f in enumerate(faults)]
    return pl.DataFrame(rows, schema=apps.schema)


def feature_counts(rng, label, features, density, drift):
    """Features by rows. Malware leans on a few columns, which move with the years."""
    counts = np.zeros((features, len(label)), np.int8)
    draws = int(-np.log1p(-density) * counts.size)
    counts.flat[rng.integers(0, counts.size, draws)] = rng.integers(1, 18, draws, np.int8)
    for column in range(round(4 * drift), round(4 * drift) + 4):
        counts[column % features, (label == 1) & (rng.random(len(label)) < 0.6)] = 17
    return counts


def write_bodmas(root, rows=6_000, features=12, density=0.5, malware=0.4, shared_by=1_000, seed=0):
    """Into `data/bodmas/`. Three of the benign midnights are each shared by `shared_by` rows."""
    rng, folder = np.random.default_rng(seed), Path(root, "data/bodmas")
    slots = np.datetime64("2019-08-26", "s") + 14 * DAY * np.arange(29)
    slot = spread(slots, rows - 3 * shared_by, np.where(np.arange(29) < 3, 1.4, 1))
    label = spread_labels(rng, slot, malware)
    time = slot + rng.integers(0, 14 * DAY, len(slot))
    at_midnight = (label == 0) & (rng.random(len(slot)) < 0.858)
    time = np.where(at_midnight, time.astype("M8[D]"), time)
    time = np.r_[time, PLACEHOLDERS.repeat(shared_by)]
    order = np.argsort(time, kind="stable")
    time, label = time[order], np.r_[label, np.zeros(3 * shared_by, int)][order]
    sha = hashes(rng, rows)
    sha[1::1_000] = [f"VirusShare_{digest[:32]}" for digest in sha[1::1_000]]
    offset = np.where((label == 0) & (rng.random(rows) < 0.05), "", "+00:00")
    samples = pl.DataFrame(
        {
            "sha": sha,
            "timestamp": stamps(time) + pl.Series(offset),
            "family": ["synthetic" if bad else None for bad in label],
        }
    )
    folder.mkdir(parents=True, exist_ok=True)
    samples.write_csv(folder / "bodmas_metadata.csv")
    with zipfile.ZipFile(folder / "bodmas.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as npz:
        with npz.open("X.npy", "w", force_zip64=True) as out:
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, features)}
            npy.write_array_header_1_0(out, header)
            for start in range(0, rows, 2_000):
                block = label[start : start + 2_000]
                out.write(measurements(rng, block, features, density, start / rows).tobytes())
        with npz.open("y.npy", "w") as out:
            npy.write_array(out, label.astype(np.int32))
    return samples.with_columns(label=label)


def measurements(rng, label, features, density, drift):
    """Each column is filled to its own degree, which also keeps deflating quick."""
    filled = np.linspace(1, 0, features, dtype=np.float32) ** (1 / density - 1)
    draws = rng.random((len(label), features), np.float32)
    values = np.where(draws < filled, np.ceil(200 * draws / (filled + 1e-9)), 0)
    values[:, :2] += 150 * np.outer(label, [1 - drift, drift])
    return values.astype("<f4")


def spread(slots, rows, weights):
    """Each row's slot, so that the slots hold rows in the ratio of the weights."""
    edges = np.round(rows * np.cumsum(weights) / weights.sum()).astype(int)
    return slots.repeat(np.diff(edges, prepend=0))


def spread_labels(rng, slot, share):
    """Every slot gets its exact share, so a small one passes or fails a size gate by design."""
    sizes = np.unique(slot, return_counts=True)[1]
    return np.concatenate([rng.permutation(n) < round(share * n) for n in sizes]).astype(int)


def hashes(rng, count):
    digits = rng.bytes(32 * count).hex()
    return [digits[at : at + 64] for at in range(0, len(digits), 64)]


def stamps(times):
    return pl.Series(times.astype("M8[ms]")).dt.to_string("%Y-%m-%d %H:%M:%S")
