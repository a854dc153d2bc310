"""The `command` experiment."""

from typing import Literal

from pydantic import Field

from .experiment import Experiment


class CommandExperiment(Experiment):
    kind: Literal["command"] = Field(description="The kind of experiment.")
