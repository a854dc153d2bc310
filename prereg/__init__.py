"""Lock a study plan with a git tag, run it, and compute its verdicts from the locked plan."""

# pyright: reportMissingImports=false

import os
from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would cost the commit hook a twentieth of its time

__version__ = "0.4.0"
__all__ = [
    "BadInput",
    "CannotVerify",
    "Incomplete",
    "PreregError",
    "Refused",
    "check",
    "load",
    "rows",
    "run",
    "simulate",
    "unblind",
]

# In a checkout the source folders sit beside this one; a wheel has them inside it.
if not os.path.exists(os.path.join(__path__[0], "cli.py")):
    __path__.append(os.path.dirname(__path__[0]))

if TYPE_CHECKING:
    from .commands.api import check, load, rows, run, simulate, unblind
    from .spec.errors import BadInput, CannotVerify, Incomplete, PreregError, Refused


def __getattr__(name: str) -> object:
    """Imported on first use, since the commit hook starts here too."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = ".commands.api" if name.islower() else ".spec.errors"
    return getattr(import_module(module, __name__), name)
