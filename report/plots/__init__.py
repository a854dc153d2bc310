"""The plots that suit a question, chosen from the shape of its plan and rows."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from ...engine.analysis.selection.frame import RowTable
from ...engine.data.rows import RowSource
from ...spec.compiled.names import Context
from ...spec.plan.experiment import Experiment
from ...spec.plan.questions import Question
from ...spec.results.analysis import Analysis, Stratum
from .bands import rank_bands
from .canvas import Plot
from .compared import comparisons
from .forest import forests
from .grid import delay_by_budget
from .over_time import f1_over_time
from .specifications import specification_curves

FORESTS, CURVES = 3, 6
OF_ROWS = {plot.__name__: plot for plot in (delay_by_budget, f1_over_time)}


def plots_of(
    context: Context, analysis: Analysis, rows: RowSource | None, table: RowTable | None
) -> Iterator[Plot]:
    """Private `rows` are None. To keep the figures few, a part is drawn only if it judges."""
    question, is_part = context.question, context.parent is not None
    if question.vary:  # no one sample's rows stand for it
        yield from islice(specification_curves(context, analysis), CURVES)
        return
    if not is_part or question.decide or any(map(question.rule_of, question.estimates)):
        yield from islice(forests(context, analysis), 1 if is_part else FORESTS)
    # Behind a shut gate the outcome is not to be looked at.
    if (
        rows
        and not is_part
        and analysis.strata
        and not any(is_shut(question, stratum) for stratum in analysis.strata)
    ):
        yield from plots_of_rows(context, rows, table)
    yield from rank_bands(context, analysis)


def is_shut(question: Question, stratum: Stratum) -> bool:
    return bool(question.gate) and all(each.value is None for each in stratum.estimates.values())


def plots_of_rows(context: Context, rows: RowSource, table: RowTable | None) -> Iterator[Plot]:
    plots = OF_ROWS | {comparisons.__name__: partial(comparisons, table=table)}
    asked = {context.plan.experiments[name].plots for name in context.question.experiments}
    is_plain = len(asked) > 1 or context.question.sample is not None
    for name in Experiment.plots if is_plain else next(iter(asked), ()):
        yield from plots[name](context, rows)
