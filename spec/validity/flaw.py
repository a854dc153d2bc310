"""A design on which a method errs at least twice as often as it says."""

from typing import NamedTuple


class Flaw(NamedTuple):
    """Its words come from the plan and from the limit, never from a count of cases or events."""

    flag: str  # what stands beside the verdict: `few_units`
    wrong: str  # "a percentile bootstrap of fewer than 10 units is too narrow"
    rate: str  # the false positives that were measured where 5% is meant: "21% with 3 units"
    instead: str  # what does hold there: "use `interval: {method: t}`"

    def __str__(self) -> str:
        return (
            f"{self.wrong}. False positives, where 5% is meant: {self.rate}. "
            f"Instead, {self.instead}."
        )
