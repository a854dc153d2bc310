"""Taking the snapshots: each file that matters, whatever form git keeps it in."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from posixpath import basename

from ...spec.layout import LEDGER, LEDGER_FILE, PROSE, RESULTS, VERDICT_FILES
from ..files import content_digest
from ..git.repository import LINK, TreeEntry
from ..git.submodules import submodules
from ..ledger.reading import Ledger
from ..locks.in_force import pin_states
from ..locks.pins import covers
from ..locks.reading import Lock
from ..study import is_plan_or_record
from .checkout_forms import flattened_links, outside_the_cone, rewritten, with_index_for
from .snapshots import Doubt, Hasher, Snapshot
from .stored_files import moved_submodules, stored_snapshot, trust_tags


class Survey:
    def __init__(
        self, hasher: Hasher, locks: Sequence[Lock], ledger: Ledger, roots: Sequence[str]
    ) -> None:
        self.hasher, self.study, self.locks, self.ledger = hasher, hasher.study, locks, ledger
        self.paths = locks[-1].paths if locks else {}
        states = pin_states(locks, ledger.events())
        self.pins = [state[path] for state in states for path in self.paths if path in state]
        self.pinned = {file for pin in self.pins for file in pin}
        self.recorded = {path for event in ledger.events() for path in event.files}
        self.index = self.study.git.index_entries(roots)
        self.beyond = trust_tags(hasher, locks, roots, has_submodules=bool(submodules(self.index)))
        self.snapshots: list[Snapshot] = []
        self.doubts: list[Doubt] = []
        self.sparse: list[str] = []

    def matters(self, file: str) -> bool:
        """Whether it is pinned, recorded in the ledger, or one of ours by its name."""
        return file in self.recorded or is_own(file) or any(covers(p, file) for p in self.paths)

    @cached_property
    def vouched(self) -> dict[str, set[str]]:
        """Every digest that is on record for each file."""
        written = {f"{LEDGER}/{name}": part.content for name, part in self.ledger.segments.items()}
        written |= {path: content for lock in self.locks for path, content in lock.files.items()}
        found = {path: {content_digest(content)} for path, content in written.items()}
        for files in [*self.pins, *(event.files for event in self.ledger.events())]:
            for file, digest in files.items():
                found.setdefault(file, set()).add(digest)
        return found

    def add_stored(self, name: str, entries: dict[str, TreeEntry]) -> None:
        snapshot = stored_snapshot(self.hasher, name, entries, self.matters)
        self.snapshots.append(self.identified(snapshot))

    def add_working(self, files: Iterable[str]) -> None:
        """After the index."""
        index = self.snapshots[-1]
        working = self.identified(self.hasher.working(sorted({*files, *self.pinned})))
        links = {
            path: entry
            for path, entry in self.index.items()
            if entry.mode == LINK and self.matters(path) and not is_own(path)
        }
        outside = outside_the_cone(self.study, self.index)
        self.sparse = [path for path in outside if path in index.digests or path in links]
        forms = [
            *rewritten(self.study, self.index, self.suspects(working, index)),
            *flattened_links(self.study, links, working),
        ]
        working = with_index_for([*self.sparse, *(form.path for form in forms)], working, index)
        self.doubts += forms
        for snapshot in self.snapshots:
            self.doubts += moved_submodules(snapshot, self.beyond, self.pinned)
        absent = {f: commit for f, commit in index.unread.items() if not self.study.git.nested(f)}
        self.snapshots.append(replace(working, unread=absent))

    def suspects(self, working: Snapshot, index: Snapshot) -> dict[str, str]:
        """The files that are on record as they are staged, but not as they are on disk."""
        return {
            path: digest
            for path, digest in working.digests.items()
            if index.digests.get(path, digest) != digest
            and index.digests[path] in self.vouched.get(path, ())
            and digest not in self.vouched[path]
        }

    def identified(self, snapshot: Snapshot) -> Snapshot:
        if not snapshot.pointers:
            return snapshot
        from .pointers import PointerReader

        reader = PointerReader(self.study.git, self.locks, self.vouched, self.pinned)
        return reader.identified(snapshot, self.doubts)


def is_own(path: str) -> bool:
    """Other files in these folders are the user's, and may be large."""
    if path.startswith(f"{RESULTS}/"):
        return bool(LEDGER_FILE.fullmatch(path)) or basename(path) in VERDICT_FILES
    is_prose = path.startswith(PROSE) and path.endswith(".md")
    return is_prose or is_plan_or_record(path)
