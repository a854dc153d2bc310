"""All that prereg changes in a repository."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .repository import Git


def is_repository(git: Git) -> bool:
    return git.answer("rev-parse", "--git-dir") is not None


def initialise(git: Git) -> None:
    git.run("init", "-q")


def commit_all(git: Git, paths: Sequence[str], message: str) -> None:
    git.run("add", "--force", "--", *paths)
    git.run("commit", "-q", "--no-verify", "-m", message)


def configure(git: Git, key: str, value: str | None) -> None:
    if value is None:
        git.answer("config", "--local", "--unset", key)
    else:
        git.run("config", "--local", key, value)


def move_ref(git: Git, ref: str, new: str | None, *old: str, message: str = "prereg") -> None:
    """None deletes it. With `old`, only from that value."""
    git.run("update-ref", "-m", message, *([ref, new] if new else ["-d", ref]), *old)


def annotate(git: Git, name: str, commit: str, title: str) -> None:
    # Forced: a withdrawn tag of this name may still be here, in a colleague's clone.
    git.run("tag", "-f", "-a", "--cleanup=verbatim", "-F", "-", name, commit, feed=f"{title}\n")


def check_out(git: Git, commit: str, path: str) -> None:
    git.run("checkout", "--ignore-skip-worktree-bits", commit, "--", git.prefix + path)


def commit_only(git: Git, head: str | None, paths: Sequence[str], message: str) -> str:
    """Through an index of its own, so that whatever else the user has staged stays staged.

    No hook runs: a formatter would change the files after they were hashed.
    """
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        git.run("read-tree", head or "--empty", env=env)
        stage(git, paths, env)
        tree = git.run("write-tree", env=env)
    signed = git.answer("config", "--type=bool", "commit.gpgSign") == "true"
    options = [*(["-p", head] if head else []), *(["-S"] if signed else [])]
    return git.run("commit-tree", *options, tree, feed=f"{message}\n")


def stage(git: Git, paths: Sequence[str], env: Mapping[str, str] = {}) -> None:
    listing = "".join(f"{git.prefix}{path}\0" for path in paths)
    git.run(
        "update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=listing, env=env
    )
