"""The hooks under real git commands, and under the real pre-commit program."""

import json
import os
import subprocess
import sys

import pytest
from ruamel.yaml import YAML
from support import PROJECT, Repo
from trial import FILES, V1, addendum, raise_threshold

TAG = "refs/tags/prereg-v1"


def stopped(repo, *arguments, saying):
    refs = repo.git("for-each-ref")
    done = subprocess.run(["git", *arguments], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode != 0
    assert saying in done.stdout + done.stderr
    assert repo.git("for-each-ref") == refs


def unhooked(repo, *arguments):
    return repo.git("-c", f"core.hooksPath={os.devnull}", *arguments)


def script(repo, path, text):
    repo.write(path, text)
    (repo.path / path).chmod(0o755)


def pre_commit(repo, *arguments):
    command = [sys.executable, "-m", "pre_commit", *arguments]
    subprocess.run(command, cwd=repo.path, check=True, capture_output=True)


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)


def use_pre_commit(repo):
    """The shipped definition, run from this environment since building another is slow."""
    (hook,) = YAML().load(PROJECT / ".pre-commit-hooks.yaml")
    config = {
        "repos": [
            {
                "repo": "local",
                "hooks": [{**hook, "language": "system", "additional_dependencies": []}],
            }
        ]
    }
    repo.write(".pre-commit-config.yaml", json.dumps(config))
    repo.git("add", ".pre-commit-config.yaml")
    pre_commit(repo, "install", "-t", "pre-commit", "-t", "pre-merge-commit")


def use_native(repo):
    repo.prereg("hooks", "install")


@pytest.fixture
def hooked(trial):
    repo = trial("locked")
    use_native(repo)
    return repo


def test_the_real_pre_commit_builds_a_light_environment_that_checks(trial, tmp_path):
    """It installs this project from a git repository, and so needs a package index."""
    listed = (
        Repo(PROJECT)
        .git("ls-files", "-co", "--exclude-standard", ":!tests", ":!results")
        .splitlines()
    )
    files = {name: (PROJECT / name).read_bytes() for name in listed if (PROJECT / name).is_file()}
    source, repo = Repo.create(tmp_path / "source", files), trial("ran")
    hook = {
        "repo": str(source.path),
        "rev": source.git("rev-parse", "HEAD"),
        "hooks": [{"id": "prereg-check"}],
    }
    repo.write(".pre-commit-config.yaml", json.dumps({"repos": [hook]}))
    repo.git("add", ".pre-commit-config.yaml")
    pre_commit(repo, "install", "--install-hooks")
    repo.write("prereg/v2.yaml", addendum(2))
    repo.commit("Results, and a draft")
    raise_threshold(repo)
    stopped(repo, "commit", "-am", "Edit", saying="registered 0.5, now 2.5")
    size = sum(path.lstat().st_size for path in (tmp_path / "pre-commit").glob("*/py_env-*/**/*"))
    print(f"{size / 2**20:.1f} MiB")
    assert 2**20 < size < 50 * 2**20


def test_the_manifest_is_valid():
    pre_commit(Repo(PROJECT), "validate-manifest", ".pre-commit-hooks.yaml")


@pytest.mark.parametrize("install", [use_pre_commit, use_native])
def test_honest_commits_pass_and_edits_are_stopped(trial, install):
    repo = trial("ran")
    install(repo)
    repo.write("prereg/v2.yaml", addendum(2))
    repo.commit("Results, and the next addendum")

    raise_threshold(repo)
    stopped(repo, "commit", "-am", "Edit", saying="registered 0.5, now 2.5")
    stopped(repo, "commit", "-m", "Edit", V1, saying="registered 0.5, now 2.5")
    repo.git("rm", "-qf", V1)
    stopped(repo, "commit", "-m", "Delete", saying="is missing from the index")
    repo.git("reset", "-q", "--hard")

    repo.git("switch", "-qc", "side")
    raise_threshold(repo)
    repo.git("commit", "-qam", "Edit", "--no-verify")
    repo.git("switch", "-q", "main")
    stopped(repo, "merge", "--no-ff", "-m", "Merge", "side", saying="now 2.5")
    repo.git("merge", "--abort")

    repo.git("switch", "-q", "side")
    repo.git("restore", f"--source={TAG}", "--staged", "--worktree", "--", V1)
    repo.git("commit", "-qm", "Repair")
    repo.prereg("check")


