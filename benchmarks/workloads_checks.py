"""Where the results that `prereg run` left in a study differ from the baseline's."""

import json
import subprocess
import sys
from pathlib import Path

from prereg.engine.data.measurements import decode

# Means of equal numbers that were added in another order. Everything else must be equal.
SUMS = {"coverage", "value", "low", "high"}
ROUNDING = 1e-14


def run_baseline(study, output, *options):
    command = [sys.executable, "-m", "baseline", str(study), str(output), *options]
    subprocess.run(command, cwd=Path(__file__).parent, check=True)
    return json.loads(output.read_text())


def pairs(study, question, answer):
    """Each number of the baseline's answer: where it is, its name, the product's and its own."""
    for experiment, rows in answer["rows"].items():
        measured = product_rows(study, experiment)
        expected = {row_key(row["cell"], row["window"]): row["measures"] for row in rows}
        yield experiment, "rows", sorted(measured), sorted(expected)
        for key in sorted(expected.keys() & measured.keys()):
            for name, value in expected[key].items():
                yield f"{experiment} {key}", name, measured[key][name], value
    result = json.loads((study / "results" / question / "result.json").read_text())
    for estimate in answer["estimates"]:
        strata = (result["parts"][estimate["part"]] if estimate["part"] else result)["strata"]
        (stratum,) = (s for s in strata if estimate["by"].items() <= s["by"].items())
        where = f"{question} {estimate['part']} {estimate['by']} {estimate['name']}"
        for name, value in estimate["numbers"].items():
            yield where, name, stratum["estimates"][estimate["name"]][name], value


def agree(name, ours, theirs):
    if name in SUMS and None not in (ours, theirs):
        return abs(ours - theirs) <= ROUNDING
    return ours == theirs


def differences(compared):
    return [
        f"{where} {name}: prereg {ours}, baseline {theirs}"
        for where, name, ours, theirs in compared
        if not agree(name, ours, theirs)
    ]


def row_key(cell, window):
    texts = {
        name: value if isinstance(value, str) else f"{value:g}" for name, value in cell.items()
    }
    return " ".join([*(f"{name}={text}" for name, text in sorted(texts.items())), window])


def product_rows(study, experiment):
    found = {}
    for path in (study / "results" / experiment).rglob("*.json"):
        content = path.read_bytes()
        cell, levels = json.loads(content)["cell"], decode(content)
        for row in levels["windows"]:
            slots = [slot for slot in levels.get("slots", []) if slot["window"] == row["window"]]
            refits = (row.get("refit_slots") or "none").replace("none", "").split()
            found[row_key(cell, row["window"])] = row | {
                "series": [slot["f1"] for slot in slots],
                "alarm_slots": [slot["position"] for slot in slots if slot.get("alarm")],
                "refit_slots": [*map(int, refits)],
            }
    return found
