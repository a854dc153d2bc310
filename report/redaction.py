"""A result as it may be published: without what code printed, and without single private rows."""

from collections.abc import Sequence
from typing import Any, TypeVar

from ..spec.compiled.names import Context, context_of
from ..spec.compiled.people import planned_columns
from ..spec.compiled.steps import steps_along
from ..spec.digest import canonical
from ..spec.expressions.models.formula import label
from ..spec.plan.plan import Plan
from ..spec.plan.samples import JoinStep
from ..spec.reasons import Reason, stated
from ..spec.results.analysis import FEWEST, Analysis, Descriptive, Estimate, Record, Ruling, Stratum
from ..spec.results.models import ModelFit
from ..spec.results.reasons import reason_keys
from ..spec.results.result import EarlierResult, Result
from .numbers import named
from .private_models import planned_levels, public_fit
from .published import only_published

WITHHELD = stated("withheld", "It is not shown to rest on three people or more of private data.")
SINGLE = stated("withheld", "It would show a single row of data that are not committed.")
UNTYPED = stated("withheld", "The reason is withheld, since it may quote private data.")
Judged = TypeVar("Judged", Analysis, Stratum, Estimate, ModelFit)
AnyAnalysis = TypeVar("AnyAnalysis", bound=Analysis)


def public_result(
    result: Result, plan: Plan, *, private: bool, uncommitted: bool = False
) -> Result:
    """Of `uncommitted` data only single rows are left out, since they may yet prove private."""
    context = context_of(plan, result.question)
    uncommitted = uncommitted and not private

    def published(analysis: AnyAnalysis) -> AnyAnalysis:
        return public(analysis, context, private, uncommitted)

    original = result.original and published(with_counts_of(result, result.original))
    changes = {"original": original, "superseded": list(map(published, result.superseded))}
    flags = {"private": private, "uncommitted": uncommitted}
    return published(result).model_copy(update=changes | flags)


def public(analysis: Any, context: Context, private: bool, uncommitted: bool) -> Any:
    plan, parts = context.plan, {}
    for name, part in analysis.parts.items():
        # The analysis before an amendment may have a part that is gone.
        owner = f"{context.label}.{name}" if name in context.question.parts else context.label
        parts[name] = public(part, context_of(plan, owner), private, uncommitted)
    hides_rows = private or uncommitted
    if private:
        analysis = only_published(plan, context.question, analysis)
    strata = []
    for number, stratum in enumerate(analysis.strata, 1):
        stratum = without_quotes(stratum, hides_rows)
        if private:
            stratum = of_many(stratum, number, context)
        elif uncommitted and stratum.n == 1:
            stratum = of_one_row(stratum, number, context)
        strata.append(stratum)
    changes: dict[str, Any] = {"strata": strata, "parts": parts}
    if hides_rows:
        changes["excluded"] = totals(analysis.excluded)
    if private:
        changes["ruling"] = public_ruling(analysis.ruling)
    return reworded(analysis, hides_rows).model_copy(update=changes)


def without_quotes(stratum: Stratum, hides_rows: bool) -> Stratum:
    """Word its reasons for the record, and only count the rows that it would list."""
    changes: dict[str, Any] = {
        "estimates": {name: reworded(each, hides_rows) for name, each in stratum.estimates.items()},
        "models": {name: reworded(fit, hides_rows) for name, fit in stratum.models.items()},
    }
    if hides_rows:
        changes |= {"excluded": totals(stratum.excluded), "flagged": totals(stratum.flagged)}
    return reworded(stratum, hides_rows).model_copy(update=changes)


def of_many(stratum: Stratum, number: int, context: Context) -> Stratum:
    """Keep the labels and figures that are shown to cover three people or more."""
    estimates = {name: public_estimate(each) for name, each in stratum.estimates.items()}
    hides = any(is_few(each.fewest) for each in stratum.estimates.values())
    changes = {
        "by": public_labels(stratum, number, context),
        "estimates": estimates,
        "ruling": public_ruling(stratum.ruling),
        "descriptives": public_descriptives(stratum.descriptives, context, hides),
        "models": {name: public_fit(fit, context) for name, fit in stratum.models.items()},
    }
    return stratum.model_copy(update=changes)


