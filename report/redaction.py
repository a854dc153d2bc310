"""A result as it may be published: without what code printed, and without single private rows."""

from collections.abc import Sequence
from typing import Any, TypeVar

from ..spec.compiled.names import Context, context_of
from ..spec.plan.plan import Plan
from ..spec.reasons import stated
from ..spec.results.analysis import Analysis, Descriptive, Estimate, Stratum
from ..spec.results.models import ModelFit
from ..spec.results.reasons import reason_keys
from ..spec.results.result import Result
from .private_models import public_fit
from .published import only_published

WITHHELD = stated("withheld", "It would show a single row of private data.")
UNTYPED = stated("withheld", "The reason is withheld, since it may quote private data.")
FEWEST = 3  # the mean and SD of two rows give both away
Judged = TypeVar("Judged", Analysis, Stratum, Estimate, ModelFit)


def public_result(result: Result, plan: Plan, *, private: bool) -> Result:
    context = context_of(plan, result.question)
    original = result.original and public(result.original, context, private)
    superseded = [public(each, context, private) for each in result.superseded]
    return public(result, context, private).model_copy(
        update={"private": private, "original": original, "superseded": superseded}
    )


def public(analysis: Any, context: Context, private: bool) -> Any:
    plan, parts = context.plan, {}
    for name, part in analysis.parts.items():
        # The analysis before an amendment may have a part that is gone.
        label = f"{context.label}.{name}" if name in context.question.parts else context.label
        parts[name] = public(part, context_of(plan, label), private)
    if private:
        analysis = only_published(plan, context.question, analysis)
    strata = [
        public_stratum(each, number, context, private)
        for number, each in enumerate(analysis.strata, 1)
    ]
    changes: dict[str, Any] = {"strata": strata, "parts": parts}
    if private:
        changes["excluded"] = totals(analysis.excluded)
    return reworded(analysis, private).model_copy(update=changes)


def public_stratum(stratum: Stratum, number: int, context: Context, private: bool) -> Stratum:
    estimates = {name: reworded(each, private) for name, each in stratum.estimates.items()}
    changes: dict[str, Any] = {"estimates": estimates}
    models = stratum.models
    bare = {
        name: Estimate.model_validate(
            each.model_dump(include={"verdict", "primary"}) | reason_keys(WITHHELD) | {"why": None}
        )
        for name, each in estimates.items()
        if each.fewest and each.fewest < FEWEST
    }
    if private:
        changes |= {"excluded": totals(stratum.excluded), "flagged": totals(stratum.flagged)}
        are_few = bool(stratum.people and stratum.people < FEWEST)
        changes["descriptives"] = public_descriptives(stratum.descriptives, context, bool(bare))
        models = {name: public_fit(fit, context, are_few) for name, fit in models.items()}
    changes["models"] = {name: reworded(fit, private) for name, fit in models.items()}
    if private and (stratum.people or stratum.n) <= 1 and (labels := of_rows(context)):
        changes["by"] = {
            name: f"(withheld {number})" if name in labels else value
            for name, value in stratum.by.items()
        }
    if bare and private:
        changes |= {"estimates": estimates | bare, "ruling": None}
    return reworded(stratum, private).model_copy(update=changes)


def public_descriptives(
    entries: Sequence[Descriptive], context: Context, hides: bool
) -> list[Descriptive]:
    """With one arm's mean withheld, an estimate and the other means would still tell it."""
    planned = {name for model in context.question.models.values() for name in model.levels}
    bare = {"mean": None, "sd": None} if hides or any(each.n < FEWEST for each in entries) else {}
    return [each.model_copy(update=bare) for each in entries if each.levels.keys() <= planned]


def of_rows(context: Context) -> set[str]:
    """The `by` columns whose values come from the data, and not from the plan."""
    plan, question = context.plan, context.question
    if question.from_:
        return of_rows(context_of(plan, question.from_.question)) & set(question.by)
    if question.sample:
        return set(question.by)  # a step may put anything under a factor's name
    factors = {
        name
        for each in question.experiments
        for entry in plan.experiments[each].grid()
        for name in entry
    }
    return set(question.by) - factors - {"experiment"}


def totals(entries: Sequence[Any]) -> list[Any]:
    """One entry for each reason or flag, which only counts."""
    found = {}
    for entry in entries:
        bare = entry.model_copy(update={"unit": {}, "values": {}, "count": 0})
        before = found.get(key := bare.model_dump_json(), bare)
        found[key] = before.model_copy(update={"count": before.count + entry.count})
    return list(found.values())


def reworded(judged: Judged, private: bool) -> Judged:
    """Word its reason for the record. Text of unknown origin is not published for private data."""
    if judged.why:
        reason = judged.why.public(private_data=private)
        return judged.model_copy(update={"reason": reason, "why": None})
    # One with a code and no fields was read from the record, and so is public already.
    if private and judged.reason and not judged.reason_code:
        return judged.model_copy(update=reason_keys(UNTYPED) | {"why": None})
    return judged


def own_errors(analysis: Analysis) -> list[str]:
    """List in full what the study's own functions raised."""
    found = []
    for stratum in analysis.strata:
        for estimate in stratum.estimates.values():
            if estimate.why and estimate.why.is_due_to("own_code_failed"):
                found.append(estimate.why.in_full())
    for part in analysis.parts.values():
        found += own_errors(part)
    return list(dict.fromkeys(found))
