"""All that prereg changes in a repository."""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from .process import GitError
from .repository import Git, TreeEntry


def is_repository(git: Git) -> bool:
    """One that git refuses to read, as it does another user's, is an error."""
    try:
        return bool(git.run("rev-parse", "--git-dir"))
    except GitError as error:
        if "not a git repository (or any" not in str(error):
            raise
        return False


def initialise(git: Git) -> None:
    git.run("init", "-q")


def commit_all(git: Git, paths: Sequence[str], message: str) -> None:
    git.run("add", "--force", "--", *paths)
    git.run("commit", "-q", "--no-verify", "--allow-empty", "-m", message)


def keep_one_side(git: Git, sides: Mapping[str, TreeEntry]) -> None:
    """End the merge conflicts of these files, in the index and in the working tree."""
    entries = "".join(f"{e.mode} {e.id}\t{git.prefix}{path}\0" for path, e in sides.items())
    git.run("update-index", "-z", "--index-info", feed=entries)
    names = "".join(f"{git.prefix}{path}\0" for path in sides)
    git.run("checkout-index", "--force", "-u", "-z", "--stdin", feed=names)


def stage(git: Git, paths: Collection[str]) -> None:
    names = "".join(f"{git.prefix}{path}\0" for path in paths)
    git.run("update-index", "--add", "--remove", "-z", "--stdin", feed=names)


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
    git.run(
        "tag", "-f", "-a", "--cleanup=verbatim", "-F", "-", name, commit, feed=f"{title}\n".encode()
    )


def check_out(git: Git, commit: str, path: str) -> None:
    git.run("checkout", "--ignore-skip-worktree-bits", commit, "--", git.prefix + path)


def store_files(git: Git, files: Collection[str]) -> dict[str, str]:
    """The blob that `git add` would make of each."""
    # git reads C's quoting, which agrees with JSON's on quotes, backslashes and line ends.
    listing = "".join(f"{json.dumps(git.prefix + f, ensure_ascii=False)}\n" for f in files)
    ids = git.run("hash-object", "-w", "--stdin-paths", feed=listing).split() if files else []
    return dict(zip(files, ids, strict=True))


def store_as_it_is(git: Git, content: bytes) -> TreeEntry:
    return TreeEntry("100644", git.run("hash-object", "-w", "--stdin", feed=content))


def tree_with(
    git: Git, head: str | None, paths: Sequence[str], contents: Mapping[str, bytes], index: Path
) -> str:
    """HEAD's tree with these working files and these contents.

    It is made in an index of its own, so that whatever else the user has staged stays staged.
    """
    env = {"GIT_INDEX_FILE": str(index)}
    try:
        git.run("read-tree", head or "--empty", env=env)
        listing = "".join(f"{git.prefix}{path}\0" for path in paths)
        git.run(
            "update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=listing, env=env
        )
        set_entries(git, {path: store_as_it_is(git, c) for path, c in contents.items()}, env)
        return git.run("write-tree", env=env)
    finally:
        index.unlink(missing_ok=True)


def commit_tree(git: Git, head: str | None, tree: str, message: str) -> str:
    """No hook runs: a formatter would change the files after they were hashed."""
    options = [*(["-p", head] if head else []), *(["-S"] if git.is_set("commit.gpgSign") else [])]
    return git.run("commit-tree", *options, tree, feed=f"{message}\n".encode())


def stage_from(git: Git, commit: str, paths: Sequence[str]) -> None:
    """Put these paths into the index as the commit has them."""
    wanted, staged = git.tree_entries(commit, ["."]), git.index_entries(["."])
    gone = TreeEntry("0", "0" * len(commit))
    changes = {
        path: wanted.get(path, gone)
        for path in paths
        if wanted.get(path, gone)[:2] != staged.get(path, gone)[:2]
    }
    if changes:
        set_entries(git, changes)
        git.answer("update-index", "-q", "--refresh")


def set_entries(git: Git, entries: Mapping[str, TreeEntry], env: Mapping[str, str] = {}) -> None:
    lines = (f"{entry.mode} {entry.id}\t{git.prefix}{path}\0" for path, entry in entries.items())
    git.run("update-index", "--replace", "-z", "--index-info", feed="".join(lines), env=env)


def held_lock_file(git: Git) -> Path | None:
    """One that would keep git from committing."""
    names = ["index", "HEAD", git.answer("symbolic-ref", "-q", "HEAD")]
    files = (git.git_path(f"{name}.lock") for name in names if name)
    return next((file for file in files if file.exists()), None)
