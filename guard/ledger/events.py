"""The events of the ledger, as format 1 stores them.

A new field needs a default, or a step in `migration.py` that gives it to earlier events.
"""

from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Any, ClassVar, TypedDict, TypeVar, dataclass_transform

from ..files import fits

E = TypeVar("E", bound="Event")
Digests = dict[str, str]  # by path
TYPES: dict[str, type["Event"]] = {}


class TableDigests(TypedDict, total=False):
    """A table by its content, whatever its file's name, format and order."""

    rows: int
    digest: str
    columns: dict[str, str]
    starts: dict[str, str]  # for the size of each table seen earlier: the digest of as many rows
    # By the key of an earlier table, then by question or part, in the columns that it reads:
    shows: dict[str, dict[str, bool]]  # whether one is the other, or a part of it
    keeps: dict[str, dict[str, bool]]  # whether each of its rows is still there


class Taken(TypedDict):
    """What a cell had from an earlier stage."""

    values: dict[str, Any]  # the picked stratum, and the factors that it took
    artifacts: str  # one digest for all of them; empty if it took none


class Pick(TypedDict):
    among: dict[str, Any]  # the `by` columns that are factors of the later cells
    by: dict[str, Any]  # the winner
    tied: int  # how many later strata had the same value


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
@dataclass(kw_only=True, eq=False, repr=False)
class Event:
    type: ClassVar[str]
    # The journal fills these in. The id is the digest of the event's line, and is not stored.
    id: str = ""
    time: str = ""
    tag: str | None = None  # the highest lock at that time
    tag_id: str | None = None
    files: Digests = field(default_factory=dict)  # under results/; the event vouches for them

    def __init_subclass__(cls, type: str = "") -> None:
        dataclass(cls, kw_only=True, eq=False, repr=False)
        if type:
            cls.type, TYPES[type] = type, cls


class Opened(Event, type="opened"):
    """The first line of a ledger file."""

    format: int
    nonce: str = ""  # keeps equal commands of two clones apart
    depth: int
    after: list[str]  # the ledger files that came before
    command: str
    commit: str | None = None
    libraries: dict[str, str] = field(default_factory=dict)
    used: Digests = field(default_factory=dict)  # the pins that a run used
    label: str | None = None  # of a post-hoc arm, as is the reason
    reason: str | None = None


class Attempt(Event):
    arm: str  # registered, pilot or posthoc/LABEL
    experiment: str
    factors: dict[str, Any]
    definition: str  # the digest of the cell's settings and data
    data: Digests = field(default_factory=dict)  # the pins that it ran on
    needs: dict[str, dict] = field(default_factory=dict)  # by name: a `Taken`


class Started(Attempt, type="started"):
    pass


class Interrupted(Attempt, type="interrupted"):
    reason: str


class Ended(Attempt):
    code: Digests = field(default_factory=dict)
    seconds: float | int = 0
    peak_memory: int = 0


class Failed(Ended, type="failed"):
    reason: str
    cause: str = "failed"  # the reason's code, of `spec/reasons.py`
    any_code: bool = False  # it counts under any version of the code; set on reading
    withheld_log: str = ""  # the digest of a log that only `prereg logs` shows
    is_harmless: bool = False  # an earlier release saw no outcome in its log; set on reading


class Watched(Failed, type="watched"):
    """An attempt that never ended, after its output was shown. It is a look, but no failure."""


class LogShown(Watched, type="log_shown"):
    """`prereg logs` showed the withheld log of a failure, whose fields it repeats."""

    attempt: str  # the id of that failure


class Completed(Ended, type="complete"):
    measurement: str  # one of its files
    constants: dict[str, Any]  # those that it may have read
    reads_all: bool = False  # it would have read any other constant too
    flags: dict[str, str]
    libraries: dict[str, str]
    halt: str | None = None  # why the plan stops the run after it
    table: dict = field(default_factory=dict)  # of a cell whose rows are data: a `TableDigests`
    artifacts: Digests = field(default_factory=dict)  # by the plan's path; the files are not in git


class Chose(Event, type="choice"):
    """The plan picked among the strata of an earlier stage."""

    arm: str
    question: str
    basis: str  # the digest of all that the picks follow from
    picks: list[dict]  # a `Pick` for each group of later cells
    release: str


class Tried(Event, type="tried"):
    """A blind pilot. Nothing is kept of the cells that completed."""

    experiments: list[str]


class Met(Event, type="met"):
    """`run` found a version of late data that is not pinned yet."""

    entry: str
    data: Digests
    size: int  # in bytes
    table: dict  # a `TableDigests`; empty if it cannot be read
    extends: list[str] = field(
        default_factory=list
    )  # ids of earlier ones whose bytes it starts with
    was_refused: bool = False  # the run, before it tried them, so they may still grow
    by_status: bool = False  # `status` had counted its people, and a later run put it on record


