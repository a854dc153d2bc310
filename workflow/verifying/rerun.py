"""Repeating the cells, for `verify --rerun`. Nothing is taken from a cache, or recorded."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from ...engine.data.measurements import columns_in, decode, encode
from ...engine.execution.work import Measured, Setup
from ...guard.files import content_digest
from ...guard.ledger.reading import last_written
from ...guard.standing.cells.attempts import CellRecord
from ...report.tables import all_verdicts
from ...spec.compiled.depends import code_for, experiments_for
from ...spec.errors import BadInput
from ...spec.plan.experiment import Experiment
from ...spec.plan.stages import in_words
from ..checkout import chosen_questions
from ..inputs import not_at_hand, setup_for
from ..results.answers import Answers
from ..results.assembly import as_public, result_of
from ..results.corrections import moved_numbers
from ..results.own_answers import OwnAnswers
from ..results.stored import judged_in, result_folders
from ..running.measuring import Compute, runner
from ..stages.advancing import picks_of
from ..stages.supplying import at_hand, off_the_record, passing_store, sources_of
from .recompute import mismatches


@dataclass
class Rerun:
    repeated: int = 0  # cells that measured the same, or within their tolerance
    remarks: list[str] = field(default_factory=list)  # on the verdicts, picks and artifacts
    problems: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    rows: dict[str, dict] = field(default_factory=dict)  # by the path of the stored measurement


def rerun_cells(answers: Answers, compute: Compute) -> Rerun:
    pinned_plan, checkout, found = answers.variant.pinned_plan, answers.checkout, Rerun()
    records = {r.cell.key: r for r in repeatable(answers, found)}
    compute.check(pinned_plan.plan, [record.cell.experiment for record in records.values()])
    with setup_for(checkout, pinned_plan, answers.registration.dialects()) as setup:
        kept = supplied_from_the_store(setup, records, found)
        run = runner(compute, checkout.observer)
        with (
            passing_store(setup, shared=bool(compute.scheduler)) as trial,
            closing(off_the_record(trial, [*records.values()], run, kept)) as ended,
        ):
            for outcome in (outcome for outcome in ended if outcome.state != "started"):
                if outcome.measured is None:
                    found.problems.append(f"{outcome.cell} did not complete again: {outcome.why()}")
                else:
                    compare(answers, records[outcome.cell.key], outcome.measured, found)
    found.remarks = list(dict.fromkeys(found.remarks))
    found.unchecked = list(dict.fromkeys(found.unchecked))
    judge_again(answers.renewed(), found)
    call_again(answers.renewed(), found)
    return found


def call_again(answers: Answers, found: Rerun) -> None:
    """Repeat the calls of own functions, whose stored answers all else takes as they are."""
    plan, answered = answers.variant.pinned_plan.plan, result_folders(answers.registration.events)
    again = replace(answers, own_answers=OwnAnswers(takes_record=False))
    for question in chosen_questions(plan, []):
        code = code_for(plan, question)
        if not code or answers.folder(question) not in answered or answers.unavailable(question):
            continue
        old, new = answers.analysis_or_fault(question), again.analysis_or_fault(question)
        moved = moved_numbers(answers, question, old, new)
        if moved:
            found.problems.append(
                f"The own code of {question} ({', '.join(code)}) answers otherwise now: "
                f"{moved[0]} is not as on record. It may draw without a seed, or read the clock."
            )


def repeatable(answers: Answers, found: Rerun) -> Iterator[CellRecord]:
    pinned_plan = answers.variant.pinned_plan
    for name in pinned_plan.plan.experiments:
        complete = [r for r in answers.cells_of(name) if r.state == "complete"]
        paths = {path for record in complete for path in [*record.data, *record.code]}
        if absent := not_at_hand(answers.checkout, pinned_plan.pins, paths):
            found.unchecked.append(f"{name} was not repeated: {absent[0]} is not in this checkout.")
        else:
            yield from complete


def supplied_from_the_store(setup: Setup, records: dict[bytes, CellRecord], found: Rerun) -> dict:
    """The artifacts of cells that cannot be repeated. Cells that lack theirs are taken out."""
    sources = {k: r for k, r in sources_of([*records.values()]).items() if k not in records}
    kept = {key: files for key in sources if (files := at_hand(setup, sources[key]))}
    absent = sources.keys() - kept.keys()
    if lacking := [record for record in records.values() if sources_of([record]).keys() & absent]:
        for name in dict.fromkeys(records.pop(r.cell.key).cell.experiment for r in lacking):
            found.unchecked.append(
                f"{name} was not repeated: it needs artifacts that are not here."
            )
        return supplied_from_the_store(setup, records, found)
    return kept


def compare(answers: Answers, record: CellRecord, measured: Measured, found: Rerun) -> None:
    cell, path = record.cell, record.attempt.measurement
    found.rows[path] = decode(content := encode(cell, measured))
    if path in answers.measurements(cell.experiment):
        compare_rows(answers, record, found)
    else:
        compare_digests(answers, record, content, found)
    found.remarks += other_differences(record, measured)


def compare_digests(answers: Answers, record: CellRecord, content: bytes, found: Rerun) -> None:
    """Of a measurement that is not in this checkout, as one made from private data."""
    cell, path = record.cell, record.attempt.measurement
    spec = answers.variant.pinned_plan.plan.experiments[cell.experiment]
    columns = {name for _, name in columns_in(content)}
    if (digest := content_digest(content)) == record.attempt.files[path]:
        answers.repeated[digest] = content
        found.repeated += 1
    elif any(map(spec.allowed_difference, columns)):
        found.unchecked.append(
            f"Cells of {cell.experiment} measure otherwise now. Whether that is within its "
            "`tolerance` takes the stored measurements, which are not in this checkout."
        )
    else:
        found.problems.append(f"{cell} measures otherwise now: the digest on record is another.")


def compare_rows(answers: Answers, record: CellRecord, found: Rerun) -> None:
    cell, path = record.cell, record.attempt.measurement
    stored, fresh = answers.measurements(cell.experiment)[path], found.rows[path]
    spec = answers.variant.pinned_plan.plan.experiments[cell.experiment]
    near = {level: tolerated(spec, stored.get(level, []), rows) for level, rows in fresh.items()}
    if first := next(mismatches(stored, near), None):
        found.problems.append(f"{cell} measures otherwise now: {first}")
    else:
        found.repeated += 1
    if not first and any(mismatches(stored, fresh)):
        found.remarks.append(f"Cells of {cell.experiment} differ, within its `tolerance`.")


def other_differences(record: CellRecord, measured: Measured) -> Iterator[str]:
    cell, attempt = record.cell, record.attempt
    for path in (
        p for p, digest in attempt.artifacts.items() if measured.artifacts.get(p) != digest
    ):
        yield f"The artifact {path} of {cell.experiment} came out with other bytes."
    for name, now in (measured.libraries or {}).items():
        if (then := attempt.libraries.get(name, now)) != now:
            yield f"{cell.experiment} had run on {name} {then}, and now ran on {now}."


def tolerated(spec: Experiment, stored: Sequence[Mapping], fresh: list[dict]) -> list[dict]:
    """The fresh rows, with the stored value wherever it is near enough."""

    def is_near(name: str, old: object, new: object) -> bool:
        if not (isinstance(old, int | float) and isinstance(new, int | float)):
            return False
        return abs(old - new) <= spec.allowed_difference(name) * (1 + 1e-9)

    if len(stored) != len(fresh):
        return fresh
    return [
        {name: old[name] if is_near(name, old.get(name), v) else v for name, v in new.items()}
        for old, new in zip(stored, fresh, strict=True)
    ]


def judge_again(answers: Answers, found: Rerun) -> None:
    """Whether the verdicts and picks hold on the repeated cells."""
    plan = answers.variant.pinned_plan.plan
    stored = {name: answers.measurements(name) for name in plan.experiments}
    fresh = {name: stored[name] | repeated_rows(answers, name, found) for name in stored}
    again, answered = replace(answers, _measured=fresh), result_folders(answers.registration.events)
    for question in chosen_questions(plan, []):
        names = experiments_for(plan, question)
        paths = {path for name in names for path in fresh[name]}
        if again.unavailable(question) or not paths & found.rows.keys():
            continue
        if answers.unavailable(question) and answers.folder(question) not in answered:
            continue
        is_same = all(stored[name] == fresh[name] for name in names)
        if changes := [] if is_same else list(changed_verdicts(answers, again, question)):
            title = f"The verdicts of {question} do not hold on the repeated cells:"
            found.problems.append("\n".join([title, *changes]))
        else:
            some = "" if paths <= found.rows.keys() else ", with the stored ones for the rest"
            found.remarks.append(f"The verdicts of {question} hold on the repeated cells{some}.")
    if stored != fresh:
        found.remarks += [
            f"On the repeated cells, {each}" for each in changed_picks(answers, again)
        ]


def repeated_rows(answers: Answers, experiment: str, found: Rerun) -> dict[str, dict]:
    paths = (r.attempt.measurement for r in answers.cells_of(experiment) if r.state == "complete")
    return {path: found.rows[path] for path in paths if path in found.rows}


def then_and_now(answers: Answers, again: Answers, question: str) -> tuple[dict, dict]:
    """Without the stored rows, the ledger gives the verdicts, as they were made public."""
    now = again.analysis_or_fault(question)
    if not answers.unavailable(question):
        return all_verdicts(answers.analysis_or_fault(question)), all_verdicts(now)
    public = as_public(again, result_of(again, question, now), private=again.is_private(question))
    written = last_written(answers.registration.events, answers.folder(question))
    return judged_in(answers.checkout, written[-1])[1], all_verdicts(public)


def changed_verdicts(answers: Answers, again: Answers, question: str) -> Iterator[str]:
    old, new = then_and_now(answers, again, question)
    for about in (about for about in old | new if old.get(about) != new.get(about)):
        yield f"{about}: {old.get(about, 'none')} on record, {new.get(about, 'none')} now"


def changed_picks(answers: Answers, again: Answers) -> Iterator[str]:
    """The picks on record that `again` does not make."""
    for name in answers.variant.pinned_plan.plan.experiments:
        for handover in answers.handovers_of(name):
            if not handover.choice or again.unavailable(handover.question):
                continue
            if not again.may_run_code and code_for(handover.plan, handover.question):
                continue
            try:
                now = "; ".join(in_words(pick["by"]) for pick in picks_of(again, handover))
            except BadInput:
                now = "nothing"
            if now != (then := "; ".join(in_words(pick["by"]) for pick in handover.choice.picks)):
                yield f"{handover.question} picks {now} for {name}, and the record has {then}."
