"""What `run` does about data that are blind."""

from collections.abc import Sequence

from ...guard.recording import Recorder
from ..blinding.opening import blind_setup, log_blind_meetings
from ..blinding.review import blind_answers, blind_entries_of
from ..results.answers import Answers
from ..results.outputs import answer
from .request import Ran, Request


def note_blind_data(answers: Answers, recorder: Recorder, questions: Sequence[str]) -> None:
    entries = blind_entries_of(answers.checkout, answers.registration, *questions)
    if entries:
        log_blind_meetings(answers.checkout, answers.registration, recorder, entries)


def review_blind(
    answers: Answers, recorder: Recorder, questions: Sequence[str], request: Request
) -> Ran:
    """Answer the questions on shuffled data. Of `--all`, those that read blind data."""
    checkout, registration = answers.checkout, answers.registration
    ran = Ran(answers.variant.pinned_plan.plan)
    if not request.questions:
        questions = [
            q for q in questions if blind_entries_of(checkout, registration, q)
        ] or questions
    with blind_setup(checkout, registration, is_review=True) as setup:
        shuffled = blind_answers(checkout, registration, setup)
        for question in questions:
            with ran.apart(question):
                shuffled.prepare(recorder, question)
                ran.results.append(answer(shuffled, recorder, question))
    return ran
