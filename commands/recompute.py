"""Doing the work again, for `verify`: the analysis always, and the cells if asked."""

import json
import math
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from ..engine.measurements import decode, encode
from ..spec.analysis import NOT_COMPUTED
from ..spec.depends import code_for
from ..spec.diff import shown
from .answers import Answers, result_json
from .inputs import not_at_hand, setup_for
from .measuring import Compute, outcomes

# Sums come out in another order on another processor.
TOLERANCE = {"rel_tol": 1e-9, "abs_tol": 1e-12}
# Without the study's code these come out otherwise, and not merely as undefined.
BYPRODUCTS = ("reason", "ruling", "flags", "flagged", "tables")


def mismatches(stored: Any, fresh: Any, path: str = "", *, partial: bool = False) -> Iterator[str]:
    """With `partial`, what could not be recomputed without the study's code is passed over."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in comparable_keys(stored, fresh, partial):
            yield from mismatches(stored[key], fresh.get(key), f"{path}.{key}", partial=partial)
        if path.endswith((".estimates", ".parts")):
            yield from (f"{path[1:]}.{key}: not stored" for key in fresh if key not in stored)
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, (old, new) in enumerate(zip(stored, fresh, strict=True)):
            yield from mismatches(old, new, f"{path}.{index}", partial=partial)
    elif not is_same(stored, fresh):
        yield f"{path[1:]}: stored {shown(stored)[:200]}, recomputed {shown(fresh)[:200]}"


def comparable_keys(stored: dict, fresh: dict, partial: bool) -> list[str]:
    if not partial:
        return list(stored)
    unknown = {key for key, value in fresh.items() if value in (None, NOT_COMPUTED)}
    return [key for key in stored if key not in unknown and key not in BYPRODUCTS]


def is_same(stored: object, fresh: object) -> bool:
    if isinstance(stored, float) and isinstance(fresh, float):
        return math.isclose(stored, fresh, **TOLERANCE)
    return stored == fresh


def result_mismatches(answers: Answers, question: str, content: bytes) -> list[str]:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    from ..spec.schema import schema

    stored = json.loads(content)
    validator = Draft202012Validator(schema("result"))
    if error := best_match(validator.iter_errors(stored)):
        return [f"it does not follow the result schema at {error.json_path}: {error.message[:200]}"]
    partial = not answers.may_run_code and bool(code_for(answers.arm.edition.plan, question))
    return list(mismatches(stored, result_json(answers.result(question)), partial=partial))


def repeated_cells(answers: Answers, compute: Compute) -> tuple[int, list[str], list[str]]:
    """How many cells gave the same measurements again, which did not, and what was not repeated.

    Nothing is taken from a cache, and nothing is recorded.
    """
    edition, opened = answers.arm.edition, answers.opened
    records, skipped = {}, []
    for name in edition.plan.experiments:
        complete = [r for r in answers.cells_of(name) if r.state == "complete"]
        absent = not_at_hand(
            opened, edition.pins, {p for r in complete for p in [*r.data, *r.code]}
        )
        absent += [
            r.attempt["measurement"]
            for r in complete
            if r.attempt["measurement"] not in answers.measurements(name)
        ]
        if absent:
            skipped.append(f"{name} was not repeated: {absent[0]} is not in this checkout.")
        else:
            records |= {record.cell.key: record for record in complete}
    compute.check(edition.plan, [record.cell.experiment for record in records.values()])
    differing = []
    with (
        setup_for(opened, edition, answers.study.dialects()) as setup,
        closing(outcomes(setup, [record.cell for record in records.values()], compute)) as ended,
    ):
        for outcome in (outcome for outcome in ended if outcome.state != "started"):
            cell = outcome.cell
            stored = answers.measurements(cell.experiment)[records[cell.key].attempt["measurement"]]
            if outcome.measured is None:
                differing.append(f"{cell} did not complete again: {outcome.reason}")
            elif first := next(mismatches(stored, decode(encode(cell, outcome.measured))), None):
                differing.append(f"{cell} measures otherwise now: {first}")
    return len(records) - len(differing), differing, skipped
