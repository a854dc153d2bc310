"""Names and labels that nearly collide stop the lock and the analysis, with both spellings."""

import pytest
from asking import ask, estimate, flaws, plan_of
from prereg.spec.errors import BadInput
from prereg.spec.spelling import slips
from support import Repo

MEAN = {"estimates": {"e": "mean(x)"}}


def refused(question, columns, message, **sections):
    with pytest.raises(BadInput, match=message):
        flaws(plan_of(question, **sections), columns)
    with pytest.raises(BadInput, match=message):
        ask(question, columns, **sections)


@pytest.mark.parametrize("column", ["dose", "Dose"])
@pytest.mark.parametrize("keys", [{"estimates": {"e": "mean(x * dose)"}}, {"where": "x < dose"}])
def test_a_constant_and_a_column(column, keys):
    refused(MEAN | keys, {column: [1], "x": [1]}, f"'dose'.*'{column}'", constants={"dose": 2})


@pytest.mark.parametrize(
    "keys",
    [
        {"by": ["g"]},
        {"units": ["g"]},
        {"test": {"method": "t", "per": "g"}},
        {"interval": {"method": "bootstrap", "cluster": "g"}},
        {"estimates": {"e": "mean(mean(x, per=g))"}},
    ],
)
def test_groups_that_differ_in_case_alone(keys):
    columns = {"g": ["ab1", "AB1", "c"], "x": [1, 2, 6]}
    refused(MEAN | keys, columns, r"'ab1' and 'AB1'.*verbatim: \[g\]")
    assert ask(MEAN | keys | {"verbatim": ["g"]}, columns).strata
    typed = {"d": {"path": "d.csv", "dialect": {"types": {"g": "text"}}}}
    assert ask(MEAN | keys, columns, data=typed).strata


@pytest.mark.parametrize("labels", [["ok", "exclude"], ["excluded", "exclude"]])
@pytest.mark.parametrize(
    "keys",
    [
        {"where": "g != 'excluded'"},
        {"eligible": "g not in ['excluded']"},
        {"estimates": {"e": "mean(g == 'excluded')"}},
        {"arms": {"a": {"g": ["ok", "excluded"]}}, "estimates": {"e": "mean(a.x)"}},
    ],
)
def test_a_label_that_the_data_nearly_have(keys, labels):
    columns = {"g": labels, "x": [1, 2]}
    refused(MEAN | keys, columns, "(?=.*'excluded')(?=.*'exclude').*verbatim")
    assert ask(MEAN | keys | {"verbatim": ["g"]}, columns).strata


@pytest.mark.parametrize(
    ("word", "other", "count"),
    [
        ("control", "contorl", 1),
        ("ctrl", "ctl", 1),
        ("excluded", "exclud", 2),
        ("no_show", "No show", 0),
        ("p1", "p01", 0),
        ("excluded", "included", None),
        ("male", "female", None),
        ("valid", "invalid", None),
        ("site01", "site02", None),
        ("group_a", "group_b", None),
        ("A+", "A-", None),
        ("1.5", "15", None),
        ("yes", "yet", None),
    ],
)
def test_what_counts_as_a_slip(word, other, count):
    assert slips(word, other) == slips(other, word) == count


def test_a_frequent_neighbour_is_a_label_of_its_own():
    columns = {"g": ["resnet", "resnext"] * 2, "x": [1, 2, 3, 4]}
    assert estimate("mean(x)", columns, where="g == 'resnet'").value == 2


LATE = """format: 1
version: 1
title: Synthetic
known_at_lock: Nothing.
constants: {dose: 2}
data: {d: {path: d.csv, rows: 2}}
experiments: {E: {kind: table, data: d}}
questions: {Q: {experiment: E, where: status != 'excluded', estimates: {m: mean(x * dose)}}}
"""


def test_late_data_are_checked_when_they_arrive(tmp_path):
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": LATE})
    repo.prereg("lock", "--yes")
    repo.write("d.csv", "status,x\nok,1\nexclude,99\n")
    assert "'exclude'" in repo.prereg("run", "Q", expect=2).text
    repo.write("d.csv", "status,x,Dose\nok,1,5\nexcluded,99,5\n")
    assert "'dose' is a constant" in repo.prereg("run", "Q", expect=2).text


def test_a_column_is_one_however_the_plan_spells_it():
    rows = {"arm": ["a", "b"] * 6, "site": [*"ppqqrrssttuu"], "y": [n * n % 7 for n in range(12)]}

    def figures(arm, site):
        question = {
            "models": {"m": {"method": "linear", "formula": "y ~ arm"}},
            "estimates": {
                "b": f"coef(m, '{arm}[b]')",
                "at": f"marginal(m, {arm}='b')",
                "level": {
                    "value": "mean(y)",
                    "interval": {"method": "bootstrap", "cluster": "site", "replicates": 50},
                    "test": {"method": "t", "per": site},
                },
            },
        }
        return ask(question, rows).strata[0].estimates

    assert figures("arm", "site")["level"].p is not None
    assert figures("Arm", "SITE") == figures("arm", "site")
