"""Making a lock: the record, a commit of nothing else, and the annotated tag."""

import json
from collections.abc import Mapping, Sequence

from ...spec.errors import BadInput
from ...spec.layout import PLANS, plan_file, record_file, tag_name
from ..files import write_whole
from ..git.attributes import ATTRIBUTES, protecting
from ..git.locking import through_gitpython
from ..git.process import GitError
from ..git.writing import annotate, commit_tree, held_lock_file, move_ref, stage_from, tree_with
from ..ledger.journal import Journal
from ..locks.record import LockRecord
from ..study import Study

UNFINISHED = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"]
UNDER_WAY = "locking"  # under .git: the lock that is being made
OWN_ATTRIBUTES = f"{PLANS}/{ATTRIBUTES}"
PLAN_FILES = ["/v*.yaml", "/v*.lock", "/decisions/*.yaml"]


def ready_to_commit(study: Study) -> None:
    if any((study.private.parent / name).exists() for name in UNFINISHED):
        raise BadInput("A merge or rebase is under way. Finish or abort it, then lock.")
    if not study.git.has_identity():
        raise BadInput(
            "git does not know who you are, and a lock is a commit and a tag. Run "
            '`git config user.name "Your Name"` and `git config user.email you@example.org`.'
        )


def make_lock(
    study: Study, record: LockRecord, plans: Mapping[str, bytes], paths: Sequence[str], title: str
) -> None:
    """Until the tag is made, a failure leaves no trace. After it, `finish_lock` goes on."""
    git, name = study.git, tag_name(record["version"])
    if held := held_lock_file(git):
        raise BadInput(
            f"git is busy, so nothing was locked. If no git command is running, remove {held}. "
            "Then repeat the command."
        )
    text = json.dumps(record, indent=1, ensure_ascii=False).encode() + b"\n"
    own = {**plans, record_file(record["version"]): text}
    own[OWN_ATTRIBUTES] = protecting(study.root / OWN_ATTRIBUTES, PLAN_FILES)
    head, index = git.head(), study.private / "index"
    index.parent.mkdir(exist_ok=True)
    index.with_suffix(".lock").unlink(missing_ok=True)  # of a command that was killed
    tree, writer = tree_with(git, head, paths, own, index), through_gitpython(git)
    commit = commit_tree(writer, head, tree, f"Lock {name}: {title}")
    note = [record["version"], head, commit, [*paths, *own]]
    write_whole(study.private / UNDER_WAY, json.dumps(note).encode())
    annotate(writer, name, commit, title)
    try:
        finish_lock(study)
    except GitError as error:
        raise GitError(
            f"{error}\n{name} is tagged. Mend that, and `prereg lock` finishes."
        ) from error


def finish_lock(study: Study) -> str | None:
    """Bring the branch, the index and the files up to a tag that was made. Gives its name."""
    git, note, finished = study.git, study.private / UNDER_WAY, None
    if not note.exists():
        return None
    version, before, commit, paths = json.loads(note.read_bytes())
    name, head = tag_name(version), git.head()
    tag = next((tag for tag in git.tags() if (tag.name, tag.commit) == (name, commit)), None)
    if tag and head in (before, commit):
        if head != commit:
            writer = through_gitpython(git)
            move_ref(writer, "HEAD", commit, head or "", message=f"prereg lock: {name}")
        check_out_own(study, commit, version)
        stage_from(git, commit, paths)
        Journal(study).mark_seen(name, tag.id)
        finished = name
    note.unlink()
    return finished


def check_out_own(study: Study, commit: str, version: int) -> None:
    attributes = study.root / OWN_ATTRIBUTES
    write_whole(attributes, protecting(attributes, PLAN_FILES))
    paths = [record_file(version)]
    if not (study.root / plan_file(version)).exists():  # a lock of decision records alone
        paths.append(plan_file(version))
    for path in paths:
        for _, content in study.git.blobs([f"{commit}:{study.git.prefix}{path}"]):
            write_whole(study.root / path, content)
