"""A scenario tried on single data sets: does the analysis work, and if not, whose fault is it?"""

import contextlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from ...spec.compiled.names import Context
from ...spec.compiled.steps import sized_samples
from ...spec.errors import BadInput
from ...spec.loading.tree import PlanMistake
from ...spec.plan.plan import Plan
from ...spec.reasons import Reason
from ...spec.results.analysis import NOT_COMPUTED
from ...spec.scenarios.labels import label_problems
from ...spec.scenarios.reach import behind, combinations, makers, origins_read, own_origins
from ...spec.spelling import name_key, nearest
from ..analysis.answer import QuestionAnalysis
from ..analysis.before_lock.dry_run import DryRun
from ..analysis.before_lock.foreseen import PlacedFlaw
from ..analysis.own_statistics import OwnCode
from ..analysis.samples.table import people_in
from ..arrays import undefined
from ..data.rows import RowSource
from ..own.folder import files_behind
from .answers import OneRun
from .guesses import columns_needed
from .making import Blocks, Setting

TRIES = 10  # a fit may fail on one data set by chance
SECONDS = 10  # for a question. After that, one data set that works is enough


class Ungated(OneRun):
    gated = False


class Failure(NamedTuple):
    reason: str
    is_chance: bool = True


Attempt = Callable[[RowSource, str], Failure | None]


def require_design(plan: Plan, scenario: str, labels: list[str]) -> None:
    """Raises BadInput for what `run` would refuse of such rows."""
    settings = _sound_settings(plan, scenario, labels)
    for label in labels:
        _failures(scenario, label, _data_sets(plan, settings), partial(_examined, plan), 1)


def flaws_on(plan: Plan, setting: Setting, labels: list[str]) -> list[PlacedFlaw]:
    """Find the flaws of the design on one data set, so that the runs need not look for them."""
    trial = DryRun(plan, Blocks(plan, setting).draw(0, 1).source(0), OwnCode(None))
    for label in labels:
        with contextlib.suppress(BadInput):  # an arm may be empty by chance
            trial.answer(label)
    return [flaw for label in labels for flaw in trial.flaws.get(label, [])]


def require_answers(plan: Plan, scenario: str, labels: list[str], root: Path) -> list[str]:
    """Also if a number or a verdict cannot be computed. Says what failed by chance."""
    settings, code = (
        _sound_settings(plan, scenario, labels),
        OwnCode(root, files_behind(root, plan.locks)),
    )
    attempt, blanks = partial(_answered, plan, code), _with_blanks(plan, settings)
    least, warnings = min(TRIES, plan.scenarios[scenario].runs), []
    for label in labels:
        for rows in blanks:
            _refuse_fault(scenario, label, attempt(rows, label))
        failed, count = _failures(scenario, label, _data_sets(plan, settings), attempt, least)
        if failed:
            warnings.append(
                f"Warning: {label} failed on {len(failed)} of {count} data sets from the scenario "
                f"{scenario}. {failed[0]} `prereg simulate` shows how often."
            )
    return warnings + _size_warnings(plan, scenario, settings, labels, code)


def _size_warnings(
    plan: Plan, scenario: str, settings: list[Setting], labels: list[str], code: OwnCode
) -> list[str]:
    """Name each sample whose `size` the scenario reaches on none of its data sets."""
    readers = {s: c for c in behind(plan, labels) for s in sized_samples(plan, c.question.sample)}
    warnings = []
    for sample, context in readers.items():
        size, most = plan.samples[sample].size or 0, 0
        for rows in _data_sets(plan, settings):
            with contextlib.suppress(BadInput):  # by chance, which is said above
                most = max(most, people_in(context, sample, rows, code))
            if most >= size:
                break
        else:
            warnings.append(
                f"Warning: the scenario {scenario} gives the sample {sample} at most {most:,} of "
                f"its {size:,}, so its power is not this study's. Raise its `rows`."
            )
    return warnings


