"""What the entry of an interval, test or adjustment says."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import GetPydanticSchema
from pydantic_core.core_schema import literal_schema

MAX_REPLICATES = 1_000_000


class Method(NamedTuple):
    function: str  # `module.name` under engine/methods; text, since spec/ imports no NumPy
    words: str  # what it is, for the manual and the schema
    keys: tuple[str, ...] = ()  # the settings that it obeys, besides those that all methods do
    centres: tuple[str, ...] = ()  # the statistics that it is about; none: any estimate
    samples: tuple[int, ...] = (1, 2)  # it takes one sample, two independent ones, or either
    binary: bool = False  # it refuses values other than 0 and 1
    spread: bool = True  # it needs values that vary. False: it counts signs, ranks or successes


def one_of(methods: Mapping[str, Method]) -> GetPydanticSchema:
    return GetPydanticSchema(lambda *_: literal_schema(list(methods)))


def in_words(methods: Mapping[str, Method]) -> str:
    return " ".join(f"`{name}`: {method.words}." for name, method in methods.items())
