"""From the files of an entry of `data` to a stream on disk."""

import json
from hashlib import blake2b
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from ....spec.errors import BadInput
from ...execution.work import Setup
from ..tables.source import DataSet
from .features import Features
from .rows import kept_rows
from .shards import Matrix, write_shard

LEADING = 8  # features


def build(setup: Setup, name: str, folder: Path) -> None:
    source = DataSet(setup, name)
    features = Features(source)
    rows, dropped = kept_rows(source)
    if rows.is_empty():
        raise BadInput(f"Every row of {source.data.path} is dropped: {dropped}. Check the file.")
    heights, keys = [], []
    for number, shard in enumerate(features.shards(rows["position"].to_numpy())):
        write_shard(folder, number, shard)
        heights.append(shard.shape[0])
        keys.append(row_keys(shard))
    vector = np.unique(np.concatenate(keys), return_inverse=True)[1]
    rows = rows.with_columns(vector=vector).with_row_index("order")
    rows = rows.sort("time", "id", "order").cast({"order": pl.Int64, "vector": pl.Int64})
    for column in ("time", "label", "vector", "order"):
        np.save(folder / f"{column}.npy", rows[column].to_numpy())
    facts = {
        "names": features.names,
        "sparse": source.data.sparse,
        "dropped": dropped,
        "stand_ins": rows["stand_in"].sum(),
        "shards": heights,
    }
    (folder / "stream.json").write_text(json.dumps(facts))


def row_keys(shard: Matrix) -> np.ndarray:
    """Equal for equal vectors. They sort similar rows together, which trees predict faster."""
    leading = shard[:, :LEADING] if isinstance(shard, np.ndarray) else np.empty((shard.shape[0], 0))
    keys = np.hstack([np.ascontiguousarray(leading, ">f4").view(np.uint8), row_digests(shard)])
    return keys.view(f"S{keys.shape[1]}")[:, 0]


def row_digests(shard: Matrix) -> np.ndarray:
    """128 bits a row, so that equal digests mean equal vectors."""
    if isinstance(shard, np.ndarray):
        values, edges = shard, np.arange(len(shard) + 1) * shard[0].nbytes
    else:
        values = np.column_stack([shard.indices.astype(np.int32), shard.data.view(np.int32)])
        edges = shard.indptr.astype(np.int64) * 8
    content = values.reshape(-1).view(np.uint8).data
    digests = [blake2b(content[a:b], digest_size=16).digest() for a, b in pairwise(edges.tolist())]
    return np.frombuffer(b"".join(digests), np.uint8).reshape(-1, 16)
