"""Decoding one block of bytes, a shard's index or a chunk, with zarr's codecs."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import zarr
from zarr.buffer import default_buffer_prototype
from zarr.registry import get_codec_class

from ...execution.work import CellFailed

# These say nothing about the bytes, so they must never pass for a corrupt chunk.
MACHINE_FAULTS = (ImportError, MemoryError, NotImplementedError)


def require_codecs(codecs: Sequence[dict[str, Any]]) -> None:
    """A codec that this machine lacks fails the cell; it does not make the volume unreadable."""
    for codec in codecs:
        name = codec["name"]
        try:
            get_codec_class(name)
        except KeyError:
            raise CellFailed(
                f"The volume needs the codec {name!r}, which stock zarr-python lacks. Install a "
                "package that registers it under the entry point `zarr.codecs`, "
                "then `prereg retry`."
            ) from None
        except Exception as error:
            raise codec_fault(f"The codec {name!r} does not load", error) from error
        if name == "sharding_indexed":
            inner = codec["configuration"]
            require_codecs([*inner["codecs"], *inner["index_codecs"]])


def codec_fault(what: str, error: Exception) -> CellFailed:
    return CellFailed(
        f"{what} on this machine ({type(error).__name__}). Mend its installation, "
        "then `prereg retry`.",
        log=str(error),
    )


def array_from(metadata: dict[str, Any], store: dict[str, Any]) -> zarr.Array:
    store["zarr.json"] = as_buffer(json.dumps(metadata).encode())
    return zarr.open_array(store, mode="r+", zarr_format=3)


def as_buffer(content: bytes) -> Any:
    return default_buffer_prototype().buffer.from_bytes(content)


class Decoder:
    """An array of one block, in memory: the public way to run a chain of codecs on given bytes."""

    def __init__(self, shape: Sequence[int], dtype: str, codecs: list[dict[str, Any]]) -> None:
        self.store: dict[str, Any] = {}
        self.key = "c" + "/0" * len(shape)
        metadata = {
            "zarr_format": 3,
            "node_type": "array",
            "shape": shape,
            "data_type": dtype,
            "fill_value": 0,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": shape}},
            "chunk_key_encoding": {"name": "default"},
            "codecs": codecs,
        }
        self.array = array_from(metadata, self.store)

    def decode(self, content: bytes) -> np.ndarray | None:
        """None if the bytes are corrupt."""
        self.store[self.key] = as_buffer(content)
        try:
            return np.asarray(self.array[...])
        except MACHINE_FAULTS as error:
            raise codec_fault("The volume's codec does not run", error) from error
        except Exception:  # each codec has errors of its own
            return None

    def round_trip(self) -> int:
        """Show that the codecs work here, and give the size of an encoded block."""
        try:
            self.array[...] = np.ones(self.array.shape, self.array.dtype)
            self.array[...]
        except Exception as error:
            raise codec_fault("The volume's codec does not run", error) from error
        return len(self.store[self.key])
