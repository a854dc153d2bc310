"""GitPython makes and withdraws a lock, and no check needs it."""

import os
from unittest import mock

import git
from prereg.guard.git.process import GIT


def test_the_commit_the_tag_and_the_withdrawal_go_through_gitpython(draft):
    with mock.patch.object(git.Git, "execute", autospec=True, side_effect=git.Git.execute) as spy:
        draft.prereg("lock", "--yes")
        draft.prereg("withdraw", "prereg-v1", "--reason", "The wrong draft")
    commands = [call.args[1][len(GIT) :] for call in spy.call_args_list]
    assert {"commit-tree", "tag", "update-ref"} <= {words[0] for words in commands}
    assert commands[-1][-3:-1] == ["-d", "refs/tags/prereg-v1"]


def test_check_does_not_import_it(trial):
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    names = trial("locked").spawn("check", env=env).err.split()
    assert "prereg.guard.check.full_check" in names
    assert "git.cmd" not in names


def test_without_a_git_to_run_nothing_is_locked(draft):
    for change in {"PATH": ""}, {"GIT_PYTHON_GIT_EXECUTABLE": "/gone/git"}:
        assert "PATH" in draft.spawn("lock", "--yes", env=os.environ | change, expect=2).err
    assert draft.git("status", "--short") == draft.git("tag") == ""
