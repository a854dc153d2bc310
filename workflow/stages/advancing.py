"""What the plan does between two rounds of cells: it retries the killed, and picks."""

from collections.abc import Iterator, Sequence

from ...guard.ledger.events import Chose, Failed, Pick, Retried, of_type
from ...guard.ledger.reading import last_written
from ...guard.recording import Recorder
from ...guard.standing.cells.attempts import CellRecord
from ...guard.standing.cells.needs import Handover
from ...guard.standing.departures import LIMITS
from ...report.redaction import public_labels
from ...spec.compiled.depends import experiments_for
from ...spec.compiled.names import context_of, contexts_of
from ...spec.errors import BadInput
from ...spec.plan.stages import agrees
from ...spec.release import own_version
from ...spec.results.analysis import Stratum
from ..results.answers import Answers
from ..results.demand import Demand
from ..results.outputs import require_available

KILLED = (*LIMITS, "killed")  # the causes of a failure that `retries` covers


def with_retries(answers: Answers, recorder: Recorder, questions: Sequence[str]) -> Answers:
    records = {r.cell.key: r for question in questions for r in answers.cells(question)}
    events = [event for record in records.values() for event in retry_of(answers, record)]
    for event in events:
        recorder.log(event)
    return answers.renewed() if events else answers


def retry_of(answers: Answers, record: CellRecord) -> Iterator[Retried]:
    allowed = answers.variant.pinned_plan.plan.experiments[record.cell.experiment].allowed_retries()
    used = sum(is_killed(attempt) for attempt, _ in record.set_aside)
    if used < allowed and record.state == "failed" and all(map(is_killed, record.live)):
        reason = f"The plan registers it: retry {used + 1} of {allowed}."
        yield Retried(reason=reason, attempts=[each.id for each in of_type(record.live, Failed)])


def is_killed(attempt: object) -> bool:
    return isinstance(attempt, Failed) and attempt.cause in KILLED


def with_picks(answers: Answers, recorder: Recorder, question: str) -> Answers:
    """Puts on record every pick that the question waits for and that can be made."""
    for handover in Demand(answers).ask(question).handovers.values():
        if is_complete(answers, handover.question):
            require_available(answers, handover.question)
            answers.require_reviewed(handover.question)
            recorder.log(
                Chose(
                    arm=answers.variant.name,
                    question=handover.question,
                    basis=handover.basis,
                    picks=[{**each} for each in picks_of(answers, handover)],
                    release=own_version(),
                )
            )
            return with_picks(answers.renewed(), recorder, question)
    return answers


def also_concerned(answers: Answers, recorder: Recorder, asked: Sequence[str]) -> list[str]:
    """Those that picked for these, and those whose result did without cells that have now run."""
    plan = answers.variant.pinned_plan.plan
    names = {name for question in asked for name in experiments_for(plan, question)}
    found = [h.question for name in sorted(names) for h in answers.handovers_of(name) if h.choice]
    found += [
        context.root
        for context in contexts_of(plan)
        if context.question.gate
        and names.intersection(experiments_for(plan, context.root))
        and last_written(recorder.events, answers.folder(context.root))
    ]
    return [question for question in dict.fromkeys(found) if question not in asked]


def is_complete(answers: Answers, question: str) -> bool:
    demand = Demand(answers, for_now=False)
    demand.visit(question)
    return all(record.state in ("complete", "dropped") for record in demand.cells.values())


def picks_of(answers: Answers, handover: Handover) -> list[Pick]:
    from ...engine.analysis.stages import pick

    strata = list(rivals(answers, handover))
    picks = [pick(handover.need, strata, among) for among in handover.groups]
    if answers.is_private(handover.question):
        context = context_of(handover.plan, handover.question)
        withheld = [each.by for each in strata if public_labels(each, 0, context) != each.by]
        if any(each["by"] in withheld for each in picks):
            raise BadInput(
                f"{handover.question} picks a label of private data that is not shown to cover "
                "three people or more, and a pick goes on record. Give the data `person`, or "
                "leave small strata out, by addendum."
            )
    return picks


def rivals(answers: Answers, handover: Handover) -> Iterator[Stratum]:
    """Not those that the plan itself left out, by a gate or a shrink step."""
    question = handover.question
    is_gated = handover.plan.questions[question].gate
    shut = [gate.by for gate in answers.gates(question) if gate.is_shut] if is_gated else []
    for stratum in answers.analysis(question).strata:
        cells = handover.index.matching(stratum.by)
        is_dropped = cells and all(handover.sources[c.key].state == "dropped" for c in cells)
        if not is_dropped and not any(agrees(stratum.by, by) for by in shut):
            # As the plan spells them: 1 stays 1 among fractions.
            same = {k: v for c in cells[:1] for k, v in c.factors.items() if k in stratum.by}
            yield stratum.model_copy(update={"by": stratum.by | same})
