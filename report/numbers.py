"""Numbers, names and values as people read them."""

from collections.abc import Iterable, Mapping

from ..spec.base import Scalar

DIGITS = 4
UNDEFINED = "undefined"


def number(value: float, apart: Iterable[Scalar | None] = ()) -> str:
    """Significant digits, so that nothing small reads as zero.

    It takes more of them where rounding would put it on, or past, a threshold in `apart`.
    """
    others = [other for other in apart if isinstance(other, int | float) and other != value]
    for digits in range(DIGITS, 18):
        text = rounded(value, digits)
        shown = float(text)
        if all(shown != other and (shown < other) == (value < other) for other in others):
            return text
    return repr(value)


def rounded(value: float, digits: int) -> str:
    if 10**digits - 1 <= abs(value) < 1e15:
        return f"{value:.0f}"
    return f"{value + 0:.{digits}g}"  # adding 0 turns -0.0 into 0.0


def shown(value: Scalar | None, apart: Iterable[Scalar | None] = ()) -> str:
    """A measured value."""
    if value is None:
        return UNDEFINED
    return number(value, apart) if isinstance(value, float) else exact(value)


def exact(value: Scalar | None) -> str:
    """A factor or a unit: it names something, so it is never rounded."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def named(record: Mapping[str, Scalar | None]) -> str:
    """`data=lamda, model=lr`. A factor that does not apply is left out."""
    return ", ".join(f"{key}={exact(value)}" for key, value in record.items() if value is not None)


def valued(record: Mapping[str, Scalar | None]) -> str:
    """`A.decoded = 41, chunks = 48`."""
    return ", ".join(
        f"{key} = {'missing' if value is None else shown(value, record.values())}"
        for key, value in record.items()
    )
