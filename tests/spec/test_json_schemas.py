import json
import runpy

import pytest
from jsonschema import Draft202012Validator
from prereg.spec.json_schemas import NAMES, schema
from prereg.spec.load import load_plan
from prereg.spec.loading.document import read_document
from support import PROJECT, Repo, shared

STUDIES = sorted(path.parent for path in PROJECT.glob("prereg/studies/*/prereg"))
EXAMPLES = ["bookings", "kinship", "stability", "sweep"]


def errors(name, value):
    return [error.message for error in Draft202012Validator(schema(name)).iter_errors(value)]


@pytest.mark.parametrize(
    "study", STUDIES + EXAMPLES, ids=lambda study: getattr(study, "name", study)
)
def test_every_study_loads_and_follows_the_schemas(study):
    folder = shared(f"examples/{study}") if study in EXAMPLES else study
    paths = folder.glob("prereg/**/*.yaml")
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    assert load_plan(files).questions
    for path, content in files.items():
        name = "decision" if "decisions" in path else "registration"
        assert errors(name, read_document(path, content).value) == []


@pytest.mark.parametrize(
    "keys",
    [
        {"experiments": {"E": {"kind": "table"}}},
        {"experiments": {"E": {"like": "F", "cels": []}}},
        {"questions": {"Q": {"estimates": ["a"]}}},
        {"questions": {"Q": {"parts": {"p": {"wher": "x"}}}}},
        {"format": 2},
    ],
)
def test_the_schema_refuses(keys):
    head = {"format": 1, "version": 1, "title": "t", "known_at_lock": "k"}
    assert errors("registration", head | keys) and not errors("registration", head)


@pytest.mark.parametrize("name", NAMES)
def test_every_field_has_a_description(name, tmp_path):
    printed = Repo(tmp_path).prereg("schema", name).json
    Draft202012Validator.check_schema(printed)
    for model in [printed, *printed.get("$defs", {}).values()]:
        assert [
            key for key, field in model["properties"].items() if "description" not in field
        ] == []


def test_schemas_go_into_a_folder_and_a_wrong_name_is_corrected(tmp_path):
    Repo(tmp_path).prereg("schema", "--out", "out")
    assert json.loads((tmp_path / "out/result.json").read_text()) == schema("result")
    assert "Did you mean 'result'?" in Repo(tmp_path).prereg("schema", "results", expect=2).err


def test_the_format_page_is_current():
    page = runpy.run_path(str(PROJECT / "docs/make_format.py"))["page"]()
    stored = (PROJECT / "docs/format.md").read_text(encoding="utf-8")
    assert stored == page, "run `python docs/make_format.py`"
