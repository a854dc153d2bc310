"""The `command` experiment: the researcher's own program, once per cell."""

from collections.abc import Iterator, Mapping

from ...base import Problem
from ...plan.data import Data
from ...plan.experiment import Factors
from .keys import CommandKeys
from .problems import problems_of
from .prose import sentences_of


class CommandExperiment(CommandKeys):
    def problems(self, data: Mapping[str, Data], constants: Factors) -> Iterator[Problem]:
        return problems_of(self, data, constants)

    def sentences(self) -> Iterator[str]:
        return sentences_of(self)
