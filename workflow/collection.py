"""Collecting to a size: how far each sample has come, and what later arrivals may change.

A file is pinned once every sample on it is complete. It may then go on growing, and stands in for
its pin while the people who were analysed are still the first, and unchanged.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ..engine.execution.work import Setup
from ..engine.kinds import kind_of
from ..guard.check.snapshots import POINTER
from ..guard.files import write_whole
from ..guard.ledger.events import Counted, Unblinded, of_type
from ..guard.locks.pins import Pins, collected_paths, inputs_of, paths_behind, pin_digest
from ..guard.recording import Recorder
from ..guard.standing.counts import counts_of, final_count, interims_on_record
from ..guard.standing.registration import PinnedPlan, Registration
from ..spec.compiled.depends import definition, questions_for
from ..spec.compiled.joins import cuts_ahead, makers_of, with_joined
from ..spec.compiled.names import Context, contexts_of
from ..spec.compiled.steps import sized_samples, tables_behind
from ..spec.digest import digest_of
from ..spec.errors import BadInput
from ..spec.plan.plan import Plan
from ..spec.release import own_version
from ..spec.stored import resolved
from .checkout import Checkout
from .inputs import not_at_hand, pin_of, setup_for
from .late_data import examine, unpinned, with_way_out

if TYPE_CHECKING:  # polars is slow to import, and `status` mostly does without
    from ..engine.analysis.counted import Queue
    from ..engine.data.rows import RowSource
    from ..engine.kinds.table import Reader

WAY_BACK = 'Put the pinned data back, or go on record with `prereg deviate --reason "..."`.'
TO_STOP = (
    "Unblinding did not end the collection. To stop here and analyse those who have come, pin "
    'them with `prereg deviate --reason "..."`.'
)


class HeadCount(NamedTuple):
    """All that may be told of a sample while its data come in."""

    sample: str
    people: int
    size: int
    went_on: Sequence[int]
    undecided: Sequence[int]  # those of them whose `stop` could not be evaluated

    def __str__(self) -> str:
        said = [f"{self.people:,} of {self.size:,}"]
        decided = [n for n in self.went_on if n not in self.undecided]
        if decided:
            said.append(f"{analyses_at(decided)} went on")
        if self.undecided:
            said.append(f"{analyses_at(self.undecided)} could not evaluate `stop`: undecided")
        return "; ".join(said)


def analyses_at(sizes: Sequence[int]) -> str:
    noun = "analysis" if len(sizes) == 1 else "analyses"
    return f"the {noun} at {' and '.join(map(str, sizes))}"


def readers_of_samples(plan: Plan) -> dict[str, list[Context]]:
    """Give each sample with a `size`, and the questions and parts that rest on it."""
    found: dict[str, list[Context]] = {}
    for context in contexts_of(plan):
        for sample in sized_samples(plan, context.question.sample):
            found.setdefault(sample, []).append(context)
    return found


@contextmanager
def reading(
    checkout: Checkout, registration: Registration, pinned: PinnedPlan
) -> Iterator[tuple[Setup, "RowSource"]]:
    """Open the plan's tables with these pins, whatever `rows` says of their size."""
    pinned = replace(pinned, any_size=list(pinned.plan.data))
    with setup_for(checkout, pinned, registration.dialects()) as setup:
        yield setup, rows_in(setup)


def rows_in(setup: Setup) -> "RowSource":
    @cache
    def reader(experiment: str) -> "Reader":
        return kind_of(setup.plan.experiments[experiment]).Reader(setup, experiment)

    return lambda experiment, _, wanted: reader(experiment).read(wanted)


def is_blind(checkout: Checkout, plan: Plan, sample: str) -> bool:
    return bool(checkout.blind().intersection(paths_behind(plan, sample)))


def was_unblinded(registration: Registration, sample: str) -> bool:
    paths = {path for event in of_type(registration.events, Unblinded) for path in event.paths}
    return bool(paths.intersection(paths_behind(registration.plan(), sample)))


def queues_of(plan: Plan, sample: str, rows: "RowSource") -> dict[str, "Queue"]:
    """Line up its people for each question and part. A fault in one stops no other."""
    from ..engine.analysis.counted import Queue

    queues, faults = {}, []
    for context in readers_of_samples(plan)[sample]:
        try:
            queues[context.label] = Queue(context, sample, rows)
        except BadInput as error:
            faults.append(error)
    if not queues:
        raise faults[0]
    return queues


