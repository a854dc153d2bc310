"""In a worker: the study's own model, selector, policy or monitor, from its pinned file."""

import sys
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ...spec.classifier import OwnFunction
from ...spec.monitors import OwnMonitor
from ...spec.spelling import nearest
from ..work import CellFailed
from .draws import Entropy, generator
from .policies import History
from .sharing import Bench, Block, key_of
from .threads import fixed_threads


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
    with fixed_threads(part.function):
        return function(*arguments, **part.params)


def load(root: Path, reference: str) -> Any:
    file, _, name = reference.rpartition(":")
    defined = vars(compiled(root, file, (root / file).read_bytes()))
    if name not in defined:
        raise CellFailed(f"{file} defines no '{name}'.{nearest(name, defined)}")
    return defined[name]


@lru_cache(maxsize=32)
def compiled(root: Path, file: str, source: bytes) -> ModuleType:
    """Not through importlib, which would trust a stale __pycache__."""
    module, before = ModuleType(f"prereg_own_{key_of(file, source)}"), set(sys.modules)
    sys.modules[module.__name__] = module  # pickle finds a model's class there
    exec(compile(source, root / file, "exec", dont_inherit=True), vars(module))
    for name in set(sys.modules) - before:
        if is_studys(root, name):
            del sys.modules[name]
            raise ModuleNotFoundError(f"No pinned module named '{name}'")
    return module


def is_studys(root: Path, name: str) -> bool:
    """An environment inside the study's folder is not the study's code."""
    file = getattr(sys.modules[name], "__file__", None)
    if not isinstance(file, str) or name.partition(".")[0] == "prereg":
        return False
    path, folder = Path(file).resolve(), root.resolve()
    return path.is_relative_to(folder) and "site-packages" not in path.relative_to(folder).parts
