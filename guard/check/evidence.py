"""Everything that `check` reads. The rules that judge it are in `rules`, and read nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from os.path import lexists
from posixpath import basename

from ...spec.layout import LEDGER, LEDGER_FILE, PLANS, PROSE, RECORD_FILE, RESULTS, VERDICT_FILES
from ..files import files_under
from ..git.repository import Tag
from ..git.submodules import outermost
from ..ledger.events import Wrote
from ..ledger.journal import Journal
from ..ledger.reading import GitHistory, Ledger, read_history, read_ledger
from ..locks.in_force import locks_in_force
from ..locks.pins import present_files, stem
from ..locks.reading import Lock, lock_tags, read_locks
from ..study import is_plan
from .rendered import is_rendered
from .snapshots import HEAD, INDEX, Doubt, Hasher, Snapshot
from .survey import Survey

OWN_FOLDERS = [PLANS, RESULTS, *(path.removesuffix("/") for path in PROSE)]


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    prefix: str  # from the repository's top folder to the study's
    shallow: bool
    head: str | None
    remotes: Callable[[], list[str]]  # asked only to word a remedy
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
    in_submodules: set[str]  # files that a tag holds through a submodule
    lost_links: set[str]  # pinned symbolic links that a tag holds and the working tree lacks
    sparse: list[str]  # files outside a sparse checkout, which are judged as they are staged
    doubts: list[Doubt]
    staged: list[str] | None  # in a shallow clone, the paths that the next commit changes

    @property
    def remote(self) -> str | None:
        """One that missing tags may be fetched from."""
        return next(iter(self.remotes()), None)

    def ledger_files(self) -> set[str]:
        """The names of those that are in this checkout."""
        digests = self.snapshots[-1].digests
        return {name for name in self.ledger.segments if f"{LEDGER}/{name}" in digests}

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
    published = Journal(study).published()  # first: a run may be publishing right now
    # Listed before the journal is read, which a run writes first: so the journal knows them all.
    working = [] if staged else [f for root in OWN_FOLDERS for f in files_under(study.root, root)]
    ledger = read_ledger(study, history)
    committed = {(edit.path, edit.blob) for edit in history.ours}  # the ledger has read these
    offer_checkout(hasher, ledger, dict(index.items() - committed), working)
    tags = lock_tags(study, ledger.withdrawn())
    ledger.set_apart({None, *(tag.id for tag in tags.values()), *ledger.withdrawn()})
    locks = read_locks(study, tags)
    in_force = locks_in_force(study, locks, head, history, index, ledger)
    paths = in_force[-1].paths if in_force else {}
    roots = sorted({*OWN_FOLDERS, *(outermost(study.root, stem(path)) for path in paths)})
    pinned_now = {} if staged else {path: present_files(study, path) for path in paths}
    survey = Survey(hasher, in_force, ledger, roots)
    if head and not staged:
        survey.add_stored(HEAD, git.tree_entries(head, roots))
    survey.add_stored(INDEX, survey.index)
    if not staged:
        survey.add_working([*filter(survey.matters, working), *chain(*pinned_now.values())])
    return Evidence(
        prefix=git.prefix,
        shallow=study.shallow,
        head=head,
        remotes=git.remotes,
        tags=tags,
        seen_tags=Journal(study).seen_tags(),
        locks=locks,
        in_force=in_force,
        history=history,
        ledger=ledger,
        published=published,
        snapshots=survey.snapshots,
        contents=hasher.contents,
        record_blobs={path: blob for path, blob in index.items() if RECORD_FILE.fullmatch(path)},
        committed=committed_verdicts(hasher, history, ledger, survey.snapshots[-1]),
        pinned_now=pinned_now,
        roots=roots,
        in_submodules=survey.beyond.in_submodules,
        lost_links={link for link in survey.beyond.links if not lexists(study.root / link)},
        sparse=survey.sparse,
        doubts=list(dict.fromkeys(survey.doubts)),
        staged=git.staged_paths() if staged and study.shallow and head else None,
    )


def offer_checkout(
    hasher: Hasher, ledger: Ledger, index: dict[str, str], working: list[str]
) -> None:
    staged = {path: blob for path, blob in index.items() if LEDGER_FILE.fullmatch(path)}
    snapshots = hasher.stored(INDEX, staged), hasher.working(filter(LEDGER_FILE.fullmatch, working))
    for snapshot in snapshots:
        for path, digest in snapshot.digests.items():
            ledger.offer(basename(path), hasher.contents.get(digest, b""), own=True)


def committed_verdicts(
    hasher: Hasher, history: GitHistory, ledger: Ledger, snapshot: Snapshot
) -> set[tuple[str, str]]:
    """The committed versions of each verdict file that is here, but not as last written."""
    last = {path: d for event in ledger.of_type(Wrote) for path, d in event.files.items()}
    here = (p for p in last if basename(p) in VERDICT_FILES and p in snapshot.digests)
    behind = {p for p in here if snapshot.digests[p] != last[p]}
    edits = [edit for edit in history.ours if edit.path in behind]
    stored = hasher.stored(HEAD, {edit.blob: edit.blob for edit in edits})
    return {(e.path, stored.pointers.get(e.blob) or stored.digests[e.blob]) for e in edits}
