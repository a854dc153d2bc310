"""`prereg report`: write the reports and the study's index from what is measured. No cell runs."""

from argparse import Namespace

from ..guard.layout import RESULTS
from ..guard.milestones import entries, milestones
from ..guard.recording import recording
from ..report.index import index_files
from ..report.text import say, warn
from .answers import registered_answers
from .common import chosen_questions, open_for_writing
from .outputs import answer
from .stored import parsed, result_folders, stored_content


def main(arguments: Namespace) -> int:
    with open_for_writing() as opened:
        opened.refuse("report")
        opened.require_lock("report")
        opened.restore()
        answers = registered_answers(opened)
        plan = answers.arm.edition.plan
        asked = chosen_questions(plan, arguments.questions)
        measured = [q for q in chosen_questions(plan, []) if any(r.live for r in answers.cells(q))]
        for question in (q for q in asked if q not in measured):
            warn(f"{question} has no measurement yet: `prereg run {question}`.")
        with recording(opened.study, opened.evidence, "report") as recorder:
            # The index shows them all, so all are brought up to date.
            results = [answer(answers, recorder, question) for question in measured]
            for folder in result_folders(recorder.events):
                if folder.count("/") > 1 and (
                    content := stored_content(opened, recorder.events, folder)
                ):
                    results.append(parsed(content, folder))
            timeline = milestones(answers.study, plan.experiments)
            recorder.write(
                RESULTS, index_files(plan, results, timeline, [*entries(opened.evidence.ledger)])
            )
    for folder in (answers.folder(question) for question in asked if question in measured):
        say(f"{folder}/report.html")
    say(f"{RESULTS}/index.html")
    return 0
