"""Text that spells a month, a day or an instant compares as time does."""

import re
from datetime import UTC, datetime
from functools import lru_cache

from .syntax import BadExpression

_YEAR_FIRST = re.compile(r"(\d{4})(?:-(\d\d)|([-/.])(\d\d?)\3(\d\d?)(?:[T ]+(\d\d?)(:\d\d.*))?)")
_YEAR_LAST = re.compile(r"\d\d?([-/.])\d\d?\1\d{4}\b")


@lru_cache(maxsize=4096)
def period(text: str) -> str | None:
    """`2026-03`, `2026-03-02` or an instant in UTC, so that a period is a prefix of all in it."""
    if not (found := _YEAR_FIRST.fullmatch(text.strip())):
        return None
    year, only_month, _, month, day, hour, rest = found.groups()
    date = f"{year}-{only_month or month:0>2}-{day or 1:0>2}"
    try:
        moment = datetime.fromisoformat(f"{date}T{hour:0>2}{rest}" if hour else date)
        moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    return moment.isoformat(timespec="microseconds") if hour else date if day else date[:7]


def is_dated(text: str) -> bool:
    return bool(period(text) or _YEAR_LAST.match(text))


def aligned(a: str, b: str, is_ordered: bool) -> tuple[str, str]:
    """Two dates, cut to the coarser of them: a day includes its hours. Other text as it is."""
    first, second = period(a), period(b)
    if first and second:
        return first[: len(second)], second[: len(first)]
    if is_ordered and (is_dated(a) or is_dated(b)):
        raise no_date(b if first else a)
    return a, b


def no_date(text: str) -> BadExpression:
    return BadExpression(
        f"{text[:60]!r} is compared as a date, and is not written as one. "
        "Write the year first: '2026-03-01' or '2026-03-01 15:00'."
    )
