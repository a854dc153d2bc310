"""Running the missing cells that some questions need, then deciding them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...guard.ledger.events import Failed, Pinned, of_type
from ...guard.locks.pins import inputs_of, paths_behind, pin_digest
from ...guard.recording import Recorder, recording
from ...guard.standing.registration import Registration
from ...guard.study import Study
from ...spec.compiled.depends import experiments_for
from ...spec.errors import BadInput, Incomplete, PreregError
from ...spec.layout import REGISTERED
from ...spec.plan.plan import Plan
from ..blinding.counting import log_blind_count, stop_in_words, stopped_at
from ..checkout import Checkout, Observer
from ..collection import (
    TO_STOP,
    holding_up,
    is_blind,
    log_count,
    open_samples,
    readers_of_samples,
    was_unblinded,
)
from ..inputs import detect_dialects, environment, pins_now
from ..late_data import examine, log_meetings, trial_setup, with_way_out
from ..remembered import log_remembered
from ..results.answers import Answers, Variant
from ..results.outputs import answer
from ..results.paper.renewal import open_renewing
from ..stages.advancing import also_concerned
from .attempt_events import whole_reason
from .blind_review import note_blind_data, review_blind
from .live import announced
from .request import Ran, Request
from .rounds import run_in_rounds, try_blindly
from .variants import (
    choose,
)

STILL_BLIND = "Its data are blind until `prereg unblind`."
EXPLAINED = 3  # failed cells of a question; `status` has them all


def run(request: Request, study: Study, observer: Observer) -> Ran:
    with open_renewing(study, observer) as checkout, announced(study):
        registration = checkout.registration()
        try:
            variant, questions = choose(checkout, registration, request)
            plan = variant.pinned_plan.plan
            names = [name for question in questions for name in experiments_for(plan, question)]
            request.compute.check(plan, names, registered=variant.name == REGISTERED)
        except PreregError:
            note_late_data(checkout, registration, request.questions)
            raise
        checkout.restore()
        if request.posthoc is not None:
            warn_of_open_samples(checkout, registration, paths_read(plan, questions))
        with recording(study, checkout.evidence, "run", **opening(request, variant)) as recorder:
            registration.events = recorder.events
            log_remembered(checkout, registration, recorder, paths_read(plan, questions))
            log_meetings(checkout, registration, recorder, paths_read(plan, questions))
            answers = Answers(checkout, registration, variant)
            if request.is_review:
                ran = review_blind(answers, recorder, questions, request)
            else:
                ran = run_questions(answers, recorder, questions, request)
    if ran.faults and not (ran.results or ran.tried):
        raise BadInput("\n".join([*ran.short, *dict.fromkeys(map(str, ran.faults.values()))]))
    if ran.short and not ran.results:
        raise Incomplete("\n".join(ran.short))
    for line in ran.short:
        observer.notice(line)
    return ran


def paths_read(plan: Plan, questions: Sequence[str]) -> set[str]:
    return {path for question in questions for path in inputs_of(plan, question)}


def warn_of_open_samples(checkout: Checkout, registration: Registration, paths: set[str]) -> None:
    """Say what a post-hoc look costs while people may still come."""
    for sample in open_samples(registration):
        if paths.intersection(paths_behind(registration.plan(), sample)):
            checkout.observer.notice(
                f"This looks at outcomes of {sample} before its data are pinned. If more people "
                "are collected after it, the result under the plan will be `deviated`."
            )


def note_late_data(checkout: Checkout, registration: Registration, asked: Sequence[str]) -> None:
    """A run that is refused has met them too. Without a sound record there is none to add to."""
    if checkout.has_sound_record and registration.locks:
        plan = registration.plan()
        paths = paths_read(plan, asked or list(plan.questions))
        with recording(checkout.study, checkout.evidence, "run") as recorder:
            log_remembered(checkout, registration, recorder, paths)
            log_meetings(checkout, registration, recorder, paths, was_refused=True)


def run_questions(
    answers: Answers, recorder: Recorder, questions: list[str], request: Request
) -> Ran:
    ran = Ran(answers.variant.pinned_plan.plan)
    if answers.variant.name == REGISTERED:
        note_blind_data(answers, recorder, questions)
        wait_for_samples(answers, recorder, questions, ran)
        answers = pinned_at_first_use(answers, recorder, ran.sound(questions), ran)
    if request.blind:
        try_blindly(answers, recorder, questions, request, ran)
    else:
        run_in_rounds(answers, recorder, questions, request, ran)
    answers = answers.renewed()
    for question in () if request.blind else ran.sound(questions):
        ran.failures |= failures_of(answers, question)
    for question in () if request.blind else ran.sound(questions):
        with ran.apart(question):
            ran.results.append(answer(answers, recorder, question))
    for question in [] if request.blind else also_concerned(answers, recorder, questions):
        with suppress(BadInput):  # it was not asked for, and `status` shows it as out of date
            answer(answers, recorder, question)
    return ran


def failures_of(answers: Answers, question: str) -> dict[str, str]:
    failed = [(r.cell, e) for r in answers.cells(question) for e in of_type(r.live, Failed)[:1]]
    return {str(cell): whole_reason(answers.checkout.archive, e) for cell, e in failed[:EXPLAINED]}


def wait_for_samples(
    answers: Answers, recorder: Recorder, questions: Sequence[str], ran: Ran
) -> None:
    """Count the samples with a `size`. No question reads a file that one of them still fills."""
    checkout, registration = answers.checkout, answers.registration
    plan, short = registration.plan(), []
    for sample in readers_of_samples(plan):
        paths = paths_behind(plan, sample)
        readers = [q for q in questions if inputs_of(plan, q).intersection(paths)]
        count_and_log = log_blind_count if is_blind(checkout, plan, sample) else log_count
        try:
            count = count_and_log(checkout, registration, recorder, sample) if readers else None
        except BadInput as error:
            ran.faults |= dict.fromkeys(readers, error)
            continue
        if count:
            short.append(count)
            ran.short.append(f"Still collecting {sample}: {count}.")
            ran.short += [STILL_BLIND] if is_blind(checkout, plan, sample) else []
            ran.short += [TO_STOP] if was_unblinded(registration, sample) else []
        elif readers and is_blind(checkout, plan, sample) and stopped_at(registration, sample):
            ran.waiting += readers
            ran.short.append(f"For {sample}, {stop_in_words(stopped_at(registration, sample))}.")
    ran.waiting += [q for q in ran.sound(questions) if holding_up(registration, short, q)]


def pinned_at_first_use(
    answers: Answers, recorder: Recorder, questions: Sequence[str], ran: Ran
) -> Answers:
    """A file is pinned only once a question can analyse it, so half-collected data never are."""
    checkout, registration, locked = (
        answers.checkout,
        answers.registration,
        answers.variant.pinned_plan,
    )
    plan, new = locked.plan, {}
    for question in questions:
        with ran.apart(question):
            paths = {*inputs_of(plan, question), *plan.locks} - locked.pins.keys()
            new[question] = pins_now(checkout, plan, sorted(paths))
    if not (pins := {path: pin for each in new.values() for path, pin in each.items()}):
        return answers
    with trial_setup(checkout, registration, locked, pins) as setup:
        examined = examine(setup, filter(new.get, new))
        for question, error in examined.faults.items():
            ran.faults[question] = with_way_out(setup, question, error)
    if pins := {path: pin for q in ran.sound(new) for path, pin in new[q].items()}:
        dialects = detect_dialects(checkout, plan, pins)
        dialects = {file: examined.dialects.get(file, dialects[file]) for file in dialects}
        recorder.log(Pinned(pins=pins, dialects=dialects))
        checkout.observer.notice(f"Pinned at first use: {', '.join(pins)}")
    reviewed = set(filter(new.get, ran.sound(new)))
    return Answers(
        checkout, registration, Variant(REGISTERED, registration.pinned_plan()), reviewed=reviewed
    )


def opening(request: Request, variant: Variant) -> dict[str, Any]:
    """What the ledger says of the run as a whole."""
    plan, pins = variant.pinned_plan.plan, variant.pinned_plan.pins
    return {
        "libraries": environment(plan),
        "used": {path: pin_digest(pin) for path, pin in pins.items()},
        "label": request.posthoc,
        "reason": request.reason,
    }
