"""The plan's prose: `about`."""

import json

from prereg.spec.base import PLACEHOLDER
from support import Repo

V1, V2 = "prereg/v1.yaml", "prereg/v2.yaml"
PLAN = """\
format: 1
version: 1
title: Sleep
known_at_lock: Nothing.
about:
  authors: [Ada Lovelace, Émilie du Châtelet]
  stopping_rule: We stop at *four* people.
data: {nights: {path: nights.csv}}
experiments: {diary: {kind: table, data: nights}}
questions: {H1: {experiment: diary, estimates: {hours: mean(hours)}}}
"""


def test_prose_is_rendered_and_an_addendum_changes_it_at_no_cost(tmp_path):
    repo = Repo.create(tmp_path, {V1: PLAN, "nights.csv": "hours\n6\n7\n9\n8\n"})
    repo.edit(V1, "stopping_rule", "stoping_rule")
    assert "v1.yaml:7:3" in (said := repo.prereg("check", expect=2).text)
    assert "stopping_rule" in said
    repo.edit(V1, "stoping_rule", "stopping_rule")
    repo.prereg("render")
    assert "## Authors\n\n- Ada Lovelace\n- Émilie du Châtelet\n" in repo.read("docs/PREREG.md")
    assert "## Stopping rule\n\nWe stop at \\*four\\* people." in repo.read("docs/PREREG.md")
    repo.prereg("lock", "--yes")
    repo.prereg("run", "H1", "--workers", "1")

    repo.edit(V1, "Châtelet]", "Châtelet, Mary Somerville]\n  blinding: None.")
    repo.prereg("addendum", "--from-edits")
    repo.write(V2, PLACEHOLDER.sub("Mary joined.", repo.read(V2)) + "about: {design: A diary.}\n")
    repo.prereg("render")
    page = repo.read("docs/prereg/addendum-v2.md")
    assert all(text in page for text in ("about.authors", "about.blinding", "## Design"))
    assert "Stopping" not in page
    repo.prereg("lock", "--yes")
    assert "Mary Somerville" in repo.prereg("diff", "prereg-v1", "prereg-v2").out
    repo.prereg("run", "H1", "--workers", "1")
    assert json.loads(repo.read("results/H1/result.json"))["standing"] == "registered"
    repo.prereg("verify")
