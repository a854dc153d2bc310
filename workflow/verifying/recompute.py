"""Doing the work again, for `verify`: the analysis always, and the cells if asked."""

import json
from collections.abc import Iterator
from typing import Any

from ...spec.addenda.diff import differing, shown
from ...spec.base import Location
from ...spec.compiled.depends import code_for, step_functions
from ...spec.loading.tree import dotted
from ...spec.release import own_version
from ...spec.results.analysis import NOT_COMPUTED, Analysis
from ...spec.stored import without
from ..results.answers import Answers
from ..results.assembly import as_public, result_json, result_of
from ..results.corrections import changed_figures
from ..results.stored import parsed
from ..results.tolerance import EXACT, Tolerance, tolerance_for

# Without the study's code these come out otherwise, and not merely as undefined.
BYPRODUCTS = ("reason", "reason_code", "ruling", "flags", "flagged", "tables")


def mismatches(
    stored: Any, fresh: Any, *, partial: bool = False, tolerance: Tolerance = EXACT
) -> Iterator[str]:
    """With `partial`, what could not be recomputed without the study's code is passed over."""

    def keys(old: dict, new: dict, at: Location) -> list[str]:
        unknown = (
            {*BYPRODUCTS, *(k for k in new if new[k] in (None, NOT_COMPUTED))} if partial else ()
        )
        added = [key for key in new if key not in old and at[-1:] in (("estimates",), ("parts",))]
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
    partial = not answers.may_run_code and bool(
        code_for(answers.variant.pinned_plan.plan, question)
    )
    if stored.get("release") != own_version():  # its wording may differ, and its figures may not
        figures = changed_figures(answers, question, parsed(content, answers.folder(question)))
        return [
            f"{name}: stored {shown(old)}, recomputed {shown(new)}" for name, old, new in figures
        ]
    whole = result_of(answers, question, answers.analysis_or_fault(question))
    fresh = result_json(as_public(answers, whole, private=stored.get("private", False)))
    if partial and step_functions(answers.variant.pinned_plan.plan, question):
        stored = without(stored, [*Analysis.model_fields, "original"])
    if partial:  # without the code, a gate cannot be evaluated
        stored = without(stored, ["missing", "superseded"])
    tolerance = tolerance_for(answers.variant.pinned_plan.plan, question)
    # The first release's earlier results are known only where their files are.
    old = without(stored, ["earlier"])
    return list(mismatches(old, fresh, partial=partial, tolerance=tolerance))
