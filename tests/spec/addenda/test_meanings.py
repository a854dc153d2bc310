"""The `meaning` of a constant or an estimate."""

import json

import pytest
from prereg.spec.base import PLACEHOLDER
from prereg.spec.load import load_plan
from prereg.spec.loading.tree import InvalidPlan
from support import Repo

V1, V2 = "prereg/v1.yaml", "prereg/v2.yaml"
PLAN = """\
format: 1
version: 1
title: Sleep
known_at_lock: Nothing.
constants:
  enough: 7
  short: {value: 5, meaning: A short night}
data: {nights: {path: nights.csv}}
experiments: {diary: {kind: table, data: nights}}
questions:
  H1:
    experiment: diary
    estimates:
      surplus: mean(hours) - enough
      longest: {value: max(hours)}
      spare: {value: min(hours) - short, meaning: Hours above a short night}
    parts:
      picked: {estimates: [spare]}
      other: {estimates: {spare: max(hours) - short}}
"""


def amended(*changes):
    addendum = {"format": 1, "version": 2, "title": "Words", "known_at_lock": "All."}
    addendum["changes"] = [
        {"path": path, "from": old, "to": new, "reason": "Clearer."} for path, old, new in changes
    ]
    return load_plan({V1: PLAN.encode(), V2: json.dumps(addendum).encode()})


def test_a_part_has_the_meaning_only_of_an_estimate_that_it_shares():
    plan = amended()
    assert (plan.constants["short"], plan.meaning_of_constant("short")) == (5, "A short night")
    assert plan.meaning_of_constant("enough") is None
    assert plan.meaning_of_estimate("H1", "spare", "picked") == "Hours above a short night"
    assert plan.meaning_of_estimate("H1", "spare", "other") is None


@pytest.mark.parametrize(
    "change",
    [
        ("constants.short", 5, 4),
        ("constants.short.value", 5, 4),
        ("constants.short", {"value": 5, "meaning": "A short night"}, 4),
    ],
)
def test_a_value_changes_and_its_meaning_stays(change):
    plan = amended(change)
    assert (plan.constants["short"], plan.meaning_of_constant("short")) == (4, "A short night")


def test_a_change_may_spell_out_an_estimates_defaults_without_a_meaning():
    whole = {"value": "max(hours)"} | dict.fromkeys(["interval", "test", "rule"], "inherit")
    plan = amended(("questions.H1.estimates.longest", whole, "min(hours)"))
    assert plan.questions["H1"].expression_of("longest") == "min(hours)"


def test_an_estimate_with_a_meaning_takes_a_setting_of_its_own():
    plan = amended(("questions.H1.estimates.spare.interval", "inherit", {"method": "bootstrap"}))
    assert plan.questions["H1"].interval_of("spare").method == "bootstrap"
    assert plan.meaning_of_estimate("H1", "spare") == "Hours above a short night"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (("constants.shrot.meaning", None, "Brief"), "short"),
        (("constants.short.meaning", "Brief", "Briefer"), "A short night"),
        (("constants.enough.meaning", None, 7), "text"),
        (("constants.enough", 7, {"value": 7, "meanign": "Enough"}), "meaning"),
        (("constants.enough", 7, {"meaning": "Enough"}), "`value` is missing"),
    ],
)
def test_a_wrong_meaning_is_refused(change, said):
    with pytest.raises(InvalidPlan, match=said):
        amended(change)


def test_meanings_are_locked_and_change_at_no_cost_after_results(tmp_path):
    repo = Repo.create(tmp_path, {V1: PLAN, "nights.csv": "hours\n6\n7\n9\n8\n"})
    repo.prereg("lock", "--yes")
    repo.prereg("run", "H1", "--workers", "1")
    repo.edit(V1, "A short night", "Too little")
    assert "constants.short.meaning" in repo.prereg("check", expect=1).text
    repo.edit(V1, "enough: 7", "enough: {value: 7, meaning: A full night}")
    repo.edit(V1, "mean(hours) - enough", "{value: mean(hours) - enough, meaning: Hours to spare}")
    repo.edit(V1, "{value: max(hours)}", "{value: max(hours), meaning: The longest night}")
    repo.prereg("addendum", "--from-edits")
    repo.write(V2, PLACEHOLDER.sub("Clearer.", repo.read(V2)))
    repo.prereg("lock", "--yes")
    assert "constants.enough.meaning: " in repo.prereg("diff", "prereg-v1", "prereg-v2").out
    repo.prereg("run", "H1", "--workers", "1")
    result = json.loads(repo.read("results/H1/result.json"))
    assert result["standing"] == "registered"
    assert {change["path"] for change in result["changes"]} == {
        "constants.enough.meaning",
        "constants.short.meaning",
        "questions.H1.estimates.surplus.meaning",
        "questions.H1.estimates.longest.meaning",
    }
    repo.prereg("verify")