def _sound_settings(plan: Plan, scenario: str, labels: list[str]) -> list[Setting]:
    made = makers(plan, scenario)
    for name in dict.fromkeys([scenario, *(made[each] for each in origins_read(plan, labels))]):
        for at, message in label_problems(plan, plan.scenarios[name]):
            raise PlanMistake(("scenarios", name, *at), message)
    settings = [Setting(scenario, given) for given in combinations(plan.scenarios[scenario])]
    for setting in settings:
        (blocks := Blocks(plan, setting)).draw(0, 1)
        for context in behind(plan, labels) if setting is settings[0] else ():
            _require_columns(context, blocks)
    return settings


def _data_sets(plan: Plan, settings: list[Setting]) -> Iterator[RowSource]:
    for number, setting in enumerate(islice(cycle(reversed(settings)), TRIES)):
        yield Blocks(plan, setting).draw(number, 1).source(0)


def _with_blanks(plan: Plan, settings: list[Setting]) -> list[RowSource]:
    """For each column that can be blank, a data set in which it is, though that be rare."""
    found: dict[tuple, RowSource] = {}
    for block in (Blocks(plan, setting).draw(0) for setting in settings):
        for origin, made in block.made.items():
            for name, values in made.drawn.items():
                if (origin, name) not in found and (blanks := undefined(values).sum(1)).any():
                    found[origin, name] = block.source(int(blanks.argmax()))
    return list(found.values())[:TRIES]


def _failures(
    scenario: str, label: str, data_sets: Iterator[RowSource], attempt: Attempt, least: int
) -> tuple[list[str], int]:
    """And the number of tries: `least`, and then more until one works."""
    reasons, deadline = [], time.monotonic() + SECONDS
    for count, rows in enumerate(data_sets, 1):
        _refuse_fault(scenario, label, failure := attempt(rows, label))
        reasons += [failure.reason] if failure else []
        if len(reasons) < count and (count >= least or time.monotonic() > deadline):
            return reasons, count
    message = f"{label} fails on each of {TRIES} data sets from it. {reasons[0]}"
    raise PlanMistake(("scenarios", scenario), message)


def _refuse_fault(scenario: str, label: str, failure: Failure | None) -> None:
    if failure and not failure.is_chance:
        raise PlanMistake(
            ("scenarios", scenario),
            f"{label} fails on a data set from it, and not by chance. {failure.reason} "
            "Have the plan provide for such rows: a sample's `keep` leaves out blanks.",
        )


def _require_columns(context: Context, blocks: Blocks) -> None:
    own = [blocks.makers[origin] for origin in own_origins(context)]
    made = [name for m in own for name in (*m.factors.columns, *m.scenario.columns)]
    for name in columns_needed(context) if own else ():
        if name_key(name) not in map(name_key, made):
            advice = " Add it, or list the `questions` that the scenario serves."
            raise PlanMistake(
                ("scenarios", own[0].name, "columns"),
                f"It makes no column '{name}', which {context.label} reads."
                f"{nearest(name, made) or advice}",
            )


def _examined(plan: Plan, rows: RowSource, label: str) -> Failure | None:
    try:
        DryRun(plan, rows, OwnCode(None)).answer(label)
    except BadInput as error:  # an arm may be empty by chance, or a term aliased
        return Failure(error.within(f"questions.{label}"))
    return None


def _answered(plan: Plan, code: OwnCode, rows: RowSource, label: str) -> Failure | None:
    """Behind a shut gate too."""
    refused = _examined(plan, rows, label)
    try:
        answers = [OneRun(plan, rows, code).answer(label)]
        if any(stratum.shut for stratum in answers[0].strata):
            answers.append(Ungated(plan, rows, code).answer(label))
        for answer in answers:
            answer.summary()
    except BadInput as error:
        return Failure(error.within(f"questions.{label}"), is_chance=False)
    estimations = (e for each in answers for s in each.strata for e in s.estimations.values())
    for reason in filter(None, (each.unhandled for each in estimations)):
        return Failure(refused.reason if refused else reason.in_full(), is_chance=False)
    lacks = (why for each in answers for why in _lacks(each) if why)
    return refused or next((Failure(why.in_full()) for why in lacks), None)


def _lacks(answer: QuestionAnalysis) -> Iterator[Reason | None]:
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
