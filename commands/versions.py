"""The versions of prereg and of the libraries that a result depends on."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..spec.plan import Plan

ANALYSIS = ["numpy", "polars", "scipy"]


def own_version() -> str:
    return import_module("prereg").__version__


def library_versions(names: Iterable[str]) -> dict[str, str]:
    """Those that are not installed distributions, such as the study's own modules, are left out."""
    from importlib import metadata

    versions = {}
    for name in sorted(set(names)):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def environment(plan: Plan) -> dict[str, str]:
    import platform

    own = {"prereg": own_version(), "python": platform.python_version()}
    names = (name for spec in plan.experiments.values() for name in spec.libraries())
    return own | library_versions([*ANALYSIS, *names])
