"""Running cells in rounds, since a gate, a pick or a retry turns on the round before."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from ...guard.ledger.events import Tried
from ...guard.ledger.recording import Recorder
from ...guard.standing.cells.attempts import TO_RUN, CellRecord
from ..inputs import require_at_hand, setup_for
from ..results.answers import Answers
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
                cells |= {r.cell.key: r for r in ready(answers, question, tries)}
        if not cells:
            return
        if request.pilot and not tries:
            answers.checkout.observer.notice(PILOT_LOOKS)
        tries.update(cells.keys())
        run_round(answers, recorder, list(cells.values()), request)
        answers = answers.renewed()


def ready(answers: Answers, question: str, tries: Counter[bytes]) -> Iterator[CellRecord]:
    specs, needed = answers.variant.pinned_plan.plan.experiments, answers.demand(question).cells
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
    due = (r for question in questions for r in answers.cells(question) if r.state in TO_RUN)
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
