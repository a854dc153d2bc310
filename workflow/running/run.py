"""Running the missing cells that some questions need, then deciding them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...guard.ledger.events import Pinned
from ...guard.ledger.recording import Recorder, recording
from ...guard.locks.pins import inputs_of, late_paths, pin_digest
from ...guard.standing.attempts import TO_RUN
from ...guard.standing.registration import PinnedPlan, Registration
from ...guard.study import Study
from ...spec.errors import BadInput
from ...spec.expressions.depends import experiments_for
from ...spec.layout import REGISTERED, arm_name
from ...spec.results.result import Result
from ..checkout import Checkout, Observer, chosen_questions, open_for_writing
from ..inputs import detect_dialects, environment, pins_now, require_at_hand, setup_for
from ..results.answers import Answers, Variant
from ..results.outputs import answer
from .measuring import Compute, measure
from .variants import (
    pilot_variant,
    posthoc_variant,
    registered_variant,
    unlocked_questions,
    working_plan,
)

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


def run(request: Request, study: Study, observer: Observer) -> tuple[list[Result], list[str]]:
    """The results, and the questions that wait for their data."""
    with open_for_writing(study, observer) as checkout:
        registration = checkout.registration()
        variant, questions = choose(checkout, registration, request)
        plan = variant.pinned_plan.plan
        names = [name for question in questions for name in experiments_for(plan, question)]
        request.compute.check(plan, names, registered=variant.name == REGISTERED)
        checkout.restore()
        with recording(
            checkout.study, checkout.evidence, "run", **opening(request, variant)
        ) as recorder:
            registration.events = recorder.events
            if variant.name == REGISTERED:
                variant = pinned_at_first_use(checkout, registration, recorder, questions)
            waiting = waiting_questions(
                variant.pinned_plan, questions, bool(request.questions), observer
            )
            questions = [question for question in questions if question not in waiting]
            run_cells(
                Answers(checkout, registration, variant), recorder, questions, request.compute
            )
            answers = Answers(checkout, registration, variant)
            return [answer(answers, recorder, question) for question in questions], waiting


def opening(request: Request, variant: Variant) -> dict[str, Any]:
    """What the ledger says of the run as a whole."""
    plan, pins = variant.pinned_plan.plan, variant.pinned_plan.pins
    return {
        "libraries": environment(plan),
        "used": {path: pin_digest(pin) for path, pin in pins.items()},
        "label": request.posthoc,
        "reason": request.reason,
    }


def choose(
    checkout: Checkout, registration: Registration, request: Request
) -> tuple[Variant, list[str]]:
    if request.posthoc is not None and request.pilot:
        raise BadInput("A run is a pilot or a post-hoc arm, not both.")
    if request.posthoc is None and not request.pilot:
        if request.reason is not None:
            raise BadInput("--reason goes with --posthoc LABEL.")
        variant = registered_variant(checkout, registration, request.config, request.settings)
        return variant, chosen_questions(variant.pinned_plan.plan, request.questions)
    # Any plan may run under such a label, but the record that it joins must be sound.
    checkout.refuse("run", unless=lambda finding: finding.topic in ("plan", "pin"))
    pinned_plan = working_plan(checkout, request.config, request.settings, request.questions)
    questions = chosen_questions(pinned_plan.plan, request.questions)
    if request.posthoc is not None:
        return posthoc_variant(
            checkout, registration, pinned_plan, request.posthoc, request.reason
        ), questions
    if not request.questions:
        questions = unlocked_questions(registration, pinned_plan.plan) or questions
    return pilot_variant(registration, pinned_plan, questions), questions


def pinned_at_first_use(
    checkout: Checkout, registration: Registration, recorder: Recorder, questions: Sequence[str]
) -> Variant:
    """A file is pinned only once it can be analysed, so half-collected data never are."""
    pinned_plan = registration.pinned_plan()
    plan = pinned_plan.plan
    needed = {path for question in questions for path in inputs_of(plan, question)}
    if pins := pins_now(checkout, plan, sorted({*needed, *plan.locks} - pinned_plan.pins.keys())):
        from ...engine.design import review

        dialects = detect_dialects(checkout.study.root, plan, pins)
        with setup_for(
            checkout, PinnedPlan(plan, pinned_plan.pins | pins), registration.dialects() | dialects
        ) as setup:
            try:
                review(setup, [q for q in questions if inputs_of(plan, q) & pins.keys()])
            except BadInput as error:
                raise BadInput(f"{error}\n{NOT_PINNED_YET}") from error
        recorder.log(Pinned(pins=pins, dialects=dialects))
        checkout.observer.notice(f"Pinned at first use: {', '.join(pins)}")
    return Variant(REGISTERED, registration.pinned_plan())


def waiting_questions(
    pinned_plan: PinnedPlan, questions: Sequence[str], were_named: bool, observer: Observer
) -> list[str]:
    waiting = []
    for question in questions:
        if paths := sorted(
            (inputs_of(pinned_plan.plan, question) & late_paths(pinned_plan.plan))
            - pinned_plan.pins.keys()
        ):
            message = f"{question} waits for {paths[0]}. Put the file there when it is complete."
            if were_named:
                raise BadInput(message)
            observer.notice(message)
            waiting.append(question)
    return waiting


def run_cells(
    answers: Answers, recorder: Recorder, questions: Sequence[str], compute: Compute
) -> None:
    checkout, registration, variant = answers.checkout, answers.registration, answers.variant
    cells = {r.cell.key: r for q in questions for r in answers.cells(q) if r.state in TO_RUN}
    if not cells:
        return
    records = list(cells.values())
    require_at_hand(
        checkout, variant.pinned_plan, sorted({p for r in records for p in [*r.data, *r.code]})
    )
    with setup_for(checkout, variant.pinned_plan, registration.dialects()) as setup:
        # A plan that has not been through `lock` has not been searched for what would fail.
        if variant.name != REGISTERED or not all(lock.record_blob for lock in registration.locks):
            from ...engine.design import review

            review(
                setup, [q for q in questions if any(r.state in TO_RUN for r in answers.cells(q))]
            )
        measure(checkout, recorder, setup, variant.name, records, compute)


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