@pytest.mark.parametrize("install", [use_pre_commit, use_native])
def test_a_draft_is_committed_and_locked(trial, install):
    repo = trial("draft")
    install(repo)
    raise_threshold(repo)
    repo.commit()
    assert "Locked as prereg-v1" in repo.prereg("lock", "--yes").out


def test_commits_without_a_study_pass(hooked, tmp_path):
    hooked.git("switch", "-q", "--orphan", "pages")
    for name in "index.html", "about.html":
        hooked.write(name, "A page")
        hooked.commit()
    assert hooked.git("rev-list", "--count", "HEAD") == "2"

    bare = Repo.create(tmp_path / "no study")
    use_native(bare)
    bare.commit()
    assert bare.git("rev-list", "--count", "HEAD") == "2"


def test_a_study_in_a_subfolder_of_a_worktree_with_a_hooks_path(tmp_path):
    repo = Repo.create(tmp_path / "a repo", {f"the study/{name}": FILES[name] for name in FILES})
    repo.git("config", "core.hooksPath", str(tmp_path / "all hooks"))
    study = Repo(repo.path / "the study")
    use_native(study)
    study.prereg("lock", "--yes")
    assert sys.executable not in (tmp_path / "all hooks/pre-commit").read_text()
    repo.git("worktree", "add", "-qb", "second", str(tmp_path / "second tree"))
    second = Repo(tmp_path / "second tree/the study")
    raise_threshold(second)
    stopped(second, "commit", "-am", "Edit", saying="now 2.5")
    stopped(second, "tag", "-d", "prereg-v1", saying="Refusing to delete prereg-v1")
    second.git("gc", "-q")

    other = Repo.create(tmp_path / "shares the hooks")
    other.git("config", "core.hooksPath", str(tmp_path / "all hooks"))
    other.git("tag", "-am", "Not ours", "prereg-v1")
    other.git("tag", "-d", "prereg-v1")


def test_a_lock_tag_stays_through_gc_and_fetch(hooked, stages):
    tag_id = hooked.git("rev-parse", TAG)
    hooked.git("remote", "add", "origin", str(stages["draft"].path))
    stopped(hooked, "tag", "-d", "prereg-v1", saying="prereg withdraw prereg-v1")
    stopped(hooked, "update-ref", "-d", TAG, tag_id, saying="Refusing to delete")
    hooked.git("gc", "-q")
    assert not (hooked.path / ".git" / TAG).exists()
    hooked.git("fetch", "-q", "--tags", "origin")
    stopped(hooked, "update-ref", "-d", TAG, tag_id, saying="Refusing to delete")
    stopped(hooked, "tag", "-fam", "Again", "prereg-v1", saying="Refusing to move")
    stopped(hooked, "fetch", "--prune", "--prune-tags", "origin", saying="Refusing to delete")
    for name in "release", "prereg-v1-notes":
        hooked.git("tag", "-am", "Other", name)
        hooked.git("tag", "-d", name)


@pytest.mark.parametrize("how", [["-d"], ["-f"], ["-fam", "Again"]])
def test_the_remedy_that_check_prints_is_not_blocked(hooked, how):
    hooked.git("commit", "-q", "--allow-empty", "--no-verify", "-m", "Later")
    unhooked(hooked, "tag", *how, "prereg-v1")
    remedy = hooked.prereg("check", expect=1).out.split("`")[1].split()
    assert remedy[:2] == ["git", "update-ref"]
    hooked.git(*remedy[1:])
    hooked.prereg("check")


def test_a_pushed_tag_stays_until_it_is_withdrawn(hooked, tmp_path):
    hooked.git("init", "-q", "--bare", str(tmp_path / "remote"))
    hooked.git("remote", "add", "origin", str(tmp_path / "remote"))
    hooked.git("push", "-q", "origin", "main", "prereg-v1")
    stopped(hooked, "push", "origin", ":prereg-v1", saying="delete the remote's prereg-v1")
    stopped(hooked, "push", "origin", f"+HEAD:{TAG}", saying="replace the remote's prereg-v1")

    hooked.prereg("withdraw", "prereg-v1", "--reason", "The wrong draft")
    raise_threshold(hooked)
    hooked.commit()
    hooked.prereg("lock", "--yes")
    hooked.git("push", "-qf", "origin", "prereg-v1")
    assert hooked.git("ls-remote", "origin", TAG).split()[0] == hooked.git("rev-parse", TAG)


