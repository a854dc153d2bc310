"""A question's files under results/: written when what goes into them has changed."""

from collections.abc import Callable, Collection

from ...guard.files import content_digest
from ...guard.ledger.events import Drew, of_type
from ...guard.ledger.journal import Journal
from ...guard.ledger.reading import last_written
from ...guard.locks.pins import inputs_of
from ...guard.recording import Recorder
from ...guard.standing.timeline import milestones
from ...report.redaction import own_errors
from ...report.tables import all_verdicts
from ...spec.compiled.depends import code_for, definition, experiments_for
from ...spec.compiled.names import context_of
from ...spec.errors import BadInput, Refused
from ...spec.layout import BLIND, REGISTERED, in_private
from ...spec.release import own_version
from ...spec.results.analysis import Analysis
from ...spec.results.result import Result
from ...spec.stored import brief
from ..collection import WAY_BACK
from ..inputs import files_of, require_at_hand, require_untouched
from .answers import Answers
from .assembly import as_public, cell_notes, result_bytes, result_of
from .corrections import correction_of, moved_numbers
from .stored import corrections_in, parsed, require_not_newer, stored_content


def answer(answers: Answers, recorder: Recorder, question: str) -> Result:
    require_not_newer(recorder.events, answers.folder(question))
    require_same_people(answers, question)
    inputs = inputs_digest(answers, question)
    # The study's own code may have failed for a cause that has gone, such as a missing library.
    has_code = code_for(answers.variant.pinned_plan.plan, question)
    is_blind = answers.variant.name == BLIND  # its data have no pin that would tell of a change
    if not (has_code or is_blind) and (
        stored := still_current(answers, recorder, question, inputs)
    ):
        return stored
    from ...report.pages.files import question_files

    pinned_plan = answers.variant.pinned_plan
    require_available(answers, question)
    answers.own_answers.begin()
    table = []  # the rows that were analysed, so that a plot need not prepare them again
    whole = result_of(
        answers, question, corrected_analysis(answers, recorder, question, table.append)
    )
    is_private, is_uncommitted = answers.is_private(question), answers.is_uncommitted(question)
    result = as_public(answers, whole, private=is_private, uncommitted=is_uncommitted)
    timeline = milestones(answers.registration, experiments_for(pinned_plan.plan, question))
    files = question_files(result, pinned_plan.plan, answers.rows, timeline, *table)
    read = {path: pinned_plan.pins.get(path, {}) for path in inputs_of(pinned_plan.plan, question)}
    read |= {path: pinned_plan.pins[path] for path in answers.own_paths(question)}
    require_untouched(answers.checkout, files_of(answers.checkout, read), "No result was written.")
    if answers.own_answers.unrecorded():
        require_same_numbers(answers, question, result)
        answers.own_answers.record(recorder, answers.folder(question))
    files["result.json"] = result_bytes(result)
    for error in own_errors(whole):
        answers.checkout.observer.notice(error)
    if result.hides_rows:
        folder = in_private(answers.folder(question))
        page = question_files(whole, pinned_plan.plan, answers.rows, timeline, *table)[
            "report.html"
        ]
        for name, content in ("result.json", result_bytes(whole)), ("report.html", page):
            answers.checkout.archive.write(f"{folder}/{name}", content)
    recorder.write(
        answers.folder(question),
        files,
        inputs,
        standing=result.standing,
        verdicts=all_verdicts(result),
    )
    return result


def corrected_analysis(
    answers: Answers, recorder: Recorder, question: str, keep: Callable
) -> Analysis:
    """A result of an earlier release gives way, on record, even where this one can give none."""
    if correction := correction_of(answers, question):
        recorder.log(correction)
    folder = answers.folder(question)
    if corrections_in(recorder.events, folder):
        return answers.analysis_or_fault(question)
    if not last_written(recorder.events, folder):
        answers.require_reviewed(question)
    return answers.analysis(question, keep)


def require_same_numbers(answers: Answers, question: str, result: Result) -> None:
    """Refuse to replace a registered number by one that own code has drawn anew.

    It is called again where its answers are private and not here, or a file under `locks` changed.
    """
    events, folder = answers.registration.events, answers.folder(question)
    content = stored_content(answers.checkout, events, folder)
    if content is None or result.standing != REGISTERED or not of_type(events, Drew):
        return
    stored = parsed(content, folder)
    if stored.standing != REGISTERED or stored.missing or stored.release != own_version():
        return
    if stored.tag != result.tag:  # an addendum may have changed a part, at that part's cost
        stored = stored.model_copy(update={"parts": {}})
    moved = moved_numbers(answers, question, stored, result)
    if moved:
        raise Refused(
            f"The own code of {question} had to be called again, and {moved[0]} is not what is on "
            f"record. Nothing was written. If its data are private, get {in_private(folder)} from "
            "whoever ran it. Otherwise log the change with `prereg deviate`."
        )


def require_same_people(answers: Answers, question: str) -> None:
    for why in answers.changed_people(question):
        raise Refused(why)


def require_served(answers: Answers, question: str, paths: Collection[str]) -> None:
    """Refuse data that have grown since their pin, unless that changes nothing of the question."""
    require_same_people(answers, question)
    for path in answers.later.pins:
        if path in paths and path not in answers.grown(question):
            raise BadInput(
                f"{question} needs {path} as it was pinned, before more people came. {WAY_BACK}"
            )


def require_available(answers: Answers, question: str) -> None:
    require_served(answers, question, answers.tables(question))
    absent = answers.unavailable(question)
    pinned_plan = answers.variant.pinned_plan
    require_at_hand(
        answers.checkout, pinned_plan, [path for path in absent if path in pinned_plan.pins]
    )
    if absent:
        raise BadInput(
            f"{absent[0]} is in the ledger but not in this clone, and a complete cell never runs "
            "again. Get the measurements from whoever ran them, or use `prereg invalidate`."
        )


def inputs_digest(answers: Answers, question: str, version: int | None = None) -> str:
    """With `version`, later locks count only by what they change of the question."""
    plan, pins = answers.variant.pinned_plan.plan, answers.variant.pinned_plan.pins
    cells = [
        (r.cell.key, r.state, r.reason, [a.files for a in r.live[:1]], [*cell_notes(r)])
        for r in answers.cells(question)
    ]
    inputs = [
        own_version(),
        answers.is_private(question),
        definition(plan, question),
        brief(plan.versions[:version], "versions"),
        [pins.get(path) for path in sorted(inputs_of(plan, question))],
        cells,
        answers.provenance(question),
        milestones(answers.registration, experiments_for(plan, question))[:version],
    ]
    if answers.variant.name != REGISTERED:  # no new version tells of a change in its wording
        contexts = context_of(plan, question).with_parts()
        inputs += [plan.meanings, [each.question.key_figures for each in contexts]]
    return content_digest(ascii(inputs).encode())


def still_current(
    answers: Answers, recorder: Recorder, question: str, inputs: str
) -> Result | None:
    """Only a result that this repository computed itself is taken on trust."""
    folder, checkout = answers.folder(question), answers.checkout
    match last_written(recorder.events, folder):
        case [event] if event.inputs == inputs:
            files = event.files
            content = Journal(checkout.study).kept(files[f"{folder}/result.json"])
            if content and all(checkout.hasher.digest(path) == files[path] for path in files):
                stored = Result.model_validate_json(content)
                # Once the data are committed, their rows may join the report.
                is_due = stored.uncommitted and not answers.is_uncommitted(question)
                return None if is_due else stored
    return None
