"""A command that stops at any step is finished by running it again."""

import os
from contextlib import contextmanager
from itertools import count
from unittest import mock

import pytest
from prereg.guard.git import locking, process
from support import Repo
from trial import V1, copy_of, events, raise_threshold

WRITING = {"tag", "update-ref", "update-index", "commit-tree", "checkout", "config", "commit"}


class Killed(BaseException):
    pass


@contextmanager
def killed_at(step, folder):
    """From that change on, nothing more changes: a killed process cleans nothing up."""
    steps = count()

    def mortal(function, changes):
        def call(*arguments, **options):
            if changes(*arguments) and next(steps) >= step:
                raise Killed
            return function(*arguments, **options)

        return call

    def in_folder(path, *_):
        return str(path).startswith(str(folder)) and not str(path).endswith("busy")

    calls = {name: mortal(getattr(os, name), in_folder) for name in ("replace", "remove", "unlink")}
    start = mortal(process.start, lambda _, words, *__: words[0] in WRITING)
    run = mortal(locking.LockingGit.run, lambda _, command, *__: command in WRITING)
    with (
        mock.patch.multiple(os, **calls),
        mock.patch.object(process, "start", start),
        mock.patch.object(locking.LockingGit, "run", run),
    ):
        yield


def state(repo):
    """Without the names of ledger files, which hold a nonce."""
    files = repo.git("status", "--short", "-uall").splitlines()
    tags = [tag[:19] for tag in repo.git("tag").split()]
    hooks = sorted(path.name for path in (repo.path / ".git/hooks").iterdir())
    drafts = [path.read_text() for path in sorted(repo.path.glob("prereg/v*.yaml"))]
    kept = [name for name in files if not name.endswith(".jsonl")]
    return (
        kept,
        tags,
        repo.git("log", "--format=%s"),
        hooks,
        drafts,
        [len(events(repo, kind)) for kind in ("withdrawal", "deviation", "invalidation")],
    )


def with_foreign_hook(repo):
    repo.write(".git/hooks/pre-push", "#!/bin/sh\n")
    repo.prereg("hooks", "install")


@pytest.mark.parametrize(
    ("stage", "prepare", "command"),
    [
        ("draft", lambda repo: repo.write("lib/bonus.py", "BONUS = 2.0\n"), "lock --yes"),
        ("locked", None, "withdraw prereg-v1 --reason Wrong"),
        ("locked", raise_threshold, "addendum --from-edits"),
        ("committed", None, "report"),
        ("committed", None, "deviate --reason Late"),
        ("committed", None, "invalidate E1 --reason Wrong"),
        ("locked", None, "render"),
        ("draft", with_foreign_hook, "hooks uninstall"),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_killed_at_every_step(trial, tmp_path, stage, prepare, command):
    start = trial(stage)
    if prepare:
        prepare(start)
    for step in count():
        repo = copy_of(start, tmp_path / f"killed-{step}")
        try:
            with killed_at(step, repo.path):
                repo.prereg(*command.split())
            break
        except Killed:
            repo.prereg(*command.split())
    assert step > 0
    for earlier in range(step):
        resumed = Repo(tmp_path / f"killed-{earlier}")
        assert state(resumed) == state(repo), f"killed at step {earlier}"
        assert resumed.prereg("check", expect=None).code == repo.prereg("check", expect=None).code


@pytest.mark.parametrize("held", ["index", "refs/heads/main", "refs/tags/prereg-v1"])
def test_a_lock_while_git_is_busy_leaves_no_trace(draft, held):
    draft.write(f".git/{held}.lock", "")
    assert f"{held}.lock" in draft.prereg("lock", "--yes", expect=2).text
    (draft.path / f".git/{held}.lock").unlink()
    assert draft.git("status", "--short") == draft.git("tag") == ""
    draft.edit(V1, "A synthetic trial", "A better title")
    draft.prereg("lock", "--yes")
    assert "A better title" in draft.git("show", f"prereg-v1:{V1}")


def test_a_demo_that_was_stopped_goes_on(tmp_path):
    """As far as its run, which is tested with the demo."""
    demo = Repo(tmp_path / "demo")
    with pytest.raises(Killed), killed_at(3, tmp_path):
        Repo(tmp_path).prereg("demo", demo.path)
    for stop in "guard.locking.tagging.stage_from", "commands.demo.run":
        with pytest.raises(Killed), mock.patch(f"prereg.{stop}", side_effect=Killed):
            Repo(tmp_path).prereg("demo", demo.path)
    assert "is as prereg-v" in demo.prereg("check").text
    assert demo.git("status", "--short") == "?? .demo-under-way"
