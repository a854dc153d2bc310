"""Cox and ordinal fits of random synthetic designs, against statsmodels."""

import numpy as np
import pytest
from asking import estimate
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.miscmodels.ordinal_model import OrderedModel

SEEDS = st.integers(0, 2**32 - 1)


def fitted(columns, **model):
    models = {"m": {"formula": "y ~ x + z"} | model}
    return estimate("coef(m, 'x')", columns, models=models, interval={"method": "wald"})


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([1, 3, 15]), st.sampled_from([0, 6]))
def test_cox_with_ties_and_strata(seed, strata, digits):
    rng = np.random.default_rng(seed)
    (x, z), site = rng.normal(size=(2, 90)), rng.integers(0, strata, 90)
    y, died = rng.exponential(np.exp(-x)).round(digits) + 1, (rng.random(90) < 0.7) * 1
    columns = {"y": y, "x": x, "z": z, "site": site, "died": died}
    ours = fitted(columns, method="cox", event="died", within="site")
    theirs = PHReg(y, np.c_[x, z], died, strata=site, ties="efron").fit()
    assert (ours.value, ours.se) == pytest.approx((theirs.params[0], theirs.bse[0]), rel=1e-7)


def test_cox_does_not_see_the_level_of_a_stratum():
    rng = np.random.default_rng(0)
    (x, z), site = rng.normal(size=(2, 200)), np.arange(200) % 2
    columns = {"y": rng.exponential(np.exp(-2 * x)), "z": z, "site": site, "died": site * 0 + 1}
    near, far = (
        fitted(columns | {"x": x + shift * site}, method="cox", event="died", within="site")
        for shift in (0, 500)
    )
    assert (far.value, far.se) == pytest.approx((near.value, near.se), rel=1e-7)


@settings(max_examples=15)
@given(SEEDS, st.integers(1, 7))
def test_ordinal_with_any_number_of_categories(seed, thresholds):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, 120))
    y = np.digitize(x + rng.logistic(size=120), np.linspace(-1.5, 2, thresholds))
    ours = fitted({"y": y, "x": x, "z": z}, method="ordinal")
    theirs = OrderedModel(y, np.c_[x, z], distr="logit").fit(method="newton", disp=False)
    assert (ours.value, ours.se) == pytest.approx((theirs.params[0], theirs.bse[0]), rel=1e-4)
