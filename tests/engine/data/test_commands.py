"""What is wrong with a file comes up at the lock, or before a late file is pinned."""

from support import Repo

PLAN = """\
format: 1
version: 1
title: Scores
known_at_lock: Nothing.
data:
  scores: {path: scores.csv}
experiments:
  E: {kind: table, data: scores}
questions:
  Q:
    hypothesis: The mean score is positive.
    experiment: E
    estimates: {m: mean(test_score)}
"""


def mean_of(repo):
    return repo.prereg("run", "Q", "--json").json["strata"][0]["estimates"]["m"]["value"]


def test_an_ambiguous_file_stops_the_lock_until_the_plan_settles_it(tmp_path):
    files = {"prereg/v1.yaml": PLAN, "scores.csv": "Wave 1\nID;Test Score\na;1,500\nb;2,500\n"}
    repo = Repo.create(tmp_path, files)
    refusal = repo.prereg("lock", "--yes", expect=2).text
    assert "scores.csv, line 3" in refusal and "dialect.decimal" in refusal
    assert repo.git("tag") == repo.git("status", "--porcelain") == ""
    repo.edit("prereg/v1.yaml", "scores.csv", "scores.csv, dialect: {decimal: comma}")
    repo.commit()
    repo.prereg("lock", "--yes")
    assert '";"' in repo.read("prereg/v1.lock")
    assert mean_of(repo) == 2


def test_a_late_file_is_analysed_only_whole_and_at_its_registered_size(tmp_path):
    plan = PLAN.replace("scores.csv", "scores.csv, rows: [3, 4]")
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": plan})
    repo.prereg("lock", "--yes")
    assert "scores.csv" in repo.prereg("run", "Q", expect=2).text
    for values, message in [("12", "has 2 rows"), ("12345", "has 5 rows"), ("12x", "line 4")]:
        repo.write("scores.csv", "\n".join(["test_score", *values]))
        assert message in repo.prereg("run", "Q", expect=2).text
    repo.write("scores.csv", "test_score\n1\n2\n6\n")
    assert mean_of(repo) == 3
