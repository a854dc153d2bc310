"""Imports run one way, and a name has one meaning."""

import ast
import re
from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter

import pytest
from prereg.engine.methods.base import function_at
from prereg.spec.kinds import KINDS
from prereg.spec.methods.adjustments import ADJUSTMENTS
from prereg.spec.methods.intervals import INTERVALS
from prereg.spec.methods.statistics import STATISTICS
from prereg.spec.methods.tests import TESTS
from support import PROJECT

LAYERS = ["spec", "guard", "engine", "report", "workflow", "commands"]
BARRED = {"spec": {"subprocess", "numpy", "polars", "scipy"}, "guard": {"numpy", "polars", "scipy"}}
SOURCE = {
    ".".join(path.relative_to(PROJECT).with_suffix("").parts): ast.parse(path.read_text())
    for layer in LAYERS
    for path in (PROJECT / layer).rglob("*.py")
}


def imported(module):
    """What a module imports anywhere: in functions and under TYPE_CHECKING too."""
    for node in ast.walk(SOURCE[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = module.split(".")[: -node.level] if node.level else []
            base = ".".join(filter(None, [*above, node.module]))
            for name in (f"{base}.{alias.name}" for alias in node.names):
                ours = [name, f"{name}.__init__", base, f"{base}.__init__"]
                yield next((each for each in ours if each in SOURCE), base)


def nodes(kind, *, outside=()):
    modules = [module for module in SOURCE if not module.startswith(outside)]
    return [(m, node) for m in modules for node in ast.walk(SOURCE[m]) if isinstance(node, kind)]


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_imports_only_those_below(layer):
    barred = {*LAYERS[LAYERS.index(layer) + 1 :], "cli", *BARRED.get(layer, ())}
    modules = [module for module in SOURCE if module.startswith(f"{layer}.")]
    assert modules
    assert {
        (m, name) for m in modules for name in imported(m) if name.split(".")[0] in barred
    } == set()


def test_no_import_cycle():
    order = TopologicalSorter({module: set(imported(module)) for module in SOURCE}).static_order()
    assert set(order) >= SOURCE.keys()


def imports_between_rooms(layer):
    """Map each room of the layer, a file or a subfolder, to those beside it that it imports."""
    rooms = defaultdict(set)
    for module in SOURCE:
        if not module.startswith(f"{layer}."):
            continue
        for target in SOURCE.keys() & imported(module):
            ours, theirs = module.split("."), target.split(".")
            depth = 1
            while ours[:depth] == theirs[:depth] and depth < len(ours):
                depth += 1
            rooms["/".join(ours[:depth])].add("/".join(theirs[:depth]))
    return rooms


@pytest.mark.parametrize("layer", LAYERS)
def test_no_ring_among_the_rooms_of_a_folder(layer):
    rooms = imports_between_rooms(layer)
    assert rooms
    try:
        TopologicalSorter(rooms).prepare()
    except CycleError as error:
        ring = " imports ".join(reversed(error.args[1]))
        pytest.fail(f"{ring}. Move the code to where its job is.")


def test_tests_mirror_the_source():
    folders = {
        path.parent.relative_to(PROJECT / "tests") for path in PROJECT.glob("tests/**/test_*.py")
    }
    assert [
        f for f in folders if not ((PROJECT / f).is_dir() or (PROJECT / "prereg" / f).is_dir())
    ] == []


def test_no_two_classes_share_a_name():
    names = Counter(node.name for _, node in nodes(ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_workflow_prints_nothing():
    called = {node.id for module, node in nodes(ast.Name) if module.startswith("workflow.")}
    assert called & {"print", "print_json", "say", "warn", "input"} == set()


def test_only_one_folder_calls_git():
    calls = [(m, ast.unparse(node.func)) for m, node in nodes(ast.Call, outside=("guard.git.",))]
    assert [
        call for call in calls if re.search(r"(?i)git(\(.*\))?\.(run|answer|records)$", call[1])
    ] == []


@pytest.mark.parametrize(
    ("key", "names", "homes"),
    [
        ("kind", KINDS, ("spec.kinds.", "engine.kinds.")),
        ("method", INTERVALS | TESTS | ADJUSTMENTS, ("spec.methods.", "engine.methods.")),
    ],
)
def test_general_code_compares_no_name(key, names, homes):
    texts = [(m, ast.unparse(node)) for m, node in nodes(ast.Compare, outside=homes)]
    asking = re.compile(rf"\b{key}\b.*'({'|'.join(names)})'")
    assert [(module, text) for module, text in texts if asking.search(text)] == []


def test_every_method_has_its_function():
    entries = [e for table in (STATISTICS, INTERVALS, TESTS, ADJUSTMENTS) for e in table.values()]
    for entry in entries:
        paths = [entry.function, getattr(entry, "test", ""), *getattr(entry, "forms", {}).values()]
        assert entry.words and any(paths)
        assert all(callable(function_at(path)) for path in paths if path)
