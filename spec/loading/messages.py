"""Turns pydantic's validation errors into messages for a researcher."""

import json
from collections.abc import Iterable
from typing import Any

from ..base import Location
from ..spelling import nearest
from .tree import Mistake, Node

EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "none_required": "null",
    "literal_error": "",
    **dict.fromkeys(["dict_type", "model_type", "model_attributes_type"], "keys with values"),
}
MODEL_KEYS_IN_R = {
    "family": "The `method` says it: linear, logistic, poisson or negative_binomial. For a quasi "
    "family, add `errors: quasi`.",
    "link": "The `method` says it: logit for logistic, and log for counts.",
    "random": "Write random terms in the `formula`, as (1 | person).",
    "between": "Write factors between people in the `formula`, and list the others as `repeated`.",
    "subset": "Choose rows with the question's `where`.",
    "vcov": "Choose standard errors with `errors`.",
    **dict.fromkeys(["id", "subject"], "Name it as the data's `person`, or the sample's `units`."),
    **dict.fromkeys(["correlation", "covariance"], "`method: mmrm` has an unstructured one."),
}
LIMITS = {
    "greater_than": "Must be above {gt}, not {found}.",
    "greater_than_equal": "Must be at least {ge}, not {found}.",
    "less_than": "Must be below {lt}, not {found}.",
    "less_than_equal": "Must be at most {le}, not {found}.",
    "too_short": "Needs at least {min_length} in it, but has {actual_length}.",
    "too_long": "May have at most {max_length} in it.",
    "string_too_short": "Needs more text than {found}.",
    "string_too_long": "May be at most {max_length} characters long.",
    "string_pattern_mismatch": "{found} does not have the form {pattern}",
    "union_tag_not_found": "The key {discriminator} is missing.",
    "value_error": "{error}",
}


def found(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "keys with values"
    text = repr(value) if isinstance(value, str) else json.dumps(value)
    return "nothing" if value is None else text if len(text) < 60 else f"{text[:57]}..."


def either(words: Iterable[str]) -> str:
    *others, last = dict.fromkeys(words)
    return f"{', '.join(others)} or {last}" if others else last


def mismatch(errors: list[Any], value: Any, forms: list[dict]) -> str:
    wanted = [EXPECTED[error["type"]] or error["ctx"]["expected"] for error in errors]
    if "a number" in wanted:
        wanted = [kind for kind in wanted if kind != "a whole number"]
    choices = [choice for form in forms for choice in form.get("enum", [form.get("const")])]
    hint = nearest(value, filter(None, choices)) if isinstance(value, str) else ""
    return f"Expected {either(wanted)}, not {found(value)}.{hint or remedy(wanted, value)}"


def remedy(wanted: list[str], value: Any) -> str:
    if value is None:
        return " Give it a value, or remove the line."
    if "a list" in wanted and not isinstance(value, dict):
        return " Put it in [brackets]."
    if "text" in wanted and not isinstance(value, list):
        return " If it is text, put quotes around it."
    if isinstance(value, str) and value.lstrip("-").replace(".", "", 1).isdigit():
        return " Remove the quotes."
    return ""


def unknown_key(key: str, keys: list[str], node: Node | None = None) -> str:
    if node and node.content is None and not key.isidentifier():
        # `{when: max(a, b) > 0}` ends the value at the comma.
        return f"Unknown key {found(key)}. Inside {{braces}}, text with a comma needs quotes."
    if "formula" in keys and key in MODEL_KEYS_IN_R:
        return f"Unknown key {found(key)}. {MODEL_KEYS_IN_R[key]}"
    hint = nearest(key, keys) or (f" The keys here are {', '.join(keys)}." if keys else "")
    return f"Unknown key {found(key)}.{hint}"


def objection(error: Any, node: Node, location: Location) -> Mistake:
    """The mistake in a value that has the right type, but is not allowed."""
    context: dict[str, Any] = {
        name: int(value) if isinstance(value, float) and value.is_integer() else value
        for name, value in error.get("ctx", {}).items()
    }
    if error["type"] == "union_tag_invalid":
        key = context["discriminator"].strip("'")
        tag, tags = context["tag"], context["expected_tags"]
        hint = nearest(tag, tags.replace("'", "").split(", "))
        message = f"Expected {either(tags.split(', '))}, not {found(tag)}.{hint}"
        return Mistake(node.place_of((key,)), message, (*location, key))
    template = LIMITS.get(error["type"])
    message = template.format(found=found(error["input"]), **context) if template else error["msg"]
    return Mistake(node.place_of(()), message, location)
