"""A small synthetic study whose names are awkward, taken through every kind of departure."""

import json
import shutil

import pytest
from support import Repo

SITES = ["a_b % c & d #1", "Łódź þ", "Москва", "a b", "a%b"]
GAINS = [3, 5, 4, 8, 6, 2]
PLAN = {
    "format": 1,
    "version": 1,
    "title": "Awkward names",
    "known_at_lock": "The data are synthetic.",
    "about": {"authors": ["Ada Lovelace"]},
    "constants": {"bar": 1},
    "data": {"scores": {"path": "scores.csv"}},
    "experiments": {"study": {"kind": "table", "data": "scores"}},
    "rules": {
        "above": {"cases": [{"verdict": "holds_100%", "when": "low > bar"}, {"verdict": "open"}]}
    },
    "questions": {
        "H_1": {
            "experiment": "study",
            "estimates": {"gain": "mean(after - before)"},
            "interval": {"method": "t"},
            "test": {"method": "t"},
            "rule": "above",
        },
        "H2": {
            "experiment": "study",
            "by": ["site"],
            "estimates": {"größe": "mean(after)", "flow": "count(after)"},
            "tables": {"rows_1": {"late_%": "after"}},
            "parts": {"early": {"by": [], "tables": {}, "estimates": {"level": "mean(before)"}}},
        },
    },
}


def scores():
    rows = [
        f"{site},{10 * at + row},{10 * at + row + gain + at}\n"
        for at, site in enumerate(SITES)
        for row, gain in enumerate(GAINS)
    ]
    return ("site,before,after\n" + "".join(rows)).encode()


class Study(Repo):
    def run(self, *arguments):
        return self.prereg("run", *arguments, "--workers", "1")

    def cited(self, *questions):
        lines = self.prereg("report", "--keys", *questions).out.splitlines()
        return dict(line.split("\t") for line in lines)

    def amend(self, version, *changes, **added):
        changes = [dict(zip(["path", "from", "to", "reason"], c, strict=True)) for c in changes]
        head = {
            "format": 1,
            "version": version,
            "title": "Second thoughts",
            "known_at_lock": "All.",
        }
        self.write(f"prereg/v{version}.yaml", json.dumps(head | {"changes": changes} | added))
        self.prereg("lock", "--yes")

    def copied(self, folder):
        return Study(shutil.copytree(self.path, folder))

    def passes(self):
        for options in (), ("--staged",):
            self.prereg("check", *options)


@pytest.fixture(scope="package")
def reported(tmp_path_factory):
    files = {"prereg/v1.yaml": json.dumps(PLAN), "scores.csv": scores()}
    study = Study.create(tmp_path_factory.mktemp("paper"), files)
    study.prereg("lock", "--yes")
    study.run("--all")
    study.prereg("report")
    study.commit()
    return study


@pytest.fixture(scope="package")
def amended(reported, tmp_path_factory):
    study = reported.copied(tmp_path_factory.mktemp("paper") / "amended")
    study.amend(
        2,
        ("constants.bar", 1, 7, "A reviewer asked for 100% & more, α ≤ 0.05."),
        ("about.authors", ["Ada Lovelace"], ["Mary Somerville"], "She took over."),
    )
    study.run("H_1")
    study.run("H_1", "--posthoc", "lenient", "--set", "constants.bar=0", "--reason", "Curious.")
    study.prereg("report")
    study.commit()
    return study
