"""A scenario tried on single data sets: is there any on which the analysis works?"""

from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

from ...spec.errors import BadInput
from ...spec.expressions.names import Context
from ...spec.loading.tree import PlanMistake
from ...spec.model.plan import Plan
from ...spec.results.analysis import NOT_COMPUTED
from ...spec.scenarios.reach import behind, combinations, own_origins
from ...spec.spelling import loosely, nearest
from ..analysis.answer import QuestionAnalysis, StudyAnalysis
from ..analysis.dry_run import DryRun
from ..analysis.own_statistics import OwnCode
from ..data.rows import RowSource
from .guesses import columns_needed
from .making import Blocks, Setting

TRIES = 10  # a fit may fail on one data set by chance


class Ungated(StudyAnalysis):
    gated = False


def require_design(plan: Plan, scenario: str, labels: list[str]) -> None:
    """Raises BadInput for what `run` would refuse of such rows."""
    _require(plan, scenario, labels, lambda rows, label: _examine(plan, rows, label))


def require_answers(plan: Plan, scenario: str, labels: list[str], root: Path) -> None:
    """Also if a number or a verdict cannot be computed, behind a shut gate too."""

    def attempt(rows: RowSource, label: str) -> None:
        _examine(plan, rows, label)
        answer = _whole(StudyAnalysis(plan, rows, code).answer(label))
        if any(stratum.shut for stratum in answer.strata):
            _whole(Ungated(plan, rows, code).answer(label))

    code = OwnCode(root)
    _require(plan, scenario, labels, attempt)


def _require(
    plan: Plan, scenario: str, labels: list[str], attempt: Callable[[RowSource, str], object]
) -> None:
    settings = [Setting(scenario, given) for given in combinations(plan.scenarios[scenario])]
    for setting in settings:
        (blocks := Blocks(plan, setting)).draw(0, 1)
        for context in behind(plan, labels) if setting is settings[0] else ():
            _require_columns(context, blocks)
    for label in labels:
        errors = []
        for number, setting in enumerate(islice(cycle(reversed(settings)), TRIES)):
            try:
                attempt(Blocks(plan, setting).draw(number, 1).source(0), label)
                break
            except BadInput as error:
                errors.append(str(error).removeprefix(f"questions.{label}: "))
        else:
            message = f"{label} fails on each of {TRIES} data sets from it. {errors[0]}"
            raise PlanMistake(("scenarios", scenario), message)


def _require_columns(context: Context, blocks: Blocks) -> None:
    makers = [blocks.makers[origin] for origin in own_origins(context)]
    made = [name for m in makers for name in (*m.factors.columns, *m.scenario.columns)]
    for name in columns_needed(context) if makers else ():
        if loosely(name) not in map(loosely, made):
            advice = " Add it, or list the `questions` that the scenario serves."
            raise PlanMistake(
                ("scenarios", makers[0].name, "columns"),
                f"It makes no column '{name}', which {context.label} reads."
                f"{nearest(name, made) or advice}",
            )


def _examine(plan: Plan, rows: RowSource, label: str) -> None:
    DryRun(plan, rows, OwnCode(None)).answer(label)


def _whole(answer: QuestionAnalysis) -> QuestionAnalysis:
    answer.summary()
    for reason in _lacks(answer):
        raise BadInput(reason)
    return answer


def _lacks(answer: QuestionAnalysis) -> Iterator[str | None]:
    tested = [stratum for stratum in answer.strata if not stratum.shut]
    decided = [answer.decided, *(stratum.shut or stratum.decided for stratum in answer.strata)]
    for name in answer.question.estimates:
        found = [stratum.estimations[name] for stratum in tested]
        yield from (why for each in found for why in each.missing.values())
        # A number may be undefined by design: in some strata, or where the plan withholds it.
        interval = answer.question.interval_of(name)
        if found and all(each.reasons for each in found) and not (interval and interval.when):
            yield found[0].reasons[0]
        decided += [each.decided for each in found]
    yield from (each.reason for each in decided if each.verdict == NOT_COMPUTED)
