"""Names in braces, in a command's arguments, variables and paths."""

import json
import re
from collections.abc import Collection, Iterator

from ...base import Scalar
from ...plan.experiment import Factors

# Only a name in braces is special, so that JSON or awk in an argument needs no escapes.
NAME = r"[^\W\d][\w-]*"
FIELD = re.compile(
    rf"\{{(?P<literal>\{{{NAME}(?:\.{NAME})?\}})\}}|\{{(?P<name>{NAME}(?:\.{NAME})?)\}}"
)
FORMATTED = re.compile(r"\{([\w.-]+)[:!][^\s{}]+\}")


def fields_in(text: Scalar, needs: Collection[str] = ()) -> Iterator[str]:
    names = (match["name"] for match in FIELD.finditer(as_argument(text)) if match["name"])
    return (name for name in names if is_field(name, needs))


def is_field(name: str, needs: Collection[str]) -> bool:
    """Where nothing is needed, `{a.b}` is plain text."""
    return "." not in name or bool(needs)


def filled(text: Scalar, values: Factors, needs: Collection[str] = ()) -> str:
    def fill(match: re.Match[str]) -> str:
        if not is_field(match["literal"] or match["name"], needs):
            return match[0]
        return match["literal"] or as_argument(values.get(match["name"], match[0]))

    return FIELD.sub(fill, as_argument(text))


def as_argument(value: Scalar) -> str:
    return value if isinstance(value, str) else json.dumps(value)
