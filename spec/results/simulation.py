"""What a simulation finds. Each error is one standard error of simulation."""

from typing import Any

from pydantic import Field

from ..base import Model
from .analysis import Record, Sparse


class Shares(Model):
    verdicts: dict[str, float] = Field(description="The share of all runs that gave each verdict.")
    errors: dict[str, float] = Field(description="The error of each share.")
    reason: str | None = Field(description="Why the first run that lacks a number or verdict does.")


class SimulatedEstimate(Shares):
    mean: float | None = Field(description="The mean of the estimate, over the runs that have one.")
    truth: float | None = Field(description="Its true value, as the scenario gives it.")
    bias: float | None = Field(description="The mean minus the truth.")
    bias_error: float | None = Field(description="The error of the bias.")
    coverage: float | None = Field(description="The share of its intervals that hold the truth.")
    coverage_error: float | None = Field(description="The error of the coverage.")
    warnings: list[str] = Field(description="Where it errs more often than the plan means it to.")


class SimulatedStratum(Shares):
    by: Record = Field(description="The values of the question's `by` columns.")
    estimates: dict[str, SimulatedEstimate] = Field(description="The estimates by name.")


class Simulated(Shares, Sparse):
    """One question in one scenario, with one combination of `given`."""

    sparse = ("expected_size", "short")

    scenario: str = Field(description="The scenario's name.")
    given: Record = Field(description="The assumed values.")
    question: str = Field(description="The question's name; of a part, `H1.part`.")
    runs: int = Field(description="The number of made-up data sets.")
    seed: int = Field(description="The seed of their draws.")
    rows: int = Field(description="The number of rows that the scenario makes in each run.")
    registered_rows: list[int] = Field(description="The lowest and highest, if the plan has them.")
    expected_size: float | None = Field(
        default=None, description="The mean number of people analysed, of a sample with a `size`."
    )
    short: float = Field(default=0, description="The share of runs that ran out of people.")
    warnings: list[str] = Field(description="Where its family of adjusted tests errs too often.")
    flaws: list[str] = Field(default=[], description="The flaws of the design on such rows.")
    borrowed: dict[str, str] = Field(description="Rows that another scenario made, and its name.")
    strata: list[SimulatedStratum] = Field(description="Those that any run had.")
    parts: dict[str, "Simulated"] = Field(description="The parts with a rule or a truth.")

    def document(self) -> dict[str, Any]:
        """The keys that a reader looks for first come first."""
        dumped = self.model_dump(mode="json")
        return {key: dumped[key] for key in ("scenario", "given", "question", "runs")} | dumped
