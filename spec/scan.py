"""The `scan` experiment."""

from typing import Literal

from pydantic import Field

from .experiment import Experiment


class ScanExperiment(Experiment):
    kind: Literal["scan"] = Field(description="The kind of experiment.")
