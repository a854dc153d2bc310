"""Every event that is on record anywhere: in a checkout, in git's history or in the journal."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import basename

from ...spec.errors import BadInput
from ...spec.layout import LEDGER, LEDGER_FILE, PLANS, RESULTS
from ..files import content_digest, with_lf
from ..git.lfs import not_fetched, oid_of, unpacked_blobs
from ..git.repository import Edit, Git
from ..study import Study
from .chain import Damaged, Segment, parse
from .events import Deviated, E, Event, Withdrew, Wrote, of_type
from .journal import Journal


@dataclass(frozen=True, eq=False, repr=False)
class GitHistory:
    """What commits did to the plans and results."""

    ours: list[Edit]  # in HEAD's history
    others: list[Edit]  # on other branches, in the stash or on a remote's branches

    @cached_property
    def our_paths(self) -> set[str]:
        return {edit.path for edit in self.ours}

    @cached_property
    def all_paths(self) -> set[str]:
        return self.our_paths | {edit.path for edit in self.others}


@dataclass(eq=False, repr=False)
class Ledger:
    segments: dict[str, Segment] = field(default_factory=dict)  # whole files, by name
    unsealed: list[Segment] = field(default_factory=list)  # of a run that is going, or was killed
    apart: list[Segment] = field(default_factory=list)  # of unmerged branches
    own: set[str] = field(default_factory=set)  # names known from more than another's branch
    damage: dict[tuple[str, str], str] = field(default_factory=dict)  # (name, digest) -> what
    journal_damage: dict[str, str] = field(default_factory=dict)  # file -> what

    def offer(self, name: str, content: bytes, *, own: bool) -> None:
        content = with_lf(content)
        if name not in self.segments or self.segments[name].content != content:
            try:
                self.segments[name] = parse(content, name)
            except Damaged as damage:
                self.damage[name, content_digest(content)] = str(damage)
                return
        if own:
            self.own.add(name)

    def events(self, names: Iterable[str] | None = None) -> Iterator[Event]:
        """In order. With `names`, of those files alone."""
        chosen = sorted(self.segments.keys() & (self.segments if names is None else names))
        for segment in [self.segments[name] for name in chosen] + self.unsealed:
            yield from segment.events

    def of_type(self, kind: type[E]) -> list[E]:
        return of_type(self.events(), kind)

    def withdrawn(self) -> set[str]:
        """The ids of withdrawn tags, and the blob ids of their lock records."""
        events = of_type([*self.events(), *self.events_apart()], Withdrew)
        return {each for event in events for each in event.ids + event.records}

    def earlier(self) -> set[str]:
        """The files that some file names as coming before it."""
        return {name for part in self.segments.values() for name in part.opening.after}

    def since(self, event: Event) -> set[str]:
        """The files that its command did not know of: later ones, and those of a merged clone."""
        known: set[str] = set()
        for name in sorted(self.segments, reverse=True):
            if name in known or (not known and event in self.segments[name].events):
                known.update([name, *self.segments[name].opening.after])
        return self.segments.keys() - known if known else set()

    def set_apart(self, tag_ids: set[str | None]) -> None:
        """Another's branch that has left our tags or pins is evidence, but is not taken in."""
        for name in sorted(self.segments.keys() - self.own):
            events, opening = self.segments[name].events, self.segments[name].opening
            if (
                opening.tag_id not in tag_ids
                or set(opening.after) - self.segments.keys()
                or any(event.pins for event in of_type(events, Deviated))
            ):
                self.apart.append(self.segments.pop(name))

    def events_apart(self) -> list[Event]:
        return [event for segment in self.apart for event in segment.events]


def read_history(study: Study, head: str | None) -> GitHistory:
    paths = [PLANS, RESULTS]
    ours = study.git.edits([head], paths) if head else []
    return GitHistory(ours, study.git.edits(["--all", *([f"^{head}"] if head else [])], paths))


def read_ledger(study: Study, history: GitHistory) -> Ledger:
    ledger = Ledger()
    for path, content in Journal(study).read().items():
        try:
            if path.suffix == ".open":
                ledger.unsealed.append(parse(content))
            else:
                ledger.segments[path.name] = parse(content, path.name)
                ledger.own.add(path.name)
        except Damaged as damage:
            ledger.journal_damage[str(path)] = str(damage)
    edits = [edit for edit in history.ours + history.others if LEDGER_FILE.fullmatch(edit.path)]
    contents = dict(unpacked_blobs(study.git, (edit.blob for edit in edits)))
    for edit in edits:
        ledger.offer(basename(edit.path), contents[edit.blob], own=edit.path in history.our_paths)
    for edit in edits:
        if oid_of(contents[edit.blob]) and basename(edit.path) not in ledger.segments:
            raise not_fetched(edit.path)
    return ledger


def stray_segments(study: Study, known: Collection[str]) -> list[Segment]:
    """Ledger files that any commit held in another folder, as a backup or a moved study does.

    Copies of known ones are left out.
    """
    top = Git(study.git.top)
    paths = [path for path in top.ever_added(f"{LEDGER}/*.jsonl") if basename(path) not in known]
    names = (
        {edit.blob: basename(edit.path) for edit in top.edits(["--all"], paths)} if paths else {}
    )
    segments = {}
    for blob, content in top.blobs(names):
        with suppress(Damaged, BadInput):
            segments[names[blob]] = parse(with_lf(content), names[blob])
    return [segments[name] for name in sorted(segments)]


def last_written(events: Sequence[Event], folder: str) -> list[Wrote]:
    """Usually one event; one per clone after a merge."""
    written = [e for e in of_type(events, Wrote) if e.folder == folder]
    replaced = {earlier for event in written for earlier in event.replaces}
    return [event for event in written if event.id not in replaced]
