"""The plan of each analysis of a sample with `interims`: its size, and its nominal levels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...spec.base import Location
from ...spec.compiled.names import Context, context_of
from ...spec.compiled.stopping import StopRule, sides_tested, stop_rule_of
from ...spec.compiled.uses import location_of
from ...spec.compiled.variants import variant_of
from ...spec.plan.plan import Plan
from ...spec.results.analysis import Analysis


class Timetable(NamedTuple):
    rule: StopRule
    sizes: tuple[int, ...]  # of the analyses; the last is the final one

    def level(self, alpha: float, sides: int, size: int) -> float:
        """Give the nominal level at one of the analyses."""
        spending = self.rule.interims.spending
        if spending is None or len(self.sizes) == 1:
            return alpha
        from ..methods.spending import nominal_levels  # SciPy's root finder is slow to import

        levels = nominal_levels(spending, alpha, sides, self.sizes, self.rule.size)
        return levels[self.sizes.index(size)]

    def alpha(self, context: Context, size: int) -> float:
        return self.level(context.alpha, max(sides_tested(context.question)), size)

    def confidence(self, context: Context, level: float, size: int) -> float:
        """Widen an interval so that each end agrees with a test on as many sides as the plan's."""
        sides = max(sides_tested(context.question))
        missed = round((1 - level) * sides / 2, 12)
        return round(1 - self.level(missed, sides, size) * 2 / sides, 15)

    def plan_at(self, size: int) -> Plan:
        """Give the plan of one analysis. Its `interims` remain, for the flaws to be judged by."""
        sample = ("samples", self.rule.sample)
        cut = self.rule.size if size == self.sizes[-1] else size
        changes: list[tuple[Location, Any]] = [((*sample, "size"), cut)]
        if self.rule.interims.spending:
            for context in self.rule.bound:
                changes += self._levels(context, size)
        return variant_of(self.rule.plan, tuple(changes))

    def _levels(self, context: Context, size: int) -> Iterator[tuple[Location, float]]:
        question = context.question
        yield (*context.location, "alpha"), self.alpha(context, size)
        for name in question.estimates:
            interval = question.interval_of(name)
            if interval is None:
                continue
            level = self.confidence(context, interval.level, size)
            own = getattr(question.estimates[name], "interval", None)
            # An estimate's own interval without a method takes the level of the question's.
            written = location_of(question, name, "interval") if own is interval else ("interval",)
            yield (*context.location, *written, "level"), level


def planned(rule: StopRule) -> Timetable:
    return Timetable(rule, (*rule.interims.at, rule.size))


def ending_with(rule: StopRule, people: int) -> Timetable:
    """Give the timetable of a study that ends with these people, which may be short of `size`."""
    final = min(people, rule.size)
    return Timetable(rule, (*(size for size in rule.interims.at if size < final), final))


def context_at_end(context: Context, analysis: Analysis) -> Context:
    """Give the question with the size and the levels at which this result was reached."""
    rule = stop_rule_of(context)
    if rule is None or not analysis.interims:
        return context
    people = analysis.interims[-1].n
    timetable = planned(rule) if analysis.stopped_early else ending_with(rule, people)
    return context_of(timetable.plan_at(people), context.label)
