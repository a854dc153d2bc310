"""Write docs/format.md from the models: python docs/make_format.py"""

import json
from pathlib import Path
from typing import Any

from prereg.spec import load
from prereg.spec.checks import entries, filenames
from prereg.spec.json_schemas import schema
from prereg.spec.loading import document
from prereg.spec.methods.statistics import STATISTICS

Schema = dict[str, Any]
COMMA = ", "
TYPES = {"string": "text", "integer": "whole number", "boolean": "true/false"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}

OPENING = f"""\
<!-- Written by `python docs/make_format.py` from the models in spec/. Edit those. -->

# The format

A study is `prereg/v1.yaml`, its addenda `prereg/vN.yaml`, and its decision records in
`prereg/decisions/`. `prereg check` lists the mistakes in them with file, line and column.
`prereg schema` prints this page as JSON Schema, and `prereg init` sets that up for editors.
[Addenda and decision records](addenda.md) says how a locked plan changes.

## YAML

Files are YAML 1.2 in UTF-8; a byte order mark and CRLF are fine. Unknown and duplicate keys,
anchors, aliases, merge keys, tags, directives and second documents are refused.

| Written | Read as |
|---|---|
| `1e-4`, `10_000`, `010` | The numbers 0.0001, 10000 and 10 |
| `no`, `on`, `2026-10-15` | Text |
| `"3"` | Text, and a mistake where a number belongs |
| `claim #1 holds` | `claim`: a comment starts at ` #`. Quote the text. |
| `{{when: max(a, b) > 0}}` | A mistake: inside braces a comma ends the value. Quote it. |

## Inheritance

An entry of `data` or `experiments` may be `like` another, and a question's `parts` inherit the
question. Either replaces whole keys, and `null` removes one. In a part, a list of names under
`estimates` picks those of the question.

## Names, paths and limits

The name of an experiment or question is its folder under `results/`: up to 64 letters, digits,
`_` and `-`. No two may differ in letter case alone. Device names of Windows are refused, as are
{", ".join(f"`{name}`" for name in filenames.OUR_FOLDERS)}.
Paths use `/`, start at the study's folder and stay inside it.

| Limit | Value |
|---|---|
| Size of a file | {document.MAX_BYTES:,} bytes |
| Nesting | {document.MAX_DEPTH} levels |
| Entries under one of the top keys | {load.MAX_ENTRIES:,} |
| Cells of one experiment | {entries.MAX_CELLS:,} |
"""


def page() -> str:
    top = schema("registration")
    models = {"Registration": top, "Decision": schema("decision")} | top["$defs"]
    order = [*reachable("Registration", models), "Decision"]
    sections = (section(name, models[name]) for name in order if name != "Part")
    return "\n".join([OPENING, *sections, statistics()])


def calls(name: str, ways: tuple[str, ...]) -> str:
    return " or ".join(f"`{name}({COMMA.join(way)})`" for way in ways).replace("+", "...")


def statistics() -> str:
    rows = [f"| {calls(name, entry.ways)} | {entry.words} |" for name, entry in STATISTICS.items()]
    about = (
        "`x` is a column, `g` one of labels, `b` one of 0 and 1, `s` one of an independent arm, "
        "`e` an estimate and `k` a number. [Statistics](statistics.md) has the details."
    )
    return "\n".join(["## Statistics\n", about, "\n| Call | Gives |", "|---|---|", *rows, ""])


def reachable(name: str, models: dict[str, Schema], seen: tuple[str, ...] = ()) -> list[str]:
    """Each model comes after the first that uses it."""
    found = [name]
    for text in json.dumps(models[name]["properties"]).split('"#/$defs/')[1:]:
        if (used := text.partition('"')[0]) not in (*seen, *found):
            found += reachable(used, models, (*seen, *found))
    return found


def section(name: str, model: Schema) -> str:
    lines = ["| Key | Type | Default | Meaning |", "|---|---|---|---|"]
    for key, field in model["properties"].items():
        default = "required" if key in model.get("required", ()) else default_of(field)
        cells = [f"`{key}`", type_of(field), default, field["description"].replace("|", "\\|")]
        lines.append(f"| {' | '.join(cells)} |")
    about = model.get("description", "").partition("\n\n")[0]
    return "\n\n".join(filter(None, [f"## {name}", about, "\n".join(lines)])) + "\n"


def default_of(field: Schema) -> str:
    default = field.get("default")
    is_shown = default not in (None, [], [{}]) and not isinstance(default, dict)
    return f"`{json.dumps(default)}`" if is_shown else ""


def type_of(field: Schema) -> str:
    if "else" in field:
        return type_of(field["else"])
    if name := field.get("$ref", "").rpartition("/")[2].replace("Part", "Question"):
        return f"[{name}](#{name.lower()})"
    if members := field.get("anyOf") or field.get("oneOf"):
        names = " or ".join(type_of(member) for member in members if member.get("type") != "null")
        return names.replace("true/false or whole number or number or text", "value")
    if "const" in field or "enum" in field:
        return " or ".join(f"`{choice}`" for choice in field.get("enum", [field.get("const")]))
    if field.get("type") == "array":
        return f"list of {inner(field.get('items'))}"
    if field.get("type") == "object":
        return f"name: {inner(field.get('additionalProperties'))}"
    bounds = [f"{sign} {field[key]:,.10g}" for key, sign in BOUNDS.items() if key in field]
    kind = field.get("type", "anything")
    return f"{TYPES.get(kind, kind)} {', '.join(bounds)}".strip()


def inner(field: object) -> str:
    text = type_of(field if isinstance(field, dict) else {})
    return f"({text})" if " or " in text else text


if __name__ == "__main__":
    Path(__file__).with_name("format.md").write_text(page(), encoding="utf-8", newline="\n")
