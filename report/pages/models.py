"""Models on a page: in words before the study, and as tables of coefficients after it."""

from collections.abc import Iterator

from ...spec.expressions.models.fits import is_mixed
from ...spec.expressions.models.formula import RandomTerm, label, parse_formula, term_name
from ...spec.methods.models import ERRORS, Regression
from ...spec.model.questions import Question
from ...spec.results.analysis import Analysis
from ...spec.results.models import Coefficient, ModelFit
from ..documents.blocks import Block, Bullets, Paragraph, cut
from ..numbers import named, shown
from ..tables import Table

FITS, COEFFICIENTS = 24, 100  # on one page; result.json has all
KEYS = {
    "event": "{} is 1 at an event and 0 if censored.",
    "within": "Each {} has its own baseline hazard.",
    "offset": "The offset is {}.",
    "se": "Each effect's standard error is {}.",
    "cluster": "The clusters are those of {}.",
    "order": "Rows are in the order of {}.",
}


def model_words(question: Question) -> dict[str, str]:
    return {f"Model {name}": " ".join(_sentences(each)) for name, each in question.models.items()}


def _sentences(model: Regression) -> Iterator[str]:
    formula, words = parse_formula(model.formula), model.entry.words
    terms = [term_name(term) for term in formula.terms if term] or ["an intercept alone"]
    origin = "" if () in formula.terms else ", without an intercept"
    yield f"{words[0].upper()}{words[1:]} of {formula.outcome} on {_listed(terms)}{origin}"
    yield f"({model.formula}), with {_errors(model)}."
    yield from map(_random, formula.random)
    for name, levels in model.levels.items():
        first, *others = map(label, levels)
        is_reference = name != formula.outcome or model.entry.outcome == "binary"
        role = "the reference" if is_reference else "the lowest"
        yield f"The levels of {name} are {_listed([f'{first} ({role})', *others])}."
    yield from (KEYS[key].format(column) for key, column in model.named_columns.items())
    if model.fallback:
        yield f"If it fails or is singular, these are tried in turn: {'; '.join(model.fallback)}."


def _errors(model: Regression) -> str:
    if is_mixed(model) and model.entry.outcome == "number":
        return "REML and Satterthwaite's degrees of freedom"
    if is_mixed(model):
        return "the Laplace approximation"
    return ERRORS[model.errors].words + ("" if model.lags is None else f" at {model.lags} lags")


def _random(term: RandomTerm) -> str:
    effects = [f"slope of {term_name(each)}" if each else "intercept" for each in term.terms]
    return f"Each {term_name(term.group)} has its own random {_listed(effects)}."


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def model_blocks(question: Question, analysis: Analysis) -> Iterator[Block]:
    fits = [(each, *item) for each in analysis.strata for item in each.models.items()]
    if fits:
        yield Bullets([f"{name}: {words}" for name, words in model_words(question).items()])
    for stratum, name, fit in fits[:FITS]:
        title = f"{name} ({named(stratum.by)})" if stratum.by else name
        counts = [f"{stratum.n:,} rows", *(f"{n:,} groups of {g}" for g, n in fit.groups.items())]
        found = f"{fit.formula}, on {_listed(counts)}." if fit.formula else "not computed."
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
