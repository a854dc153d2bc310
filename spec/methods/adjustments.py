"""The corrections for multiple tests. Each function is `(ascending p, family) -> adjusted p`."""

from typing import Annotated

from pydantic import Field

from ..base import Model
from .entry import Method, in_words, one_of

ADJUSTMENTS = {
    "holm": Method("adjustments.holm", "Holm's step-down"),
    "bonferroni": Method("adjustments.bonferroni", "p times the family's size"),
    "sidak": Method("adjustments.sidak", "Sidak's, for independent tests"),
    "bh": Method("adjustments.benjamini_hochberg", "Benjamini and Hochberg's false discovery rate"),
}


class Adjust(Model):
    method: Annotated[str, one_of(ADJUSTMENTS)] = Field(
        description=f"Over all tested estimates of all strata. {in_words(ADJUSTMENTS)}"
    )
    family: int | None = Field(
        None, ge=1, le=1_000_000, description="The family's size; a missing member counts as p = 1."
    )

    @property
    def is_of_discoveries(self) -> bool:
        """Whether it bounds the share of false rejections, and not the chance of any."""
        return self.method == "bh"
