"""The study as it is shipped, on synthetic files laid out like the two downloads."""

import json

import pytest
from prereg.guard.study import is_plan
from prereg.spec.errors import BadInput
from prereg.spec.layout import plan_file
from prereg.spec.load import load_plan
from prereg.workflow.planning.init import study_files
from small_study import write_downloads
from support import Repo

ADR = "prereg/decisions/ADR-0009.yaml"
SIZES = {"1008381": "24003", "134435": "48000"}  # of the downloads, and of ours


def test_the_four_versions_lock_in_turn_on_whole_data(tmp_path):
    repo = Repo.create(tmp_path)
    repo.prereg("init", "--from", "driftwatch")
    missing = repo.prereg("lock", "--yes", expect=2).text
    assert "IQSeC-Lab/LAMDA" in missing and "1Uf-LebLWyi9eCv97iBal7kL1NgiGEsv_" in missing

    write_downloads(tmp_path, per_slot=1_500, months=16)
    for real, ours in SIZES.items():
        assert f"registers {int(real):,}" in repo.prereg("lock", "--yes", expect=2).text
        repo.write("prereg/v1.yaml", repo.read("prereg/v1.yaml").replace(real, ours))
    assert not repo.git("tag")

    for version in (1, 2, 3, 4):
        assert (
            f"Locked as prereg-v{version}" in repo.prereg("lock", "--yes", accept_flaws=False).out
        )
        holds_the_record = ADR in json.dumps(json.loads(repo.read(f"prereg/v{version}.lock")))
        assert holds_the_record == (version == 2)
    assert "data/bodmas/bodmas.npz" in json.loads(repo.read("prereg/v1.lock"))["pins"]
    repo.prereg("check")


@pytest.mark.parametrize(
    ("version", "old", "new"),
    [
        (2, "reserved: 0.2\n", "reserved: 0.7\n"),
        (2, "[0, 0.1, 0.4]", "[0, 0.1, 0.5]"),
        (2, "equal: [queries_by_slot]", "equal: []"),
        (3, "like: E3", "like: E3\n    calibration_in_pool: true"),
        (3, "like: E3", "like: E3\n    holdout: 0.5"),
        (3, "like: E3", "like: E3\n    min_per_class: 5"),
        (3, "reserved: 0.2", "reserved: 0.7"),
    ],
)
def test_the_record_binds_both_later_experiments(version, old, new):
    files = {path: text for path, text in study_files("driftwatch").items() if is_plan(path)}
    files[plan_file(version)] = files[plan_file(version)].replace(old.encode(), new.encode())
    with pytest.raises(BadInput, match="ADR-0009 fixes this"):
        load_plan(files)


@pytest.mark.parametrize(
    ("study", "own", "is_guarded"),
    [("driftwatch", None, True), ("table", None, False), ("table", {"model": "mine"}, True)],
)
def test_init_includes_the_editor_guard_where_it_belongs(tmp_path, study, own, is_guarded):
    repo, settings = Repo.create(tmp_path), tmp_path / ".claude/settings.json"
    if own:
        repo.write(".claude/settings.json", json.dumps(own))
    repo.prereg("init", "--from", study, "--hooks")
    found = json.loads(settings.read_text()) if settings.exists() else {}
    assert ("PreToolUse" in found.pop("hooks", {})) == is_guarded
    assert found == (own or {}) and not (tmp_path / "init.yaml").exists()
