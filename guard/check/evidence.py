"""Everything that `check` reads. The rules that judge it are in `rules`, and read nothing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from posixpath import basename

from ...spec.layout import LEDGER_FILE, PLANS, PROSE, RECORD_FILE, RESULTS, VERDICT_FILES
from ..files import files_under
from ..git.repository import Tag
from ..ledger.events import Wrote
from ..ledger.journal import Journal
from ..ledger.reading import GitHistory, Ledger, read_history, read_ledger
from ..locks.in_force import locks_in_force, pin_states
from ..locks.pins import covers, present_files, stem
from ..locks.reading import Lock, lock_tags, read_locks
from ..study import is_plan
from .rendered import is_rendered
from .snapshots import HEAD, INDEX, Hasher, Snapshot

OWN_FOLDERS = [PLANS, RESULTS, *(path.removesuffix("/") for path in PROSE)]


@dataclass(frozen=True)
class Evidence:
    prefix: str  # from the repository's top folder to the study's
    shallow: bool
    remote: str | None  # one that missing tags may be fetched from
    tags: dict[int, Tag]  # withdrawn ones left out
    seen_tags: set[tuple[str, str]]
    locks: list[Lock]
    in_force: list[Lock]  # those that this checkout is not from before
    history: GitHistory
    ledger: Ledger
    published: set[str]
    snapshots: list[Snapshot]  # the last is what the user is working on
    contents: dict[str, bytes]  # by digest
    record_blobs: dict[str, str]  # the lock records in the index: path -> blob id
    committed: set[tuple[str, str]]  # path and digest of earlier verdict files in HEAD's history
    pinned_now: dict[str, list[str]]  # registered path -> its files in the working tree
    roots: list[str]  # all that was looked at lies under these

    def plan_files(self) -> dict[str, bytes]:
        """As the user has them now, drafts included."""
        digests = self.snapshots[-1].digests
        return {path: self.contents[digests[path]] for path in digests if is_plan(path)}

    def rendered(self) -> dict[str, str]:
        """The digests of the pages that `prereg render` wrote."""
        pages = {
            p: digest for p, digest in self.snapshots[-1].digests.items() if p.startswith(PROSE)
        }
        return {p: digest for p, digest in pages.items() if is_rendered(self.contents[digest])}


def gather(hasher: Hasher, *, staged: bool = False) -> Evidence:
    study, git = hasher.study, hasher.study.git
    head = git.head()
    history = read_history(study, head)
    index = git.index(OWN_FOLDERS)
    # Listed before the journal is read, which a run writes first: so the journal knows them all.
    working = [] if staged else [f for root in OWN_FOLDERS for f in files_under(study.root, root)]
    published = Journal(study).published()
    ledger = read_ledger(study, history)
    offer_checkout(hasher, ledger, index, working)
    tags = lock_tags(study, ledger.withdrawn())
    ledger.set_apart({None, *(tag.id for tag in tags.values()), *ledger.withdrawn()})
    locks = read_locks(study, tags)
    in_force = locks_in_force(study, locks, head, history, index, ledger)
    paths = in_force[-1].paths if in_force else {}
    roots = sorted({*OWN_FOLDERS, *map(stem, paths)})
    pinned_now = {} if staged else {path: present_files(study, path) for path in paths}
    trust_tags(hasher, in_force)
    matters = relevance(paths, ledger)
    trees = {HEAD: git.tree(head, roots)} if head and not staged else {}
    snapshots = [
        hasher.stored(name, {file: blob for file, blob in tree.items() if matters(file)})
        for name, tree in (trees | {INDEX: git.index(roots)}).items()
    ]
    if not staged:
        pinned = [
            pins.get(path, ()) for pins in pin_states(in_force, ledger.events()) for path in paths
        ]
        files = set(filter(matters, working)).union(*pinned_now.values(), *pinned)
        snapshots.append(hasher.working(sorted(files)))
    return Evidence(
        prefix=git.prefix,
        shallow=study.shallow,
        remote=next(iter(git.remotes()), None),
        tags=tags,
        seen_tags=Journal(study).seen_tags(),
        locks=locks,
        in_force=in_force,
        history=history,
        ledger=ledger,
        published=published,
        snapshots=snapshots,
        contents=hasher.contents,
        record_blobs={path: blob for path, blob in index.items() if RECORD_FILE.fullmatch(path)},
        committed=committed_verdicts(hasher, history, ledger, snapshots[-1]),
        pinned_now=pinned_now,
        roots=roots,
    )


def offer_checkout(
    hasher: Hasher, ledger: Ledger, index: dict[str, str], working: list[str]
) -> None:
    staged = {path: blob for path, blob in index.items() if LEDGER_FILE.fullmatch(path)}
    snapshots = hasher.stored(INDEX, staged), hasher.working(filter(LEDGER_FILE.fullmatch, working))
    for snapshot in snapshots:
        for path, digest in snapshot.digests.items():
            ledger.offer(basename(path), hasher.contents.get(digest, b""), own=True)


def relevance(paths: Collection[str], ledger: Ledger) -> Callable[[str], bool]:
    """Tells whether a file is pinned, recorded in the ledger, or one of ours by its name."""
    recorded = {path for event in ledger.events() for path in event.files}
    return lambda file: file in recorded or is_own(file) or any(covers(p, file) for p in paths)


def is_own(path: str) -> bool:
    """Other files in these folders are the user's, and may be large."""
    if path.startswith(f"{RESULTS}/"):
        return bool(LEDGER_FILE.fullmatch(path)) or basename(path) in VERDICT_FILES
    is_prose = path.startswith(PROSE) and path.endswith(".md")
    return is_prose or is_plan(path) or bool(RECORD_FILE.fullmatch(path))


def committed_verdicts(
    hasher: Hasher, history: GitHistory, ledger: Ledger, snapshot: Snapshot
) -> set[tuple[str, str]]:
    """The committed versions of each verdict file that is not as it was last written."""
    last = {path: d for event in ledger.of_type(Wrote) for path, d in event.files.items()}
    behind = {
        p for p in last if basename(p) in VERDICT_FILES and snapshot.digests.get(p) != last[p]
    }
    edits = [edit for edit in history.ours if edit.path in behind]
    digests = hasher.stored(HEAD, {edit.blob: edit.blob for edit in edits}).digests
    return {(edit.path, digests[edit.blob]) for edit in edits}


def trust_tags(hasher: Hasher, locks: Sequence[Lock]) -> None:
    """A tag's own blobs are what it pinned, so a large tracked file need not be unpacked."""
    for lock in locks:
        for pin in lock.pins.values():
            hasher.blob_digests |= {lock.tree[file]: pin[file] for file in pin if file in lock.tree}