def test_python_starts_only_for_a_lock_tag_and_is_missed_loudly(hooked):
    hooked.git("config", "prereg.python", "/gone/python")
    hooked.git("branch", "side")
    hooked.git("tag", "release")
    stopped(hooked, "tag", "-d", "prereg-v1", saying="/gone/python, which is gone")
    stopped(hooked, "commit", "--allow-empty", "-m", "Work", saying="prereg hooks install")
    use_native(hooked)
    hooked.commit()


def test_existing_hooks_keep_their_name_arguments_input_and_veto(trial):
    repo = trial("locked")
    hooks = {
        "pre-commit": '#!/bin/sh\necho "I am ${0##*/}"; exit 1\n',
        "reference-transaction": '#!/usr/bin/env bash\necho "$1 $(cat)" >> .git/seen\n',
    }
    for name, text in hooks.items():
        script(repo, f".git/hooks/{name}", text)
    before = sorted(os.listdir(repo.path / ".git/hooks"))
    use_native(repo)
    use_native(repo)
    repo.git("branch", "side")
    assert f"committed {'0' * 40} {repo.git('rev-parse', 'HEAD')} refs/heads/side\n" in repo.read(
        ".git/seen"
    )
    stopped(repo, "commit", "--allow-empty", "-m", "Work", saying="I am pre-commit\n")

    repo.prereg("hooks", "uninstall")
    assert sorted(os.listdir(repo.path / ".git/hooks")) == before
    assert {name: repo.read(f".git/hooks/{name}") for name in hooks} == hooks
    assert "nothing to remove" in repo.prereg("hooks", "uninstall").out


def test_no_hook_is_ever_overwritten(trial):
    repo = trial("draft")
    script(repo, ".git/hooks/pre-push", "#!/bin/sh\n# first\n")
    use_native(repo)
    script(repo, ".git/hooks/pre-push", "#!/bin/sh\n# second\n")
    assert "Merge the two" in repo.prereg("hooks", "install", expect=2).err
    assert "first" in repo.read(".git/hooks/pre-push.before-prereg")
    assert "second" in repo.read(".git/hooks/pre-push")


@pytest.mark.parametrize("ours_first", [True, False])
def test_both_run_beside_pre_commit_in_either_order(trial, ours_first):
    repo = trial("locked")
    theirs = {"id": "no", "name": "no", "entry": "their veto", "language": "fail"}
    config = {"repos": [{"repo": "local", "hooks": [theirs]}]}
    repo.write(".pre-commit-config.yaml", json.dumps(config))
    repo.commit()
    steps = [lambda: use_native(repo), lambda: pre_commit(repo, "install")]
    for step in (steps if ours_first else steps[::-1]) * 2:
        step()
    raise_threshold(repo)
    done = subprocess.run(["git", "commit", "-am", "x"], cwd=repo.path, capture_output=True)
    assert (done.stderr.count(b"now 2.5"), done.stderr.count(b"their veto")) == (1, 1)
    repo.prereg("hooks", "uninstall")
    assert "pre-commit.com" in repo.read(".git/hooks/pre-commit")
    assert not (repo.path / ".git/hooks/pre-commit.legacy").exists()


def test_the_ledger_alone_can_show_that_a_pushed_tag_is_withdrawn(tmp_path):
    repo = Repo.create(tmp_path / "study", FILES, init=["--object-format=sha256"])
    use_native(repo)
    repo.prereg("lock", "--yes")
    remote = repo.clone(tmp_path / "remote")
    unhooked(repo, "tag", "-fam", "Again", "prereg-v1")
    stopped(repo, "push", "-f", str(remote.path), "prereg-v1", saying="is not withdrawn")
    repo.prereg("withdraw", "prereg-v1", "--earlier", "--reason", "Its message was wrong")
    repo.git("push", "-qf", str(remote.path), "prereg-v1")
    assert remote.git("rev-parse", TAG) == repo.git("rev-parse", TAG)
