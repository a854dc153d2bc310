"""The versions of the libraries that a result depends on."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata

from ..spec.compiled.names import contexts_of
from ..spec.expressions.models.fits import is_mixed
from ..spec.plan.plan import Plan

ANALYSIS = ["numpy", "polars", "scipy"]


def library_versions(names: Iterable[str]) -> dict[str, str]:
    """Those that are not installed distributions, such as the study's own modules, are left out."""
    versions = {}
    for name in sorted(set(names)):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def model_libraries(plan: Plan) -> Iterator[str]:
    for context in contexts_of(plan):
        for model in context.question.models.values():
            yield from ("statsmodels", "mixedlm") if is_mixed(model) else ("statsmodels",)
