"""A sharded Zarr v3 array, read one index or one chunk at a time."""

import hashlib
import json
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ...execution.work import CellFailed
from .codec import MACHINE_FAULTS, Decoder, array_from, codec_fault, require_codecs
from .lattice import Point
from .metadata import spelled_out
from .sources import ByteSource

ABSENT = 2**64 - 1  # the offset of a chunk that is not stored
MAX_METADATA = 2**24  # bytes
MAX_CHUNK = 512**3  # voxels
MAX_INDEX = 128**3  # chunks in a shard


class Unreadable(Exception):
    """The volume itself is at fault, so any machine would find the same."""


class Missing(Unreadable):
    """Unless the whole location is wrong."""


class ByteRange(NamedTuple):
    digest: str | None  # of the stored bytes; None if the file is missing
    values: np.ndarray | None  # None if the bytes are corrupt


class Volume:
    def __init__(self, source: ByteSource) -> None:
        self.source = source
        content = source.read("zarr.json", 0, MAX_METADATA)
        if content is None:
            raise Missing("zarr.json is missing")
        self.digest = digest_of_bytes(content)
        try:
            self.configure(spelled_out(json.loads(content)))
        except MACHINE_FAULTS as error:
            raise codec_fault("The volume's codec does not load", error) from error
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise Unreadable("zarr.json does not describe a Zarr v3 array") from error

    def configure(self, metadata: dict[str, Any]) -> None:
        sharding = sharding_of(metadata)
        self.shape = metadata["shape"]
        self.chunk_shape = sharding["chunk_shape"]
        self.shard_shape = metadata["chunk_grid"]["configuration"]["chunk_shape"]
        self.grid = blocks_in(self.shape, self.shard_shape)
        per_shard = blocks_in(self.shard_shape, self.chunk_shape)
        if prod(self.chunk_shape) > MAX_CHUNK or prod(per_shard) > MAX_INDEX:
            raise CellFailed("prereg reads chunks of up to 512^3 voxels, and 128^3 to a shard.")
        require_codecs(metadata["codecs"])
        self.chunk_decoder = chunk_decoder(self.chunk_shape, sharding["codecs"])
        self.key_of = array_from(metadata, {}).metadata.encode_chunk_key
        self.index_decoder = Decoder([*per_shard, 2], "uint64", sharding["index_codecs"])
        self.index_size = self.index_decoder.round_trip()
        self.index_start = 0 if sharding.get("index_location") == "start" else -self.index_size

    def extent(self, shard: Point) -> list[int]:
        """The shard's voxels on each axis that lie inside the array."""
        sides = zip(self.shape, self.shard_shape, shard, strict=True)
        return [min(side, whole - at * side) for whole, side, at in sides]

    def index(self, shard: Point) -> ByteRange:
        """Offset and length of each chunk of the shard that lies inside the array."""
        content = self.source.read(self.key_of(shard), self.index_start, self.index_size)
        if content is None:
            return ByteRange(None, None)
        entries = self.index_decoder.decode(content) if len(content) == self.index_size else None
        inside = tuple(map(slice, blocks_in(self.extent(shard), self.chunk_shape)))
        return ByteRange(digest_of_bytes(content), None if entries is None else entries[inside])

    def chunk(self, shard: Point, at: Point, offset: int, length: int) -> ByteRange:
        """The chunk's voxels, cropped to the array."""
        # No codec grows a chunk this much, and no file is this long: the entry is corrupt.
        if not 0 < length <= 8 * prod(self.chunk_shape) + 2**20 or offset >= 2**62:
            return ByteRange(digest_of_bytes(b""), None)
        content = self.source.read(self.key_of(shard), offset, length)
        if content is None:
            raise CellFailed(f"{self.key_of(shard)} vanished while it was read. `prereg retry`.")
        voxels = self.chunk_decoder.decode(content) if len(content) == length else None
        sides = zip(self.extent(shard), self.chunk_shape, at, strict=True)
        inside = tuple(slice(extent - place * side) for extent, side, place in sides)
        return ByteRange(digest_of_bytes(content), None if voxels is None else voxels[inside])


def sharding_of(metadata: dict[str, Any]) -> dict[str, Any]:
    if len(metadata["shape"]) != 3 or metadata["data_type"] != "uint8":
        raise Unreadable("the array does not hold uint8 voxels on three axes")
    if [codec["name"] for codec in metadata["codecs"]] != ["sharding_indexed"]:
        raise Unreadable("the array's one outer codec is not sharding_indexed")
    return metadata["codecs"][0]["configuration"]


def chunk_decoder(shape: Sequence[int], codecs: list[dict[str, Any]]) -> Decoder:
    try:
        return Decoder(shape, "uint8", codecs)
    except Exception as error:  # an older release of a codec may not know a newer setting
        raise codec_fault("The volume's codec refuses its settings", error) from error


def blocks_in(shape: Sequence[int], block: Sequence[int]) -> list[int]:
    return [len(range(0, whole, side)) for whole, side in zip(shape, block, strict=True)]


def digest_of_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
