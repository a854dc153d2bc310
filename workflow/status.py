"""Where the study stands, and the next step. It runs nothing, and adds nothing to the record."""

from collections import Counter
from typing import Any, TypedDict

from ..guard.check.full_check import require_study
from ..guard.check.rules import exit_code, judge_all
from ..guard.check.rules.finding import Finding
from ..guard.ledger.events import Failed, of_type
from ..guard.ledger.publish import Archive
from ..guard.ledger.reading import last_written
from ..guard.locks.decisions import decision_states, due_decisions
from ..guard.locks.pins import inputs_of
from ..guard.locks.privacy import loose_data
from ..guard.standing.cells.attempts import ID_LENGTH, TO_RUN, CellRecord
from ..guard.study import Study
from ..report.wording.legend import known_at_locks
from ..report.wording.remarks import flawed_flags, verdict_counts
from ..spec.compiled.depends import experiments_for
from ..spec.layout import BLIND, LEDGER, RESULTS, plan_file
from ..spec.plan.plan import Plan
from .blinding.counting import blind_counts, stop_in_words, stopped_at
from .checkout import Checkout, chosen_questions, open_study
from .collection import TO_STOP, head_counts, holding_up, was_unblinded
from .remembered import remember_count
from .results.answers import Answers, registered_answers
from .results.outputs import inputs_digest
from .results.stored import parsed, stored_content
from .running.attempt_events import whole_reason
from .running.live import Progress, is_running, read_progress

REVIEW = "`prereg run --all --blind` reviews the data, and `prereg unblind` ends the review."
UNCOUNTED = "its data cannot be counted; `prereg run --all` says why"
GATED = "behind a shut gate"
COLLECTING = "collecting"


class Status(TypedDict):
    tag: str | None
    draft: str | None
    decisions: dict[str, str]
    on_plan: bool
    findings: list[dict[str, Any]]
    experiments: dict[str, dict[str, Any]]
    questions: dict[str, dict[str, Any]]
    samples: dict[str, dict[str, Any]]  # those with a `size` whose data are not pinned yet
    known_at_lock: dict[str, str]  # by tag
    loose_data: dict[str, bool]  # pinned, and neither committed nor ignored -> is it private
    running: dict[str, Any] | None  # in another terminal
    next: str


def status_of(study: Study) -> Status:
    was_running = is_running(study)
    checkout = open_study(study)
    findings = judge_all(checkout.evidence)
    if exit_code(findings) and (was_running or is_running(study)):
        # The run may have written a result between our reading of the ledger and of that file.
        checkout = open_study(study)
        findings = judge_all(checkout.evidence)
    evidence, running = checkout.evidence, running_status(study)
    if running or was_running:  # it publishes its record when it ends
        findings = [finding for finding in findings if finding.code or finding.subject != LEDGER]
    if not exit_code(findings):
        require_study(checkout.study, evidence)
    draft = plan_file(len(evidence.in_force) + 1)
    status: Status = {
        "tag": evidence.in_force[-1].name if evidence.in_force else None,
        "draft": draft if draft in evidence.plan_files() else None,
        "decisions": decision_states(evidence.plan_files(), evidence.in_force),
        "on_plan": not any(finding.code for finding in findings if finding.topic != "draft"),
        "findings": [finding.public() for finding in findings],
        "experiments": {},
        "questions": {},
        "samples": {},
        "known_at_lock": {},
        "loose_data": {},
        "running": running,
        "next": "",
    }
    announced = []
    if evidence.in_force and not any(
        finding.code for finding in findings if finding.topic == "tag"
    ):
        answers = registered_answers(checkout)
        plan = answers.variant.pinned_plan.plan
        status["questions"] = {name: question_status(answers, name) for name in plan.questions}
        note_collection(answers, status)
        announced = [name for name, question in plan.questions.items() if not question.is_defined]
        status["known_at_lock"] = known_at_locks(plan, status["tag"])
        status["loose_data"] = loose_data(checkout.study, plan, answers.variant.pinned_plan.pins)
        settled = settled_experiments(plan, status["questions"])
        status["experiments"] = {
            name: cell_counts(checkout.archive, answers.cells_of(name), is_settled=name in settled)
            for name in plan.experiments
        }
    status["next"] = next_step(checkout, status, announced)
    return status


def note_collection(answers: Answers, status: Status) -> None:
    """Say how far the samples with a `size` are, and whether those who were analysed changed."""
    registration = answers.registration
    blind = blind_counts(answers.checkout, registration)
    in_sight = head_counts(answers.checkout, registration)
    for each in filter(None, in_sight.values()):
        remember_count(answers.checkout, registration, each.sample)
    counts = list(filter(None, (in_sight | blind).values()))
    status["samples"] = {each.sample: each._asdict() | {"said": str(each)} for each in counts}
    for sample in (name for name, count in (in_sight | blind).items() if count is None):
        status["samples"][sample] = {"sample": sample, "people": None, "said": UNCOUNTED}
    stops = {sample: stopped_at(registration, sample) for sample in blind}
    for sample in filter(stops.get, stops):
        status["samples"][sample]["said"] += f"; {stop_in_words(stops[sample])}"
    short = [each for each in counts if each.people < each.size and not stops.get(each.sample)]
    for each in short:
        if was_unblinded(registration, each.sample):
            status["samples"][each.sample]["said"] += f". {TO_STOP}"
    for name in chosen_questions(registration.plan(), []):
        if holding_up(registration, short, name):
            status["questions"][name]["state"] = COLLECTING
    findings = [each for each in status["findings"] if each["subject"] not in answers.later.pins]
    findings += [each for each in status["findings"] if each["code"] and each not in findings]
    for path, why in answers.later.changed.items():
        findings.append(Finding("pin", path, why, "").public())
        status["on_plan"] = False
    status["findings"] = findings


