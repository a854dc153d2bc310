"""JSON Schemas of the files that people write, and of the results that they read."""

import json
import operator
from functools import cache, reduce
from typing import Any

from pydantic import create_model

from .base import Scalar
from .errors import BadInput
from .kinds import KINDS
from .loading.files import FORMAT
from .plan.plan import FOLDED, Constant, Decision, Plan, Version
from .results.result import Result
from .spelling import nearest

NAMES = ("registration", "decision", "result")
DIALECT = "https://json-schema.org/draft/2020-12/schema"
Schema = dict[str, Any]


def schema(name: str) -> Schema:
    if name not in NAMES:
        hint = nearest(name, NAMES) or f" There are: {', '.join(NAMES)}."
        raise BadInput(f"There is no schema {name!r}.{hint}")
    if name == "registration":
        return {"$schema": DIALECT} | registration()
    return {"$schema": DIALECT} | (Decision if name == "decision" else Result).model_json_schema()


@cache
def schema_files() -> dict[str, bytes]:
    return {f"{name}.json": (json.dumps(schema(name), indent=2) + "\n").encode() for name in NAMES}


def modeline(name: str, folder: str = "schema") -> str:
    """The comment that gives an editor completion."""
    return f"# yaml-language-server: $schema={folder}/{name}.json\n"


def registration() -> Schema:
    """One file as it is written: entries that inherit may leave keys out, or null them."""
    fields = {key: Plan.model_fields[key] for key in ("alpha", *FOLDED, "locks")}
    sections: dict[str, Any] = {key: (field.annotation, field) for key, field in fields.items()}
    any_kind = reduce(operator.or_, KINDS.values())
    sections["experiments"] = (dict[str, any_kind], fields["experiments"])
    sections["constants"] = (dict[str, Scalar | Constant], fields["constants"])
    whole = create_model("Registration", __base__=Version, **sections).model_json_schema()
    keys, models = whole["properties"], whole["$defs"]
    keys["data"]["additionalProperties"] = inheriting([models["Data"]], reference("Data"))
    kinds = [model.__name__ for model in KINDS.values()]
    keys["experiments"]["additionalProperties"] = inheriting(
        [models[kind] for kind in kinds], {"anyOf": [reference(kind) for kind in kinds]}
    )
    models["Part"] = part(models["Question"])
    models["Question"]["properties"]["parts"]["additionalProperties"] = reference("Part")
    optional = {key: nullable(keys[key]) for key in keys if key not in whole["required"]}
    first = {"format": {"const": FORMAT, "description": "The version of this file format."}}
    return whole | {
        "description": "A registration (prereg/v1.yaml) or an addendum (prereg/vN.yaml).",
        "properties": first | keys | optional,
        "required": ["format", *whole["required"]],
    }


def reference(model: str) -> Schema:
    return {"$ref": f"#/$defs/{model}"}


def inheriting(models: list[Schema], whole: Schema) -> Schema:
    return {"if": {"required": ["like"]}, "then": {"anyOf": [*map(partial, models)]}, "else": whole}


def partial(model: Schema) -> Schema:
    keys = {key: nullable(field) for key, field in model["properties"].items()}
    return {"type": "object", "properties": keys, "additionalProperties": False}


def nullable(field: Schema) -> Schema:
    return {"description": field["description"], "anyOf": [dict(field), {"type": "null"}]}


def part(question: Schema) -> Schema:
    keys = (model := partial(question))["properties"]
    del keys["parts"]
    keys["estimates"]["anyOf"].append({"type": "array", "items": {"type": "string"}})
    keys["estimates"]["description"] += " A list of names picks those of the question."
    return model
