"""Figures that a later release gets otherwise from the same record. That is no tampering."""

from collections.abc import Iterator

from ...guard.ledger.events import Corrected
from ...guard.ledger.reading import last_written
from ...report.numbers import named
from ...report.redaction import with_counts_of
from ...spec.base import Scalar
from ...spec.compiled.depends import code_for, step_functions
from ...spec.layout import REGISTERED
from ...spec.release import own_version
from ...spec.results.analysis import NOT_COMPUTED, Analysis
from ...spec.results.result import Result
from .answers import Answers, registered_answers
from .assembly import as_public, result_of
from .stored import parsed
from .tolerance import tolerance_for

FIGURES = {"standing", "verdict", "n", "value", "low", "high", "p", "p_adjusted"}


def correction_of(answers: Answers, question: str) -> Corrected | None:
    """Of a result that another release wrote, recomputed from the record as it was then."""
    checkout, events, folder = (
        answers.checkout,
        answers.registration.events,
        answers.folder(question),
    )
    written = [event for event in last_written(events, folder) if event.release != own_version()]
    for event in written if answers.variant.name == REGISTERED else ():
        path, then = f"{folder}/result.json", answers.registration.until(events.index(event))
        found = checkout.archive.find({path: event.files[path]})
        if not (found and then.locks and question in then.plan().questions):
            continue
        earlier = registered_answers(checkout, then, may_run_code=answers.may_run_code)
        earlier.own_answers = answers.own_answers
        if not earlier.unavailable(question) and (
            figures := changed_figures(earlier, question, parsed(found[path], folder))
        ):
            return Corrected(
                folder=folder, earlier_release=event.release, release=own_version(), figures=figures
            )
    return None


def changed_figures(answers: Answers, question: str, stored: Result) -> list[list]:
    fresh = result_of(answers, question, answers.analysis_or_fault(question))
    withheld = []
    if answers.is_private(question):  # a correction is public too
        shown, stored = dict(figures_of(stored)), with_counts_of(fresh, stored)
        was_private = stored.private
        stored, fresh = (as_public(answers, result, private=True) for result in (stored, fresh))
        withheld = newly_withheld(shown, stored) if was_private else []
    elif stored.uncommitted:
        fresh = as_public(answers, fresh, private=False, uncommitted=True)
    old, new = (dict(figures_of(result)) | standings_of(result) for result in (stored, fresh))
    # Without the study's code, what rests on it is undefined, and no difference.
    is_partial = not answers.may_run_code and code_for(answers.variant.pinned_plan.plan, question)
    if is_partial and step_functions(answers.variant.pinned_plan.plan, question):
        old, new = standings_of(stored), standings_of(fresh)
    names = [
        name for name in old | new if not (is_partial and new.get(name) in (None, NOT_COMPUTED))
    ]
    is_same = tolerance_for(answers.variant.pinned_plan.plan, question).is_same
    changed = withheld + [
        [name, old.get(name), new.get(name)]
        for name in names
        if not is_same(old.get(name), new.get(name))
    ]
    if changed or is_partial:  # the lesser figures change with these, and would bury them
        return changed
    old, new = dict(lesser_figures(stored)), dict(lesser_figures(fresh))
    shared = [name for name in old if None not in (old[name], new.get(name))]
    return [[name, old[name], new[name]] for name in shared if not is_same(old[name], new[name])]


def lesser_figures(analysis: Analysis, prefix: str = "") -> Iterator[tuple[str, Scalar | None]]:
    """Give an estimate's other numbers, such as its df, which an earlier release may lack."""
    for stratum in analysis.strata:
        where = f"{prefix}{named(stratum.by)}: " if stratum.by else prefix
        for name, estimate in stratum.estimates.items():
            figures = dict(estimate) | (estimate.ruling.figures if estimate.ruling else {})
            for key, value in figures.items():
                if isinstance(value, int | float) and not isinstance(value, bool):
                    yield f"{where}{name}.{key}", value
    for name, part in analysis.parts.items():
        yield from lesser_figures(part, f"part {name}, ")


def moved_numbers(answers: Answers, question: str, old: Analysis, new: Analysis) -> list[str]:
    """Name the numbers and verdicts of `old` that `new` has otherwise."""
    is_same = tolerance_for(answers.variant.pinned_plan.plan, question).is_same
    now = dict(figures_of(new))
    given = [(name, value) for name, value in figures_of(old) if value not in (None, NOT_COMPUTED)]
    return [name for name, value in given if not is_same(value, now.get(name))]


def standings_of(result: Result) -> dict[str, Scalar | None]:
    parts = {f"part {name}, standing": result.for_part(name).standing for name in result.parts}
    return {"standing": result.standing, **parts}


def newly_withheld(shown: dict[str, Scalar | None], public: Result) -> list[list]:
    """Only count what a result showed and may show no longer. To list it would publish it again."""
    left = dict(figures_of(public))
    count = sum(value is not None and left.get(name) is None for name, value in shown.items())
    return [["figures that are now withheld", 0, count]] if count else []


def figures_of(analysis: Analysis, prefix: str = "") -> Iterator[tuple[str, Scalar | None]]:
    """Its numbers and verdicts, by name. Wording and later keys are no difference."""
    yield f"{prefix}verdict", analysis.verdict
    for stratum in analysis.strata:
        where = f"{prefix}{named(stratum.by)}: " if stratum.by else prefix
        yield from ((f"{where}n", stratum.n), (f"{where}stratum's verdict", stratum.verdict))
        for name, estimate in stratum.estimates.items():
            yield from (
                (f"{where}{name}.{key}", value) for key, value in estimate if key in FIGURES
            )
        for name, fit in stratum.models.items():
            yield f"{where}model {name}", fit.formula
            for term, found in fit.coefficients.items():
                yield from ((f"{where}model {name}, {term}.{key}", value) for key, value in found)
        for name, rows in stratum.tables.items():
            cells = ((number, *item) for number, row in enumerate(rows, 1) for item in row.items())
            yield from (
                (f"{where}{name}, row {number}, {key}", value) for number, key, value in cells
            )
    for name, part in analysis.parts.items():
        yield from figures_of(part, f"part {name}, ")
