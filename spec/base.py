"""What every model of the registration has in common."""

import re
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

Scalar = bool | int | float | str
Location = tuple[str | int, ...]
PLACEHOLDER = re.compile(r"<FILL IN\b[^>\n]*>?")  # what a skeleton leaves to the researcher


class Model(BaseModel):
    # Lax mode would read "3" as 3 and drop a misspelt key for its default.
    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )


class Problem(NamedTuple):
    """Something wrong at a path of the plan; the loader adds the file, line and column."""

    location: Location
    message: str
