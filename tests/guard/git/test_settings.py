"""No setting of the user's changes an answer of git's."""

import shutil

import pytest
from prereg.guard.git.repository import Git
from support import Repo
from trial import V1, addendum, answer, caught, ledger_files, passes, raise_threshold

SETTINGS = {
    "log.follow": "true",
    "log.showRoot": "false",
    "log.showSignature": "true",
    "log.decorate": "full",
    "log.diffMerges": "separate",
    "format.pretty": "fuller",
    "color.ui": "always",
    "color.diff": "always",
    "diff.renames": "copies",
    "diff.relative": "true",
    "diff.noprefix": "true",
    "diff.orderFile": "no-such-file",
    "diff.ignoreSubmodules": "all",
    "i18n.logOutputEncoding": "UTF-16",
    "i18n.commitEncoding": "ISO-8859-1",
    "core.abbrev": "4",
    "core.autocrlf": "true",
    "core.safecrlf": "true",
    "core.ignoreStat": "true",
    "core.splitIndex": "true",
    "core.untrackedCache": "true",
    "status.showUntrackedFiles": "no",
    "tag.sort": "-creatordate",
}
COMMIT = "-c", "diff.orderFile=/dev/null", "commit", "-qm", "Work"


def test_a_study_under_many_settings_at_once(draft, monkeypatch):
    for key, value in SETTINGS.items():
        draft.git("config", key, value)
    monkeypatch.setenv("GIT_ICASE_PATHSPECS", "1")
    draft.edit(V1, "A synthetic trial", "Δ ≥ 0")
    draft.prereg("lock", "--yes")
    assert "encoding" not in draft.git("cat-file", "commit", "HEAD")
    assert answer(draft)["standing"] == "registered"
    draft.git("-c", "core.safecrlf=false", "add", "-A")
    draft.git(*COMMIT)
    draft.write("prereg/v2.yaml", addendum(2))
    draft.prereg("lock", "--yes")
    passes(draft)
    shutil.rmtree(draft.path / ".git/prereg")
    draft.git(*COMMIT[:2], "rm", "-rqf", "results")
    draft.git(*COMMIT)
    assert "was removed" in draft.prereg("check", expect=1).text


def test_replacements_stay_off_when_the_config_turns_them_on(locked):
    old = locked.git("rev-parse", f"HEAD:{V1}")
    raise_threshold(locked)
    locked.git("replace", old, locked.git("hash-object", "-w", V1))
    locked.git("config", "core.useReplaceRefs", "true")
    caught(locked, "constants.threshold")


def test_a_graft_hides_no_run(committed, tmp_path):
    clone = committed.clone(tmp_path / "clone")
    clone.git("remote", "remove", "origin")
    clone.git("rm", "-rq", "results")
    clone.commit()
    clone.write(".git/info/grafts", clone.git("rev-parse", "HEAD", "HEAD~2").replace("\n", " "))
    assert "was removed" in clone.prereg("check", expect=1).text


def test_a_run_that_was_committed_in_a_merge_is_missed_when_it_goes(ran, tmp_path):
    name = ledger_files(ran)[0].name
    side = ran.git("commit-tree", "-p", "HEAD", "-m", "Side", "HEAD^{tree}")
    ran.git("merge", "-q", "--no-ff", "--no-commit", side)
    ran.commit()
    passes(ran)
    ran.git("rm", "-rq", "results")
    ran.commit()
    assert name in ran.clone(tmp_path / "clone").prereg("check", expect=1).text


@pytest.mark.parametrize("zone", ["Z", "+00:00"])
def test_a_tags_date_reads_the_same_from_any_git(monkeypatch, tmp_path, zone):
    line = "\0".join(["prereg-v1", "a", "tag", "prereg-v1", "b", f"2026-01-05T10:00:00{zone}"])
    monkeypatch.setattr(Git, "run", lambda *_: line)
    assert Git(tmp_path).tags()[0].date == "2026-01-05T10:00:00+00:00"


def test_init_nests_no_repository_in_another_users(tmp_path, monkeypatch):
    below = Repo(Repo.create(tmp_path, {"below/notes.md": "Mine"}).path / "below")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in below.prereg("init", expect=2).text
    assert [path.name for path in below.path.iterdir()] == ["notes.md"]