class MetBlind(Event, type="met_blind"):
    """A command found data that are blind. Nothing here follows from their blind columns."""

    paths: list[str]
    rows: int = 0  # none if they cannot be read
    people: int = 0
    digest: str = ""  # of the other columns
    stand_in: str = ""  # the file that was read in their place
    is_review: bool = False  # `run --blind` analysed them
    is_unblinding: bool = False
    is_corrected: bool = False  # a row that had been met is changed or gone


class Unblinded(Event, type="unblinded"):
    paths: list[str]


class Counted(Event, type="counted"):
    """`run` counted the people of a sample with a `size`, and made the interims that were due."""

    sample: str
    data: Digests
    people: int
    size: int
    went_on: list[int] = field(default_factory=list)  # the sizes of those interims
    first_told: list[int] = field(default_factory=list)  # those of them that were not on record
    undecided: list[int] = field(default_factory=list)  # and those whose `stop` had no value
    stopped_at: int = 0
    is_blind: bool = False  # it then holds no digest
    # By question or part, then by a number of first people: a digest of their values,
    values: dict[str, dict] = field(default_factory=dict)
    order: dict[str, dict] = field(default_factory=dict)  # and, without `order`, of who they are

    @property
    def is_complete(self) -> bool:
        return self.people >= self.size or bool(self.stopped_at)

    @property
    def last(self) -> int:
        """The number of people that the result rests on."""
        return self.stopped_at or self.size


class Kept(Event, type="kept"):
    """The user says that a change of code does not affect these attempts."""

    attempts: list[str]
    code: Digests  # under which they count as well
    reason: str


class PinChange(Event):
    pins: dict[str, Digests]
    dialects: dict[str, dict]


class Pinned(PinChange, type="pinned"):
    """The first use of files that the lock could not pin."""


class Deviated(PinChange, type="deviation"):
    reason: str
    what: str
    experiments: list[str]
    questions: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # ledger files
    shrink: int = 0  # the step that it takes, from 1
    answers: list[str] = field(default_factory=list)  # ids of attempts that halted a run
    declines: list[str] = field(default_factory=list)  # experiments that go on unshrunk


class SetAside(Event):
    reason: str
    attempts: list[str]


class Retried(SetAside, type="retry"):
    pass


class Invalidated(SetAside, type="invalidation"):
    pass


class Withdrew(Event, type="withdrawal"):
    reason: str
    name: str
    ids: list[str]  # of tags
    records: list[str]  # blob ids of their lock records
    questions: list[str]  # those that had results
    arrived: list[str]
    blind: list[str] = field(default_factory=list)  # paths that stay so


class Wrote(Event, type="wrote"):
    folder: str
    inputs: str | None = None  # the digest of all that the result was computed from
    replaces: list[str]  # ids of events
    release: str
    # Of a result, so that it is known even if the file was replaced before any commit.
    standing: str | None = None
    verdicts: dict[str, str] = field(default_factory=dict)
    sources: Digests = field(default_factory=dict)  # of a manuscript's files: the results in them
    outdated: Digests = field(default_factory=dict)  # and those left out of them


class Drew(Event, type="answers"):
    """The study's own functions gave the answers in its file, which are not drawn again."""

    folder: str  # of the result that first used them
    libraries: dict[str, str] = field(default_factory=dict)  # the versions of R and its packages


class Corrected(Event, type="correction"):
    """A later release got other figures from the same record."""

    folder: str
    earlier_release: str
    release: str
    figures: list[list]  # what, its earlier value, and its value now


class Timestamped(Event, type="timestamp"):
    stamped: str  # the id of a tag
    authority: str


def of_type(events: Iterable[Event], kind: type[E]) -> list[E]:
    return [event for event in events if isinstance(event, kind)]


@cache
def schema_of(kind: type[Event]) -> dict[str, Any]:
    return {each.name: each.type for each in fields(kind)}


def from_json(stored: dict[str, Any]) -> Event:
    """Raises KeyError or TypeError for anything else. Keys of a later release are passed over."""
    schema = schema_of(kind := TYPES[stored["type"]])
    known = {key: stored[key] for key in schema if key in stored}
    if {"time", "tag", "tag_id"} - known.keys() or not all(
        map(fits, known.values(), map(schema.get, known))
    ):
        raise TypeError
    return kind(**known)


def as_json(event: Event) -> dict[str, Any]:
    """An optional field is left out while it is empty."""
    kept = {each.name for each in fields(event) if each.default is each.default_factory is MISSING}
    kept |= {
        "tag",
        "tag_id",
        *(("files", "data", "code", "seconds", "peak_memory") if isinstance(event, Ended) else ()),
    }
    return {"type": event.type} | {key: v for key, v in vars(event).items() if v or key in kept}
