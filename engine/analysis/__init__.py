"""From an experiment's rows to estimates, intervals, p-values and verdicts."""

from .answer import analyse
from .own import NEEDS_CODE
from .rehearsal import rehearse

__all__ = ["NEEDS_CODE", "analyse", "rehearse"]
