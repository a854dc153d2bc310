"""What several commands share."""

from collections.abc import Sequence
from typing import Any

from ..report.text import warn
from ..spec.errors import BadInput
from ..spec.loading.document import parse_value
from ..workflow.checkout import Observer


def show_progress(total: int, title: str) -> Any:
    from ..report.terminal.progress import progress  # rich is slow to import

    return progress(total, title)


TERMINAL = Observer(warn, show_progress)


def parse_settings(settings: Sequence[str], option: str) -> dict[str, Any]:
    pairs = [setting.partition("=") for setting in settings]
    for path, sign, _ in pairs:
        if not (path and sign):
            raise BadInput(f"{option} takes NAME=VALUE, and '{path}{sign}' is not of that form.")
    return {path.strip(): parse_value(text) for path, _, text in pairs}
