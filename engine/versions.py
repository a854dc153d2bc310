"""The versions of the libraries that a result depends on."""

from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata

ANALYSIS = ["numpy", "polars", "scipy"]


def library_versions(names: Iterable[str]) -> dict[str, str]:
    """Those that are not installed distributions, such as the study's own modules, are left out."""
    versions = {}
    for name in sorted(set(names)):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
