"""A data file's bytes and text, and the limits on them."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import polars as pl

from ....spec.errors import BadInput
from ....spec.plan.dialect import Dialect

MAX_BYTES = 1 << 30  # unpacked, of a file that is read whole
MAX_CELLS = 100_000_000  # likewise
MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
PIECE = 1 << 20
BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),  # first, as it begins like the next
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}

csv.field_size_limit(MAX_BYTES)  # here, since every module that uses `csv` comes through this one

DAMAGE = (
    OSError,
    EOFError,
    NotImplementedError,  # a method of packing that zipfile lacks
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


@dataclass(frozen=True)
class File:
    root: Path
    name: str  # from the study's folder
    dialect: Dialect  # as registered
    key: str  # where in the registration that stands, such as `dialect` or `join.dialect`

    @property
    def path(self) -> Path:
        return self.root / self.name

    @property
    def is_packed(self) -> bool:
        return self.path.suffix.lower() in UNPACKERS

    @property
    def suffix(self) -> str:
        """That of the format: `.csv` for `scores.CSV.gz`."""
        return (self.path.with_suffix("") if self.is_packed else self.path).suffix.lower()

    def open(self) -> IO[bytes]:
        return UNPACKERS.get(self.path.suffix.lower(), open)(self.path, "rb")

    def source(self) -> Path | bytes:
        """What a library that needs to seek can read."""
        if not self.is_packed:
            return self.path
        with self.reading(), self.open() as stream:
            return b"".join(self.pieces(stream))

    def text(self, length: int | None = None) -> str:
        """With every line ending as LF, since one pin covers a checkout with either."""
        with self.reading(), io.TextIOWrapper(self.open(), self.encoding()) as stream:
            text = stream.read(length) if length else "".join(self.pieces(stream))
        return text.removeprefix("\ufeff")

    def encoding(self) -> str:
        """The registered one, unless a byte-order mark states it."""
        with self.open() as stream:
            start = stream.read(4)
        marked = (name for name, marks in BYTE_ORDER_MARKS.items() if start.startswith(marks))
        return next(marked, self.dialect.encoding)

    def pieces(self, stream: IO[Any]) -> Iterator[Any]:
        self.limit(self.path.stat().st_size, MAX_BYTES, "bytes")
        size = 0
        while piece := stream.read(PIECE):
            self.limit(size := size + len(piece), MAX_BYTES, "bytes once unpacked")
            yield piece

    def limit(self, count: int, most: int, what: str) -> None:
        if count > most:
            raise BadInput(
                f"{self.name} holds more than {most:,} {what}, which is the limit. "
                "Parquet, and several files under one pattern, can hold more."
            )

    @contextmanager
    def reading(self, *damage: type[Exception]) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise BadInput(
                f"{self.name} is not {self.dialect.encoding} text. Register its encoding as "
                f"`{self.key}.encoding`, such as cp1252 or utf-16."
            ) from None
        except (*DAMAGE, *damage) as error:
            cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise BadInput(
                f"{self.name} cannot be read: {cause.replace(str(self.path), self.name)[:200]}. "
                "Check that it is whole, and of the type that its name says."
            ) from None


def only_member(path: Path, mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
        if len(members) != 1 or members[0].flag_bits & 1:
            raise zipfile.BadZipFile("a zip archive must hold one table, with no password")
        return archive.open(members[0])


UNPACKERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": only_member,
}
