import csv

import pytest
from support import Repo

import prereg

PLAN = """\
format: 1
version: 1
title: Synthetic scores
known_at_lock: Nothing has been collected.
data:
  people: {path: people.csv, rows: [4, 6]}
experiments:
  E: {kind: table, data: people}
samples:
  adults:
    experiment: E
    steps: [{keep: age >= 18, reason: Minors}]
questions:
  H1:
    hypothesis: Scores are positive.
    sample: adults
    where: score < 100
    units: [name]
    estimates: {m: mean(score)}
"""
PEOPLE = 'name,age,score\n=1+1,30,-0.1\n"Zoë, ""Z""",40,2.5\nKid,9,3\n@sum,50,1e-7\nOdd,33,999\n'


def test_rows_are_shown_only_as_a_run_has_put_them_on_record(tmp_path):
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": PLAN, ".gitignore": "people.csv\n"})
    repo.prereg("rows", "H1", expect=1)
    repo.prereg("lock", "--yes")
    repo.write("people.csv", PEOPLE)
    with pytest.raises(prereg.Incomplete, match="prereg run H1"):
        prereg.rows("H1", folder=repo.path)
    value = repo.prereg("run", "H1", "--json").json["strata"][0]["estimates"]["m"]["value"]

    frame = prereg.rows("H1", folder=repo.path)
    assert list(frame["name"]) == ["=1+1", 'Zoë, "Z"', "@sum"]
    assert frame["score"].mean() == pytest.approx(value)
    ran = repo.prereg("rows", "H1")
    written = [(row["name"], float(row["score"])) for row in csv.DictReader(ran.out.splitlines())]
    assert written == [("'=1+1", -0.1), ('Zoë, "Z"', 2.5), ("'@sum", 1e-7)]
    assert "private" in ran.err

    repo.write("people.csv", PEOPLE + "Late,44,7\n")
    assert not repo.prereg("rows", "H1", expect=1).out
    repo.prereg("deviate", "--reason", "One more came in")
    assert not repo.prereg("rows", "H1", expect=4).out
    repo.prereg("run", "H1")
    assert "Late" in repo.prereg("rows", "H1").out
