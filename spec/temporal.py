"""The `temporal` experiment."""

from typing import Literal

from pydantic import Field

from .experiment import Experiment


class TemporalExperiment(Experiment):
    kind: Literal["temporal"] = Field(description="The kind of experiment.")
