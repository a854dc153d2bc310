"""Fitted models on a page, as tables of coefficients."""

from collections.abc import Iterator

from ...spec.plan.questions import Question
from ...spec.results.analysis import Analysis
from ...spec.results.models import Coefficient, ModelFit
from ..documents.blocks import Block, Bullets, Paragraph, cut
from ..numbers import named, shown
from ..tables import Table
from ..wording.models import joined_with_and, model_words

FITS, COEFFICIENTS = 24, 100  # on one page; result.json has all


def model_blocks(question: Question, analysis: Analysis) -> Iterator[Block]:
    fits = [(each, *item) for each in analysis.strata for item in each.models.items()]
    if fits:
        yield Bullets([f"{name}: {words}" for name, words in model_words(question).items()])
    for stratum, name, fit in fits[:FITS]:
        title = f"{name} ({named(stratum.by)})" if stratum.by else name
        counts = [f"{stratum.n:,} rows", *(f"{n:,} groups of {g}" for g, n in fit.groups.items())]
        found = f"{fit.formula}, on {joined_with_and(counts)}." if fit.formula else "not computed."
        yield Paragraph(f"{title}: {found}")
        yield from cut(_coefficients(fit), COEFFICIENTS)
        yield Bullets(list(_remarks(fit)))
    if len(fits) > FITS:
        yield Paragraph(f"These are the first {FITS} of {len(fits):,} fits of result.json.")


def _coefficients(fit: ModelFit) -> Table:
    rows = [[name, *_cells(each)] for name, each in fit.coefficients.items()]
    return Table(["term", "coefficient", "SE", "statistic", "df", "p"], rows).pruned()


def _cells(coefficient: Coefficient) -> list[str]:
    return ["" if value is None else shown(value) for _, value in coefficient]


def _remarks(fit: ModelFit) -> Iterator[str]:
    yield from filter(None, [fit.reason])
    yield from (f"Not used: {each.formula}. {each.reason}" for each in fit.passed_over)
    if fit.singular:
        yield "The fit is singular: a random effect has no variance, or a correlation is 1 or -1."
    if fit.references:
        yield f"Reference levels: {named(fit.references)}"
    yield from (f"{name} = {shown(value)}" for name, value in fit.parameters.items())
