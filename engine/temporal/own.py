"""In a worker: the study's own model, selector, policy or monitor, from its pinned file."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...spec.classifier import OwnFunction
from ...spec.monitors import OwnMonitor
from ...spec.spelling import nearest
from ..own import compiled, pinned_alone
from ..work import CellFailed
from .draws import Entropy, generator
from .policies import History
from .sharing import Bench, Block, key_of
from .threads import fixed_threads

compiled_once = lru_cache(maxsize=32)(compiled)


@dataclass(frozen=True)
class Unlabelled:
    """Rows as the study's own code sees them."""

    features: Any
    probability: np.ndarray
    p_values: np.ndarray | None = None  # one row per class


def select(
    bench: Bench,
    part: OwnFunction,
    entropy: Entropy,
    slot: Block,
    probability: np.ndarray,
    p_values: np.ndarray | None,
) -> np.ndarray:
    shown = Unlabelled(bench.features(slot.rows), probability, p_values)
    priority = np.asarray(call(bench, part, shown, generator(*entropy)), np.float64)
    if priority.shape != probability.shape or np.isnan(priority).any():
        raise CellFailed(f"{part.function} must return one number for each row of the slot")
    return priority


def watch(
    bench: Bench,
    part: OwnMonitor,
    entropy: Entropy,
    pair: list[np.ndarray],
    probabilities: list[np.ndarray],
) -> float | None:
    shown = map(Unlabelled, map(bench.features, pair), probabilities)
    p = call(bench, part, *shown, generator(*entropy))
    if p is not None and not 0 <= p <= 1:
        raise CellFailed(f"{part.function} must return a p-value or None, and gave {p}")
    return None if p is None else float(p)


def fires(bench: Bench, part: OwnFunction, history: History) -> bool:
    answer = call(bench, part, history)
    if answer not in (True, False):
        raise CellFailed(f"{part.function} must return True or False, and gave {answer!r}")
    return bool(answer)


def call(bench: Bench, part: OwnFunction, *arguments: object) -> Any:
    function = load(bench.root, part.function)
    with fixed_threads(part.function), pinned_alone(bench.root):
        return function(*arguments, **part.params)


def load(root: Path, reference: str) -> Any:
    file, _, name = reference.rpartition(":")
    source = (root / file).read_bytes()
    defined = vars(compiled_once(root, file, source, f"prereg_own_{key_of(file, source)}"))
    if name not in defined:
        raise CellFailed(f"{file} defines no '{name}'.{nearest(name, defined)}")
    return defined[name]
