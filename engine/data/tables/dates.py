"""Dates and times in their usual spellings, mixed in one column too. All come out as UTC."""

from dataclasses import replace

import polars as pl

from ..formats.cells import blanked
from ..schema import ISO_DATE
from .column import Column

GLANCE = 1_000  # values
DATE = r"(?i)^(\w+,? )?(\d{1,4}[-/. ](\d\d?|[a-z]{3,9})\.?|[a-z]{3,9}\.? \d\d?\w*)[-/., ]+\d{2,4}\b"
# The zones that RFC 5322 names, and Europe's. Other abbreviations stand for several zones.
ZONES = {
    **{"EST": "-05", "EDT": "-04", "CST": "-06", "CDT": "-05"},
    **{"MST": "-07", "MDT": "-06", "PST": "-08", "PDT": "-07"},
    **{"WET": "+00", "WEST": "+01", "CET": "+01", "CEST": "+02", "EET": "+02", "EEST": "+03"},
}

MONTHS = ["january", "february", "march", "april", "may", "june", "july"]
MONTHS += ["august", "september", "october", "november", "december"]
MONTH_NUMBERS = {name[:n]: at for at, name in enumerate(MONTHS, 1) for n in (3, 4, None)}

CLOCK = r"(?i)[t\s,_]+(\d{1,2}:\d\d.*|\d{6}(?:[.,z+-].*)?)$"
CLOCK_PARTS = (
    r"(?i)^[t\s,_]+(?<hour>[01]?[0-9]|2[0-3]):?(?<minute>[0-5][0-9])"
    r"(?::?(?<second>[0-5][0-9])(?:[.,](?<fraction>[0-9]+))?)?\s*(?<half>[ap]m)?\s*(?:z|utc|gmt)?"
    r"(?:(?<sign>[-+])(?<hours>[01][0-9])(?::?(?<minutes>[0-5][0-9]))?)?$"
)
# The shapes of a day once it is lower-cased, with single spaces and months of three letters.
CLEAR = {
    r"\d{4} \d\d? \d\d?": "%Y %m %d",
    r"\d{8}": "%Y%m%d",
    r"\d{4} [a-z]{3} \d\d?": "%Y %b %d",
    r"\d\d? [a-z]{3} \d{4}": "%d %b %Y",
    r"\d\d? [a-z]{3} \d\d": "%d %b %y",
    r"[a-z]{3} \d\d? \d{4}": "%b %d %Y",
    r"\d{4} \d\d?": "%Y %m",
    r"\d\d? \d{4}": "%m %Y",
    r"[a-z]{3} \d{4}": "%b %Y",
}
ORDERS = {
    "day_first": {r"\d\d? \d\d? \d{4}": "%d %m %Y", r"\d\d? \d\d? \d\d": "%d %m %y"},
    "month_first": {r"\d\d? \d\d? \d{4}": "%m %d %Y", r"\d\d? \d\d? \d\d": "%m %d %y"},
    "year_first": {r"\d\d \d\d? \d\d?": "%y %m %d"},
}


def is_dates(column: Column) -> bool:
    """Whether most values are dates."""
    if not column.text.drop_nulls().head(GLANCE).str.contains(f"{DATE}|^{ISO_DATE}").any():
        return False
    present = column.head(GLANCE).present.drop_nulls()
    shaped = present.str.contains(DATE) & present.str.contains(r"\d{4}|/|-[A-Za-z]")
    if 2 * (shaped | present.str.contains(f"^{ISO_DATE}")).sum() <= len(present):
        return False
    return 2 * times(column).count() > column.present.count()


def with_offsets(column: Column) -> Column:
    """Write `GMT+1` and `EST`, as Google Forms has them, as the offsets that `times` reads.

    It stands apart because digests on record rest on what `times` reads.
    """
    zoned = rf"\d:\d\d.*(?: (?:{'|'.join(ZONES)})|(?:GMT|UTC)[-+]\d(?::\d\d)?)$"
    if not column.text.str.contains(zoned).any():
        return column
    text = column.text.str.replace(r"(?:GMT|UTC)([-+])(\d(?::\d\d)?)$", "${1}0${2}")
    for zone, offset in ZONES.items():
        text = text.str.replace(f" {zone}$", f" {offset}")
    return replace(column, values=text)


