"""A column's labels against the words of the plan: what counts as one, and what nearly does."""

import unicodedata
from collections.abc import Iterator, Set
from typing import NamedTuple

import polars as pl

from ...spec.spelling import slips

# Full-width letters, and characters that take no room.
LOOKALIKES = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | dict.fromkeys(
    [0, 0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF]
)


class NearMiss(NamedTuple):
    """Two spellings that would count as two labels, and may be meant as one."""

    label: str  # of the column
    other: str  # a word that it is compared with, or another of its labels

    @property
    def is_of_case(self) -> bool:
        return _caseless(self.label) == _caseless(self.other)


def composed(text: pl.Series) -> pl.Series:
    """Store each accent in one way, so that two values do not look like one."""
    return text.str.normalize("NFC") if text.str.contains(r"[^\x00-\x7f]").any() else text


def as_planned(text: pl.Series, words: Set[str]) -> pl.Series:
    """Turn each label that only looks like a word of the plan into that word."""
    if all(map(str.isascii, words)) and not text.str.contains(r"[^ -~]|\.$").any():
        return text
    text = composed(text)
    if not words:
        return text
    stopped = {f"{_as_seen(word)}.": word for word in sorted(words) if word[-1:].isalpha()}
    planned = stopped | {_as_seen(word): word for word in sorted(words)}
    others = {label: _as_seen(label) for label in text.drop_nulls().unique() if label not in words}
    return text.replace({label: planned[seen] for label, seen in others.items() if seen in planned})


def near_misses(
    labels: pl.Series, words: Set[str], *, in_groups: bool = False, typos: bool = False
) -> Iterator[NearMiss]:
    """Find the labels that differ from a word only in letter case, or with `typos` by a slip.

    `in_groups` also sets the labels against each other, for a column that tells groups apart.
    A label that is itself one of the words is meant.
    """
    distinct = labels.drop_nulls().unique(maintain_order=True)
    caseless = distinct.str.strip_chars().str.to_lowercase()
    meant = {_caseless(word): word for word in sorted(words, reverse=True)}
    suspects = caseless.is_in(list(meant))
    if in_groups:
        suspects |= caseless.is_duplicated()
    for label in distinct.filter(suspects):
        other = meant.setdefault(_caseless(label), label)
        if label != other and label not in words:
            yield NearMiss(label, other)
    if typos and words and not distinct.is_in(list(words)).all():
        yield from _slips(labels, words)


def _slips(labels: pl.Series, words: Set[str]) -> Iterator[NearMiss]:
    counted = labels.drop_nulls().alias("label").value_counts().sort("label")
    counts: dict[str, int] = dict(counted.iter_rows())
    digits = _digits(counted["label"])
    for word in sorted(words):
        alike = counted["label"].filter(digits == _digits(pl.Series([word])))  # few of many ids
        for label in alike:
            if label not in words and _is_slip(word, label, counts):
                yield NearMiss(label, word)


def _is_slip(word: str, label: str, counts: dict[str, int]) -> bool:
    """Beside the word itself, only a rare neighbour is a slip: Niger is not Nigeria."""
    count = slips(word, label)
    if count is None:
        return False
    if count == 0 or word not in counts:
        return True
    is_rare = counts[label] == 1 or 2 * counts[label] < counts[word]
    return count == 1 and len(word) > 4 and is_rare


def _digits(labels: pl.Series) -> pl.Series:
    return labels.str.replace_all("[^1-9]", "")


def _caseless(label: str) -> str:
    return label.strip().lower()


def _as_seen(text: str) -> str:
    return unicodedata.normalize("NFC", text.translate(LOOKALIKES))
