"""Time-stamped, labelled rows in stored order, with their features on disk."""

from .stream import Stream, open_stream, stream_key

__all__ = ["Stream", "open_stream", "stream_key"]
