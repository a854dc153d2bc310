"""A shipped study with some values replaced, so that no second copy of it is kept."""

import io
from collections.abc import Mapping
from importlib import resources
from typing import Any

from ruamel.yaml import YAML

from .document import read_document
from .paths import locate, put
from .tree import Node

STUDIES = resources.files("prereg") / "studies"


def variant_files(variant: Mapping[str, Any]) -> dict[str, bytes]:
    """`rename` maps names to names, and `replace` a file's dotted paths to values or to null."""
    plans = STUDIES / variant["study"] / "prereg"
    files = {f"prereg/decisions/{f.name}": f.read_bytes() for f in (plans / "decisions").iterdir()}
    for file in (file for file in plans.iterdir() if file.name.endswith(".yaml")):
        content = file.read_bytes()
        for old, new in variant["rename"].items():
            content = content.replace(old.encode(), new.encode())
        root = read_document(file.name, content).root
        for path, value in variant["replace"].get(file.name, {}).items():
            new = None if value is None else Node.of(value, root.place)
            root = put(root, locate(path.split("."), root), new)
        files[f"prereg/{file.name}"] = dumped(root.value)
    return files


def dumped(document: Any) -> bytes:
    yaml, stream = YAML(typ="safe", pure=True), io.BytesIO()
    yaml.width, yaml.default_flow_style = 100, None
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda _: True  # a registration may hold none
    yaml.dump(document, stream)
    return stream.getvalue()
