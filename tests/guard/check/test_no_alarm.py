"""What honest users do, which must never fail the check."""

import shutil

import pytest
from support import Repo
from trial import FILES, V1, addendum, answer, caught, executions, gain, passes, raise_threshold


def test_crlf_checkout(committed, tmp_path):
    clone = committed.clone(tmp_path / "clone", "-c", "core.autocrlf=true")
    assert b"\r\n" in (clone.path / V1).read_bytes()
    passes(clone)
    assert answer(clone)["standing"] == "registered"
    assert executions() == []
    clone.prereg("verify")


def test_gc_and_unrelated_commits(committed):
    committed.write("paper.tex", "Draft")
    committed.write("results/figures/mine.png", b"\0png")
    committed.write("lib/__pycache__/bonus.pyc", b"\0pyc")
    committed.write("lib/notes.log", "Ignored")
    committed.write(".gitignore", "*.log\n")
    committed.commit()
    committed.git("gc", "-q", "--prune=now")
    passes(committed)


def test_linked_worktree_shares_the_journal(ran, tmp_path):
    ran.git("worktree", "add", "-q", str(tmp_path / "other"))
    other = Repo(tmp_path / "other")
    passes(other)
    assert gain(answer(other))["value"] == 1.0
    assert executions() == []
    passes(ran)


@pytest.mark.parametrize("init", [(), ("--object-format=sha256",)])
def test_study_in_a_subfolder_with_spaces_and_accents(tmp_path, tally, init):
    files = {f"études/essai 1/{name}": text for name, text in FILES.items()}
    top = Repo.create(tmp_path / "dépôt partagé", files, init=init)
    top.git("update-index", "--index-version", "4")
    study, below = Repo(top.path / "études/essai 1"), Repo(top.path / "études/essai 1/lib")
    below.prereg("lock", "--yes")
    assert answer(top)["standing"] == "registered"
    assert (study.path / "results/RQ1/result.json").exists()
    top.commit()
    for folder in top, study, below:
        passes(folder)
    raise_threshold(study)
    caught(top, "constants.threshold")


def test_tenth_addendum(locked):
    for version in range(2, 12):
        locked.write(f"prereg/v{version}.yaml", addendum(version))
        locked.prereg("check")
        locked.prereg("lock", "--yes")
    assert locked.prereg("check", "--json").json["tag"] == "prereg-v11"
    assert answer(locked)["tag"] == "prereg-v1"


def test_draft_of_the_next_addendum_binds_nothing(locked):
    change = "changes: [{path: constants.threshold, from: 0.5, to: 9, reason: Why not.}]"
    locked.write("prereg/v2.yaml", addendum(2, change))
    locked.commit()
    passes(locked)
    assert gain(answer(locked))["verdict"] == "supported"


def test_invalid_draft_fails_the_check_but_stops_no_run(ran):
    ran.write("prereg/v2.yaml", addendum(2, "constnts: {}"))
    assert "prereg/v2.yaml:5:1" in ran.prereg("check", expect=2).text
    assert answer(ran)["standing"] == "registered"


def test_clone_without_the_ignored_data_and_measurements(tmp_path):
    repo = Repo.create(tmp_path / "study", FILES | {".gitignore": "data/\nresults/E1/\n"})
    repo.prereg("lock", "--yes")
    answer(repo)
    repo.commit()
    assert "data" not in repo.git("ls-files")
    clone = repo.clone(tmp_path / "clone")
    text = passes(clone)
    assert "Not checked: data/offsets.txt" in text
    assert "Not checked: 6 measurement" in text
    assert "RQ1 was not recomputed" in clone.prereg("verify").text
    assert "never runs again" in clone.prereg("run", "RQ1", expect=2).text
    clone.prereg("deviate", "--reason", "The room was warm.")
    assert "the ledger gives deviated" in clone.prereg("verify", expect=1).text


