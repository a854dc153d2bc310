"""A question's files under results/: written when what goes into them has changed."""

from ..guard.files import content_digest
from ..guard.journal import Journal
from ..guard.milestones import milestones
from ..guard.pins import inputs_of
from ..guard.recording import Recorder, last_written
from ..spec.depends import code_for, definition, experiments_for
from ..spec.errors import BadInput
from ..spec.result import Result
from .answers import Answers, cell_notes, result_bytes
from .inputs import files_of, require_at_hand, require_untouched
from .versions import own_version


def answer(answers: Answers, recorder: Recorder, question: str) -> Result:
    inputs = inputs_digest(answers, question)
    # The study's own code may have failed for a cause that has gone, such as a missing library.
    has_code = code_for(answers.arm.edition.plan, question)
    if not has_code and (stored := still_current(answers, recorder, question, inputs)):
        return stored
    from ..report.files import question_files

    edition = answers.arm.edition
    require_available(answers, question)
    result = answers.result(question)
    timeline = milestones(answers.study, experiments_for(edition.plan, question))
    files = question_files(result, edition.plan, answers.rows(question), timeline)
    read = {path: edition.pins.get(path, {}) for path in inputs_of(edition.plan, question)}
    require_untouched(answers.opened, files_of(read), "No result was written.")
    recorder.write(answers.folder(question), files | {"result.json": result_bytes(result)}, inputs)
    return result


def require_available(answers: Answers, question: str) -> None:
    absent = answers.unavailable(question)
    edition = answers.arm.edition
    require_at_hand(answers.opened, edition, [path for path in absent if path in edition.pins])
    if absent:
        raise BadInput(
            f"{absent[0]} is in the ledger but not in this clone, and a complete cell never runs "
            "again. Get the measurements from whoever ran them, or use `prereg invalidate`."
        )


def inputs_digest(answers: Answers, question: str) -> str:
    plan, pins = answers.arm.edition.plan, answers.arm.edition.pins
    cells = [
        (r.cell.key, r.state, r.reason, [a["files"] for a in r.live[:1]], [*cell_notes(r)])
        for r in answers.cells(question)
    ]
    inputs = [
        own_version(),
        definition(plan, question),
        plan.versions,
        [pins.get(path) for path in sorted(inputs_of(plan, question))],
        cells,
        answers.provenance(question),
        milestones(answers.study, experiments_for(plan, question)),
    ]
    return content_digest(ascii(inputs).encode())


def still_current(
    answers: Answers, recorder: Recorder, question: str, inputs: str
) -> Result | None:
    """Only a result that this repository computed itself is taken on trust."""
    folder, opened = answers.folder(question), answers.opened
    match last_written(recorder.events, folder):
        case [event] if event.get("inputs") == inputs:
            files = event["files"]
            content = Journal(opened.study).kept(files[f"{folder}/result.json"])
            if content and all(opened.reader.digest(path) == files[path] for path in files):
                return Result.model_validate_json(content)
    return None
