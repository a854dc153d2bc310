"""What is the user's is neither overwritten nor committed."""

import pytest
from trial import V1, addendum, answer, passes

MINE = "Notes that exist nowhere else.\n"


@pytest.mark.parametrize("pinned", ["lib", "lib/*", "."])
def test_lock_lists_untracked_files_and_commits_none(draft, pinned):
    draft.edit(V1, "score.py, lib]", f'score.py, "{pinned}"]')
    draft.write(".git/info/exclude", "*.log\n")
    for name in "patients.csv", "new.py", "run.log":
        draft.write(f"lib/{name}", MINE)
    text = draft.prereg("lock", "--yes", expect=1).text
    assert "lib/new.py\n  lib/patients.csv\n" in text and "run.log" not in text
    draft.git("add", "lib/new.py")
    draft.write(".git/info/exclude", "*.log\n*.csv\n")
    draft.prereg("lock", "--yes")
    assert draft.git("ls-tree", "--name-only", "prereg-v1:lib").split() == ["bonus.py", "new.py"]


def test_an_addendum_commits_no_stray_file_either(locked):
    locked.write("prereg/v2.yaml", addendum(2, "locks: [forms]\n"))
    locked.write("forms/.env", MINE)
    assert "forms/.env" in locked.prereg("lock", "--yes", expect=1).text


@pytest.mark.parametrize("name", ["index.html", "index.md"])
def test_report_leaves_the_users_index(ran, name):
    ran.write(f"results/{name}", MINE)
    assert name in ran.prereg("report", expect=1).text
    assert ran.read(f"results/{name}") == MINE
    passes(ran)
    (ran.path / "results" / name).unlink()
    ran.prereg("report")
    passes(ran)


def test_run_leaves_the_users_table(locked, stages):
    (table, *_) = (stages["ran"].path / "results/RQ1").rglob("*.csv")
    locked.write(name := table.relative_to(stages["ran"].path), MINE)
    assert table.name in locked.prereg("run", "RQ1", expect=1).text
    assert locked.read(name) == MINE
    (locked.path / name).unlink()
    assert answer(locked)["standing"] == "registered"


def test_the_users_attributes_are_kept(draft):
    for folder in "prereg", "results":
        draft.write(f"{folder}/.gitattributes", "*.pdf binary")
    draft.prereg("lock", "--yes")
    answer(draft)
    for folder in "prereg", "results":
        assert draft.read(f"{folder}/.gitattributes").startswith("*.pdf binary\n# Written by")


def test_schema_replaces_only_a_schema(draft):
    draft.prereg("schema", "--out", "schemas")
    draft.prereg("schema", "--out", "schemas")
    draft.write("schemas/result.json", '{"mine": 1}')
    assert "result.json" in draft.prereg("schema", "--out", "schemas", expect=2).text
    assert draft.read("schemas/result.json") == '{"mine": 1}'


def test_private_settings_stay_private(draft):
    draft.write(".claude/settings.json", "{}")
    (settings := draft.path / ".claude/settings.json").chmod(0o600)
    draft.prereg("hooks", "install", "--editor")
    assert settings.stat().st_mode & 0o777 == 0o600
