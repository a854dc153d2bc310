"""Making a lock: the record, a commit of nothing else, and the annotated tag."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..spec.errors import BadInput
from .files import write_whole
from .git import Git
from .journal import Journal
from .layout import record_file, tag_name
from .study import Study

UNFINISHED = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"]


def ready_to_commit(study: Study) -> None:
    if any((study.private.parent / name).exists() for name in UNFINISHED):
        raise BadInput("A merge or rebase is under way. Finish or abort it, then lock.")
    if study.git.answer("var", "GIT_COMMITTER_IDENT") is None:
        raise BadInput(
            "git does not know who you are, and a lock is a commit and a tag. Run "
            '`git config user.name "Your Name"` and `git config user.email you@example.org`.'
        )


def make_lock(study: Study, record: Mapping[str, Any], paths: Sequence[str], title: str) -> str:
    """Returns the tag's id. HEAD and the tag move last, so that a failure leaves no trace."""
    git, name = study.git, tag_name(record["version"])
    path = study.root / record_file(record["version"])
    listing = "".join(f"{git.prefix}{p}\0" for p in [*paths, record_file(record["version"])])
    head = git.head()
    write_whole(path, json.dumps(record, indent=1, ensure_ascii=False).encode() + b"\n")
    try:
        commit = commit_only(git, head, listing, f"Lock {name}: {title}")
        # A withdrawn tag of this name may still be here, in a colleague's clone.
        git.run("tag", "-f", "-a", "--cleanup=verbatim", "-F", "-", name, commit, feed=f"{title}\n")
    except BaseException:
        path.unlink()
        raise
    git.run("update-ref", "-m", f"prereg lock: {name}", "HEAD", commit, head or "")
    stage(git, listing, {})
    tag_id = git.run("rev-parse", f"refs/tags/{name}")
    Journal(study).mark_seen(name, tag_id)
    return tag_id


def commit_only(git: Git, head: str | None, listing: str, message: str) -> str:
    """Through an index of its own, so that whatever else the user has staged stays staged.

    No hook runs: a formatter would change the files after they were hashed.
    """
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        git.run("read-tree", head or "--empty", env=env)
        stage(git, listing, env)
        tree = git.run("write-tree", env=env)
    signed = git.answer("config", "--type=bool", "commit.gpgSign") == "true"
    options = [*(["-p", head] if head else []), *(["-S"] if signed else [])]
    return git.run("commit-tree", *options, tree, feed=f"{message}\n")


def stage(git: Git, listing: str, env: Mapping[str, str]) -> None:
    git.run(
        "update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=listing, env=env
    )
