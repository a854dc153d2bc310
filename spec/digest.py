"""Names for values by their content."""

import hashlib
import json

_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)


def canonical(value: object) -> bytes:
    """The one JSON spelling of a value. Stored digests depend on it, so it never changes."""
    return _ENCODER.encode(value).encode()


def digest_of(value: object) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()