def is_half_converted(column: Column, dates: pl.Series) -> bool:
    """Whether the year comes first in just those dates whose day could be a month."""
    year_first = column.present.str.contains(r"^\d{4}")
    year_last = column.present.str.contains(r"^\d\d?\D\d\d?\D\d\d")
    if not year_first.any() or not year_last.any():
        return False
    could_be_month = dates.str.slice(8, 2) <= "12"
    return bool((year_first == could_be_month).all())


def times(column: Column) -> pl.Series:
    """Null where a value is missing or no date."""
    if column.values.dtype in (pl.Date, pl.Datetime):
        return as_utc(column.values.cast(pl.Datetime("us", "UTC")))
    text, form = column.text, column.file.dialect.dates
    days = text.str.replace(CLOCK, "")
    clocks = text.str.strip_prefix(days)
    spelled = clocks.drop_nulls().unique()
    read = days_of(column, days) + clocks.replace_strict(
        spelled, since_midnight(spelled), default=None
    )
    if form and form not in ORDERS:
        with column.file.reading():
            own = text.str.to_datetime(form, time_unit="us", time_zone="UTC", strict=False)
        return as_utc(own).fill_null(read)
    return read


def as_utc(values: pl.Series) -> pl.Series:
    return values.dt.replace_time_zone(None)


def days_of(column: Column, days: pl.Series) -> pl.Series:
    """In the registered order, or the only one that fits all the days that any order fits."""
    spelled, form = days.drop_nulls().unique(), column.file.dialect.dates
    plain = normalised(spelled)
    clear = in_shapes(plain, CLEAR)
    orders = [form] if form in ORDERS else ORDERS
    readings = [clear.fill_null(in_shapes(plain, ORDERS[order])) for order in orders]
    best = min(readings, key=pl.Series.null_count)
    for other in readings:
        if (other.is_not_null() & best.is_null()).any() or other.null_count() == best.null_count():
            column.refuse(
                days.is_in(spelled.filter(other.ne_missing(best)).implode()),
                "leaves open which part is the day. Register "
                f"`{column.file.key}.dates: day_first`, `month_first` or `year_first`.",
            )
    return days.replace_strict(spelled, best, default=None, return_dtype=best.dtype)


def normalised(days: pl.Series) -> pl.Series:
    text = days.str.to_lowercase().str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*", "")
    text = text.str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
    text = text.str.replace(f"({'|'.join(sorted(MONTH_NUMBERS, key=len, reverse=True))})", " ${1} ")
    text = text.str.replace(r" ([a-z]{3})[a-z]+ ", " ${1} ")
    return text.str.replace_all(r"[-/.,\s]+", " ").str.strip_chars()


def in_shapes(days: pl.Series, shapes: dict[str, str]) -> pl.Series:
    day = pl.first()
    readings = (
        pl.when(day.str.contains(f"^{shape}$")).then(day).str.to_date(form, strict=False)
        for shape, form in shapes.items()
    )
    return days.to_frame().select(pl.coalesce(readings).cast(pl.Datetime("us"))).to_series()


def since_midnight(clocks: pl.Series) -> pl.Series:
    """At UTC. No clock at all is midnight; one that cannot be read is null."""
    parts = clocks.str.extract_groups(CLOCK_PARTS).struct.unnest()

    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    hour, half = pl.col("hour").cast(pl.Int64), pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    offset = (60 * part("hours") + part("minutes")) * (1 - 2 * pl.col("sign").eq_missing("-"))
    seconds = 60 * (60 * hour + part("minute") - offset) + part("second")
    fraction = pl.col("fraction").fill_null("").str.pad_end(6, "0").str.head(6).cast(pl.Int64)
    microseconds = parts.select(1_000_000 * seconds + fraction).to_series()
    return microseconds.set(clocks == "", 0).cast(pl.Duration("us"))


def month_numbers(column: Column) -> pl.Series:
    """Null where a value is no month's name."""
    names = column.text.str.to_lowercase().str.strip_suffix(".")
    return names.replace_strict(MONTH_NUMBERS, default=None, return_dtype=pl.Float64)


def from_parts(*parts: pl.Series) -> pl.Series:
    """Years, months and days as floats; null where they make no date."""
    whole = [blanked(part, part != part.floor()).cast(pl.Int32, strict=False) for part in parts]
    text = pl.select(pl.format("{} {} {}", *map(pl.lit, whole))).to_series()
    return in_shapes(text, {r"\d{4} \d\d? \d\d?": "%Y %m %d"})


def date_advice(column: Column) -> str:
    return f"Register its format as `{column.file.key}.dates`, or list it under `missing` there."