class RollCall(NamedTuple):
    people: int
    rows: dict[str, list[int]]  # by question or part: a digest of each row within the `size`


def roll_call(
    checkout: Checkout, registration: Registration, pinned: PinnedPlan, sample: str
) -> RollCall:
    """Count its people, and analyse nothing. The last count is kept, since reading is slow."""
    paths = paths_behind(pinned.plan, sample)
    if not_at_hand(checkout, pinned.pins, paths):
        return RollCall(0, {})
    basis = [own_version(), resolved(pinned.plan), [pinned.pins[path] for path in paths]]
    key, file = digest_of(basis), checkout.study.common / "counts" / digest_of(sample)[:24]
    with suppress(OSError, ValueError):
        known, kept = json.loads(file.read_bytes())
        if known == key:
            return RollCall(*kept)
    with reading(checkout, registration, pinned) as (_, rows):
        queues = queues_of(pinned.plan, sample, rows)
    size = pinned.plan.samples[sample].size or 0
    found = RollCall(
        people=max(queue.people for queue in queues.values()),
        rows={label: queue.rows_of_first(size).tolist() for label, queue in queues.items()},
    )
    with suppress(OSError):  # the repository may be read-only
        write_whole(file, json.dumps([key, found]).encode())
    return found


def count_people(
    checkout: Checkout, registration: Registration, pinned: PinnedPlan, sample: str
) -> int:
    return roll_call(checkout, registration, pinned, sample).people


def open_samples(registration: Registration) -> list[str]:
    """List the samples with a `size` whose data are not pinned yet."""
    if not registration.locks:  # as in a pilot
        return []
    locked = registration.pinned_plan()
    samples = readers_of_samples(locked.plan)
    return [name for name in samples if set(paths_behind(locked.plan, name)) - locked.pins.keys()]


def as_arrived(checkout: Checkout, registration: Registration) -> PinnedPlan:
    return registration.pinned_plan().with_pins(unpinned(checkout, registration))


def with_interims(registration: Registration, sample: str, people: int) -> HeadCount:
    size = registration.plan().samples[sample].size or 0
    undecided = sorted({n for event in counts_of(registration, sample) for n in event.undecided})
    return HeadCount(sample, people, size, interims_on_record(registration, sample), undecided)


def head_counts(checkout: Checkout, registration: Registration) -> dict[str, HeadCount | None]:
    """Count the open samples for `status`, which tells only of interims that are on record.

    A sample whose data cannot be counted gives None.
    """
    found = {}
    for sample in open_samples(registration):
        if is_blind(checkout, registration.plan(), sample):
            continue
        found[sample] = None
        with suppress(BadInput):
            people = count_people(
                checkout, registration, as_arrived(checkout, registration), sample
            )
            found[sample] = with_interims(registration, sample, people)
    return found


def holding_up(
    registration: Registration, short: Sequence[HeadCount], question: str
) -> list[HeadCount]:
    """Pick the samples that a question waits for: all that still fill a file which it reads."""
    locked = registration.pinned_plan()
    awaited = inputs_of(locked.plan, question) - locked.pins.keys()
    return [each for each in short if awaited.intersection(paths_behind(locked.plan, each.sample))]


def tally(
    checkout: Checkout, registration: Registration, setup: Setup, sample: str
) -> tuple[Counted, dict[str, "Queue"]]:
    """Count its people and make the interim analyses that are due. Show nothing before logging."""
    from ..engine.analysis.collection import collected
    from ..engine.analysis.own_statistics import OwnCode

    plan, spec, rows = setup.plan, setup.plan.samples[sample], rows_in(setup)
    contexts = readers_of_samples(plan)[sample]
    try:
        queues = queues_of(plan, sample, rows)
    except BadInput as error:
        raise with_way_out(setup, contexts[0].root, error) from None
    people, interims = max(queue.people for queue in queues.values()), []
    if spec.interims and people >= min(spec.interims.at):
        if sample in open_samples(registration):
            require_readable(setup, contexts)
        files = [file for path in plan.locks for file in setup.pins.get(path, ())]
        code = OwnCode(checkout.study.root, files, is_quiet=True)  # it may print an estimate
        interims = collected(contexts[0], sample, rows, code).interims
    event = Counted(
        sample=sample,
        data={path: pin_digest(setup.pins[path]) for path in paths_behind(plan, sample)},
        people=people,
        size=spec.size or 0,
        went_on=[each.n for each in interims if not each.stopped],
        undecided=[each.n for each in interims if each.undecided],
        stopped_at=next((each.n for each in interims if each.stopped), 0),
    )
    told = interims_on_record(registration, sample)
    event.first_told = [n for n in event.went_on if n not in told]
    return event, queues


