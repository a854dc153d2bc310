"""A synthetic trial whose smallest site has no event. The expected values are those of R 4."""

import numpy as np
import pytest
from asking import ask, estimate
from mixedlm.estimation.laplace import GLMMOptimizer
from pytest import approx

ROW = np.arange(306)
ARM = "coef(m, 'arm[b]')"
WALD = {"interval": {"method": "wald"}}


def trial(small="s3"):
    is_large, days = ROW < 300, 1 + ROW * 37 % 101
    return {
        "arm": ["ab"[i % 2] for i in ROW],
        "site": [f"s{i // 100}" if i < 300 else small for i in ROW],
        "died": (is_large & (ROW // 2 % 5 < 2 - ROW % 2)) * 1,
        "days": days,
        "ward": days % 20,
        "grade": is_large * (ROW * 7 % 11 // 4 + ROW % 2 * (ROW % 3 == 0)),
    }


def models(method="logistic", formula="died ~ arm + site", **keys):
    return {"m": {"method": method, "formula": formula} | keys}


COX = models("cox", "days ~ arm + site", event="died")


@pytest.mark.parametrize("small", ["s3", "a_reference"])
@pytest.mark.parametrize(
    ("model", "value", "se"),
    [
        (models(), -0.98082925, 0.26352314),
        (models(errors="hc3"), -0.98082925, 0.26701279),
        # vcovCL(type = "HC1") on the rows that remain
        (models(errors="cluster", cluster="ward"), -0.98082925, 0.041310181),
        (models("poisson"), -0.69314718, 0.2236068),
        (COX, -0.61345514, 0.22611697),
        (models("ordinal", "grade ~ arm + site"), 0.6506669, 0.21370014),
    ],
)
def test_the_treatment_effect_stands(model, value, se, small):
    found = estimate(ARM, trial(small), models=model, **WALD)
    assert (found.value, found.se) == approx((value, se), rel=1e-4)


@pytest.mark.parametrize("small", ["s3", "a_reference"])
def test_what_is_finite_in_the_limit_is_given(small):
    def value(expression, model=None, **keys):
        return estimate(expression, trial(small), models=model or models(), **keys)

    gap = value("exp(marginal(m, arm='b') - marginal(m, arm='a'))", **WALD)
    assert (gap.value, gap.se / gap.value) == approx((0.375, 0.26352314))
    assert value("predicted(m, arm='b')").value == approx(0.19607843)
    assert value(f"predicted(m, site='{small}')").value == 0
    assert value("anova(m, 'arm')").value == approx(14.49436, rel=1e-5)
    assert value("anova(m, 'site')").value == approx(4.34973, rel=1e-5)
    assert value("anova(m, 'arm')", COX).value == approx(7.74076, rel=1e-5)
    assert "separation by 'site'" in value("marginal(m, arm='b')").reason


def test_replicates_of_a_separated_fit_are_not_lost():
    gap = "marginal(m, arm='b') - marginal(m, arm='a')"
    question = {
        "models": models(),
        "estimates": {"coefficient": ARM, "gap": gap},
        "interval": {"method": "bootstrap", "replicates": 30},
        "test": {"method": "permutation", "shuffle": "arm", "replicates": 19},
    }
    first, second = ask(question, trial("a_reference")).strata[0].estimates.values()
    assert (first.lost, first.p) == (0, approx(0.1))
    assert (second.lost, *second.ends, second.p) == approx((0, *first.ends, 0.1))


def test_a_fallback_that_does_not_separate_comes_first():
    question = {"models": models(fallback=["died ~ arm"]), "estimates": {"e": ARM}}
    fit = ask(question, trial()).strata[0].models["m"]
    assert fit.formula == "died ~ arm"
    assert "separation by 'site'" in fit.passed_over[0].reason


@pytest.mark.parametrize(
    "error", [ValueError, FloatingPointError, type("PanicException", (BaseException,), {})]
)
def test_whatever_a_library_raises_is_a_failed_fit(monkeypatch, error):
    def fail(*_, **__):
        raise error("a value of the data")

    monkeypatch.setattr(GLMMOptimizer, "optimize", fail)
    model = models(formula="died ~ arm + (1 | ward)", fallback=["died ~ arm"])
    fit = ask({"models": model, "estimates": {"e": ARM}}, trial()).strata[0].models["m"]
    assert (fit.formula, fit.passed_over[0].reason) == ("died ~ arm", "It did not converge.")
