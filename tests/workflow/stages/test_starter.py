"""The staged starter, from the lock to a reviewer's clone."""

import csv
import math

from support import Repo
from workers_support import events

ONE = ("--workers", 1)


def table(repo, name):
    with open(repo.path / name, newline="") as file:
        return [((float(r["x"]), float(r["y"])), int(r["label"])) for r in csv.DictReader(file)]


def accuracy(repo, k, name):
    from sklearn.neighbors import KNeighborsClassifier

    model = KNeighborsClassifier(k).fit(*zip(*table(repo, "data/train.csv"), strict=True))
    return model.score(*zip(*table(repo, name), strict=True))


def test_tune_then_test_the_winner_once(tmp_path):
    repo = Repo.create(tmp_path / "study")
    repo.prereg("init", "--from", "stages")
    repo.commit()
    repo.prereg("lock", "--yes")
    assert "data/test.csv, which has not arrived" in repo.prereg("run", "H1", expect=2).err
    sealed = repo.read("sealed/test.csv")
    repo.write("data/test.csv", sealed.replace(",0\n", ",1\n", 1))
    assert "is not the sealed file" in repo.prereg("run", "H1", expect=2).err
    assert not events(repo, "started")

    repo.write("data/test.csv", sealed)
    result = repo.prereg("run", "H1", "--json", *ONE).json
    best = max([1, 5, 15, 45, 135], key=lambda k: accuracy(repo, k, "data/validation.csv"))
    assert (result["standing"], result["chosen"]) == ("registered", {"best": {"k": best}})
    found = result["strata"][0]["estimates"]["accuracy"]["value"]
    assert math.isclose(found, accuracy(repo, best, "data/test.csv"))
    assert "best: k=15" in repo.read("results/H1/report.md")
    assert "best: k=15" in repo.prereg("run", "H1").out

    repo.prereg("render")
    assert "S1 with the highest score" in repo.read("docs/PREREG.md")
    repo.commit()
    assert "model.json" not in repo.git("ls-files")
    assert str(tmp_path) not in repo.git("log", "-p")
    report = repo.clone(tmp_path / "clone").prereg("verify", "--rerun", "--json", *ONE).json
    assert report["repeated"] == 6
    assert "The verdicts of H1 hold on the repeated cells." in report["on_repetition"]

    repo.write("data/test.csv", sealed + "0,0,1\n")
    assert "not the sealed file" in repo.prereg("deviate", "--reason", "More", expect=2).err
