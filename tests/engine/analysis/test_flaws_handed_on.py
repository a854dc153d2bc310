"""A flaw stays in sight where its figures go on: through `from`, in a part, and in `verify`."""

import json

from support import Repo

SMALL = {
    "experiment": "E",
    "by": ["site"],
    "estimates": {"e": "mean(x)"},
    "interval": {"method": "bootstrap", "replicates": 50},
}
POOLED = {"from": {"question": "Q"}, "estimates": {"plain": "mean(value)", "ends": "min(low)"}}
PLAN = {
    "format": 1,
    "version": 1,
    "title": "Synthetic",
    "known_at_lock": "Nothing.",
    "data": {"d": {"path": "d.csv"}},
    "experiments": {"E": {"kind": "table", "data": "d"}},
    "questions": {
        "Q": SMALL,
        "F": POOLED,
        "P": {"experiment": "E", "estimates": {"e": "mean(x)"}, "parts": {"small": SMALL}},
    },
}


def test_a_flaw_is_shown_wherever_its_figures_are_used(tmp_path):
    table = "site,x\n" + "".join(f"{'ab'[i % 2]},{i * i % 7}\n" for i in range(8))
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": json.dumps(PLAN), "d.csv": table})
    repo.prereg("lock", "--yes")
    repo.prereg("run", "--all")
    estimates = json.loads(repo.read("results/F/result.json"))["strata"][0]["estimates"]
    assert (estimates["plain"]["flags"], estimates["ends"]["flags"]) == ([], ["few_units"])
    for command in "status", "verify":
        said = repo.prereg(command).out
        assert said.count("flagged few_units") == 3 and "few_units in small" in said
