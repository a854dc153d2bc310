"""A lock tag is neither deleted nor moved, here or on a remote, until it is withdrawn."""

from collections.abc import Iterable, Iterator

from ...spec.layout import TAG, version_in, withdrawn_ref
from ..check.evidence import gather
from ..check.rules.tags import earlier_locks
from ..check.snapshots import Hasher
from ..git.repository import Git
from ..study import find_study
from .changes import TAGS


def refused_updates(git: Git, lines: Iterable[str]) -> Iterator[str]:
    """Of a reference transaction. Its `old` is often zero for a ref that exists, so we look."""
    tags = {TAGS + tag.name: tag for tag in git.tags() if TAG.fullmatch(tag.name)}
    for old, new, ref in map(str.split, lines):
        tag = tags.get(ref)
        if tag is None or tag.kind != "tag" or new == tag.id:
            continue
        if is_null(new) and old == tag.id and is_being_packed(git, ref, tag.id):
            continue
        if not may_replace(git, tag.name, tag.id, new):
            yield (
                f"Refusing to {'delete' if is_null(new) else 'move'} {tag.name}: it locks the "
                f'plan. If it was a mistake, run `prereg withdraw {tag.name} --reason "..."`.'
            )


def refused_pushes(git: Git, lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        new, ref, old = line.split()[-3:]
        name = ref.removeprefix(TAGS)
        if not TAG.fullmatch(name) or is_null(old) or old == new:
            continue
        if not may_replace(git, name, old):
            yield (
                f"Refusing to {'delete' if is_null(new) else 'replace'} the remote's {name} "
                f"({old[:12]}): it is the outside witness of a lock, and is not withdrawn. "
                f'Retire a tag of your own with `prereg withdraw {name} --reason "..."`.'
            )


def may_replace(git: Git, name: str, old: str, new: str | None = None) -> bool:
    """If the old tag is withdrawn, or the new one is the lock that `check` asks to put back."""
    if git.resolve(withdrawn_ref(name, old)) == old:
        return True
    evidence = gather(Hasher(find_study(git.top)), staged=True)
    traces = earlier_locks(evidence, version_in(TAG, name) or 0)
    return old in evidence.ledger.withdrawn() or new in {t.tag_id for t in traces if t.tag_id}


def is_null(object_id: str) -> bool:
    return not object_id.strip("0")


def is_being_packed(git: Git, ref: str, tag_id: str) -> bool:
    """`git gc` copies a ref into packed-refs, then deletes its file."""
    packed = git.git_path("packed-refs")
    if not (packed.is_file() and (packed.parent / ref).is_file()):
        return False
    return f"{tag_id} {ref}".encode() in packed.read_bytes().splitlines()
