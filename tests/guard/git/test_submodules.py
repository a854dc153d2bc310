"""Pinned code in a submodule: the whole of it, or one file."""

import shutil

import pytest
from support import Repo
from trial import V1, answer, caught, passes

BONUS = "lib/bonus.py"
ALLOWED = "-c", "protocol.file.allow=always"


@pytest.fixture(params=["lib", BONUS])
def study(draft, tmp_path, request):
    library = Repo.create(
        tmp_path / "library", {"bonus.py": "BONUS = 1.0\n", ".gitignore": "*.log"}
    )
    draft.git("rm", "-rq", "lib")
    draft.git(*ALLOWED, "submodule", "-q", "add", library.path.as_uri(), "lib")
    draft.edit(V1, "score.py, lib]", f"score.py, {request.param}]")
    draft.write("lib/build.log", "Ignored there")
    draft.commit()
    draft.lib = Repo(draft.path / "lib")
    return draft


def test_clones_with_and_without_it(study, tmp_path):
    study.prereg("lock", "--yes")
    clone = study.clone(tmp_path / "clone")
    assert "git submodule update --init" in passes(clone)
    clone.git(*ALLOWED, "submodule", "-q", "update", "--init")
    assert "Not checked" not in passes(clone)
    assert answer(clone)["standing"] == "registered"


def test_a_deleted_file_and_a_removed_submodule_are_caught(study):
    study.prereg("lock", "--yes")
    (study.path / BONUS).unlink()
    caught(study, f"{BONUS} is missing")
    study.git("rm", "-qf", "lib")
    study.commit()
    caught(study, f"{BONUS} is missing")


def test_a_submodule_that_moves_on(study, tmp_path, monkeypatch):
    study.prereg("lock", "--yes")
    study.lib.commit("No file changes")
    study.commit()
    passes(study)
    study.write(BONUS, "BONUS = 2.0\n")
    study.lib.commit()
    study.git("add", "lib")
    study.lib.git("checkout", "-q", "HEAD^")
    with monkeypatch.context() as hook:
        hook.setenv("GIT_INDEX_FILE", str(study.path / ".git/index"))
        hook.setenv("GIT_DIR", str(study.path / ".git"))
        assert BONUS in study.prereg("check", "--staged", expect=1).text
    study.git("commit", "-qm", "Moved")
    caught(study, BONUS)
    caught(study.clone(tmp_path / "clone"), "git submodule update", code=3)


def test_lock_refuses_what_no_clone_would_get(study, tmp_path):
    study.lib.git("update-index", "--assume-unchanged", "bonus.py")
    study.write(BONUS, "BONUS = 2.0\n")
    assert BONUS in study.prereg("lock", "--yes", expect=1).text
    study.lib.git("update-index", "--no-assume-unchanged", "bonus.py")
    study.lib.commit()
    study.prereg("lock", "--yes")
    assert study.git("rev-parse", "prereg-v1:lib") == study.lib.git("rev-parse", "HEAD")
    assert study.git("status", "--short") == ""
    passes(study)


def test_lock_refuses_a_repository_that_is_no_submodule_or_is_not_there(study):
    study.git("rm", "-qf", ".gitmodules")
    assert "git submodule add" in study.prereg("lock", "--yes", expect=1).text
    shutil.rmtree(study.lib.path)
    study.lib.path.mkdir()
    assert "is not checked out" in study.prereg("lock", "--yes", expect=1).text
