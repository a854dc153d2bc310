"""The `table` experiment."""

from typing import Literal

from pydantic import Field

from .experiment import Experiment


class TableExperiment(Experiment):
    kind: Literal["table"] = Field(description="The kind of experiment.")
