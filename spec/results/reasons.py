"""How a result holds a reason: as text and a code, and until it is stored also as its fields."""

from typing import Annotated, Any

from pydantic import Field, InstanceOf
from pydantic.json_schema import SkipJsonSchema

from ..reasons import Reason

ReasonCode = Annotated[str | None, Field(description="The kind of `reason`, such as `no_fit`.")]
# Not stored: the public wording is made from it.
Why = Annotated[SkipJsonSchema[InstanceOf[Reason] | None], Field(exclude=True, repr=False)]


def reason_keys(reason: Reason | None) -> dict[str, Any]:
    """Give the keys of an analysis, a stratum, an estimate or a fit that has this reason."""
    if reason is None:
        return {}
    return {"reason": reason.in_full(), "reason_code": reason.code, "why": reason}