def count_of(
    checkout: Checkout, registration: Registration, pinned: PinnedPlan, sample: str
) -> Counted:
    """Make a `tally`, with the digests by which later data are held against it."""
    with reading(checkout, registration, pinned) as (setup, _):
        event, queues = tally(checkout, registration, setup, sample)
    spec, people, size = pinned.plan.samples[sample], event.people, event.size
    is_pinned = sample not in open_samples(registration)
    told = interims_on_record(registration, sample)
    analysed, counted = {*event.went_on}, {min(people, size)}
    if event.is_complete or is_pinned:  # it may be the one that earlier counts are held against
        analysed |= {event.last, *told}
        counted |= {min(each.people, each.size) for each in counts_of(registration, sample)}
    for label, queue in queues.items():
        if analysed:
            event.values[label] = {str(n): queue.values_of_first(n) for n in sorted(analysed)}
        if not spec.order:
            event.order[label] = {str(n): queue.order_of_first(n) for n in sorted(counted)}
    return event


def require_readable(setup: Setup, contexts: Sequence[Context]) -> None:
    """An interim cannot be taken back, so what the data leave open is settled before it."""
    questions = dict.fromkeys(context.root for context in contexts)
    for question, error in examine(setup, questions).faults.items():
        raise with_way_out(setup, question, error)


def log_count(
    checkout: Checkout, registration: Registration, recorder: Recorder, sample: str
) -> HeadCount | None:
    """Put the sample's count on record, once for each version. Give it if more are to come."""
    pinned, is_open = as_arrived(checkout, registration), sample in open_samples(registration)
    if not_at_hand(checkout, pinned.pins, paths_behind(pinned.plan, sample)):
        return with_interims(registration, sample, 0) if is_open else None
    tag_id, final = recorder.writer.opening.tag_id, final_count(registration, sample)
    if final and final.tag_id == tag_id and final.is_complete:
        return None
    event = count_of(checkout, registration, pinned, sample)
    known = [e for e in counts_of(registration, sample) if e.tag_id == tag_id]
    if not any(is_same_count(event, each) for each in known):
        recorder.log(event)
    return (
        with_interims(registration, sample, event.people)
        if is_open and not event.is_complete
        else None
    )


def is_same_count(a: Counted, b: Counted) -> bool:
    keys = ("data", "went_on", "stopped_at", "values", "order")
    return all(getattr(a, key) == getattr(b, key) for key in keys)


def short_data(checkout: Checkout, registration: Registration) -> Pins:
    """Give the data that are here and not pinned, of the samples that are not complete."""
    pinned, here, short = as_arrived(checkout, registration), unpinned(checkout, registration), {}
    for sample in open_samples(registration):
        paths = paths_behind(pinned.plan, sample)
        if not_at_hand(checkout, pinned.pins, paths):
            continue
        if not count_of(checkout, registration, pinned, sample).is_complete:
            short |= {path: here[path] for path in paths if path in here}
    return short


def begun_paths(
    checkout: Checkout, registration: Registration, pinned: PinnedPlan, new: Collection[str]
) -> list[str]:
    """List those of the `new` pins that a lock leaves open, since a sample on them is short."""
    plan, begun = pinned.plan, set()
    before = registration.plan().samples if registration.locks else {}
    old = registration.pinned_plan().pins if registration.locks else {}
    for sample in readers_of_samples(plan):
        paths, size = paths_behind(plan, sample), plan.samples[sample].size or 0
        growing = collected_paths(plan).intersection(paths) - old.keys()
        if growing and growing.isdisjoint(new):
            continue
        is_as_before = sample in before and before[sample].size == size
        if not growing and not is_as_before:
            require_pin_to_reach(checkout, registration, pinned, sample)
        if not growing and (is_as_before or not_at_hand(checkout, pinned.pins, paths)):
            continue
        people = count_people(checkout, registration, pinned, sample)
        if people < size and not growing:
            raise BadInput(
                f"The sample {sample} has {people:,} of {size:,}, and {paths[0]} is pinned or "
                f"sealed, so no more can come. Lower `samples.{sample}.size`, or collect into "
                "another file."
            )
        if people < size:
            begun |= growing.intersection(new)
    return sorted(begun)


