"""The flaws that prereg finds, against the stored rates of benchmarks/error_rates."""

import sys

import pytest
from support import PROJECT

sys.path.append(str(PROJECT / "benchmarks"))

from error_rates.design import measure
from error_rates.grid import designs
from error_rates.judging import judge, methods_without_design
from error_rates.rates import read_rates

GRID, RATES = designs(), read_rates()


def test_every_method_has_a_design():
    assert methods_without_design(GRID) == []
    assert "model meta" in methods_without_design(x for x in GRID if "meta" not in x.method)


def test_flaws_are_the_designs_that_err_too_often():
    unmeasured = [(each.method, each.shape) for each in GRID if each.digest not in RATES]
    assert unmeasured == [], "Run `python -m error_rates` in benchmarks/."
    judged = [judge(design, RATES[design.digest]) for design in GRID]
    assert [(each.measured, each.flags) for each in judged if each.is_broken] == []


def test_a_stored_rate_can_be_measured_again():
    wanted = ("linear cluster", "2 treated of 10 clusters")
    (design,) = (each for each in GRID if (each.method, each.shape) == wanted)
    # Another version of NumPy may draw other numbers.
    assert measure(design)[1] == pytest.approx(RATES[design.digest].errors, rel=0.1)
