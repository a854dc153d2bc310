"""Nominal levels against rpact, and against SciPy's multivariate normal."""

import csv
from itertools import groupby

import numpy as np
import pytest
from prereg.engine.methods.spending import nominal_levels
from scipy import stats
from support import shared


@pytest.mark.parametrize(
    ("spending", "alpha", "sides", "sizes", "expected"),
    [  # rpact's getDesignGroupSequential, with typeOfDesign asOF or asP
        (
            "obrien_fleming",
            0.05,
            2,
            (40, 80, 120),
            [2.070114363e-4, 1.202439875e-2, 4.625624783e-2],
        ),
        ("obrien_fleming", 0.025, 1, (70, 100), [7.384489358e-3, 2.275388413e-2]),
        ("pocock", 0.025, 1, (25, 60, 100), [8.934350488e-3, 1.095030794e-2, 1.169381767e-2]),
    ],
)
def test_stored_levels(spending, alpha, sides, sizes, expected):
    found = nominal_levels(spending, alpha, sides, sizes, sizes[-1])
    assert found == pytest.approx(expected, rel=1e-5)


def test_every_boundary_of_rpact():
    rows = list(csv.DictReader(shared("data/sequential.csv").read_text().splitlines()))
    assert rows
    for (kind, sided, alpha, _), group in groupby(rows, lambda row: tuple(row.values())[:4]):
        looks = list(group)
        sizes = tuple(round(600 * float(look["information"])) for look in looks)
        spending = {"asOF": "obrien_fleming", "asP": "pocock"}[kind]
        levels = np.array(nominal_levels(spending, float(alpha), int(sided), sizes, 600))
        expected = [float(look["z_rpact"]) for look in looks]
        assert stats.norm.isf(levels / int(sided)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("final", [61, 90])
def test_a_study_that_ends_short_spends_exactly_what_is_left(final):
    levels = nominal_levels("pocock", 0.025, 1, (60, final), 120)
    assert levels[0] == nominal_levels("pocock", 0.025, 1, (60, 120), 120)[0]
    r = np.sqrt(60 / final)
    never = stats.multivariate_normal(cov=[[1, r], [r, 1]]).cdf(stats.norm.isf(levels))
    assert 1 - never == pytest.approx(0.025, abs=1e-6)


def test_a_very_early_analysis_still_has_an_interval():
    first, last = nominal_levels("obrien_fleming", 0.05, 2, (1, 100_000), 100_000)
    assert 1 - first < 1
    assert last == pytest.approx(0.05)
