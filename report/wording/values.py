"""Values of a plan as running text."""

import json
from typing import Any

from pydantic import BaseModel


def written(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


def phrase(value: Any, nested: bool = False) -> str:
    if isinstance(value, dict | list) and value:
        if isinstance(value, dict):
            text = "; ".join(f"{key}: {phrase(item, True)}" for key, item in value.items())
        else:
            text = ", ".join(phrase(item, True) for item in value)
        return f"({text})" if nested else text
    if value is None or isinstance(value, dict | list):
        return "none"
    return value if isinstance(value, str) else json.dumps(value)
