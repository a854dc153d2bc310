"""Git LFS accuses nobody, and a pointer hides no edit."""

import shutil

import pytest
from trial import RESULT, answer, caught, executions, gain, passes

pytestmark = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
DATA = "data/offsets.txt"


@pytest.fixture(autouse=True)
def filters(tmp_path, monkeypatch):
    config = '[filter "lfs"]\nprocess = git-lfs filter-process\nrequired = true\n'
    (tmp_path / "config").write_text(f"{config}clean = git-lfs clean\nsmudge = git-lfs smudge\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")


def track(repo, *patterns):
    repo.write(".gitattributes", "".join(f"{each} filter=lfs -text\n" for each in patterns))
    repo.git("add", "--renormalize", ".")
    repo.commit()


def test_our_files_stay_out_of_lfs_and_the_users_go_in(draft, tmp_path):
    track(draft, "*.json", "*.jsonl", "*.yaml", "*.lock", "*.html")
    draft.prereg("lock", "--yes")
    assert draft.git("status", "--short") == ""
    answer(draft)
    draft.write("results/predictions.json", "[1]")
    draft.commit()
    assert draft.git("lfs", "ls-files", "-n").split() == ["results/predictions.json"]
    clone = draft.clone(tmp_path / "clone")
    assert "Not checked" not in passes(clone)
    clone.prereg("verify")


@pytest.fixture
def unprotected(committed):
    """As the first release left a study."""
    committed.git("rm", "-q", "results/.gitattributes")
    track(committed, "*.json", "*.jsonl")
    committed.git("reset", "-q", "--soft", "prereg-v1")
    committed.commit()
    shutil.rmtree(committed.path / ".git/prereg")
    return committed


def test_a_record_in_lfs_is_read_from_its_store(unprotected):
    passes(unprotected)
    unprotected.git("rm", "-rq", "results")
    unprotected.commit()
    assert "was removed" in unprotected.prereg("check", expect=1).text
    assert (gain(answer(unprotected))["value"], executions()) == (1.0, [])


def test_an_edited_result_is_caught_in_lfs(unprotected):
    honest = unprotected.read(RESULT)
    unprotected.edit(RESULT, "supported", "refuted")
    unprotected.git("add", RESULT)
    unprotected.write(RESULT, honest.encode())
    assert RESULT in unprotected.prereg("check", "--staged", expect=1).text


def test_a_clone_without_the_records_objects_is_told_to_fetch_them(unprotected, tmp_path):
    clone = unprotected.clone(tmp_path / "clone")
    caught(clone, "git lfs fetch --all", code=3)
    clone.git("lfs", "fetch", "--all")
    clone.git("lfs", "checkout")
    passes(clone)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("before_the_lock", [True, False])
def test_a_pointer_is_judged_as_its_file(draft, tmp_path, end, before_the_lock):
    draft.write(DATA, f"1{end}2{end}3{end}".encode())
    track(draft, *["*.txt"] * before_the_lock)
    draft.prereg("lock", "--yes")
    track(draft, "*.txt")
    passes(draft)
    assert "LFS pointer" in passes(draft.clone(tmp_path / "honest"))
    draft.write(DATA, f"4{end}5{end}6{end}".encode())
    draft.commit()
    caught(draft.clone(tmp_path / "edited"), DATA)
    draft.prereg("deviate", "--reason", "Measured again.")
    draft.commit()
    passes(draft)
    draft.clone(tmp_path / "deviated").prereg("check", expect=0 if end == "\n" else 3)


def test_a_push_uploads_the_objects_though_our_hook_came_first(draft, tmp_path):
    draft.prereg("hooks", "install")
    track(draft, "*.txt")
    draft.git("init", "-q", "--bare", str(remote := tmp_path / "remote.git"))
    draft.git("remote", "add", "origin", remote.as_uri())
    draft.git("push", "-q", "origin", "main")
    objects = [path.read_text() for path in remote.glob("lfs/objects/*/*/*")]
    assert objects == [draft.read(DATA)]
