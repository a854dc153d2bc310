"""Comparing plots, whose bytes depend on the machine that drew them."""

import re

WORDS = re.compile(rb">([^<]*)</(?:text|tspan)>")
NUMBER = re.compile(rb"(?<![#\w.])(-?\d+(?:\.\d+)?)")
# Matplotlib names markers and clipping paths by a digest of their coordinates.
GENERATED_ID = re.compile(rb'(id="|#)[a-zA-Z]\w{10,}')
POINTS = 0.5  # by which a font's metrics may move something


def is_same_picture(stored: bytes, fresh: bytes) -> bool:
    """Tell whether two SVG files have the same words and shapes, in the same places."""
    if WORDS.findall(stored) != WORDS.findall(fresh):
        return False
    old, new = (NUMBER.split(GENERATED_ID.sub(rb"\1", svg)) for svg in (stored, fresh))
    if old[::2] != new[::2]:
        return False
    pairs = zip(old[1::2], new[1::2], strict=True)
    return all(abs(float(then) - float(now)) <= POINTS for then, now in pairs)
