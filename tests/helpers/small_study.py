"""The shipped DriftWatch study on small synthetic files."""

from pathlib import Path

import numpy as np
import polars as pl
from downloads import write_bodmas, write_lamda
from prereg.spec.loading.document import read_document
from prereg.spec.loading.shipped import dumped, variant_files
from support import Repo

V1 = "prereg/v1.yaml"


def write_downloads(root, per_slot=300, months=20):
    months = np.datetime64("2020-01") + np.arange(months)
    write_lamda(root, rows=per_slot * len(months), features=10, months=months)
    metadata = pl.read_csv(root / "data/lamda/metadata.csv")
    undated = pl.when(pl.int_range(pl.len()) % 50 > 0).then("added")  # their month stands in
    metadata.with_columns(undated).write_csv(root / "data/lamda/metadata.csv")
    write_bodmas(root, rows=3_000 + per_slot * 30, features=6, malware=0.3)


def small_documents(changes=None):
    """The plan's files as plain data. `changes` are further values of v1, by dotted path."""
    variant = read_document("small", Path(__file__).with_name("small.yaml").read_bytes()).value
    variant["replace"]["v1.yaml"] |= changes or {}
    files = variant_files(variant)
    return {name: read_document(name, files[name]).value for name in sorted(files)}


def locked(folder, seeds, changes=None, versions=1, run=()):
    """A repository with the first versions locked, and only those of the seeds.

    Each question in `run` is run straight after a lock, before the next.
    """
    documents = small_documents(changes)
    for document in documents.values():
        for experiment in document.get("experiments", {}).values():
            cells = [
                entry | {"seed": sorted(seeds & {*entry["seed"]})} for entry in experiment["cells"]
            ]
            experiment["cells"] = [entry for entry in cells if entry["seed"]]
    write_downloads(folder)
    wanted = {name: each for name, each in documents.items() if each["version"] <= versions}
    repo = Repo.create(folder, {name: dumped(each) for name, each in wanted.items()})
    for version in range(versions):
        repo.prereg("lock", "--yes")
        for question in run[version : version + 1]:
            repo.prereg("run", question)
    return repo