def running_status(study: Study) -> dict[str, Any] | None:
    if not is_running(study):
        return None
    progress = read_progress(study) or Progress("", {}, {})
    left = progress.seconds_left()
    return {
        "arm": progress.arm or None,
        "experiments": list(progress.cells),
        "done": sum(progress.done.values()),
        "cells": sum(progress.cells.values()),
        "seconds_left": None if left is None else round(left),
    }


def settled_experiments(plan: Plan, questions: dict[str, dict[str, Any]]) -> set[str]:
    """Those whose questions are all answered, so that only a shut gate can have left cells out."""
    answered, others = set(), set()
    for name in (name for name in questions if plan.questions[name].is_defined):
        group = answered if questions[name]["state"] == "answered" else others
        group.update(experiments_for(plan, name))
    return answered - others


def cell_counts(archive: Archive, records: list[CellRecord], *, is_settled: bool) -> dict[str, Any]:
    states = (GATED if is_settled and r.state in TO_RUN else r.state for r in records)
    stuck = [record for record in records if record.state in ("failed", "conflicting")]
    return {
        "cells": dict(Counter(states)),
        "stuck": [
            {
                "cell": str(record.cell),
                "state": record.state,
                "reason": next(
                    (whole_reason(archive, e) for e in of_type(record.live, Failed)), record.reason
                ),
                "attempts": [attempt.id[:ID_LENGTH] for attempt in record.live],
            }
            for record in stuck
        ],
    }


def question_status(answers: Answers, name: str) -> dict[str, Any]:
    question = answers.variant.pinned_plan.plan.questions[name]
    if not question.is_defined:
        return {
            "state": f"announced for {plan_file(question.defined_in or 0)}",
            "standing": None,
            "verdicts": {},
        }
    origin = answers.provenance(name)
    plan = answers.variant.pinned_plan.plan
    is_blind = bool(answers.checkout.blind() & inputs_of(plan, name))
    status = {
        "state": BLIND if is_blind else "not run",
        "standing": origin.standing,
        "verdicts": {},
    }
    if origin.parts:
        status["part_standings"] = {part: own.standing for part, own in origin.parts.items()}
    folder, events = answers.folder(name), list(answers.registration.events)
    if content := stored_content(answers.checkout, events, folder):
        # An addendum that leaves a question alone leaves its verdict, too.
        versions = range(answers.registration.version, 0, -1)
        written = {event.inputs for event in last_written(events, folder)}
        if not any(inputs_digest(answers, name, version) in written for version in versions):
            return status | {"state": "out of date"}
        result = parsed(content, folder)
        waits = any(note.state in TO_RUN for note in result.missing)
        if flawed_flags(result):
            status["flaws"] = flawed_flags(result)
        return status | {
            "state": "incomplete" if waits else "answered",
            "verdicts": verdict_counts(result),
        }
    return status


def next_step(checkout: Checkout, status: Status, announced: list[str]) -> str:
    stuck = [cell for counts in status["experiments"].values() for cell in counts["stuck"]]
    states = {name: question["state"] for name, question in status["questions"].items()}
    to_run = [name for name in states if states[name] in ("not run", "out of date", "incomplete")]
    due = due_decisions(checkout.evidence.plan_files(), checkout.evidence.in_force)
    uncommitted = checkout.study.git.is_uncommitted(RESULTS)
    steps = [
        (any(finding["code"] for finding in status["findings"]), "Mend what is marked above."),
        (status["running"], "Wait for the run. `prereg logs --follow` shows what it prints."),
        (
            checkout.evidence.in_force != checkout.evidence.locks,
            "Switch to a branch that holds the lock.",
        ),
        (status["draft"], "`prereg plan` shows the draft's flaws, and `prereg lock` locks it."),
        (due, f"`prereg lock` locks {', '.join(due)}."),
        (any(cell["state"] == "failed" for cell in stuck), '`prereg retry --reason "..."`'),
        (stuck, '`prereg invalidate --attempt ID --reason "..."`'),
        (any(f["subject"] == LEDGER for f in status["findings"]), "`prereg run --all`"),
        (BLIND in states.values() and not to_run, REVIEW),
        (to_run, f"`prereg run {' '.join(to_run)}`"),
        (COLLECTING in states.values(), "Go on collecting. `prereg run --all` records the count."),
        (status["loose_data"], f"Commit or ignore the data named above, and commit {RESULTS}/."),
        (uncommitted, f"Commit {RESULTS}/."),
        (announced, f"`prereg addendum --for {next(iter(announced), '')}`"),
        (True, "`prereg report`, and push the commits and tags."),
    ]
    return next(step for applies, step in steps if applies)
