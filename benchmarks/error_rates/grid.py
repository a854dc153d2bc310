"""All designs."""

from . import models, samples


def designs():
    return [design for family in samples.FAMILIES + models.FAMILIES for design in family()]
