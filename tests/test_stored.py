"""What a release has stored opens in every later one. The bundle is never made anew."""

import json

import jsonschema
import pytest
from prereg.spec.schema import schema
from support import PROJECT, Repo
from trial import events


def test_study_written_by_format_1(tmp_path):
    """Synthetic: a table, a program and a stream, with a retry, a deviation and an amendment."""
    Repo(tmp_path).git("clone", "-q", "-b", "main", str(PROJECT / "tests/format-1.bundle"), "study")
    repo = Repo(tmp_path / "study")
    report = repo.prereg("verify", "--json").json
    assert {row["question"]: (row["state"], row["standing"]) for row in report["questions"]} == {
        "RQ1": ("recomputes", "amended_after_results"),
        "ratings": ("recomputes", "registered"),
        "delay": ("recomputes", "deviated"),
    }
    started = len(events(repo, "started"))
    repo.prereg("run", "--all")
    assert len(events(repo, "started")) == started


@pytest.mark.parametrize("study", ["bookings", "demo", "stability"])
def test_shipped_results_follow_the_schema(study):
    results = list((PROJECT / "results" / study).glob("*/result.json"))
    assert results
    for path in results:
        jsonschema.validate(json.loads(path.read_bytes()), schema("result"))
