"""How cells spell truths and numbers, and how a cell is made blank."""

import polars as pl

# As spreadsheets write them, in English, German, French, Spanish, Italian, Portuguese and Dutch.
TRUE_WORDS = ["true", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"]
FALSE_WORDS = ["false", "falsch", "faux", "falso", "onwaar"]
MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal, and between thousands
SPACES = " '\u2019\u2009\u202f"  # these group thousands under either


def blanked(values: pl.Series, where: pl.Series) -> pl.Series:
    return values.clone().scatter(where.arg_true(), None) if where.any() else values


def with_mark(text: pl.Series, decimal: str) -> pl.Series:
    """Null where a value is no number under that convention."""
    mark, group = MARKS[decimal]
    grouped = text.str.contains(
        rf"^[-+\u2212]?[1-9]\d{{0,2}}([{group}{SPACES}]\d{{3}})+([{mark}]\d*)?$"
    )
    if grouped.any():
        text = text.str.replace_all(f"[{group}{SPACES}]", "").zip_with(grouped, text)
    # Swapped, so that a group mark that is left over spoils the number.
    plain = text.str.replace_many([mark, group, "\u2212"], [".", ",", "-"])
    return plain.cast(pl.Float64, strict=False)
