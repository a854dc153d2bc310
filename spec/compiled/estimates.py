"""The compiled estimate: what it reads, how it is judged, and what counts as one observation.

A plan can name the unit of analysis in a test's `per`, an interval's `cluster`, or the estimate's
own `per=`. What one of them names holds for the others, so no method has to ask.
"""

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ..expressions.evaluator import Scalars
from ..expressions.models.fits import Reading, reading_of
from ..expressions.models.formula import parts_of
from ..expressions.syntax import (
    BadExpression,
    children_of,
    function_of,
    is_statistic,
    parse,
    per_of,
    walk,
)
from ..methods.intervals import Interval
from ..methods.statistics import STATISTICS
from ..methods.tests import TESTS, Test
from ..spelling import name_key
from .combinations import Combination, combination_in, setting_value
from .forms import COMPARISON, FORMS, form_in
from .names import Context, Reference, constants_of
from .shapes import Comparison, comparison_of, entry_of, group_of


@dataclass(frozen=True, eq=False)
class CompiledEstimate:
    """Each attribute is worked out when first read, so a mistake in one hides none in another."""

    context: Context
    name: str

    @cached_property
    def tree(self) -> ast.expr:
        return self.context.tree(self.name)

    @cached_property
    def reached(self) -> list[Reference]:
        """What it names, and what the estimates among those name in turn."""
        return self.context.reached(self.tree, "stratum")

    @cached_property
    def varying(self) -> dict[str, ast.expr]:
        """Its tree, and those of the estimates resampled with it: `gain`, but not `gain.value`."""
        names = [self.name]
        for name in names:
            for kind, other, owner, key in self.context.references(
                self.context.tree(name), "stratum"
            ):
                if kind == "estimate" and not owner and not key and other not in names:
                    names.append(other)
        return {name: self.context.tree(name) for name in names}

    @cached_property
    def columns(self) -> list[Reference]:
        """The columns on which its replicates depend."""
        read: list[Reference] = []
        for tree in self.varying.values():
            read += self.context.references(tree, "stratum")
        return [each for each in dict.fromkeys(read) if each.kind == "column"]

    @cached_property
    def arms(self) -> list[str]:
        """The arms whose columns it reads, itself or through the estimates that it names."""
        owners = {each.owner for each in self.reached if each.kind == "column"}
        return [arm for arm in self.context.question.arms if arm in owners]

    @cached_property
    def readings(self) -> list[Reading]:
        """Its calls of `coef` and the like, and those of the estimates that it names."""
        models = self.context.question.models
        if not models:
            return []
        named = [each.name for each in self.reached if each.kind == "estimate" and not each.owner]
        found = []
        for name in [self.name, *named]:
            found += [reading_of(node, models) for node in walk(self.context.tree(name))]
        return [reading for reading in found if reading]

    @cached_property
    def combination(self) -> Combination | None:
        return combination_in(self.context, self.tree)

    @cached_property
    def brings_p(self) -> bool:
        """Whether it is a chi-square or an F, which has a p of its own and no direction."""
        return FORMS["omnibus"].fits(self.context, self.tree)

    @cached_property
    def infers(self) -> bool:
        """Whether it weighs evidence with no interval and no test, as a Bayes factor does."""
        entries = (entry_of(self.context, node) for node in walk(self.tree))
        return any(entry.infers for entry in entries if entry)

    @cached_property
    def written_interval(self) -> Interval | None:
        return self.context.question.interval_of(self.name)

    @cached_property
    def interval(self) -> Interval | None:
        """The registered interval, with the `cluster` that the plan implies."""
        interval = self.written_interval
        if interval and interval.order:  # its values are what is drawn
            return interval
        if interval and interval.obeys("cluster") and self.unit_columns:
            return interval.model_copy(update={"cluster": self.unit_columns[0]})
        return interval

    @cached_property
    def when(self) -> ast.expr | None:
        """The condition without which it has no interval."""
        interval = self.written_interval
        return None if interval is None or interval.when is None else parse(interval.when)

    @cached_property
    def keep(self) -> ast.expr | None:
        """The condition that a replicate must meet."""
        interval = self.written_interval
        return None if interval is None or interval.keep is None else parse(interval.keep)

    @cached_property
    def test(self) -> Test | None:
        return self.context.question.test_of(self.name)

    @cached_property
    def interval_form(self) -> str | None:
        return form_in(self.context, self.tree, self.written_interval)

    @cached_property
    def test_form(self) -> str | None:
        return form_in(self.context, self.tree, self.test)

    @cached_property
    def is_ratio(self) -> bool:
        """Whether its test takes it for `exp` of coefficients, so that no effect is 1."""
        if self.test_form != "combination" or self.combination is None:
            return False
        return self.combination.is_exponential

    @cached_property
    def null(self) -> float:
        """The value that its test's null hypothesis gives it; NaN without a test."""
        if self.test is None:
            return math.nan
        if self.test.against is None:
            return 1.0 if self.is_ratio else 0.0
        if not isinstance(self.test.against, str):
            return float(self.test.against)
        value = Scalars(constants_of(self.context.plan).get).evaluate(parse(self.test.against))
        if isinstance(value, str) or math.isnan(value):
            raise BadExpression("`against` is a number, or is worked out from `constants` alone.")
        return value

    @cached_property
    def unit_columns(self) -> list[str]:
        """Its unit of analysis: none if each row counts, several if the plan leaves it open."""
        if self.written_interval and self.written_interval.cluster:
            return [self.written_interval.cluster]
        columns: list[str] = []
        for tree in self.varying.values():
            columns += _sampled_groups(tree)
        return list({name_key(each): each for each in columns or self._tested_groups()}.values())

    def _tested_groups(self) -> list[str]:
        """Give its test's `per`; without a test, that of its components or of its question."""
        if self.test:
            return [self.test.per] if self.test.per else []
        question, parent = self.context.question, self.context.parent
        owners = [question]
        if parent and (parent.experiment, parent.sample) == (question.experiment, question.sample):
            owners.append(parent)
        tests = []
        for name in self.varying:
            owner = next((each for each in owners if name in each.estimates), None)
            if owner and owner.test_of(name):
                tests.append(owner.test_of(name))
        if not tests and question.test in map(question.test_of, question.estimates):
            tests = [question.test]
        return [test.per for test in tests if test and test.per]

    @cached_property
    def test_per(self) -> str | None:
        """The column within which its test averages first."""
        if not self.test or "per" not in TESTS[self.test.method].keys:
            return None
        return self.test.per or (self.written_interval.cluster if self.written_interval else None)

    @cached_property
    def interval_per(self) -> str | None:
        """The column within which an interval from a formula averages first."""
        if self.interval_form == COMPARISON and self.unit_columns:
            return self.unit_columns[0]
        return None

    def shuffled_per(self, test: Test) -> list[str]:
        """List the columns whose groups a permutation moves as a whole."""
        columns = [test.per] if test.per else self.unit_columns
        return [each for each in columns if name_key(each) != name_key(test.shuffle or "")]

    @cached_property
    def comparison(self) -> Comparison:
        """Its samples as written, for a method that takes it in the form COMPARISON."""
        comparison = comparison_of(self.context, self.tree)
        assert comparison, "validation refuses every other shape"
        return comparison

    @cached_property
    def test_samples(self) -> Comparison:
        return self._averaged(self.test_per)

    @cached_property
    def interval_samples(self) -> Comparison:
        return self._averaged(self.interval_per)

    def _averaged(self, per: str | None) -> Comparison:
        """Give its samples with one value for each group of `per`."""
        if per is None or group_of(self.context, self.comparison.samples[0]):
            return self.comparison
        keyword = ast.keyword("per", ast.Name(per))
        means: list[ast.expr] = [
            ast.Call(ast.Name("mean"), [sample], [keyword]) for sample in self.comparison.samples
        ]
        return self.comparison._replace(samples=means)

    @cached_property
    def computed(self) -> ast.expr:
        """What is worked out. A formula's interval lies around the mean of its groups' means."""
        if self.name in self.context.question.estimates and self.interval_per:
            return self.interval_samples.tree()
        return self.tree


