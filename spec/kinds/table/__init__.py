"""The `table` experiment: its rows are those of a file."""

from typing import Literal

from pydantic import Field

from ...plan.experiment import Experiment


class TableExperiment(Experiment):
    rows_are_data = True

    kind: Literal["table"] = Field(description="The kind of experiment.")
    data: str = Field(description="The entry of `data` that holds the rows.")

    def data_names(self) -> list[str]:
        return [self.data]
