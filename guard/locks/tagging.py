"""Making a lock: the record, a commit of nothing else, and the annotated tag."""

import json
from collections.abc import Sequence

from ...spec.errors import BadInput
from ...spec.layout import record_file, tag_name
from ..files import write_whole
from ..git.writing import annotate, commit_only, move_ref, stage
from ..ledger.journal import Journal
from ..study import Study
from .record import LockRecord

UNFINISHED = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"]


def ready_to_commit(study: Study) -> None:
    if any((study.private.parent / name).exists() for name in UNFINISHED):
        raise BadInput("A merge or rebase is under way. Finish or abort it, then lock.")
    if not study.git.has_identity():
        raise BadInput(
            "git does not know who you are, and a lock is a commit and a tag. Run "
            '`git config user.name "Your Name"` and `git config user.email you@example.org`.'
        )


def make_lock(study: Study, record: LockRecord, paths: Sequence[str], title: str) -> None:
    """HEAD and the tag move last, so that a failure leaves no trace."""
    git, name, file = study.git, tag_name(record["version"]), record_file(record["version"])
    head = git.head()
    write_whole(
        study.root / file, json.dumps(record, indent=1, ensure_ascii=False).encode() + b"\n"
    )
    try:
        commit = commit_only(git, head, [*paths, file], f"Lock {name}: {title}")
        annotate(git, name, commit, title)
    except BaseException:
        (study.root / file).unlink()
        raise
    move_ref(git, "HEAD", commit, head or "", message=f"prereg lock: {name}")
    stage(git, [*paths, file])
    Journal(study).mark_seen(name, str(git.resolve(f"refs/tags/{name}")))
