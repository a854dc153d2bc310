"""NumPy's `.npz`: each vector is a column, and a matrix is read in blocks of rows."""

import zipfile
from collections.abc import Iterator
from typing import IO

import numpy as np
import polars as pl
from numpy.lib import format as npy

from ....spec.errors import BadInput
from .files import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, File
from .sheet import Found, Sheet


def load(file: File, found: Found) -> Sheet:
    with file.reading(ValueError), zipfile.ZipFile(file.path) as archive:
        shapes = shapes_of(file, archive)
        height = next((shape[0] for shape in sorted(shapes.values(), key=len, reverse=True)), 0)
        file.limit(height, MAX_ROWS, "rows")
        vectors = [name for name, shape in shapes.items() if shape == (height,)]
        frame = pl.DataFrame({name: whole(file, archive, name) for name in vectors})
    matrices = {name: shape[1] for name, shape in shapes.items() if shape[:-1] == (height,)}
    file.limit(max(matrices.values(), default=0), MAX_COLUMNS, "columns")
    return Sheet(file, found, vectors, frame.lazy(), height, matrices=matrices)


def shapes_of(file: File, archive: zipfile.ZipFile) -> dict[str, tuple[int, ...]]:
    """Of the vectors and matrices. Arrays of objects are pickles, and are never opened."""
    names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    if "indptr" in names:
        raise BadInput(f"{file.name} is a SciPy sparse matrix. Only dense arrays are read.")
    headers = {name: header_of(archive.open(f"{name}.npy")) for name in names}
    return {
        name: shape
        for name, (shape, _, dtype) in headers.items()
        if dtype.kind in {1: "biufUSM", 2: "biuf"}.get(len(shape), "")
    }


def header_of(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    read = (
        npy.read_array_header_1_0 if npy.read_magic(stream)[0] == 1 else npy.read_array_header_2_0
    )
    return read(stream)


def whole(file: File, archive: zipfile.ZipFile, name: str) -> np.ndarray:
    file.limit(archive.getinfo(f"{name}.npy").file_size, MAX_BYTES, f"bytes in {name!r}")
    array = npy.read_array(archive.open(f"{name}.npy"), allow_pickle=False)
    return array.astype({"M": "datetime64[us]", "S": str}.get(array.dtype.kind, array.dtype))


def blocks(file: File, name: str, rows: int) -> Iterator[np.ndarray]:
    """A deflated matrix cannot be mapped, so it is unpacked a block at a time."""
    with file.reading(ValueError), zipfile.ZipFile(file.path) as archive:
        stream = archive.open(f"{name}.npy")
        (height, width), by_column, dtype = header_of(stream)
        matrix = whole(file, archive, name) if by_column else None
        for start in range(0, height, rows):
            if matrix is not None:
                yield matrix[start : start + rows]
            else:
                content = stream.read(rows * width * dtype.itemsize)
                yield np.frombuffer(content, dtype).reshape(min(rows, height - start), width)
