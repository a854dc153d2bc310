"""Where an estimate errs more often than its interval or its test is meant to."""

from collections.abc import Iterator
from typing import Any

from ...spec.compiled.deciding import Unavailable, decide
from ...spec.compiled.names import Context
from ...spec.expressions.syntax import Name
from .tally import RunCounts, controls_discoveries
from .truth import is_null

CHANCE = 1e-4  # that a sound estimate raises one alarm; a simulation shows many estimates
LEEWAY = 1.2  # an approximate method may err a fifth more often than it says


def alarms(
    context: Context, name: str, counts: RunCounts, truth: float, runs: int
) -> Iterator[str]:
    """Rates are of all runs. A gate may well open just when the estimate errs."""
    interval, holds = context.question.interval_of(name), is_null(context, name, truth)
    missed, alpha = 1 - interval.level if interval else 0, context.alpha
    meant = {("above",): missed / 2, ("below",): missed / 2, ("above", "below"): missed}
    meant |= {("rejected",): alpha} if holds else {("reversed",): alpha / 2}
    false = list(_false_verdicts(context, name, counts, truth, meant, runs))
    yield from false
    if holds and not false and _exceeds(rejected := counts.claimed("rejected"), runs, alpha):
        yield f"{_rate(rejected / runs, alpha)}: its test rejects at the true value {truth:g}."
    misses, intervals = counts.claimed("above", "below"), counts.sums["intervals"]
    is_selected = context.question.gate or (interval and interval.when)
    if is_selected and intervals < runs:
        if _exceeds(misses, runs, missed):
            yield (
                f"Its interval misses the true value {truth:g} in {misses / runs:.1%} of all runs, "
                f"where at most {100 * missed:.4g}% was meant."
            )
    elif _exceeds(misses, intervals, missed):
        yield (
            f"Coverage {1 - misses / intervals:.1%} where {100 * (1 - missed):g}% was meant: its "
            f"interval misses the true value {truth:g} too often."
        )


def family_alarms(context: Context, counts: RunCounts, runs: int) -> Iterator[str]:
    """An adjustment promises its level for all tests together."""
    errors, alpha = counts.family, context.alpha
    if _exceeds(round(errors), runs, alpha):
        rate = "False discovery" if controls_discoveries(context) else "Family-wise false-positive"
        yield f"{_rate(errors / runs, alpha, rate)}: its adjusted tests reject true nulls."


def _false_verdicts(
    context: Context,
    name: str,
    counts: RunCounts,
    truth: float,
    meant: dict[tuple, float],
    runs: int,
) -> Iterator[str]:
    """Those that came only with a wrong interval or test, and that the truth would not get."""
    if not (rule := context.question.rule_of(name)):
        return
    right = _right_verdict(context, name, truth)
    for verdict in dict.fromkeys(c.verdict for c in context.plan.rules[rule].cases):
        count = counts.verdicts[verdict]
        rates = [
            r for hows, r in meant.items() if sum(counts.claims[h, verdict] for h in hows) == count
        ]
        if verdict != right and rates and _exceeds(count, runs, rates[0]):
            rate = _rate(count / runs, rates[0])
            yield f"{rate}: the verdict is '{verdict}' although the true value is {truth:g}."


def _rate(found: float, meant: float, kind: str = "False-positive") -> str:
    return f"{kind} rate {found:.1%} where {100 * meant:.4g}% was meant"


def _exceeds(count: int, total: int, rate: float) -> bool:
    from scipy.special import bdtrc

    return count > LEEWAY * rate * total and bdtrc(count - 1, int(total), rate) < CHANCE


def _right_verdict(context: Context, name: str, truth: float) -> str | None:
    """That of a study without error."""
    p, rule = float(is_null(context, name, truth)), str(context.question.rule_of(name))
    exact = {"value": truth, "low": truth, "high": truth, "p": p, "p_adjusted": p}

    def value_of(written: Name) -> Any:
        kind, key, *_ = context.resolve(written, "estimate")
        if kind == "alpha":
            return context.alpha
        known = {"own": exact, "constant": context.plan.constants}.get(kind, {})
        if key not in known:
            raise Unavailable(f"The truth does not give '{key}'.")
        return known[key]

    return decide(rule, context.plan.rules[rule], value_of).verdict
