"""The cells of a temporal experiment: their factors, and which of them go together."""

from typing import Annotated, Literal, TypeVar

from pydantic import Field

from ...base import Model

POLICIES = ("never", "periodic", "monitor", "matched")
SELECTORS = ("random", "uncertainty", "credibility")

T = TypeVar("T")
Some = T | Annotated[list[T], Field(min_length=1)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Period = Annotated[int, Field(ge=1)]
# Whole numbers stay whole, so that a cell is named as it was written.
Percent = Annotated[int, Field(ge=0, le=100)] | Annotated[float, Field(ge=0, le=100)]
Share = Annotated[int, Field(ge=0, le=1)] | Annotated[float, Field(ge=0, le=1)]
Split = Literal["time", "random_per_slot", "random_window"]
Nonconformity = Literal["probability", "centroid"]


class Arms(Model):
    """Stands for the product of its lists."""

    data: Some[str] | None = Field(None, description="Only these of the experiment's data sets.")
    model: Some[str] | None = Field(None, description="Only these of the experiment's models.")
    policy: Some[str] = Field(
        description="When to refit: `never`, `periodic`, `monitor`, `matched` or one of `policies`."
    )
    period: Some[Period] | None = Field(None, description="Slots between periodic refits.")
    monitor: Some[str] | None = Field(None, description="One of `monitors`.")
    selector: Some[str] | None = Field(
        None, description="`random` (if unset), `uncertainty`, `credibility` or one of `selectors`."
    )
    score: Some[Nonconformity] | None = Field(
        None, description="The nonconformity score; `probability` if unset."
    )
    reserved: Some[Share] | None = Field(
        None, description="The share of each slot's labels that is drawn at random to calibrate."
    )
    delay: Some[Count] | None = Field(
        None, description="A label queried in slot t arrives before slot t + 1 + delay."
    )
    budget: Some[Percent] | None = Field(
        None, description="Labels queried, in percent of the evaluated slot."
    )
    split: Some[Split] | None = Field(
        None, description="`time` (if unset), or a random split of the same size to compare with."
    )
    seed: Some[Count] = Field(description="The seed of every draw and of the model.")
