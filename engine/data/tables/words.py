"""A column's text against the words that the plan compares it with."""

import unicodedata

import polars as pl

from .column import Column, composed

# Full-width letters, and characters that take no room.
LOOKALIKES = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | dict.fromkeys(
    [0, 0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF]
)


def as_planned(text: pl.Series, words: set[str]) -> pl.Series:
    """With accents stored in one way. What only looks like a word of the plan becomes that word."""
    if all(map(str.isascii, words)) and not text.str.contains(r"[^ -~]|\.$").any():
        return text
    text = composed(text)
    if not words:
        return text
    stopped = {f"{as_seen(word)}.": word for word in sorted(words) if word[-1:].isalpha()}
    planned = stopped | {as_seen(word): word for word in sorted(words)}
    others = (value for value in text.drop_nulls().unique() if value not in words)
    return text.replace({v: planned[seen] for v in others if (seen := as_seen(v)) in planned})


def as_seen(text: str) -> str:
    return unicodedata.normalize("NFC", text.translate(LOOKALIKES))


def refuse_near_misses(column: Column, text: pl.Series, words: set[str]) -> None:
    """`Control` would silently fall out of the arm `control`."""
    if not words or (is_planned := text.is_in(list(words))).all():
        return
    lowered = text.str.to_lowercase()
    for word in sorted(words):
        column.refuse(
            (lowered == word.lower()) & ~is_planned,
            f"differs only in letter case from the plan's {word!r}. Register `rename: "
            f"{{{column.name}: {{its spelling in the file: {word}}}}}`, or "
            f"`{column.file.key}.types: {{{column.name}: text}}` if they are two values.",
        )