@lru_cache(maxsize=16384)
def estimate_of(context: Context, name: str) -> CompiledEstimate:
    """Give the one compiled form of an estimate."""
    return CompiledEstimate(context, name)


@lru_cache(maxsize=1024)
def named_levels(context: Context, model: str) -> dict[str, frozenset[str]]:
    """Collect the levels that readings of a model name, by `name_key` of their column.

    A column that they read as a number has none.
    """
    named: list[tuple[str, object]] = []
    for estimate in context.question.estimates:
        for reading in estimate_of(context, estimate).readings:
            if reading.model != model:
                continue
            if reading.function == "coef":
                named += parts_of(reading.term)
            named += [(name, setting_value(context, x)) for name, x in reading.settings.items()]
    levels: dict[str, frozenset[str]] = {}
    for column, level in named:
        words = [level] if isinstance(level, str) else []
        levels[name_key(column)] = levels.get(name_key(column), frozenset()).union(words)
    return levels


def _sampled_groups(node: ast.expr, is_fixed: bool = False) -> Iterator[str]:
    """Find the columns of `per=`. The lowest or highest of some groups is about those very ones."""
    per = per_of(node)
    if per and not is_fixed:
        yield per
    elif not per and is_statistic(node):
        entry = STATISTICS.get(str(function_of(node)))
        is_fixed = bool(entry and entry.extreme)
    for child in children_of(node):
        yield from _sampled_groups(child, is_fixed)
