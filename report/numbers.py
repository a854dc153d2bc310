"""Numbers, names and values as people read them."""

from collections.abc import Iterable, Mapping
from math import isclose

from ..spec.base import Scalar
from .text import printable

UNDEFINED = "undefined"
# A rule may spell these out, and then they are not among the numbers that it was given.
LEVELS = (0.001, 0.005, 0.01, 0.025, 0.05)


def number(value: float, apart: Iterable[Scalar | None] = ()) -> str:
    """Four decimals, as two to four significant digits, so that nothing small reads as zero.

    It takes more where rounding would put it on or past a number in `apart`, or a usual level.
    """
    others = [x for x in apart if isinstance(x, int | float) and x != value]
    others += [level for level in LEVELS if not isclose(level, value)]
    for digits in range(2 + (abs(value) >= 0.01) + (abs(value) >= 0.1), 17):
        text = rounded(value, digits)
        result = float(text)
        if all(result != other and (result < other) == (value < other) for other in others):
            return text
    return repr(value)


def rounded(value: float, digits: int) -> str:
    """Zeros at the end stay where they show that it was rounded."""
    text = f"{value + 0:.{digits}g}"  # adding 0 turns -0.0 into 0.0
    if "e+" in text and abs(value) < 1e15:
        return f"{value:.0f}"
    return text if isclose(float(text), value) else f"{value:#.{digits}g}".removesuffix(".")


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


def one_line(text: str) -> str:
    """Users' text with no control code and no line break, so it cannot pass for a line of ours."""
    return printable(" ".join(text.split()))
