"""The plan with some values changed, so that one question is answered on several data sets."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ..base import Location, Model
from ..plan.plan import Plan
from .names import PlanIdentity

Changes = tuple[tuple[Location, Any], ...]  # paths in the plan, with their new values


def variant_of(plan: Plan, changes: Changes) -> Plan:
    """Give the same object for the same changes, so that its questions are compiled once."""
    return _variant(PlanIdentity(id(plan), plan), changes)


@lru_cache(maxsize=64)
def _variant(identity: PlanIdentity, changes: Changes) -> Plan:
    return with_changes(identity.plan, changes)


def with_changes(plan: Plan, changes: Iterable[tuple[Location, Any]]) -> Plan:
    for location, value in changes:
        plan = _with_value(plan, location, value)
    return plan


def _with_value(owner: Any, location: Location, value: Any) -> Any:
    if not location:
        return value
    key, rest = str(location[0]), location[1:]
    if isinstance(owner, Model):
        return owner.model_copy(update={key: _with_value(getattr(owner, key), rest, value)})
    return {**owner, key: _with_value(owner[key], rest, value)}
