"""The keys of format 1, as lock records and the digests of cells store them.

Stored data follow this table and not the model classes, so those can change. Never edit the
table: a key that it lacks is stored only where a plan gives it another value than its default,
which leaves every earlier digest as it was.
"""

from collections.abc import Collection, Mapping
from typing import Any

from .base import Model


def keys(others: str, **defaults: Any) -> dict[str, Any]:
    """`others` are required, or null by default."""
    return dict.fromkeys(others.split()) | defaults


# By the key that a mapping stands under. An experiment has those of its kind too.
FORMAT_1 = {
    "plan": keys("versions", constants={}, data={}, experiments={}, rules={}, questions={})
    | keys("", locks=[], decisions={}),
    "versions": keys("version title known_at_lock", known_limits=[], changes=[]),
    "changes": keys("path from to reason"),
    "decisions": keys("id title status version date context options choice", consequences=[])
    | keys("", fixes={}, incomparable=[]),
    "data": keys("like path source rows join time label id drop_midnights_shared_by slots windows")
    | keys("", dialect={}, only={}, features=[], sparse=False, drop_invalid=[]),
    "dialect": keys("separator header footer sheet decimal dates", encoding="utf-8")
    | keys("", missing=[], types={}),
    "join": keys("path key its_key", dialect={}),
    "time": keys("column within_month year month day"),
    "label": keys("column positive negative"),
    "id": keys("column pattern"),
    "slots": keys("every start end"),
    "windows": keys("train test stride"),
    "experiments": keys("kind like workers memory", shrink=[]),
    "shrink": keys("name drop", set={}),
    "table": keys("data"),
    "command": keys(
        "command measures timeout", code=[], data=[], labels=[], cells=[{}], packages=[]
    ),
    "temporal": keys("data ratio min_positives threshold models cells drops holdout buffer alarms")
    | keys("min_per_class zero_reserved set_alpha max_fit_seconds", calibration_in_pool=False)
    | keys("", monitors={}, selectors={}, policies={}),
    "models": keys("class", params={}, scale=False, threads=1),
    "cells": keys(
        "data model policy period monitor selector score reserved delay budget split seed"
    ),
    "drops": keys("trailing fall recovery"),
    "alarms": keys("alpha min_gap within", count_from=0),
    "ks": keys("method sample features"),
    "mmd": keys("method sample components permutations clip"),
    "domain": keys("method sample nulls null_seed folds C max_iter"),
    "p_uniformity": keys("method sample min_per_class"),
    "function": keys("method sample function", params={}),
    **dict.fromkeys(["selectors", "policies"], keys("function", params={})),
    "scan": keys("location volumes array chunks sampling metrics score"),
    "sampling": keys("spread bases min_present tries per_shard"),
    "metrics": keys("saturated percentiles dead_neighbours dead_chunk decimals"),
    "score": keys("terms clamp decimals"),
    "terms": keys("metric weight full_at"),
    "rules": keys("cases", examples=[]),
    "cases": keys("verdict when then publish"),
    "examples": keys("given verdict"),
    **dict.fromkeys(
        ["questions", "parts"],
        keys("hypothesis defined_in experiment from rows gate where eligible interval test adjust")
        | keys("rule decide overall", by=[], arms={}, shared=[], units=[], functions={})
        | keys("", estimates={}, flags={}, tables={}, parts={}),
    ),
    "from": keys("question", independent={}),
    "independent": keys("", seed=0),
    "estimates": keys("value", interval="inherit", test="inherit", rule="inherit"),
    "interval": keys("method cluster blocks within when keep", level=0.95, replicates=10_000)
    | keys("", seed=0, block_length=1),
    "test": keys(
        "method per", alternative="two_sided", exact=True, digits=13, replicates=10_000, seed=0
    ),
    "adjust": keys("method family"),
    "overall": keys("count rule"),
}


def resolved(value: Any, under: str = "plan") -> Any:
    """With every key of format 1, so that a release with another default is found out."""
    return _stored(value, under, with_defaults=True)


def brief(value: Any, under: str) -> Any:
    """Without defaults, so that writing one out changes no digest."""
    return _stored(value, under, with_defaults=False)


def _stored(value: Any, under: str, with_defaults: bool) -> Any:
    if isinstance(value, dict):
        return {name: _stored(item, under, with_defaults) for name, item in value.items()}
    if isinstance(value, list):
        return [_stored(item, under, with_defaults) for item in value]
    if not isinstance(value, Model):
        return value
    subtype = getattr(value, "kind" if under == "experiments" else "method", "")
    listed, found = FORMAT_1.get(under, {}) | FORMAT_1.get(subtype, {}), {}
    for name, field in type(value).model_fields.items():
        if (key := field.alias or name) in listed or getattr(value, name) != field.default:
            # A later key takes nothing from a namesake, as a question's `models` might.
            found[key] = _stored(getattr(value, name), key if key in listed else "", with_defaults)
    if with_defaults:
        return found | {key: listed[key] for key in listed if key not in found}
    return {key: item for key, item in found.items() if key not in listed or item != listed[key]}


def without(values: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}
