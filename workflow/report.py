"""Writing the reports and the study's index from what is measured. No cell runs."""

from collections.abc import Sequence
from typing import NamedTuple

from ..guard.recording import recording
from ..guard.standing.timeline import entries, milestones
from ..guard.study import Study
from ..report.pages.index import index_files
from ..report.paper.keys import flat, study_keys
from ..spec.errors import BadInput
from ..spec.layout import RESULTS
from .checkout import Observer, chosen_questions
from .results.answers import registered_answers
from .results.merging import open_settling
from .results.outputs import answer
from .results.paper.files import write_paper
from .results.stored import parsed, result_folders, stored_content
from .stages.advancing import with_picks


class Reported(NamedTuple):
    pages: list[str]  # those that were asked for, and the index
    keys: dict[str, str]  # what a manuscript can cite of those questions


def write_reports(study: Study, names: Sequence[str], observer: Observer) -> Reported:
    with open_settling(study, observer) as checkout:
        checkout.require_sound("report")
        checkout.restore()
        answers = registered_answers(checkout)
        plan = answers.variant.pinned_plan.plan
        asked = chosen_questions(plan, names)
        measured = [q for q in chosen_questions(plan, []) if any(r.live for r in answers.cells(q))]
        for question in (q for q in asked if q not in measured):
            observer.notice(f"{question} has no measurement yet: `prereg run {question}`.")
        with recording(checkout.study, checkout.evidence, "report") as recorder:
            # The index shows them all, so all are brought up to date.
            answers.registration.events, results, faults = recorder.events, [], []
            for question in measured:
                try:
                    answers = with_picks(answers, recorder, question)
                    results.append(answer(answers, recorder, question))
                except BadInput as error:
                    faults.append(f"{question} has no report. {error}")
            for folder in result_folders(recorder.events):
                if folder.count("/") > 1 and (
                    content := stored_content(checkout, recorder.events, folder)
                ):
                    results.append(parsed(content, folder))
            timeline = milestones(answers.registration, plan.experiments)
            recorder.write(
                RESULTS, index_files(plan, results, timeline, [*entries(checkout.evidence.ledger)])
            )
            cited = write_paper(checkout, answers.registration, recorder).results
    if faults:
        raise BadInput("\n".join([*faults, "The other reports and the index are written."]))
    pages = [
        f"{answers.folder(question)}/report.html" for question in asked if question in measured
    ]
    keys = study_keys([result for result in cited if not names or result.question in asked])
    return Reported([*pages, f"{RESULTS}/index.html"], dict(flat(keys)))
