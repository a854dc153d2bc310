"""From a tally to shares, bias and coverage, each with its error of simulation."""

from collections import Counter
from math import isfinite, isnan, nan, sqrt
from typing import Any

from ...spec.compiled.estimates import estimate_of
from ...spec.compiled.names import Context, context_of
from ...spec.plan.plan import Plan
from ...spec.results.analysis import NOT_COMPUTED
from ...spec.results.simulation import Simulated, SimulatedEstimate, SimulatedStratum
from ...spec.scenarios.reach import makers, origins_read
from ...spec.scenarios.sizes import rows_made, rows_registered
from .alarms import alarms, family_alarms
from .tally import RunCounts, Subject, Tally
from .truth import true_value

ABSENT = "Some runs have no row in this stratum."


def simulated(plan: Plan, tally: Tally, labels: list[str], runs: int) -> list[Simulated]:
    """A question has its entry also where the scenario serves only a part of it."""
    found = []
    for root in dict.fromkeys(context_of(plan, label).root for label in labels):
        whole, *parts = context_of(plan, root).with_parts()
        of_parts = {c.location[-1]: _question(c, tally, runs) for c in parts if c.label in labels}
        own = _question(whole, tally, runs if root in labels else 0)
        found.append(own.model_copy(update={"parts": of_parts}))
    return found


def _question(context: Context, tally: Tally, runs: int) -> Simulated:
    label, overall, (scenario, given, seed) = context.label, context.question.overall, tally.setting
    counts = tally.counts.get(Subject(label), RunCounts())
    made = makers(context.plan, scenario)
    origins = origins_read(context.plan, [label]) if runs else []
    strata = [s for s in tally.counts if s.label == label and s.by is not None and not s.estimate]
    sized = counts.sums["sized"]
    return Simulated(
        scenario=scenario,
        given={**given},
        question=label,
        runs=runs,
        seed=seed,
        rows=rows_made(context.plan, context.plan.scenarios[scenario], given),
        registered_rows=rows_registered(context.plan, context.plan.scenarios[scenario]),
        expected_size=counts.sums["people"] / sized if sized else None,
        short=counts.sums["short"] / sized if sized else 0,
        warnings=[*family_alarms(context, counts, runs)],
        borrowed={str(each): made[each] for each in origins if made[each] != scenario},
        strata=[_stratum(context, tally, each, runs, counts.reason or ABSENT) for each in strata],
        parts={},
        **_shares(context, overall.rule if overall and runs else None, counts, runs, None),
    )


def _stratum(
    context: Context, tally: Tally, subject: Subject, runs: int, absent: str
) -> SimulatedStratum:
    question, by, estimates = context.question, dict(subject.by or ()), {}
    for name in question.by_rank():
        counts = tally.counts[subject._replace(estimate=name)]
        truth = true_value(context, tally.setting, name, by)
        estimates[name] = SimulatedEstimate(
            **_shares(context, question.rule_of(name), counts, runs, absent, is_needed=False),
            **_accuracy(context, name, counts, truth),
            warnings=[] if isnan(truth) else [*alarms(context, name, counts, truth, runs)],
        )
    shares = _shares(context, question.decide, tally.counts[subject], runs, absent, is_needed=False)
    return SimulatedStratum(by=by, estimates=estimates, **shares)


def _shares(
    context: Context,
    rule: str | None,
    counts: RunCounts,
    runs: int,
    absent: str | None,
    *,
    is_needed: bool = True,
) -> dict[str, Any]:
    """A run that never came this far counts as not computed."""
    cases = context.plan.rules[rule].cases if rule else []
    verdicts = Counter(dict.fromkeys((case.verdict for case in cases), 0))
    verdicts.update(dict(sorted(counts.verdicts.items())))
    if counts.runs < runs and (rule or is_needed):
        verdicts[NOT_COMPUTED] += runs - counts.runs
    return {
        "verdicts": {verdict: count / runs for verdict, count in verdicts.items()},
        "errors": {verdict: _error(count / runs, runs) for verdict, count in verdicts.items()},
        "reason": counts.reason or (absent if counts.runs < runs else None),
    }


def _error(share: float, count: int) -> float:
    """What came in no run, or in all, is about as uncertain as what came in one."""
    spread = max(share * (1 - share), (count + 1) / (count + 2) ** 2)
    return sqrt(spread / count) if count else nan


def _accuracy(context: Context, name: str, counts: RunCounts, truth: float) -> dict[str, Any]:
    sums, count = counts.sums, counts.sums["values"]
    off = sums["off"] / count if count else nan
    variance = (sums["squares"] - count * off * off) / (count - 1) if count > 1 else nan
    intervals = 0 if isnan(truth) else sums["intervals"]
    coverage = 1 - counts.claimed("above", "below") / intervals if intervals else nan
    # The truth of an F or a chi-square only says whether there is an effect.
    has_bias = not isnan(truth) and not estimate_of(context, name).brings_p
    found = {
        "mean": off + (0 if isnan(truth) else truth),
        "truth": truth,
        "bias": off if has_bias else nan,
        "bias_error": sqrt(abs(variance) / count) if has_bias and count else nan,
        "coverage": coverage,
        "coverage_error": _error(coverage, intervals),
    }
    return {key: float(value) if isfinite(value) else None for key, value in found.items()}
