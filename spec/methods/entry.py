"""What the entry of an interval, test or adjustment says."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from pydantic import GetPydanticSchema
from pydantic_core.core_schema import literal_schema

from ..base import Model

MAX_REPLICATES = 1_000_000
TEST_SHARE = "For `corrected_t`: the share of the data that a fold tests on, 0.2 for five folds."
DETAILS = ("se", "statistic", "df")  # what a method may give besides an interval or a p


T = TypeVar("T")


class Method(NamedTuple):
    """`function` serves means and medians, if there are `centres`, and else any estimate.

    Each of `forms` is another way to write the estimate (`spec/compiled/forms.py`), with its
    own function `(settings, input) -> Figures`, whose input `engine/analysis/inference/inputs.py`
    makes. With those alone, `function` is empty.
    """

    function: str  # `module.name` under engine/methods; text, since spec/ imports no NumPy
    words: str  # what it is, for the manual and the schema
    keys: tuple[str, ...] = ()  # the settings that it obeys, besides those that all methods do
    centres: tuple[str, ...] = ()  # the statistics that it is about; none: any estimate
    samples: tuple[int, ...] = (1, 2)  # it takes one sample, two independent ones, or either
    binary: bool = False  # it refuses values other than 0 and 1
    spread: bool = True  # it needs values that vary. False: it counts signs, ranks or successes
    forms: Mapping[str, str] = {}
    needs: tuple[str, ...] = ()  # the keys that the plan must set
    nulls: tuple[float, float] | None = None  # a test's `against` lies strictly between these
    only_zero: str = ""  # an exact test that has no other null value says what to use for one
    symbol: str = ""  # of a test's statistic in a sentence; a `t` without df is written z
    p_name: str = ""  # a sentence's name for an exact p, which needs no statistic
    lacks: tuple[str, ...] = ()  # the DETAILS that it never gives
    takes_runs: tuple[str, ...] = ()  # the forms in which simulated runs may lie along a first axis


class Settings(Model):
    """What a plan sets of an interval or a test."""

    def __hash__(self) -> int:
        return hash(self.model_dump_json())  # a list has no hash


def listed(given: T | list[T] | None) -> list[T]:
    """A key that takes one value or several."""
    return given if isinstance(given, list) else [] if given is None else [given]


def one_of(methods: Mapping[str, Any]) -> GetPydanticSchema:
    return GetPydanticSchema(lambda *_: literal_schema(list(methods)))


def in_words(methods: Mapping[str, Any]) -> str:
    return " ".join(f"`{name}`: {method.words}." for name, method in methods.items())
