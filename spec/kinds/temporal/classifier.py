"""The models of a temporal experiment, and the study's own selectors and policies."""

from typing import Any

from pydantic import Field

from ...base import Model

OWN_CODE = r"[^:]+\.py:[A-Za-z_]\w*"


def file_of(reference: str) -> str | None:
    """The study's file in `parts.py:name`; None for a library's class."""
    return reference.rpartition(":")[0] or None


class Classifier(Model):
    class_: str = Field(
        alias="class",
        pattern=rf"^({OWN_CODE}|\w+(\.\w+)+)$",
        description="A class with `fit` and `predict_proba`: `package.Class` or `file.py:Class`.",
    )
    params: dict[str, Any] = Field({}, description="The arguments of its constructor.")
    scale: bool = Field(
        False, description="Standardise on the rows of each fit. Sparse features are not centred."
    )
    threads: int = Field(
        1, ge=1, description="BLAS and OpenMP threads per fit. An `n_jobs` in `params` comes first."
    )


class OwnFunction(Model):
    function: str = Field(
        pattern=rf"^{OWN_CODE}$", description="A function of the study, as `file.py:name`."
    )
    params: dict[str, Any] = Field({}, description="Keyword arguments that it is called with.")
