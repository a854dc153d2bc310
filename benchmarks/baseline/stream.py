"""Rows in stored order, their slots and windows, and the seeded draws on them."""

import zlib
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import polars as pl
from scipy import sparse

from .settings import exact


@dataclass
class Stream:
    time: np.ndarray
    y: np.ndarray
    X: np.ndarray | sparse.csr_matrix
    vector: np.ndarray  # equal where two rows of X are


@dataclass
class Slot:
    id: str
    rows: np.ndarray


@dataclass
class Window:
    key: str
    train: list[Slot]
    test: list[Slot]
    block_length: int


def read_stream(study, data):
    frame, X = (read_apps if data.get("sparse") else read_table)(study, data)
    frame = frame.with_row_index("source_row").sort("time", "id", "source_row")
    X = X[frame["source_row"].to_numpy()]
    y = (frame[data["label"]["column"]] == data["label"]["positive"]).to_numpy().astype(int)
    return Stream(frame["time"].to_numpy(), y, X, vector_numbers(X))


def read_table(study, data):
    frame = pl.read_csv(study / data["path"], null_values=["NA", "NULL"])
    if isinstance(data["time"], str):
        time = pl.col(data["time"]).str.to_datetime()
    else:
        parts = (data["time"][part] for part in ("year", "month", "day"))
        time = pl.format("{} {} {}", *parts).str.to_datetime("%Y %B %d")
    X = frame.select(feature_names(frame, data)).to_numpy().astype(np.float32)
    return frame.with_columns(time=time, id=pl.lit("")), X


def read_apps(study, data):
    """LAMDA's layout."""
    frames, blocks = [], []
    for path in sorted(study.glob(data["path"])):
        frame = pl.read_parquet(path)
        counts = frame.select(feature_names(frame, data)).to_numpy()
        blocks.append(sparse.csr_matrix(counts).astype(np.float32))
        frames.append(frame.select("label", id=pl.col("hash").str.to_lowercase()))
    times = pl.read_csv(study / data["join"]["path"]).select(
        id=pl.col("sha256").str.to_lowercase(), time=pl.col("added").str.to_datetime()
    )
    return pl.concat(frames).join(times, on="id", maintain_order="left"), sparse.vstack(blocks)


def feature_names(frame, data):
    columns = frame.columns
    return [name for wanted in data["features"] for name in columns if fnmatchcase(name, wanted)]


def vector_numbers(X):
    if sparse.issparse(X):
        ends = zip(X.indptr, X.indptr[1:], strict=False)
        rows = (X.indices[a:b].tobytes() + X.data[a:b].tobytes() for a, b in ends)
    else:
        rows = (row.tobytes() for row in X + 0.0)  # -0.0 is 0.0
    numbers = {}
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows])


def slots_of(stream, data):
    """Calendar months or fortnights."""
    prefix, unit, step = {"1 month": ("month", "M", 1), "2 weeks": ("2w", "D", 14)}[
        data["slots"]["every"]
    ]
    start, end = (np.datetime64(data["slots"][edge], unit) for edge in ("start", "end"))
    edges = np.arange(start, end + 1, step)
    at = np.searchsorted(stream.time, edges.astype(stream.time.dtype))
    return [Slot(f"{prefix}:{edges[i]}", np.arange(at[i], at[i + 1])) for i in range(len(at) - 1)]


def windows_of(stream, name, data, experiment):
    runs = [[]]
    for slot in slots_of(stream, data):
        y = stream.y[slot.rows]
        if min(y.sum(), cap(y, experiment["ratio"])) >= experiment["min_positives"]:
            runs[-1].append(slot)
        else:
            runs.append([])
    train, stride = data["windows"]["train"], data["windows"].get("stride", 1)
    for run in runs:
        test = len(run) - train if data["windows"]["test"] == "rest" else data["windows"]["test"]
        for at in range(0, len(run) - train - test + 1, stride) if test >= 2 else ():
            slots = run[at : at + train + test]
            key = f"{name}:{slots[0].id}:{train}:{test}"
            yield Window(key, slots[:train], slots[train:], -(-test // stride))


def rows_of(slots):
    return np.concatenate([slot.rows for slot in slots])


def generator(*entropy):
    numbers = [zlib.crc32(part.encode()) if isinstance(part, str) else part for part in entropy]
    return np.random.default_rng(numbers)


def shuffled(rows, rng):
    return rows[rng.permutation(len(rows))]


def cap(y, ratio):
    return int(int((y == 0).sum()) * exact(ratio) / (1 - exact(ratio)))


def at_ratio(stream, rows, ratio, rng):
    y = stream.y[rows]
    return np.sort(np.r_[rows[y == 0], shuffled(rows[y == 1], rng)[: cap(y, ratio)]])


def split_holdout(stream, rows, share):
    time = stream.time[rows]
    cut = min(max(round((1 - exact(share)) * len(rows)), 1), len(rows) - 1)
    cut = np.searchsorted(time, time[cut - 1], side="right")
    if cut == len(rows):
        cut = np.searchsorted(time, time[-1])
    return rows[:cut], rows[cut:]
