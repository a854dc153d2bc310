"""Suggestions for a name that was misspelt."""

from collections.abc import Iterable
from difflib import get_close_matches


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_folded = {str(choice).casefold(): str(choice) for choice in choices if choice != word}
    matches = get_close_matches(str(word).casefold()[:100], by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no choice is close."""
    match = closest(word, choices)
    return f" Did you mean {match!r}?" if match else ""
