"""`prereg status`: where the study stands, and the next step. It runs and writes nothing."""

from argparse import Namespace
from collections import Counter
from typing import Any

from ..guard.attempts import ID_LENGTH, TO_RUN, CellRecord
from ..guard.checking import require_study
from ..guard.layout import LEDGER, RESULTS, plan_file
from ..guard.recording import last_written
from ..guard.rules import exit_code, judge_all
from ..report.status import status_lines, verdict_counts
from ..report.text import print_json, say
from .answers import Answers, registered_answers
from .common import Opened, open_study
from .outputs import inputs_digest
from .stored import parsed, stored_content


def main(arguments: Namespace) -> int:
    status = status_of(open_study())
    if arguments.json:
        print_json(status)
    else:
        say("\n".join(status_lines(status)))
    return 0


def status_of(opened: Opened) -> dict[str, Any]:
    evidence, findings = opened.evidence, judge_all(opened.evidence)
    if not exit_code(findings):
        require_study(opened.study, evidence)
    draft = plan_file(len(evidence.held) + 1)
    status = {
        "tag": evidence.held[-1].name if evidence.held else None,
        "draft": draft if draft in evidence.plan_files() else None,
        "on_plan": not any(finding.code for finding in findings if finding.topic != "draft"),
        "findings": [finding.public() for finding in findings],
        "experiments": {},
        "questions": {},
    }
    if evidence.held and not any(finding.code for finding in findings if finding.topic == "tag"):
        answers = registered_answers(opened)
        plan = answers.arm.edition.plan
        status["experiments"] = {
            name: cell_counts(answers.cells_of(name)) for name in plan.experiments
        }
        status["questions"] = {name: question_status(answers, name) for name in plan.questions}
    return status | {"next": next_step(opened, status)}


def cell_counts(records: list[CellRecord]) -> dict[str, Any]:
    stuck = [record for record in records if record.state in ("failed", "conflicting")]
    return {
        "cells": dict(Counter(record.state for record in records)),
        "stuck": [
            {
                "cell": str(record.cell),
                "state": record.state,
                "reason": record.reason,
                "attempts": [attempt["id"][:ID_LENGTH] for attempt in record.live],
            }
            for record in stuck
        ],
    }


def question_status(answers: Answers, name: str) -> dict[str, Any]:
    question = answers.arm.edition.plan.questions[name]
    if not question.is_defined:
        return {
            "state": f"announced for {plan_file(question.defined_in or 0)}",
            "standing": None,
            "verdicts": {},
        }
    status = {"state": "not run", "standing": answers.provenance(name).standing, "verdicts": {}}
    folder, events = answers.folder(name), list(answers.study.events)
    if content := stored_content(answers.opened, events, folder):
        inputs = inputs_digest(answers, name)
        if not any(event.get("inputs") == inputs for event in last_written(events, folder)):
            return status | {"state": "out of date"}
        result = parsed(content, folder)
        waits = any(note.state in TO_RUN for note in result.missing)
        return status | {
            "state": "incomplete" if waits else "answered",
            "verdicts": verdict_counts(result),
        }
    return status


def next_step(opened: Opened, status: dict[str, Any]) -> str:
    stuck = [cell for counts in status["experiments"].values() for cell in counts["stuck"]]
    states = {name: question["state"] for name, question in status["questions"].items()}
    to_run = [name for name in states if states[name] in ("not run", "out of date", "incomplete")]
    announced = [name for name in states if states[name].startswith("announced")]
    uncommitted = opened.study.git.records("status", "--porcelain", paths=[RESULTS])
    steps = [
        (any(finding["code"] for finding in status["findings"]), "Mend what is marked above."),
        (opened.evidence.held != opened.evidence.locks, "Switch to a branch that holds the lock."),
        (status["draft"], "`prereg plan` shows the draft's flaws, and `prereg lock` locks it."),
        (any(cell["state"] == "failed" for cell in stuck), '`prereg retry --reason "..."`'),
        (stuck, '`prereg invalidate --attempt ID --reason "..."`'),
        (any(f["subject"] == LEDGER for f in status["findings"]), "`prereg run --all`"),
        (to_run, f"`prereg run {' '.join(to_run)}`"),
        (uncommitted, f"Commit {RESULTS}/."),
        (announced, f"`prereg addendum --for {next(iter(announced), '')}`"),
        (True, "`prereg report`, and push the commits and tags."),
    ]
    return next(step for applies, step in steps if applies)