def test_lfs_pointer_is_not_checked(locked):
    locked.write("data/offsets.txt", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n")
    assert "LFS pointer" in locked.prereg("check").text
    assert "git lfs pull" in locked.prereg("run", "RQ1", expect=2).text


def test_two_clones_runs_merge(locked, tmp_path):
    clone = locked.clone(tmp_path / "clone")
    for repo in locked, clone:
        answer(repo)
        repo.commit()
    clone.git("pull", "-q", "--no-rebase", "--no-edit")
    passes(clone)
    result = answer(clone)
    assert (result["standing"], result["strata"][0]["n"]) == ("registered", 3)
    assert len(executions()) == 12
    clone.prereg("verify")


@pytest.mark.parametrize("by_hand", [False, True])
def test_squash_merge_of_the_lock(draft, by_hand):
    draft.git("switch", "-q", "-c", "plan")
    draft.edit(V1, "A synthetic trial", "The synthetic trial")
    draft.commit()
    draft.git("tag", "-a", "prereg-v1", "-m", "Lock") if by_hand else draft.prereg("lock", "--yes")
    draft.git("switch", "-q", "main")
    draft.git("merge", "-q", "--squash", "plan")
    draft.prereg("check", "--staged")
    draft.commit("Squashed")
    draft.git("branch", "-D", "plan")
    passes(draft)
    assert answer(draft)["standing"] == "registered"
    raise_threshold(draft)
    caught(draft, "constants.threshold")


def test_checkout_from_before_the_lock(committed):
    committed.git("switch", "-q", "--detach", "prereg-v1^")
    raise_threshold(committed)
    assert "from before prereg-v1" in passes(committed)
    assert "from before prereg-v1" in committed.prereg("run", "RQ1", expect=1).text


def test_checkout_from_before_the_results_and_a_deviation(committed):
    committed.write("lib/bonus.py", "BONUS = 2.0\n")
    committed.prereg("deviate", "--reason", "A fix.")
    committed.commit()
    committed.git("switch", "-q", "-c", "older", "prereg-v1")
    passes(committed)
    assert "has replaced the pin of lib" in committed.prereg("run", "RQ1", expect=1).text


@pytest.mark.parametrize("part", ["results/ledger", "results/E1", "results/RQ1"])
def test_committing_part_of_the_results(ran, part):
    ran.git("add", part)
    passes(ran)
    is_told = "`git add results`" in ran.prereg("check", "--staged").out
    assert is_told == ("ledger" not in part)
    ran.git("commit", "-q", "-m", "Part")
    passes(ran)


def test_stash_of_uncommitted_results(ran):
    ran.git("stash", "-q", "--include-untracked")
    passes(ran)
    ran.git("stash", "pop", "-q")
    passes(ran)


def test_git_clean_blocks_no_commit(ran):
    ran.git("clean", "-qfd")
    ran.prereg("check", "--staged")
    assert gain(answer(ran))["value"] == 1.0
    assert executions() == []


def test_colleagues_branch_whose_tag_is_not_pushed(committed, tmp_path):
    clone = committed.clone(tmp_path / "clone")
    committed.git("switch", "-q", "-c", "theirs")
    committed.write("prereg/v2.yaml", addendum(2))
    committed.prereg("lock", "--yes")
    committed.prereg("deviate", "--reason", "Theirs.")
    committed.commit()
    clone.git("fetch", "-q", "--no-tags")
    passes(clone)


def test_data_taken_out_of_git(locked):
    locked.git("rm", "-q", "--cached", "data/offsets.txt")
    passes(locked)


@pytest.mark.parametrize(
    ("option", "remedy"),
    [("--depth=1", "git fetch --unshallow --tags"), ("--no-tags", "git fetch origin --tags")],
)
def test_incomplete_clone_neither_passes_nor_accuses(committed, tmp_path, option, remedy):
    clone = committed.clone(tmp_path / "clone", option)
    caught(clone, remedy, code=3)
    clone.prereg("verify", expect=3)
    clone.git(*remedy.split()[1:])
    passes(clone)


def test_tag_made_by_hand_pins_tracked_files_and_others_at_first_use(draft):
    draft.git("rm", "-q", "--cached", "data/offsets.txt")
    draft.git("commit", "-q", "-m", "Private data")
    draft.git("tag", "-a", "prereg-v1", "-m", "By hand")
    passes(draft)
    result = answer(draft)
    assert result["standing"] == "registered"
    assert "data/offsets.txt was not in the tag" in result["disclosures"][0]
    for file in "data/offsets.txt", "lib/bonus.py":
        shutil.copy(draft.path / "protocol.md", draft.path / file)
        caught(draft, file)


def test_commits_that_hold_no_study(locked, tmp_path):
    locked.git("switch", "-q", "--orphan", "pages")
    locked.prereg("check", "--staged")
    empty = Repo.create(tmp_path / "empty")
    empty.prereg("check", "--staged")
    assert "prereg init" in empty.prereg("check", expect=2).text


def test_colleagues_unmerged_deviation_stops_no_run(locked, tmp_path):
    clone = locked.clone(tmp_path / "clone")
    locked.git("switch", "-q", "-c", "fix")
    locked.write("lib/bonus.py", "BONUS = 2.0\n")
    locked.prereg("deviate", "--reason", "Their fix.")
    locked.commit()
    clone.git("fetch", "-q")
    assert answer(clone)["standing"] == "registered"
    assert "On another branch: Deviation" in clone.prereg("verify").out


def test_colleague_follows_a_withdrawal_and_a_new_lock(locked, tmp_path):
    clone = locked.clone(tmp_path / "clone")
    passes(clone)
    locked.prereg("withdraw", "prereg-v1", "--reason", "The wrong draft.")
    raise_threshold(locked)
    locked.commit()
    locked.prereg("lock", "--yes")
    clone.git("pull", "-q", "--no-tags")
    caught(clone, "git fetch origin --tags --force", code=3)
    clone.git("fetch", "-q", "origin", "--tags", "--force")
    passes(clone)
