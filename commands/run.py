"""`prereg run`: run the missing cells that the questions need, then decide."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..guard.attempts import TO_RUN
from ..guard.layout import REGISTERED, arm_name, results_folder
from ..guard.pins import inputs_of, late_paths, pin_digest
from ..guard.recording import Recorder, recording
from ..guard.registration import Edition, Registration
from ..guard.study import Study
from ..report.text import print_json, say, warn
from ..spec.depends import experiments_for
from ..spec.errors import BadInput, Incomplete
from ..spec.result import Result
from . import arms
from .answers import Answers, Arm, result_json
from .common import Opened, chosen_questions, open_for_writing
from .inputs import detect_dialects, pins_now, require_at_hand, setup_for
from .measuring import Compute, measure
from .outputs import answer
from .versions import environment

NOT_PINNED_YET = (
    "The file is not pinned yet, so saving it anew keeps the result `registered`. An addendum "
    "that changes how it is read comes after the data, and so stands as `amended_after_results`."
)


@dataclass(frozen=True)
class Request:
    questions: Sequence[str]  # none: all
    compute: Compute = field(default_factory=Compute)
    config: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    posthoc: str | None = None
    reason: str | None = None
    pilot: bool = False


def main(arguments: Namespace) -> int:
    if bool(arguments.questions) == arguments.all:
        raise BadInput("Name the questions to run, as in `prereg run RQ2`, or give --all.")
    request = Request(
        arguments.questions,
        Compute(arguments.workers, arguments.scheduler),
        arguments.config,
        arms.parse_settings(arguments.set, "--set"),
        arguments.posthoc,
        arguments.reason,
        arguments.pilot,
    )
    results, waiting = run(request)
    if arguments.json:
        documents = [result_json(result) for result in results]
        print_json(documents[0] if len(arguments.questions) == 1 else documents)
    else:
        from ..report.terminal import show_result

        for result in results:
            show_result(result)
            folder = results_folder(arm_name(result.standing, result.label), result.question)
            say(f"Report: {folder}/report.html\n")
    if advice := what_is_missing(results):
        warn(advice)
    return Incomplete.exit_code if waiting or advice else 0


def run(request: Request, folder: Study | None = None) -> tuple[list[Result], list[str]]:
    """The results, and the questions that wait for their data."""
    with open_for_writing(folder) as opened:
        study = opened.registration()
        arm, questions = choose(opened, study, request)
        plan = arm.edition.plan
        names = [name for question in questions for name in experiments_for(plan, question)]
        request.compute.check(plan, names, registered=arm.name == REGISTERED)
        opened.restore()
        with recording(opened.study, opened.evidence, "run", **opening(request, arm)) as recorder:
            study.events = recorder.events
            if arm.name == REGISTERED:
                arm = pinned_at_first_use(opened, study, recorder, questions)
            waiting = waiting_questions(arm.edition, questions, bool(request.questions))
            questions = [question for question in questions if question not in waiting]
            run_cells(Answers(opened, study, arm), recorder, questions, request.compute)
            answers = Answers(opened, study, arm)
            return [answer(answers, recorder, question) for question in questions], waiting


def opening(request: Request, arm: Arm) -> dict[str, Any]:
    """What the ledger says of the run as a whole."""
    plan, pins = arm.edition.plan, arm.edition.pins
    return {
        "libraries": environment(plan),
        "used": {path: pin_digest(pin) for path, pin in pins.items()},
        "label": request.posthoc,
        "reason": request.reason,
    }


def choose(opened: Opened, study: Registration, request: Request) -> tuple[Arm, list[str]]:
    if request.posthoc is not None and request.pilot:
        raise BadInput("A run is a pilot or a post-hoc arm, not both.")
    if request.posthoc is None and not request.pilot:
        if request.reason is not None:
            raise BadInput("--reason goes with --posthoc LABEL.")
        arm = arms.registered_arm(opened, study, request.config, request.settings)
        return arm, chosen_questions(arm.edition.plan, request.questions)
    # Any plan may run under such a label, but the record that it joins must be sound.
    opened.refuse("run", unless=lambda finding: finding.topic in ("plan", "pin"))
    edition = arms.working_edition(opened, request.config, request.settings, request.questions)
    questions = chosen_questions(edition.plan, request.questions)
    if request.posthoc is not None:
        return arms.posthoc_arm(opened, study, edition, request.posthoc, request.reason), questions
    if not request.questions:
        questions = arms.unlocked_questions(study, edition.plan) or questions
    return arms.pilot_arm(study, edition, questions), questions


def pinned_at_first_use(
    opened: Opened, study: Registration, recorder: Recorder, questions: Sequence[str]
) -> Arm:
    """A file is pinned only once it can be analysed, so half-collected data never are."""
    edition = study.edition()
    plan = edition.plan
    needed = {path for question in questions for path in inputs_of(plan, question)}
    if pins := pins_now(opened, plan, sorted({*needed, *plan.locks} - edition.pins.keys())):
        from ..engine.design import review

        dialects = detect_dialects(opened.study.root, plan, pins)
        with setup_for(
            opened, Edition(plan, edition.pins | pins), study.dialects() | dialects
        ) as setup:
            try:
                review(setup, [q for q in questions if inputs_of(plan, q) & pins.keys()])
            except BadInput as error:
                raise BadInput(f"{error}\n{NOT_PINNED_YET}") from error
        recorder.log("pinned", pins=pins, dialects=dialects)
        warn(f"Pinned at first use: {', '.join(pins)}")
    return Arm(REGISTERED, study.edition())


def waiting_questions(edition: Edition, questions: Sequence[str], were_named: bool) -> list[str]:
    waiting = []
    for question in questions:
        if paths := sorted(
            (inputs_of(edition.plan, question) & late_paths(edition.plan)) - edition.pins.keys()
        ):
            message = f"{question} waits for {paths[0]}. Put the file there when it is complete."
            if were_named:
                raise BadInput(message)
            warn(message)
            waiting.append(question)
    return waiting


def run_cells(
    answers: Answers, recorder: Recorder, questions: Sequence[str], compute: Compute
) -> None:
    opened, study, arm = answers.opened, answers.study, answers.arm
    cells = {r.cell.key: r for q in questions for r in answers.cells(q) if r.state in TO_RUN}
    if not cells:
        return
    records = list(cells.values())
    require_at_hand(opened, arm.edition, sorted({p for r in records for p in [*r.data, *r.code]}))
    with setup_for(opened, arm.edition, study.dialects()) as setup:
        # A plan that has not been through `lock` has not been searched for what would fail.
        if arm.name != REGISTERED or not all(lock.record_blob for lock in study.locks):
            from ..engine.design import review

            review(
                setup, [q for q in questions if any(r.state in TO_RUN for r in answers.cells(q))]
            )
        measure(opened, recorder, setup, arm.name, records, compute)


def what_is_missing(results: Sequence[Result]) -> str | None:
    advice: dict[str, dict[str, None]] = {}
    for result in results:
        is_locked = arm_name(result.standing, result.label) == REGISTERED
        for note in result.missing:
            if note.state == "failed" and is_locked:
                what = 'failed. They run again only after `prereg retry --reason "..."`.'
            elif note.state == "conflicting":
                what = "have attempts that differ. `prereg status` names them."
            elif note.state != "dropped":
                what = "failed or are missing. The same command runs them again."
            else:
                continue
            advice.setdefault(what, {})[note.experiment] = None
    return (
        "\n".join(f"Cells of {', '.join(names)} {what}" for what, names in advice.items()) or None
    )
