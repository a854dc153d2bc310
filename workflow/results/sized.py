"""What an amendment cannot rewrite of a sample with a `size`: its interims, and a shortfall."""

from collections.abc import Iterator
from contextlib import suppress

from ...guard.standing.counts import counts_of, final_count
from ...guard.standing.registration import Registration
from ...spec.compiled.names import Context, context_of, contexts_of
from ...spec.compiled.steps import sized_samples
from ...spec.compiled.stopping import first_source, stop_rule_of
from ...spec.errors import BadInput
from ...spec.layout import tag_name
from ...spec.reasons import Reason
from ...spec.results.analysis import NOT_COMPUTED, Analysis, Interim
from ...spec.results.reasons import reason_keys
from .answers import Answers


def unless_short(then: Answers, label: str, analysis: Analysis) -> Analysis:
    """Take the verdicts from an earlier plan's analysis, where that plan is still collecting."""
    context = context_of(then.variant.pinned_plan.plan, label)
    parts = {
        name: unless_short(then, f"{label}.{name}", part) for name, part in analysis.parts.items()
    }
    reason = shortfall(then, context, analysis)
    if reason:
        analysis = Analysis(
            strata=[], verdict=NOT_COMPUTED, ruling=None, excluded=[], **reason_keys(reason)
        )
    return analysis.model_copy(update={"parts": parts})


def shortfall(then: Answers, context: Context, analysis: Analysis) -> Reason | None:
    from ...engine.analysis.samples.table import people_in  # polars is slow to import

    rule, source = stop_rule_of(context), first_source(context)
    for sample in sized_samples(context.plan, source.question.sample):
        size = context.plan.samples[sample].size or 0
        final = final_count(then.registration, sample)
        if final and final.size == size and not final.is_complete:
            continue  # the study stopped short, so both plans are answered on those there are
        if rule and rule.sample == sample and (analysis.stopped_early or not analysis.interims):
            continue
        people = 0
        with suppress(BadInput):  # the analysis has that fault as its reason
            people = people_in(source, sample, then.rows, then.own_code(context.root))
        if 0 < people < size:
            return Reason(
                "short_sample",
                "The sample {sample} has only {people} of {size}.",
                sample=sample,
                people=f"{people:,}",
                size=f"{size:,}",
            )
    return None


def with_interims_as_made(registration: Registration, label: str, analysis: Analysis) -> Analysis:
    """List the interims that took place, where the plan in force would have made others."""
    parts = {
        name: with_interims_as_made(registration, f"{label}.{name}", part)
        for name, part in analysis.parts.items()
    }
    interims = analysis.interims or only_analysis(registration, label)
    went_on = {each.n: each for each in interims[:-1]}
    for made in interims_made(registration, label):
        if made.n not in went_on or went_on[made.n].alpha != made.alpha:
            went_on[made.n] = made
    if not went_on or not interims:
        return analysis.model_copy(update={"parts": parts})
    interims = [*(went_on[n] for n in sorted(went_on)), interims[-1]]
    return analysis.model_copy(update={"parts": parts, "interims": interims})


def only_analysis(registration: Registration, label: str) -> list[Interim]:
    """Give the final analysis under a plan that has a `size`, and no longer any interims."""
    context = context_of(registration.plan(), label)
    if stop_rule_of(context):
        return []
    for sample in sized_samples(context.plan, first_source(context).question.sample):
        final = final_count(registration, sample)
        if final:
            return [Interim(n=min(final.people, final.size), alpha=context.alpha, stopped=True)]
    return []


def interims_made(registration: Registration, label: str) -> Iterator[Interim]:
    """Give each interim on record that went on, at the level of the plan that it was made under."""
    from ...engine.analysis.interims import planned

    for lock in registration.locks:
        contexts = {each.label: each for each in contexts_of(registration.plan(lock.version))}
        rule = stop_rule_of(contexts[label]) if label in contexts else None
        if rule is None:
            continue
        counts = [e for e in counts_of(registration, rule.sample) if e.tag_id == lock.tag.id]
        for event in counts:
            for n in event.first_told:
                alpha = planned(rule).alpha(contexts[label], n)
                yield Interim(n=n, alpha=alpha, stopped=False, tag=tag_name(lock.version))
