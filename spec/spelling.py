"""When two spellings are one name, and suggestions for a name that was misspelt."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from itertools import zip_longest

_PARTS = r"\d+|[^\W\d_]+|[^\w\s-]|(?<!\w)-|-(?!\w)"  # numbers, words and signs such as `+`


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


@lru_cache(maxsize=1 << 17)
def name_key(name: str) -> str:
    """Reduce a column's name to what identifies it. Names with one key are one column.

    Letter case, spaces and punctuation go, except between digits: `q1_1` is not `q11`.
    Digests on record rest on this, so it must never change.
    """
    name = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"(?<!\d)_|_(?!\d)", "", name)


def same_columns(names: Iterable[str], others: Iterable[str]) -> bool:
    return list(map(name_key, names)) == list(map(name_key, others))


def slips(word: str, other: str) -> int | None:
    """How many letters off a label is, case and spacing aside; None if it is another label.

    Labels that count (`p01`, `p02`; `arm_a`, `arm_b`) or negate (`male`, `female`) are others.
    """
    if abs(len(word) - len(other)) > 4:
        return None
    first, second = (re.findall(_PARTS, _unpadded(each.casefold())) for each in (word, other))
    a, b = "".join(first), "".join(second)
    if re.findall(r"\d+", " ".join(first)) != re.findall(r"\d+", " ".join(second)):
        return None
    if a == b:
        return 0
    if [part for part in first if len(part) > 1] == [part for part in second if len(part) > 1]:
        return None
    longer = max(len(a), len(b))
    most = 2 if longer >= 6 and a[:1] == b[:1] else 1 if longer >= 4 else 0
    return next((edits for edits in range(1, most + 1) if _is_within(a, b, edits)), None)


def _is_within(a: str, b: str, edits: int) -> bool:
    """An edit adds, drops or changes a letter, or swaps two neighbours."""
    if a == b or not edits or abs(len(a) - len(b)) > edits:
        return a == b
    start = next(i for i, (x, y) in enumerate(zip_longest(a, b)) if x != y)
    a, b = a[start:], b[start:]
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:]), *[(a[2:], b[2:])] * (a[:2] == b[1::-1])]
    return any(_is_within(*rest, edits - 1) for rest in rests)
