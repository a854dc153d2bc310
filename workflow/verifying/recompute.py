"""Doing the work again, for `verify`: the analysis always, and the cells if asked."""

import json
from collections.abc import Iterator
from typing import Any

from ...guard.ledger.events import Wrote, of_type
from ...spec.addenda.diff import differing, shown
from ...spec.base import Location
from ...spec.compiled.depends import code_for, step_functions
from ...spec.loading.tree import dotted
from ...spec.release import own_version
from ...spec.results.analysis import NOT_COMPUTED, Analysis
from ...spec.results.result import Result
from ...spec.stored import without
from ..results.answers import Answers
from ..results.assembly import as_public, result_json, result_of, with_earlier
from ..results.corrections import changed_figures
from ..results.stored import parsed, record_at, writing_of
from ..results.tolerance import EXACT, Tolerance, tolerance_for

# Without the study's code these come out otherwise, and not merely as undefined.
BYPRODUCTS = ("reason", "reason_code", "ruling", "flags", "flaws", "flagged", "tables")


def mismatches(
    stored: Any,
    fresh: Any,
    *,
    partial: bool = False,
    whole: bool = False,
    tolerance: Tolerance = EXACT,
) -> Iterator[str]:
    """With `partial`, what could not be recomputed without the study's code is passed over.

    With `whole`, any key that `stored` lacks is a mismatch.
    """

    def keys(old: dict, new: dict, at: Location) -> list[str]:
        unknown = (
            {*BYPRODUCTS, *(k for k in new if new[k] in (None, NOT_COMPUTED))} if partial else ()
        )
        is_complete = whole or at[-1:] in (("estimates",), ("parts",))
        added = [key for key in new if key not in old and is_complete]
        return [key for key in old if key not in unknown] + added

    for at, old, new in differing(stored, fresh, keys, tolerance.is_same):
        yield f"{dotted(at)}: stored {shown(old)[:200]}, recomputed {shown(new)[:200]}"


def result_mismatches(answers: Answers, question: str, content: bytes) -> list[str]:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    from ...spec.json_schemas import schema

    stored = json.loads(content)
    validator = Draft202012Validator(schema("result"))
    if error := best_match(validator.iter_errors(stored)):
        return [f"it does not follow the result schema at {error.json_path}: {error.message[:200]}"]
    result = parsed(content, answers.folder(question))
    if result.release == own_version():
        return whole_mismatches(answers, question, result)
    figures = changed_figures(answers, question, result)  # its wording may differ
    return [f"{name}: stored {shown(old)}, recomputed {shown(new)}" for name, old, new in figures]


def whole_mismatches(answers: Answers, question: str, result: Result) -> list[str]:
    """Compare every key but the release. One that was left out counts with its default."""
    plan = answers.variant.pinned_plan.plan
    partial = not answers.may_run_code and bool(code_for(plan, question))
    whole = result_of(answers, question, answers.analysis_or_fault(question))
    fresh = as_public(answers, whole, private=result.private, uncommitted=result.uncommitted)
    # Another clone may have written results that this one's author never saw.
    event = writing_of(answers.checkout, f"{answers.folder(question)}/result.json")
    events = record_at(answers.checkout, event).events if event else answers.registration.events
    folder = answers.folder(question)
    fresh = with_earlier(answers, fresh, events)
    skipped = ["release"]
    if partial:  # without the code, a gate cannot be evaluated
        skipped += ["missing", "superseded", "earlier"]
    if partial and step_functions(plan, question):
        skipped += [*Analysis.model_fields, "original"]
    if any(each.folder == folder and not each.standing for each in of_type(events, Wrote)):
        skipped.append("earlier")  # those of the first release are known only where their files are
    old, new = (without(result_json(each), skipped) for each in (result, fresh))
    tolerance = tolerance_for(plan, question)
    return list(mismatches(old, new, partial=partial, whole=not partial, tolerance=tolerance))
