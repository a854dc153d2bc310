"""Everything that `check` reads. The rules that judge it are in `rules`, and read nothing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from posixpath import basename

from .files import files_under
from .git import Tag
from .held import held_locks
from .journal import Journal
from .layout import (
    LEDGER_FILE,
    PLANS,
    PROSE,
    RECORD_FILE,
    RESULTS,
    VERDICT_FILES,
)
from .ledger import History, Ledger, read_history, read_ledger
from .locks import Lock, lock_tags, read_locks
from .pins import covers, pin_states, present_files, stem
from .places import HEAD, INDEX, Place, Reader
from .rendered import is_rendered
from .study import is_plan

OWN_FOLDERS = [PLANS, RESULTS, *(path.removesuffix("/") for path in PROSE)]


@dataclass(frozen=True)
class Evidence:
    prefix: str  # from the repository's top folder to the study's
    shallow: bool
    remote: str | None  # one that missing tags may be fetched from
    tags: dict[int, Tag]  # withdrawn ones left out
    seen_tags: set[tuple[str, str]]
    locks: list[Lock]
    held: list[Lock]  # those that this checkout is not from before
    history: History
    ledger: Ledger
    published: set[str]
    places: list[Place]  # the last is what the user is working on
    contents: dict[str, bytes]  # by digest
    record_blobs: dict[str, str]  # the lock records in the index: path -> blob id
    committed: set[tuple[str, str]]  # path and digest of earlier verdict files in HEAD's history
    pinned_now: dict[str, list[str]]  # registered path -> its files in the working tree
    roots: list[str]  # all that was looked at lies under these

    def plan_files(self) -> dict[str, bytes]:
        """As the user has them now, drafts included."""
        digests = self.places[-1].digests
        return {path: self.contents[digests[path]] for path in digests if is_plan(path)}

    def rendered(self) -> dict[str, str]:
        """The digests of the pages that `prereg render` wrote."""
        pages = {p: digest for p, digest in self.places[-1].digests.items() if p.startswith(PROSE)}
        return {p: digest for p, digest in pages.items() if is_rendered(self.contents[digest])}


def gather(reader: Reader, *, staged: bool = False) -> Evidence:
    study, git = reader.study, reader.study.git
    head = git.head()
    history = read_history(study, head)
    index = git.index(OWN_FOLDERS)
    # Listed before the journal is read, which a run writes first: so the journal knows them all.
    working = [] if staged else [f for root in OWN_FOLDERS for f in files_under(study.root, root)]
    published = Journal(study).published()
    ledger = read_ledger(study, history)
    offer_checkout(reader, ledger, index, working)
    tags = lock_tags(study, ledger.withdrawn("ids"))
    ledger.set_apart({None, *(tag.id for tag in tags.values()), *ledger.withdrawn("ids")})
    locks = read_locks(study, tags)
    held = held_locks(study, locks, head, history, index, ledger)
    paths = held[-1].paths if held else {}
    roots = sorted({*OWN_FOLDERS, *map(stem, paths)})
    pinned_now = {} if staged else {path: present_files(study, path) for path in paths}
    trust_tags(reader, held)
    matters = relevance(paths, ledger)
    trees = {HEAD: git.tree(head, roots)} if head and not staged else {}
    places = [
        reader.stored(name, {file: blob for file, blob in tree.items() if matters(file)})
        for name, tree in (trees | {INDEX: git.index(roots)}).items()
    ]
    if not staged:
        pinned = [
            pins.get(path, ()) for pins in pin_states(held, ledger.events()) for path in paths
        ]
        files = set(filter(matters, working)).union(*pinned_now.values(), *pinned)
        places.append(reader.working(sorted(files)))
    return Evidence(
        prefix=git.prefix,
        shallow=study.shallow,
        remote=next(iter(git.run("remote").split()), None),
        tags=tags,
        seen_tags=Journal(study).seen_tags(),
        locks=locks,
        held=held,
        history=history,
        ledger=ledger,
        published=published,
        places=places,
        contents=reader.contents,
        record_blobs={path: blob for path, blob in index.items() if RECORD_FILE.fullmatch(path)},
        committed=committed_verdicts(reader, history, ledger, places[-1]),
        pinned_now=pinned_now,
        roots=roots,
    )


def offer_checkout(
    reader: Reader, ledger: Ledger, index: dict[str, str], working: list[str]
) -> None:
    staged = {path: blob for path, blob in index.items() if LEDGER_FILE.fullmatch(path)}
    places = reader.stored(INDEX, staged), reader.working(filter(LEDGER_FILE.fullmatch, working))
    for place in places:
        for path, digest in place.digests.items():
            ledger.offer(basename(path), reader.contents.get(digest, b""), own=True)


def relevance(paths: Collection[str], ledger: Ledger) -> Callable[[str], bool]:
    """Tells whether a file is pinned, recorded in the ledger, or one of ours by its name."""
    recorded = {path for event in ledger.events() for path in event.get("files", ())}
    return lambda file: file in recorded or is_own(file) or any(covers(p, file) for p in paths)


def is_own(path: str) -> bool:
    """Other files in these folders are the user's, and may be large."""
    if path.startswith(f"{RESULTS}/"):
        return bool(LEDGER_FILE.fullmatch(path)) or basename(path) in VERDICT_FILES
    is_prose = path.startswith(PROSE) and path.endswith(".md")
    return is_prose or is_plan(path) or bool(RECORD_FILE.fullmatch(path))


def committed_verdicts(
    reader: Reader, history: History, ledger: Ledger, place: Place
) -> set[tuple[str, str]]:
    """The committed versions of each verdict file that is not as it was last written."""
    last = {path: d for event in ledger.of_type("wrote") for path, d in event["files"].items()}
    behind = {p for p in last if basename(p) in VERDICT_FILES and place.digests.get(p) != last[p]}
    edits = [edit for edit in history.ours if edit.path in behind]
    digests = reader.stored(HEAD, {edit.blob: edit.blob for edit in edits}).digests
    return {(edit.path, digests[edit.blob]) for edit in edits}


def trust_tags(reader: Reader, locks: Sequence[Lock]) -> None:
    """A tag's own blobs are what it pinned, so a large tracked file need not be unpacked."""
    for lock in locks:
        for pin in lock.pins.values():
            reader.blob_digests |= {lock.tree[file]: pin[file] for file in pin if file in lock.tree}
