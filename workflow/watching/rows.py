"""A finished question's rows. Only what a run has put on record is read, so it is no new look."""

import numpy as np
import polars as pl

from ...engine.analysis.answer import StudyAnalysis, naming
from ...engine.analysis.selection.strata import split
from ...guard.locks.pins import inputs_of
from ...guard.standing.cells.attempts import TO_RUN
from ...guard.study import Study
from ...spec.compiled.names import Context, context_of
from ...spec.compiled.specifications import specifications_of
from ...spec.errors import Incomplete
from ..checkout import Observer, chosen_questions, open_study
from ..inputs import blind_behind, files_of, require_untouched
from ..results.answers import Answers, registered_answers
from ..results.demand import needed_cells
from ..results.outputs import require_available
from ..results.stored import result_folders


def rows_of(study: Study, question: str, observer: Observer) -> pl.DataFrame:
    checkout = open_study(study, observer)
    checkout.require_sound("show rows")
    answers = registered_answers(checkout)
    pinned_plan = answers.variant.pinned_plan
    chosen_questions(pinned_plan.plan, [question])
    require_finished(answers, question)
    require_available(answers, question)
    frame = selected(answers, question)
    read = {path: pinned_plan.pins[path] for path in answers.tables(question)}
    require_untouched(checkout, files_of(checkout, read), "No row was shown.")
    if answers.is_private(question):
        observer.notice(f"The rows of {question} are private. Keep them out of git.")
    return frame


def require_finished(answers: Answers, question: str) -> None:
    plan = answers.variant.pinned_plan.plan
    for path in sorted(answers.checkout.blind() & inputs_of(plan, question)):
        raise Incomplete(f"No row is shown: {blind_behind(answers.checkout, plan, path)}")
    has_result = answers.folder(question) in result_folders(answers.registration.events)
    if not has_result or any(record.state in TO_RUN for record in needed_cells(answers, question)):
        raise Incomplete(
            f"{question} is not finished, and its rows are shown only once a run has them on "
            f"record. Run `prereg run {question}`."
        )


def selected(answers: Answers, question: str) -> pl.DataFrame:
    """Give what the steps, `where` and the arms leave, under each set of varied constants."""
    plan, code = answers.variant.pinned_plan.plan, answers.own_code(question)
    study = StudyAnalysis(plan, answers.rows, code).at_end(question)
    context = context_of(study.plan, question)
    frames: dict[tuple, pl.DataFrame] = {}
    for each in specifications_of(context):
        constants = {name: x for name, x in each.choices.items() if name in plan.constants}
        key = tuple(constants.values())
        if key not in frames:
            labels = [pl.lit(value).alias(f"vary.{name}") for name, value in constants.items()]
            frames[key] = _used_rows(answers, study, each).with_columns(labels)
    return pl.concat(frames.values(), how="diagonal_relaxed")


def _used_rows(answers: Answers, study: StudyAnalysis, context: Context) -> pl.DataFrame:
    question = context.label
    with naming(context):
        table = study.table(context)
        strata, _ = split(context, table)
    is_used = np.zeros(table.frame.height, bool)
    for rows in (rows for stratum in strata for rows in stratum.rows.values()):
        is_used[rows] = True
    for gap in table.stand_ins(np.flatnonzero(is_used))[:1]:
        is_gated = all(record.state == "complete" for record in needed_cells(answers, question))
        why = "Cells behind a shut gate do not run." if is_gated else gap.reason
        if table.is_stand_in.all():
            raise Incomplete(f"{question} has no rows. {why}")
        answers.checkout.observer.notice(f"Some rows are lacking. {why}")
    return table.frame.filter(is_used & ~table.is_stand_in).drop("", strict=False)
