"""Suggestions for a name that was misspelt."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_folded = {str(choice).casefold(): str(choice) for choice in choices if choice != word}
    folded = str(word).casefold()[:100]
    padded = [choice for choice in by_folded if _unpadded(choice) == _unpadded(folded)]
    matches = padded or get_close_matches(folded, by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def _unpadded(name: str) -> str:
    """`p1` means `p01`, although `p31` is as close by its letters."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", name)


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no choice is close."""
    match = closest(word, choices)
    return f" Did you mean {match!r}?" if match else ""
