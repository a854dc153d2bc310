"""What several commands share."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from ..report.text import warn
from ..spec.errors import BadInput
from ..spec.loading.document import parse_value
from ..workflow.checkout import Observer


def show_progress(total: int, title: str) -> Any:
    from ..report.terminal.progress import progress  # rich is slow to import

    return progress(total, title)


TERMINAL = Observer(warn, show_progress)
DEVICE = re.compile(r"0|[1-9][0-9]*|(GPU|MIG)-[\w/-]+")


def confirmed(question: str, otherwise: str) -> bool:
    if not sys.stdin.isatty():
        raise BadInput(f"There is no terminal to ask on. {otherwise}")
    try:
        return input(f"\n{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def parse_settings(settings: Sequence[str], option: str) -> dict[str, Any]:
    pairs = [setting.partition("=") for setting in settings]
    for path, sign, _ in pairs:
        if not (path and sign):
            raise BadInput(f"{option} takes NAME=VALUE, and '{path}{sign}' is not of that form.")
    return {path.strip(): parse_value(text) for path, _, text in pairs}


def parse_factors(texts: Sequence[str]) -> list[tuple[str, Any]]:
    return [item for text in texts for item in parse_settings([text], "--cell").items()]


def parse_devices(given: str | Iterable[int | str] | None) -> list[str]:
    if given is None:
        return []
    text = (
        ",".join(map(str, given))
        if isinstance(given, Iterable) and not isinstance(given, str)
        else str(given)
    )
    devices = [word.strip() for word in text.split(",")]
    if not all(map(DEVICE.fullmatch, devices)) or len(set(devices)) < len(devices):
        raise BadInput(
            f"--devices takes GPUs by number or UUID, each once, as in 0,1; not '{text}'. "
            "`nvidia-smi -L` lists them."
        )
    return devices
