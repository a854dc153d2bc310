"""Where an estimate errs more often than its interval or its test is meant to."""

from collections.abc import Iterator
from math import isclose
from typing import Any

from ...spec.checks.dead_cases import significance_level
from ...spec.expressions.deciding import Unavailable, decide
from ...spec.expressions.models.combinations import combination_of
from ...spec.expressions.names import Context
from ...spec.expressions.null import null_value
from ...spec.expressions.syntax import Name
from .tally import Counts

CHANCE = 1e-4  # that a sound estimate raises one alarm; a simulation shows many estimates
LEEWAY = 1.2  # an approximate method may err a fifth more often than it says


def alarms(context: Context, name: str, counts: Counts, truth: float) -> Iterator[str]:
    interval, is_null = context.question.interval_of(name), _is_null(context, name, truth)
    missed, alpha = 1 - interval.level if interval else 0, significance_level(context)
    meant = {("above",): missed / 2, ("below",): missed / 2, ("above", "below"): missed}
    meant |= {("rejected",): alpha} if is_null else {}
    false = list(_false_verdicts(context, name, counts, truth, meant))
    yield from false
    rejected, tests = counts.claimed("rejected"), counts.sums["tests"]
    if is_null and not false and _exceeds(rejected, tests, alpha):
        yield f"{_rate(rejected / tests, alpha)}: its test rejects the true value {truth:g}."
    misses, intervals = counts.claimed("above", "below"), counts.sums["intervals"]
    if _exceeds(misses, intervals, missed):
        yield (
            f"Coverage {1 - misses / intervals:.1%} where {100 * (1 - missed):g}% was meant: its "
            f"interval misses the true value {truth:g} too often."
        )


def _false_verdicts(
    context: Context, name: str, counts: Counts, truth: float, meant: dict[tuple, float]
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
        if verdict != right and rates and _exceeds(count, counts.runs, rates[0]):
            rate = _rate(count / counts.runs, rates[0])
            yield f"{rate}: the verdict is '{verdict}' although the true value is {truth:g}."


def _rate(found: float, meant: float) -> str:
    return f"False-positive rate {found:.1%} where {100 * meant:.4g}% was meant"


def _exceeds(count: int, total: int, rate: float) -> bool:
    from scipy.special import bdtrc

    return count > LEEWAY * rate * total and bdtrc(count - 1, int(total), rate) < CHANCE


def _is_null(context: Context, name: str, truth: float) -> bool:
    if not (test := context.question.test_of(name)):
        return False
    combination = combination_of(context, name) if test.is_of_coefficients else None
    is_ratio = bool(combination and combination.is_exponential)
    return isclose(truth, null_value(context, test, float(is_ratio)))


def _right_verdict(context: Context, name: str, truth: float) -> str | None:
    """That of a study without error."""
    p, rule = float(_is_null(context, name, truth)), str(context.question.rule_of(name))
    exact = {"value": truth, "low": truth, "high": truth, "p": p, "p_adjusted": p}

    def value_of(written: Name) -> Any:
        kind, key, *_ = context.resolve(written, "estimate")
        known = {"own": exact, "constant": context.plan.constants}.get(kind, {})
        if key not in known:
            raise Unavailable
        return known[key]

    return decide(rule, context.plan.rules[rule], value_of).verdict
