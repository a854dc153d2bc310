"""Imports run one way."""

import ast

import pytest
from support import PROJECT

LAYERS = ["spec", "guard", "engine", "report", "commands"]
BARRED = {"spec": {"git", "numpy", "polars", "scipy"}, "guard": {"numpy", "polars", "scipy"}}


def imported(path):
    """The top-level names that a file imports, its own layers included."""
    package = path.relative_to(PROJECT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield (*base, *(node.module or "").split("."))[0]


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_imports_only_those_below(layer):
    barred = {*LAYERS[LAYERS.index(layer) + 1 :], "cli", *BARRED.get(layer, ())}
    files = list((PROJECT / layer).rglob("*.py"))
    assert files
    assert {
        (path.name, name) for path in files for name in imported(path) if name in barred
    } == set()
