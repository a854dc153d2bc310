"""A registered model in words."""

from collections.abc import Iterator

from ...spec.expressions.models.fits import formula_of, is_mixed, open_names
from ...spec.expressions.models.formula import RandomTerm, label, term_name
from ...spec.methods.models import ERRORS, Regression
from ...spec.plan.questions import Question

KEYS = {
    "event": "{} is 1 at an event and 0 if censored.",
    "within": "Each {} has its own baseline hazard.",
    "offset": "The offset is {}.",
    "se": "Each effect's standard error is {}.",
    "cluster": "The clusters are those of {}.",
    "second_cluster": "It is also clustered by {}, and G is the smaller of the two counts.",
    "out_of": "The outcome counts successes out of {} trials.",
    "weights": "Rows are weighted by {}.",
    "order": "Rows are in the order of {}.",
}


def model_words(question: Question) -> dict[str, str]:
    return {f"Model {name}": " ".join(_sentences(each)) for name, each in question.models.items()}


def _sentences(model: Regression) -> Iterator[str]:
    formula, words = formula_of(model), model.entry.words
    terms = [term_name(term) for term in formula.terms if term] or ["an intercept alone"]
    origin = "" if () in formula.terms else ", without an intercept"
    about = f"of {formula.outcome} on {joined_with_and(terms)}{origin}"
    if open_names(model.formula):
        about = "with the formula of each specification"
    yield f"{words[0].upper()}{words[1:]} {about}"
    yield f"({model.formula}), with {_errors(model)}."
    if not open_names(model.formula):
        yield from map(_random, formula.random)
    for name, levels in model.levels.items():
        first, *others = map(label, levels)
        is_reference = name != formula.outcome or model.entry.outcome == "binary"
        role = "the reference" if is_reference else "the lowest"
        yield f"The levels of {name} are {joined_with_and([f'{first} ({role})', *others])}."
    yield from (KEYS[key].format(column) for key, column in model.named_columns.items())
    if model.repeated:
        yield f"Each person is measured repeatedly, over {joined_with_and(model.repeated)}."
    if model.fallback:
        yield f"If it fails or is singular, these are tried in turn: {'; '.join(model.fallback)}."


def _errors(model: Regression) -> str:
    if model.method == "repeated_anova":
        return "type III sums of squares and Greenhouse and Geisser's correction"
    if model.method == "mmrm":
        return "an unstructured covariance, REML and Satterthwaite's degrees of freedom"
    if is_mixed(model) and model.entry.outcome == "number":
        return "REML and Satterthwaite's degrees of freedom"
    if is_mixed(model):
        return "the Laplace approximation"
    if len(model.clusters) > 1:
        return f"two-way {ERRORS[model.errors].words}"
    return ERRORS[model.errors].words + ("" if model.lags is None else f" at {model.lags} lags")


def _random(term: RandomTerm) -> str:
    effects = [f"slope of {term_name(each)}" if each else "intercept" for each in term.terms]
    return f"Each {term_name(term.group)} has its own random {joined_with_and(effects)}."


def joined_with_and(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
