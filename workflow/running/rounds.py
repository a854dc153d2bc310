"""Running cells in rounds, since a gate, a pick or a retry turns on the round before."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from ...guard.ledger.events import Tried
from ...guard.locks.pins import inputs_of, late_paths
from ...guard.recording import Recorder
from ...guard.standing.cells.attempts import TO_RUN, CellRecord
from ...spec.errors import BadInput
from ..inputs import blind_behind, require_at_hand, setup_for
from ..results.answers import Answers
from ..results.demand import Demand, needed_cells
from ..results.outputs import require_served
from ..stages.advancing import with_picks, with_retries
from ..stages.blind import with_stand_ins
from ..stages.supplying import as_supplied, gathered, handing, passing_store
from .measuring import measure, runner
from .request import Ran, Request

PILOT_LOOKS = (
    "A pilot is a look. If you then lock these very cells or rows, their results stand as "
    "`seen_before_lock`. Pilot on other seeds or data, or add --blind to see only that it runs."
)


def run_in_rounds(
    answers: Answers, recorder: Recorder, questions: Sequence[str], request: Request, ran: Ran
) -> None:
    tries: Counter[bytes] = Counter()
    while True:
        answers, cells = with_retries(answers, recorder, ran.sound(questions)), {}
        for question in ran.sound(questions):
            with ran.apart(question):
                answers = with_picks(answers, recorder, question)
                # A gate's own question comes first, so that nobody unseals data for a shut gate.
                needed = Demand(answers).ask(question).cells
                if may_run(answers, question, [*needed.values()], request, ran):
                    cells |= {r.cell.key: r for r in ready(answers, question, needed, tries)}
        if not cells:
            return
        if request.pilot and not tries:
            answers.checkout.observer.notice(PILOT_LOOKS)
        tries.update(cells.keys())
        run_round(answers, recorder, list(cells.values()), request)
        answers = answers.renewed()


def may_run(
    answers: Answers, question: str, needed: Sequence[CellRecord], request: Request, ran: Ran
) -> bool:
    """Not while it waits for late data, which is a fault if the question was asked by name."""
    if waits := waits_for(answers, question, needed):
        if request.questions:
            raise BadInput(waits)
        answers.checkout.observer.notice(waits)
        ran.waiting.append(question)
    elif cells := [record for record in needed if record.state in TO_RUN]:
        paths = sorted({path for record in cells for path in record.data | record.code})
        require_served(answers, question, paths)
        paths = [path for path in paths if path not in answers.grown(question)]
        require_at_hand(answers.checkout, answers.variant.pinned_plan, paths)
        answers.require_reviewed(question)
    return not waits


def waits_for(answers: Answers, question: str, needed: Sequence[CellRecord]) -> str | None:
    plan, pins = answers.variant.pinned_plan.plan, answers.variant.pinned_plan.pins
    absent = (inputs_of(plan, question) & late_paths(plan)) - pins.keys()
    for path in sorted(absent.intersection(path for record in needed for path in record.data)):
        if why := blind_behind(answers.checkout, plan, path):
            return f"{question} has to wait: {why}"
        is_sealed = any(data.sha256 and data.path == path for data in plan.data.values())
        how = "the sealed file there" if is_sealed else "the file there when it is complete"
        return f"{question} waits for {path}, which has not arrived. Put {how}."
    return None


def ready(
    answers: Answers, question: str, needed: Collection[bytes], tries: Counter[bytes]
) -> Iterator[CellRecord]:
    specs = answers.variant.pinned_plan.plan.experiments
    for record in answers.cells(question):
        key, retries = record.cell.key, specs[record.cell.experiment].allowed_retries()
        is_due = key in needed and record.state in TO_RUN and not record.needs.waits
        yield from [record] if is_due and tries[key] <= retries else []


def run_round(
    answers: Answers, recorder: Recorder, cells: list[CellRecord], request: Request
) -> None:
    checkout, variant = answers.checkout, answers.variant
    with setup_for(checkout, variant.pinned_plan, answers.registration.dialects()) as setup:
        run = runner(request.compute, checkout.observer)
        kept = gathered(setup, cells, run, partial(announce_lost, answers))
        cells = [as_supplied(record, kept) for record in cells]
        measure(
            checkout, recorder, handing(setup, cells, kept), variant.name, cells, request.compute
        )


def announce_lost(answers: Answers, record: CellRecord) -> None:
    names = ", ".join(record.attempt.artifacts)
    answers.checkout.observer.notice(
        f"{names} of {record.cell} is lost or altered: making it again."
    )
    require_at_hand(answers.checkout, answers.variant.pinned_plan, [*record.data, *record.code])


def try_blindly(
    answers: Answers, recorder: Recorder, questions: Sequence[str], request: Request, ran: Ran
) -> None:
    checkout, variant, compute = answers.checkout, answers.variant, request.compute
    for question in ran.sound(questions):
        with ran.apart(question):
            may_run(answers, question, needed_cells(answers, question), request, ran)
    due = (
        r for question in ran.sound(questions) for r in answers.cells(question) if r.state in TO_RUN
    )
    if not (cells := with_stand_ins(answers, due)):
        return
    with (
        setup_for(checkout, variant.pinned_plan, answers.registration.dialects()) as setup,
        passing_store(setup, shared=bool(compute.scheduler)) as setup,
    ):
        recorder.log(Tried(experiments=sorted({record.cell.experiment for record in cells})))
        ran.unfinished = measure(
            checkout, recorder, setup, variant.name, cells, compute, blind=True
        )
    ran.tried = len(cells)
