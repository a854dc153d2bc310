"""The `temporal` experiment: label delay, label budget and retraining on a stream.

The loop runs in the client and only decides. Fits, predictions, monitor statistics and the study's
own code are tasks, which workers run: `learners`, `shifts` and `own`.
"""

from .design.facts import inspect
from .grid import jobs

__all__ = ["inspect", "jobs"]
