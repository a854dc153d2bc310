"""What of a repository may leave it: the study as committed, and the past that its record names.

Other versions stay behind, since a file that was deleted or cleaned may have been private.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname

from ...guard.check.stored_files import Subtree, subtrees
from ...guard.files import content_digest
from ...guard.git.bundles import changed_paths, refs_under
from ...guard.git.lfs import oid_of, unpacked_blobs
from ...guard.git.repository import Edit, Git, TreeEntry
from ...guard.ledger.events import Drew, Wrote
from ...guard.locks.in_force import pin_states
from ...guard.locks.pins import covers
from ...spec.errors import Refused
from ...spec.layout import LEDGER, LEDGER_FILE, PLANS, PRIVATE, RESULTS
from ..checkout import Checkout, chosen_questions
from ..results.answers import Answers
from .vouched import is_pinned

TAGS = ("refs/tags/prereg-v*", "refs/tags/withdrawn/prereg-v*")


@dataclass
class Shareable:
    checkout: Checkout
    answers: Answers

    @property
    def git(self) -> Git:
        return self.checkout.study.git

    @cached_property
    def refs(self) -> dict[str, str]:
        """No other branch, tag or stash."""
        head = str(self.git.head())
        return {"HEAD": head, "refs/heads/main": head} | refs_under(self.git, *TAGS)

    @cached_property
    def head(self) -> dict[str, TreeEntry]:
        return self.git.tree_entries("HEAD", ["."])

    @cached_property
    def private_paths(self) -> set[str]:
        """Of any version of the plan, since an addendum may have moved the data."""
        plans = self.answers.registration.versions()
        entries = (plan.data[name] for plan in plans for name in self.checkout.private(plan))
        return {PRIVATE, *(path for entry in entries for path in entry.paths())}

    @cached_property
    def private_questions(self) -> set[str]:
        questions = chosen_questions(self.answers.registration.plan(), [])
        return set(filter(self.answers.is_private, questions))

    @cached_property
    def exposed(self) -> list[str]:
        """Folders of results that were written while their data were public."""
        folders = {e.folder for e in self.checkout.evidence.ledger.of_type(Wrote)}
        files = (self.checkout.study.root / folder / "result.json" for folder in sorted(folders))
        return [
            file.parent.relative_to(self.checkout.study.root).as_posix()
            for file in files
            if file.is_file() and self.exposes(file.as_posix(), file.read_bytes())
        ]

    @cached_property
    def private_answers(self) -> set[str]:
        """Those of own functions. A step's rows may have been stored while the data were public."""
        events = self.checkout.evidence.ledger.of_type(Drew)
        return {p for e in events if basename(e.folder) in self.private_questions for p in e.files}

    def exposes(self, path: str, content: bytes) -> bool:
        if basename(path) != "result.json" or basename(dirname(path)) not in self.private_questions:
            return False
        return not json.loads(content).get("private")

    def is_private(self, file: str) -> bool:
        if file in self.private_answers:
            return True
        return any(covers(path, file) for path in [*self.private_paths, *self.exposed])

    def is_pinned(self, file: str) -> bool:
        return is_pinned(self.checkout, file)

    def submodules(self) -> Iterator[Subtree]:
        """Their pinned files alone: the rest is another project's."""
        for part in subtrees(self.git, self.head):
            blobs = {f: b for f, b in part.blobs.items() if self.is_pinned(f)}
            yield part._replace(blobs={f: b for f, b in blobs.items() if not self.is_private(f)})

    @cached_property
    def on_record(self) -> set[tuple[str, str]]:
        """Paths and digests of pinned code, measurements and results, past or present."""
        evidence = self.checkout.evidence
        events = [*evidence.ledger.events(), *self.checkout.events_apart]
        kept = ("/result.json", ".tsr")
        found = {
            (path, digest)
            for event in events
            for path, digest in event.files.items()
            if path.endswith(kept) or path == getattr(event, "measurement", None)
        }
        roles = {path: role for lock in evidence.in_force for path, role in lock.paths.items()}
        for pins in pin_states(evidence.in_force, events):
            found.update(*(pin.items() for path, pin in pins.items() if roles[path] != "data"))
        return found

    def recorded(self, edits: list[Edit]) -> Iterator[tuple[Edit, bytes]]:
        """The versions among these that the record names and HEAD lacks."""
        paths = {path for path, _ in self.on_record}
        at_head = {entry.id for entry in self.head.values()}
        wanted = {
            e.blob: e
            for e in edits
            if e.path in paths and e.blob not in at_head and not self.is_private(e.path)
        }
        for blob, content in unpacked_blobs(self.git, wanted):
            path = wanted[blob].path
            if (path, content_digest(content)) in self.on_record and not self.exposes(
                path, content
            ):
                yield wanted[blob], content

    @cached_property
    def history(self) -> list[Edit]:
        return self.git.edits([*self.refs.values()], ["."])

    def blobs(self) -> set[str]:
        """Those that go into the bundle."""
        files = {p: entry.id for p, entry in self.head.items() if entry.mode != "160000"}
        versions = {*files.items(), *self.own_versions(), *self.tagged_by_hand()}
        found = {blob for path, blob in versions if not self.is_private(path)}
        top = Git(self.git.top)
        moved = top.ever_added(f"{LEDGER}/*.jsonl")
        found.update(
            edit.blob for edit in (top.edits([*self.refs.values()], moved) if moved else ())
        )
        return found | {edit.blob for edit, _ in self.recorded(self.history)}

    def own_versions(self) -> list[tuple[str, str]]:
        return [
            (edit.path, edit.blob)
            for edit in self.history
            if edit.path.startswith(f"{PLANS}/") or LEDGER_FILE.fullmatch(edit.path)
        ]

    def tagged_by_hand(self) -> Iterator[tuple[str, str]]:
        """Such a tag has no record, and pins what it holds."""
        for lock in (lock for lock in self.checkout.evidence.in_force if not lock.record_blob):
            yield from ((file, lock.tree[file]) for pin in lock.pins.values() for file in pin)

    def earlier(self) -> Iterator[bytes]:
        """What `verify` may look up in history, which it does not have in full."""
        history = self.checkout.evidence.history
        results = [edit for edit in history.ours + history.others if edit.path.startswith(RESULTS)]
        yield from (content for _, content in self.recorded(results))

    def in_lfs(self) -> Iterator[bytes]:
        """Plans and ledger files of which git holds only a pointer."""
        blobs = (blob for path, blob in self.own_versions() if not self.is_private(path))
        pointers = [blob for blob, content in self.git.blobs(blobs) if oid_of(content)]
        yield from (content for _, content in unpacked_blobs(self.git, pointers))

    def require_committed(self) -> list[str]:
        """Gives the other files whose changes the archive will lack."""
        evidence = self.checkout.evidence
        if any(dirname(folder) == RESULTS for folder in self.exposed):
            raise Refused(
                f"Refusing to archive: {self.exposed[0]} was written before its data were private, "
                "and may show single rows. Run `prereg report`, and commit."
            )
        ledger = {f"{LEDGER}/{name}" for name in evidence.ledger.segments}
        here = evidence.snapshots[-1].digests
        if ledger - here.keys():
            raise Refused(
                "Refusing to archive: runs are on record that this checkout lacks, and no archive "
                "leaves one out. `prereg report` brings them in; then commit."
            )
        written = {path for e in evidence.ledger.events() for path in e.files} & here.keys()
        record, changed = ledger | written, changed_paths(self.git)
        due = [p for p in changed if p in record or self.is_pinned(p) or self.holds_pins(p)]
        if due := sorted(p for p in {*due, *record - self.head.keys()} if not self.is_private(p)):
            more = f", like {len(due) - 1:,} more" if due[1:] else ""
            raise Refused(
                f"Refusing to archive: {due[0]} is not committed{more}, and an archive holds only "
                "what is. Run `git add` and `git commit`; private data belong in .gitignore."
            )
        return [path for path in changed if path in self.head and not self.is_private(path)]

    def holds_pins(self, folder: str) -> bool:
        return any(covers(folder, path) for path in self.checkout.evidence.in_force[-1].paths)
