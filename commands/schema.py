"""`prereg schema`: print a JSON Schema, or write them all."""

from argparse import Namespace
from pathlib import Path

from ..guard.files import write_whole
from ..report.text import print_json, say
from ..spec.schema import schema, schema_files


def main(arguments: Namespace) -> int:
    chosen = schema(arguments.name or "registration")
    if not arguments.out:
        print_json(chosen)
        return 0
    for name, content in schema_files().items():
        write_whole(path := Path(arguments.out, name), content)
        say(f"Wrote {path}")
    return 0
