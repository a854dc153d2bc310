"""Absent is not zero: arms without rows, and cells that dropped items. Synthetic data."""

import pytest
from asking import SIGN, ask, estimate, measured, plan_of
from prereg.engine.analysis.answer import analyse
from prereg.engine.execution.work import CellFailed
from prereg.engine.kinds.command.output import read_rows
from prereg.spec.errors import BadInput

ARMS = {"a": {"g": "a"}, "b": {"g": "b"}}
SITES = {"site": [*"nnss"], "id": [1, 1, 1, 2], "g": [*"abaa"], "x": [1, 2, 1, 2]}


@pytest.mark.parametrize("units", [[], ["id"]])
@pytest.mark.parametrize(
    "value", ["sum(b.x)", "count(b.x)", "sum(b.x > 0)", "sum(sum(b.x, per=id))"]
)
def test_an_arm_without_rows(value, units):
    question = {"by": ["site"], "arms": ARMS, "units": units, "rule": "sign"}
    question["estimates"] = {"b": value, "a": "sum(a.x)"}
    north, south = (s.estimates for s in ask(question, SITES, rules={"sign": SIGN}).strata)
    assert [north["b"].verdict, south["a"].verdict] == ["up", "up"]
    assert (south["b"].value, south["b"].verdict) == (None, "not_computed")


def test_no_row_and_no_eligible_unit():
    assert estimate("count(x)", SITES, where="x > 9").value is None
    assert estimate("sum(x)", SITES, eligible="x > 9").value is None
    assert estimate("count(x)", SITES, eligible="x > 9").value == 0


def program(**keys):
    cells = [{"g": ["a", "b"], "site": ["n", "s"]}]
    experiment = {"kind": "command", "command": ["run"], "measures": ["x"], "cells": cells}
    question = {"by": ["site"], "arms": ARMS, "rule": "sign"}
    question["estimates"] = {"a": "mean(a.x)", "b": "mean(b.x)"}
    experiments = {"E": experiment | {"labels": ["item", "said"]} | keys}
    return plan_of(question, experiments=experiments, rules={"sign": SIGN})


def verdicts(plan, short, whole="uvw", said=lambda cell: "yes"):
    def measure(cell):
        items = short if cell == {"g": "b", "site": "s"} else whole
        return [{"item": item, "said": said(cell), "x": 1} for item in items]

    strata = analyse(plan, "Q", measured(plan, measure), None).strata
    return [each.verdict for stratum in strata for each in stratum.estimates.values()]


WITHHELD, ALL = ["up", "up", "up", "not_computed"], ["up"] * 4


def test_dropped_items_withhold_the_verdicts_that_read_the_cell():
    assert verdicts(program(), "wu") == WITHHELD
    assert verdicts(program(), "wu", said=lambda cell: cell["g"]) == WITHHELD
    assert verdicts(program(), "uuv", whole="uuvv") == WITHHELD
    assert verdicts(program(), "yz") == ALL


def test_rows_allows_a_range_and_holds_stored_cells_to_it():
    assert verdicts(program(rows=[2, 3]), "wu") == ALL
    assert verdicts(program(rows=[2, 3]), "z") == WITHHELD


def test_rows_is_checked_and_is_no_part_of_a_cell(tmp_path):
    bare, sized = (program(**keys).experiments["E"] for keys in ({}, {"rows": 2}))
    assert bare.settings({}, {}) == sized.settings({}, {})
    (tmp_path / "out").write_text('{"item": "u", "said": "yes", "x": 1}')
    with pytest.raises(CellFailed, match="`rows` registers 2"):
        read_rows(tmp_path / "out", sized)
    with pytest.raises(BadInput, match="lowest, highest"):
        program(rows=[3, 2])
