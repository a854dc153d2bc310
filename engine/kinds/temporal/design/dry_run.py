"""Try each model and each of the study's own functions, so that a bad one shows before the lock.

Models are fitted on made-up labels, so the trial reveals nothing.
"""

import inspect
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any

import numpy as np

from .....spec.errors import BadInput, Refused
from .....spec.kinds.temporal.classifier import Classifier, OwnFunction, file_of
from .....spec.reasons import quoting
from .....spec.spelling import nearest
from ....execution.work import CellFailed, Setup
from ....threads import fixed_threads
from ..grid import Planned
from ..tasks.learners import Learner, class_of
from ..tasks.own import loaded
from .parameters import idle_parameters, known_names

TRIAL_ROWS = 200
# Where the study's own functions are registered, and what they are called with.
OWN = {
    "selectors": ["slot", "rng"],
    "policies": ["history"],
    "monitors": ["reference", "sample", "rng"],
}


def try_parts(setup: Setup, experiment: str, cells: list[Planned]) -> Iterator[str]:
    """Raises BadInput for a part that would fail, and yields the warnings of the others."""
    for cell in {(cell.factors.model, cell.source.key): cell for cell in cells}.values():
        name = cell.factors.model
        model = cell.experiment.models[name]
        with blaming(f"experiments.{experiment}.models.{name}"), ExitStack() as stack:
            warnings = list(try_model(found_class(stack, setup, model.class_), model, cell))
        yield from (f"Model {name}: {warning}" for warning in warnings)
    for key, arguments in OWN.items():
        for name, part in getattr(cells[0].experiment, key).items():
            if isinstance(part, OwnFunction):
                where = f"experiments.{experiment}.{key}.{name}"
                with blaming(where), loaded(setup, part.function) as function:
                    try_function(function, part, arguments)


@contextmanager
def blaming(where: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):  # what a part prints must stay out of --json
            yield
    except (Exception, SystemExit) as error:
        raise BadInput(f"{where}: {explain(error)}") from None


def explain(error: BaseException) -> str:
    if isinstance(error, CellFailed):
        return error.reason.in_full()
    if isinstance(error, Refused):
        return str(error)
    if isinstance(error, OSError | ImportError) and any(
        library in str(error) for library in ("libgomp", "libomp")
    ):
        return (
            "LightGBM needs the system's OpenMP library. Install it with `apt-get install "
            "libgomp1`, `dnf install libgomp` or `brew install libomp`."
        )
    if isinstance(error, ModuleNotFoundError):
        return f"{error}. Check the spelling, or install it beside prereg."
    return f"{type(error).__name__}: {str(error).strip().rstrip('.')}. Mend it, and try again."


def try_function(function: Any, part: OwnFunction, arguments: list[str]) -> None:
    try:
        inspect.signature(function).bind(*arguments, **part.params)
    except TypeError as error:
        call = ", ".join([*arguments, *(f"{name}=..." for name in part.params)])
        raise CellFailed(
            quoting("failed", f"{part.function} must accept ({call})", f"{error}.")
        ) from None


def try_model(class_: Any, model: Classifier, cell: Planned) -> Iterator[str]:
    if (known := known_names(class_, model)) is not None:
        for name in (name for name in model.params if name not in known):
            raise CellFailed(f"{model.class_} has no parameter '{name}'.{nearest(name, known)}")
    initial = cell.timeline.windows[0].initial
    with fixed_threads(model.class_) as warned:
        try:
            first = try_fit(class_, cell, rows := initial[:TRIAL_ROWS])
        except Exception:  # perhaps only for want of rows
            first = try_fit(class_, cell, rows := initial)
        if not np.allclose(first, try_fit(class_, cell, rows)):
            yield "two fits of the same rows differ. Draw only from a `random_state` parameter."
    yield from idle_parameters(model, warned)


def found_class(stack: ExitStack, setup: Setup, name: str) -> Any:
    try:
        return stack.enter_context(class_of(setup, name))
    except AttributeError:
        if file_of(name):
            raise
        module, _, missing = name.rpartition(".")
        hint = nearest(missing, dir(sys.modules[module]))
        raise CellFailed(f"{module} has no class '{missing}'.{hint}") from None


def try_fit(class_: Any, cell: Planned, rows: range) -> np.ndarray:
    learner, indices = Learner(class_, cell.recipe), np.arange(rows.start, rows.stop)
    if not hasattr(learner.estimator, "predict_proba"):
        raise CellFailed(
            f"{cell.recipe.class_} has no `predict_proba` with these parameters. "
            "Register a classifier that gives probabilities."
        )
    learner.fit(cell.stream.features(indices), (indices % 2).astype(np.int8))
    return pickle.loads(pickle.dumps(learner)).predict(cell.stream.features(indices[:TRIAL_ROWS]))
