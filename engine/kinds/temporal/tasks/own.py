"""In a worker: the study's own model, selector, policy or monitor, from its pinned file."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .....spec.errors import Refused
from .....spec.kinds.temporal.classifier import OwnFunction
from .....spec.kinds.temporal.monitors import OwnMonitor
from .....spec.reasons import quoting
from .....spec.spelling import nearest
from ....execution.work import CellFailed, Setup
from ....own.confinement import Generators, OwnFile, Unpinned
from ....own.folder import files_behind, lay_out
from ....threads import fixed_threads
from ..draws import Entropy, generator
from ..sharing import RowBlock, Workspace, key_of
from ..simulation.policies import History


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
    with loaded(workspace.setup, part.function) as function, fixed_threads(part.function):
        return function(*arguments, **part.params)


@contextmanager
def loaded(setup: Setup, reference: str) -> Iterator[Any]:
    """Give `file.py:name`, to be used inside: in its folder, and with seeded generators."""
    file, _, name = reference.rpartition(":")
    source = (setup.root / file).read_bytes()
    try:
        own, defined, generators = _load(
            setup.root, setup.scratch, file, source, tuple(setup.plan.locks)
        )
        if name not in defined:
            raise CellFailed(f"{file} defines no '{name}'.{nearest(name, defined)}")
        generators.seed()
        with own.running():
            yield defined[name]
    except Unpinned as unpinned:
        raise Refused(
            f"{reference} reaches {unpinned}, which is in the study but not pinned. Its file is "
            "pinned alone, so list that one under `locks`: in a locked plan, with "
            "`prereg addendum`."
        ) from None


@lru_cache(maxsize=32)
def _load(
    root: Path, scratch: Path, file: str, source: bytes, locks: tuple[str, ...]
) -> tuple[OwnFile, dict[str, Any], Generators]:
    """Run a file once in each worker. It is not given the stream's files, which hold the labels."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    lay_out(root, file, files_behind(root, locks), folder)
    own, generators = OwnFile(root, folder, file), Generators()
    with own.running(), generators.loading():
        module = own.load(f"prereg_own_{key_of(file, source)}")
    return own, vars(module), generators
