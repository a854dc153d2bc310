"""Zarr 3.1 has several spellings of the same metadata, and zarr-python reads only one of them."""

from typing import Any


def spelled_out(metadata: Any) -> dict[str, Any]:
    # A reader may pass over an added field that says so.
    known = {
        key: value
        for key, value in dict(metadata).items()
        if not (isinstance(value, dict) and value.get("must_understand") is False)
    }
    return known | {
        "data_type": extension(metadata["data_type"])["name"],
        "chunk_grid": extension(metadata["chunk_grid"]),
        "chunk_key_encoding": extension(metadata["chunk_key_encoding"]),
        "codecs": [*map(codec, metadata["codecs"])],
    }


def extension(given: Any) -> dict[str, Any]:
    """Its name alone stands for one without a configuration."""
    if isinstance(given, str):
        return {"name": given}
    return {key: value for key, value in dict(given).items() if key != "must_understand"}


def codec(given: Any) -> dict[str, Any]:
    found = extension(given)
    if found["name"] != "sharding_indexed":
        return found
    settings = found["configuration"]
    inner = {key: [*map(codec, settings[key])] for key in ("codecs", "index_codecs")}
    return found | {"configuration": settings | inner}