def of_one_row(stratum: Stratum, number: int, context: Context) -> Stratum:
    """Withhold a stratum that is a row of a file. That of `from` or of a sample may sum up many."""
    steps = [each.step for each in steps_along(context.plan, context.question.sample)]
    keeps_rows = all(step.excludes or isinstance(step, JoinStep) for step in steps)
    if context.question.from_ or not keeps_rows:
        return stratum
    estimates = {name: bare(each, SINGLE) for name, each in stratum.estimates.items()}
    by = public_labels(stratum.model_copy(update={"is_shared": False}), number, context)
    return stratum.model_copy(
        update={"by": by, "estimates": estimates, "ruling": None, "descriptives": []}
    )


def is_few(count: int | None) -> bool:
    return count is not None and count < FEWEST


def public_labels(stratum: Stratum, number: int, context: Context) -> Record:
    if stratum.is_shared:
        return stratum.by
    vary = context.question.vary
    varied = {name for name, value in stratum.by.items() if value in vary.get(name, [])}
    planned = planned_columns(context) | varied
    return {
        name: value if name in planned or value is None else f"(withheld {number})"
        for name, value in stratum.by.items()
    }


def public_estimate(estimate: Estimate) -> Estimate:
    if is_few(estimate.fewest) and estimate.value is not None:
        return bare(estimate, WITHHELD)
    return estimate.model_copy(update={"ruling": public_ruling(estimate.ruling)})


def bare(estimate: Estimate, reason: Reason) -> Estimate:
    kept = estimate.model_dump(include={"verdict", "primary", "flaws"})
    kept["flags"] = list(estimate.flaws)  # a verdict is never shown without them
    return Estimate.model_validate(kept | reason_keys(reason) | {"why": None})


def public_ruling(ruling: Ruling | None) -> Ruling | None:
    return None if ruling and is_few(ruling.fewest) else ruling


def public_descriptives(
    entries: Sequence[Descriptive], context: Context, hides: bool
) -> list[Descriptive]:
    """With one arm's mean withheld, an estimate and the other means would still tell it."""
    planned = set(planned_levels(context))
    named = [
        each
        for each in entries
        if each.is_shared or all(f"{n}[{label(x)}]" in planned for n, x in each.levels.items())
    ]
    if hides or any(is_few(each.fewest) or each.n < FEWEST for each in named):
        return [each.model_copy(update={"mean": None, "sd": None}) for each in named]
    return named


def public_earlier(earlier: EarlierResult, now: Result) -> EarlierResult:
    """Name an earlier verdict only by a stratum that the present result names."""
    known = {"": now} | {f"part {name} ": part for name, part in now.parts.items()}
    strata = {start + named(s.by) for start, each in known.items() for s in each.strata}
    verdicts = {}
    for number, (about, verdict) in enumerate(earlier.verdicts.items(), 1):
        is_public = "=" not in about or about in strata or about.rpartition(": ")[0] in strata
        verdicts[about if is_public else f"(withheld {number})"] = verdict
    return earlier.model_copy(update={"verdicts": verdicts})


def with_counts_of(fresh: Analysis, stored: AnyAnalysis) -> AnyAnalysis:
    """Lend the counts of people to an analysis that was read from a file, and so has none."""
    known = {canonical(each.by): each for each in fresh.strata}
    strata = [
        _counted(each, known.get(canonical(each.by))) if each.is_shared is None else each
        for each in stored.strata
    ]
    nothing = Analysis.model_validate({"strata": []})
    parts = {n: with_counts_of(fresh.parts.get(n, nothing), p) for n, p in stored.parts.items()}
    return stored.model_copy(update={"strata": strata, "parts": parts})


def _counted(stored: Stratum, fresh: Stratum | None) -> Stratum:
    """A stratum that is gone may have been one person's. One without a name is everybody's."""
    unknown = 1 if stored.by and not (fresh and fresh.is_shared) else None
    estimates, models = {}, {}
    for name, each in stored.estimates.items():
        twin = fresh.estimates.get(name) if fresh else None
        estimates[name] = each.model_copy(update={"fewest": twin.fewest if twin else unknown})
    for name, fit in stored.models.items():
        other = fresh.models.get(name) if fresh else None
        counts = {"shows_few": bool(unknown) or fit.saturated}
        if other:
            counts = {"shows_few": other.shows_few, "shared_levels": other.shared_levels}
        models[name] = fit.model_copy(update=counts)
    changes: dict[str, Any] = {"estimates": estimates, "models": models}
    if any(is_few(each.fewest) for each in estimates.values()):
        changes["ruling"] = None
    return stored.model_copy(update=changes | {"is_shared": bool(fresh and fresh.is_shared)})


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
