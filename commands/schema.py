"""`prereg schema`: print a JSON Schema, or write them all."""

import json
from argparse import Namespace
from pathlib import Path

from ..guard.files import write_whole
from ..report.text import print_json, say
from ..spec.errors import BadInput
from ..spec.json_schemas import schema, schema_files


def main(arguments: Namespace) -> int:
    chosen = schema(arguments.name or "registration")
    if not arguments.out:
        print_json(chosen)
        return 0
    for name, content in schema_files().items():
        require_schema(Path(arguments.out, name), content)
    for name, content in schema_files().items():
        write_whole(path := Path(arguments.out, name), content)
        say(f"Wrote {path}")
    return 0


def require_schema(path: Path, content: bytes) -> None:
    """Only a schema of ours, of whichever release, is replaced."""
    if path.exists() and identity(path.read_bytes()) != identity(content):
        raise BadInput(f"Nothing was written: your file {path} is in the way. Name another folder.")


def identity(content: bytes) -> list[object] | None:
    try:
        return [json.loads(content)[key] for key in ("$schema", "title")]
    except (ValueError, KeyError, TypeError):
        return None