def require_pin_to_reach(
    checkout: Checkout, registration: Registration, pinned: PinnedPlan, sample: str
) -> None:
    """Refuse a `size` that only later arrivals reach, unless the addendum pins them too."""
    paths, size = paths_behind(pinned.plan, sample), pinned.plan.samples[sample].size or 0
    grown = {path: pin for path, pin in grown_pins(checkout, pinned).items() if path in paths}
    final = final_count(registration, sample) if grown else None
    if final is None or final.people >= size:
        return
    people = count_people(checkout, registration, pinned.with_pins(grown), sample)
    lines = [
        f"The sample {sample} had {final.people:,} when its data were pinned, and has {people:,} "
        f"of {size:,} on disk. Later arrivals count only once they are pinned too."
    ]
    if people < size:
        lines.append("Wait until there are enough, and lock again.")
    else:
        lines.append("Add to the addendum's `changes`:")
        for path, pin in grown.items():
            lines.append(
                f'  - {{path: "pins.{path}", from: "{pin_digest(pinned.pins[path])}", '
                f'to: "{pin_digest(pin)}", reason: More people have come.}}'
            )
    raise BadInput("\n".join(lines))


class LaterArrivals(NamedTuple):
    """The collected data that are here, and are no longer as they were pinned."""

    pins: Pins  # as they are now
    changed: dict[str, str]  # by path: why it is more than later arrivals
    plans: dict[str, Plan]  # by sample: the plan under which its people were found unchanged

    def serve(self, plan: Plan, question: str, path: str) -> bool:
        """Tell whether the file gives the question the very rows that its pin did."""
        if path not in self.pins or path in self.changed:
            return False
        questions = questions_for(plan, question)
        for context in (each for each in contexts_of(plan) if each.root in questions):
            for source in with_joined(context):
                tables = tables_behind(plan, source.question.start)
                if not any(path in data.paths() for data in tables):
                    continue
                # Of a sample that it reads in two ways, only the columns of one are compared.
                samples = [n for n in cuts_ahead(source) if len(makers_of(context, n)) == 1]
                if not any(self.was_compared(plan, context.root, name) for name in samples):
                    return False
        return True

    def was_compared(self, plan: Plan, question: str, sample: str) -> bool:
        then = self.plans.get(sample)
        if then is None or not (question in then.questions and then.questions[question].is_defined):
            return False
        return definition(then, question) == definition(plan, question)


def grown_pins(checkout: Checkout, locked: PinnedPlan) -> Pins:
    paths = sorted(collected_paths(locked.plan) & locked.pins.keys())
    now = {path: pin_of(checkout, locked.plan, path) for path in paths}
    return {
        path: pin
        for path, pin in now.items()
        if pin and POINTER not in pin.values() and pin_digest(pin) != pin_digest(locked.pins[path])
    }


def later_arrivals(checkout: Checkout, registration: Registration) -> LaterArrivals:
    locked = registration.pinned_plan()
    found = LaterArrivals(grown_pins(checkout, locked), {}, {})
    versions = {lock.tag.id: lock.version for lock in registration.locks}
    for sample in readers_of_samples(locked.plan) if found.pins else ():
        final = final_count(registration, sample)
        if not final or final.tag_id not in versions or found.pins.keys().isdisjoint(final.data):
            continue
        plan = registration.plan(versions[final.tag_id])
        pinned = replace(locked, plan=plan).with_pins(found.pins)
        if not_at_hand(checkout, pinned.pins, final.data):
            continue
        fault = change_in(checkout, registration, pinned, final)
        for path in found.pins.keys() & final.data.keys() if fault else ():
            found.changed[path] = f"{path} has changed since it was pinned, and {fault} {WAY_BACK}"
        found.plans[sample] = plan
    return found


def change_in(
    checkout: Checkout, registration: Registration, pinned: PinnedPlan, final: Counted
) -> str | None:
    try:
        with reading(checkout, registration, pinned) as (_, rows):
            queues = queues_of(pinned.plan, final.sample, rows)
    except BadInput:
        return f"the sample {final.sample} can no longer be made of it."
    for label, digests in final.values.items():
        now = queues[label].values_of_first(final.last) if label in queues else None
        if now != digests.get(str(final.last)):
            return f"the first {final.last:,} of {final.sample} are not those who were analysed."
    return None
