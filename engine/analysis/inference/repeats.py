"""People who have several rows, in an analysis that takes its rows to be independent."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from ....spec.expressions.estimates import estimate_of
from ....spec.expressions.models.fits import formula_of, model_groups
from ....spec.expressions.names import Context
from ....spec.expressions.steps import unit_names
from ....spec.expressions.syntax import spelled
from ....spec.methods.entry import listed
from ....spec.methods.models import Regression
from ....spec.spelling import loosely
from ...methods.labels import is_nested
from ..estimating import samples_of
from ..scope import Observed
from ..selection.units import ArmName

_PEOPLE = "participant|subject|subj|person|patient|respondent|user|worker|student|child|animal"
_PERSON = re.compile(rf"({_PEOPLE}|ppt)_?(id|no|nr|num|number|code)?|(prolific_)?p?id")
FEWEST = 4  # with fewer values, `patient` or `student` is an answer and no id


@lru_cache(maxsize=1 << 17)
def names_people(column: str) -> bool:
    return bool(_PERSON.fullmatch(loosely(column)))


def _people_columns(scope: Observed) -> list[str]:
    context, table = scope.context, scope.units.table
    declared = map(table.find, unit_names(context.plan, context.question.sample))
    columns = [*filter(None, declared), *filter(names_people, table.frame.columns)]
    return list(dict.fromkeys(columns)) if table.is_file else []


def people_in(scope: Observed, samples: Iterable[ArmName]) -> int:
    """The fewest in one of these samples: its units, or the people whose rows they are."""
    table, rows = scope.units.table, [scope.units.rows[sample] for sample in samples]
    if table.people:  # the estimates of one stratum rest on the same people
        strata = ({table.controls[r][0]: table.people[r] for r in own if r >= 0} for own in rows)
        return min(sum(each.values()) for each in strata)
    ids = [name for name in _people_columns(scope) if table.distinct(name) >= FEWEST]
    named = (table.codes(name)[own[~table.nulls(name)[own]]] for name in ids for own in rows)
    counts = (len(np.unique(each)) for each in named)
    return min([*map(len, rows), *filter(None, counts)])


def repeated_people(scope: Observed, name: str) -> Iterator[str]:
    for column in _people_columns(scope) if _counts_rows(scope.context, name) else ():
        if _repeats(scope, name, column):
            yield (
                f"rows repeat a '{column}', and the analysis takes them to be independent, so its "
                "intervals and p-values may mislead. Summarise by it in a sample, or name it in a "
                f"test's `per`, an interval's `cluster` or a model's (1 | {spelled(column)})."
            )
            return


def _counts_rows(context: Context, name: str) -> bool:
    """Blocks allow for dependence, and what the study's own method does is not known."""
    estimate = estimate_of(context, name)
    interval = estimate.interval
    if interval and (interval.blocks or interval.block):
        return False
    has_interval = interval is not None and estimate.interval_form != "own"
    has_test = estimate.test is not None and estimate.test_form != "own"
    return has_interval or has_test


def _groupings(context: Context, name: str) -> list[str]:
    """The columns whose groups the analysis knows of."""
    test = context.question.test_of(name)
    return [*estimate_of(context, name).unit_columns, *(listed(test.per) if test else ())]


def _is_modelled(scope: Observed, name: str, rows: np.ndarray, column: str) -> bool:
    """Whether each model that it reads has a term for people, or groups that hold them."""
    table, context = scope.units.table, scope.context

    def allows(model: Regression) -> bool:
        terms = map(table.find, formula_of(model).predictors)
        holders = (table.codes(group)[rows] for group in model_groups(model))
        return table.find(column) in terms or any(
            is_nested(table.codes(column)[rows], each) for each in holders
        )

    models = [context.question.models[each.model] for each in estimate_of(context, name).readings]
    return bool(models) and all(map(allows, models))


def _repeats(scope: Observed, name: str, column: str) -> bool:
    table, test = scope.units.table, scope.context.question.test_of(name)
    rows = np.concatenate([scope.units.rows[sample] for sample in samples_of(scope, name)])
    rows = rows[~table.nulls(column)[rows]]
    people = table.codes(column)[rows]
    if not FEWEST <= len(np.unique(people)) < len(people):
        return False
    if test and table.find(column) in map(table.find, listed(test.within)):
        return False
    if _is_modelled(scope, name, rows, column):
        return False
    # Groups that cut across people, as items do, are the plan's own choice of unit.
    groups = (table.codes(each)[rows] for each in _groupings(scope.context, name))
    return all(is_nested(each, people) and not is_nested(people, each) for each in groups)
