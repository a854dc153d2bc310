"""What the counts of a sample with a `size` have fixed, held against the data that are pinned."""

from collections.abc import Iterator

from ...spec.compiled.steps import sized_samples
from ..ledger.events import Counted, Deviated, of_type
from .reading import deciding_contexts
from .registration import Registration


def final_count(registration: Registration, sample: str) -> Counted | None:
    """Find the last count of the sample on its data as they are pinned."""
    digests = registration.pinned_plan().digests()
    for event in reversed(of_type(registration.events, Counted)):
        if event.sample == sample and event.data.items() <= digests.items():
            return event
    return None


def counts_of(registration: Registration, sample: str) -> list[Counted]:
    events = of_type([*registration.apart, *registration.events], Counted)
    return [event for event in events if event.sample == sample]


def interims_on_record(registration: Registration, sample: str) -> list[int]:
    """List the sizes at which an analysis went on."""
    return sorted({n for event in counts_of(registration, sample) for n in event.went_on})


def broken_counts(registration: Registration, subject: str) -> Iterator[str]:
    """Word each way in which the pinned data are not what was collected under the plan."""
    plan = registration.plan()
    replaced = {path for event in of_type(registration.events, Deviated) for path in event.pins}
    for context in deciding_contexts(plan, subject):
        for sample in sized_samples(plan, context.question.sample):
            final = final_count(registration, sample)
            if final is None:
                continue
            if not final.is_complete and replaced.isdisjoint(final.data):
                yield f"The sample {sample} has only {final.people:,} of {final.size:,}."
            for earlier in counts_of(registration, sample):
                yield from changes_since(earlier, final, context.label)


def changes_since(earlier: Counted, final: Counted, label: str) -> Iterator[str]:
    def differs(then: dict[str, dict], now: dict[str, dict], count: int) -> bool:
        old, new = (each.get(label, {}).get(str(count)) for each in (then, now))
        return old is not None and old != new

    for count in earlier.went_on:
        if differs(earlier.values, final.values, count):
            yield f"The first {count:,} of {final.sample} changed after they had been analysed."
        elif count not in final.went_on:
            yield f"The analysis of {final.sample} at {count:,} had gone on, and no longer does."
    if earlier.is_blind and earlier.stopped_at not in (0, final.stopped_at):
        count = earlier.stopped_at
        yield f"The analysis of {final.sample} at {count:,} had said to stop, and no longer does."
    if differs(earlier.order, final.order, min(earlier.people, earlier.size)):
        yield f"Those who were counted in {final.sample} no longer come first, in the same order."
