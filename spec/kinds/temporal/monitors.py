"""Drift monitors, their alarms, and the drops of F1 that alarms are scored against."""

from typing import Annotated, Literal

from pydantic import Field

from ...base import Model
from .classifier import OwnFunction


class Sampled(Model):
    sample: int = Field(ge=2, description="Rows drawn from the slot, and from the reference.")


class KsMonitor(Sampled):
    method: Literal["ks"] = Field(description="Kolmogorov-Smirnov tests on single features.")
    features: int = Field(ge=1, description="How many of the most separating features are tested.")


class MmdMonitor(Sampled):
    method: Literal["mmd"] = Field(description="A permutation test of maximum mean discrepancy.")
    components: int = Field(ge=1, description="Dimensions of the projection.")
    permutations: int = Field(ge=1, description="Permutations per test.")
    clip: float = Field(gt=0, lt=0.5, description="How far P is kept from 0 and 1 for its logit.")


class DomainMonitor(Sampled):
    method: Literal["domain"] = Field(description="A classifier tells the slot from the reference.")
    nulls: int = Field(ge=1, description="AUCs between two samples of the hold-out.")
    null_seed: int = Field(ge=0, description="The seed of those samples, for every run seed.")
    folds: int = Field(ge=2, description="Folds of the cross-validation.")
    C: float = Field(gt=0, description="The logistic regression's inverse regularisation.")
    max_iter: int = Field(ge=1, description="The logistic regression's limit of iterations.")


class UniformityMonitor(Sampled):
    method: Literal["p_uniformity"] = Field(
        description="Compares the model's confidence on the slot and on the calibration buffer."
    )
    min_per_class: int = Field(
        ge=1, description="With fewer buffer rows predicted as a class, the slot is undecided."
    )


class OwnMonitor(Sampled, OwnFunction):
    method: Literal["function"] = Field(description="A function of the study gives the p-value.")


Monitor = Annotated[
    KsMonitor | MmdMonitor | DomainMonitor | UniformityMonitor | OwnMonitor,
    Field(discriminator="method"),
]


class Alarms(Model):
    alpha: float = Field(gt=0, lt=1, description="A monitor alarms when its p is at most this.")
    min_gap: int | None = Field(
        None, ge=1, description="The fewest slots between two fits under the monitor policy."
    )
    count_from: int = Field(0, ge=0, description="The first position whose alarm is counted.")
    within: int | None = Field(
        None, ge=0, description="An alarm matches a drop at most this many slots before it."
    )


class Drops(Model):
    trailing: int = Field(ge=1, description="The level is the mean F1 of this many earlier slots.")
    fall: float = Field(gt=0, description="A drop is an F1 at least this far below the level.")
    recovery: float = Field(gt=0, description="The share of the level at which F1 has recovered.")
