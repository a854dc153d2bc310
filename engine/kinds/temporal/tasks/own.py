"""In a worker: the study's own model, selector, policy or monitor, from its pinned file."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .....spec.kinds.temporal.classifier import OwnFunction
from .....spec.kinds.temporal.monitors import OwnMonitor
from .....spec.reasons import quoting
from .....spec.spelling import nearest
from ....execution.work import CellFailed
from ....own_code import compiled, pinned_alone
from ....threads import fixed_threads
from ..draws import Entropy, generator
from ..sharing import RowBlock, Workspace, key_of
from ..simulation.policies import History

compiled_once = lru_cache(maxsize=32)(compiled)


@dataclass(frozen=True)
class Unlabelled:
    """Rows as the study's own code sees them."""

    features: Any
    probability: np.ndarray
    p_values: np.ndarray | None = None  # one row per class


def select(
    workspace: Workspace,
    part: OwnFunction,
    entropy: Entropy,
    slot: RowBlock,
    probability: np.ndarray,
    p_values: np.ndarray | None,
) -> np.ndarray:
    shown = Unlabelled(workspace.features(slot.rows), probability, p_values)
    priority = np.asarray(call(workspace, part, shown, generator(*entropy)), np.float64)
    if priority.shape != probability.shape or np.isnan(priority).any():
        raise CellFailed(f"{part.function} must return one number for each row of the slot")
    return priority


def watch(
    workspace: Workspace,
    part: OwnMonitor,
    entropy: Entropy,
    pair: list[np.ndarray],
    probabilities: list[np.ndarray],
) -> float | None:
    shown = map(Unlabelled, map(workspace.features, pair), probabilities)
    p = call(workspace, part, *shown, generator(*entropy))
    if p is not None and not 0 <= p <= 1:
        raise CellFailed(
            quoting("bad_output", f"{part.function} must return a p-value or None", f"it gave {p}")
        )
    return None if p is None else float(p)


def fires(workspace: Workspace, part: OwnFunction, history: History) -> bool:
    answer = call(workspace, part, history)
    if answer not in (True, False):
        raise CellFailed(
            quoting(
                "bad_output", f"{part.function} must return True or False", f"it gave {answer!r}"
            )
        )
    return bool(answer)


def call(workspace: Workspace, part: OwnFunction, *arguments: object) -> Any:
    function = load(workspace.root, part.function)
    with fixed_threads(part.function), pinned_alone(workspace.root):
        return function(*arguments, **part.params)


def load(root: Path, reference: str) -> Any:
    file, _, name = reference.rpartition(":")
    source = (root / file).read_bytes()
    defined = vars(compiled_once(root, file, source, f"prereg_own_{key_of(file, source)}"))
    if name not in defined:
        raise CellFailed(f"{file} defines no '{name}'.{nearest(name, defined)}")
    return defined[name]
