"""The prose of a plan, which no number rests on."""

from pydantic import Field

from ..base import Model


class About(Model):
    """What a registry asks and no other key says. Changing it by addendum costs no standing."""

    authors: list[str] | str | None = Field(None, description="Who registers the study.")
    background: str | None = Field(
        None, description="Why the study is done, and what came before it."
    )
    design: str | None = Field(
        None, description="The conditions, and how units are assigned to them."
    )
    sampling: str | None = Field(
        None, description="How units are recruited or chosen, how many, and why."
    )
    stopping_rule: str | None = Field(None, description="When the collection of data ends.")
    blinding: str | None = Field(None, description="Who is kept from knowing what, and until when.")
    owners: list[str] | str | None = Field(
        None, description="Who or what decided each fixed item: a person, a record or a file."
    )
