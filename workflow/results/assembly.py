"""A question's result: its analysis, with its standing and all that happened to its cells."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...guard.ledger.events import Event, Failed, Retried, Wrote, of_type
from ...guard.standing.cells.attempts import CellRecord
from ...guard.standing.stages import chosen_by
from ...report.redaction import public_earlier, public_result
from ...spec.layout import REGISTERED, tag_name
from ...spec.release import own_version
from ...spec.results.analysis import Analysis
from ...spec.results.result import CellNote, Original, Result, Superseded
from .answers import Answers, Variant, missing_cells, note
from .demand import needed_cells
from .sized import unless_short, with_interims_as_made
from .stored import corrections_in, earlier_results, parsed, stored_content


def result_of(answers: Answers, question: str, analysis: Analysis) -> Result:
    """In full. `as_public` gives what may be stored."""
    origin, cells, folder = (
        answers.provenance(question),
        answers.cells(question),
        answers.folder(question),
    )
    events = answers.registration.events
    if origin.original:
        analysis = with_interims_as_made(answers.registration, question, analysis)
    return Result(
        **dict(analysis),
        format=1,
        release=own_version(),
        question=question,
        hypothesis=answers.variant.pinned_plan.plan.questions[question].hypothesis,
        tag=origin.tag,
        standing=origin.standing,
        label=origin.label,
        because=origin.because,
        part_standings=origin.parts,
        disclosures=origin.disclosures,
        arrived=origin.arrived,
        deviations=origin.deviations,
        missing=missing_cells(needed_cells(answers, question)),
        chosen=chosen_for(answers, question),
        superseded=[
            Superseded(**dict(then.analysis_or_fault(question)), chosen=chosen_for(then, question))
            for then in answers.before_changes(question)
        ],
        noted=[note for record in cells for note in cell_notes(record)],
        original=original_of(answers, question, origin.original) if origin.original else None,
        changes=origin.changes,
        posthoc_changes=origin.posthoc_changes,
        earlier=[],
        corrections=corrections_in(events, folder),
    )


def as_public(
    answers: Answers, result: Result, *, private: bool, uncommitted: bool = False
) -> Result:
    plan = answers.variant.pinned_plan.plan
    found = public_result(result, plan, private=private, uncommitted=uncommitted)
    return with_earlier(answers, found, answers.registration.events)


def with_earlier(answers: Answers, result: Result, events: Sequence[Event]) -> Result:
    """Add the results that this one replaced, as far as these events know of them."""
    folder = answers.folder(result.question)
    earlier = earlier_results(answers.checkout, events, folder, result, result.standing)
    if result.private:
        earlier = [public_earlier(each, result) for each in earlier]
    return result.model_copy(update={"earlier": earlier})


def original_of(answers: Answers, question: str, version: int) -> Original | None:
    """Recomputed under the earlier plan or, if its inputs were replaced, as last written."""
    earlier = answers.registration.pinned_plan(version)
    # Late data may have been pinned only after the amendment.
    earlier = replace(earlier, pins=answers.variant.pinned_plan.pins | earlier.pins)
    variant = Variant(REGISTERED, earlier)
    then = Answers(
        answers.checkout,
        answers.registration,
        variant,
        answers.may_run_code,
        repeated=answers.repeated,
        own_answers=answers.own_answers,
    )
    tag = tag_name(version)
    tags = {lock.tag.id for lock in answers.registration.locks[:version]}
    folder, events = answers.folder(question), answers.registration.events
    path = f"{folder}/result.json"
    written = [e for e in of_type(events, Wrote) if e.tag_id in tags and path in e.files]
    if not then.unavailable(question):
        # The amendment may be what mended a fault.
        analysis = then.analysis_or_fault(question)
        if not written:  # a verdict that was given after stopping short stays in view
            analysis = unless_short(then, question, analysis)
        return Original(**dict(analysis), tag=tag)
    for event in reversed(written):
        for content in answers.checkout.archive.find({path: event.files[path]}).values():
            stored = parsed(content, folder)
            return Original(**{key: getattr(stored, key) for key in Analysis.model_fields}, tag=tag)
    # Later arrivals change nothing, so it stays as it was found on the pinned data.
    content = stored_content(answers.checkout, events, folder) if answers.grown(question) else None
    kept = parsed(content, folder).original if content else None
    return kept if kept and kept.tag == tag else None


def chosen_for(answers: Answers, question: str) -> dict[str, dict]:
    return chosen_by(answers.variant.pinned_plan.plan, answers.cells(question))


def cell_notes(record: CellRecord) -> Iterator[CellNote]:
    for flag, what in record.attempt.flags.items() if record.state == "complete" else ():
        yield note(record, flag, what)
    for attempt, event in record.set_aside:
        if isinstance(attempt, Failed) and isinstance(event, Retried):
            yield note(record, "retried", f"It failed: {attempt.reason} Retried: {event.reason}")


def result_json(result: Result) -> dict:
    """The keys that a reader looks for first come first."""
    dumped = result.model_dump(mode="json")
    if not result.part_standings:
        del dumped["part_standings"]
    return {key: dumped[key] for key in ["format", "question", "tag", "standing"]} | dumped


def result_bytes(result: Result) -> bytes:
    return json.dumps(result_json(result), indent=1, ensure_ascii=False).encode() + b"\n"
