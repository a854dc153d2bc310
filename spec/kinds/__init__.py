"""The kinds of experiment, by the name that a plan gives under `kind`."""

from ..plan.experiment import Experiment
from .command import CommandExperiment
from .scan import ScanExperiment
from .table import TableExperiment
from .temporal import TemporalExperiment

KINDS: dict[str, type[Experiment]] = {
    "table": TableExperiment,
    "command": CommandExperiment,
    "temporal": TemporalExperiment,
    "scan": ScanExperiment,
}
