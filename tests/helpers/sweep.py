"""Two small synthetic studies: a sweep, and a table that may come late."""

import json
from unittest import mock

from prereg.engine.execution.work import Outcome
from support import Repo

# `sh` starts faster than Python. The new method scores BONUS more, and a little by seed.
PROGRAM = """\
BONUS=2
[ "$1" = new ] || BONUS=0
[ -z "$NOISY" ] || BONUS=$((BONUS + $$ % 1000))
[ -z "$CHATTY" ] || { echo "score $BONUS"; exit 1; }
echo "{\\"score\\": $((BONUS * ($2 + 1) + $2)), \\"pid\\": $$}" > "$PREREG_OUTPUT"
"""
COMMAND = ["sh", "score.sh", "{method}", "{seed}"]
RULES = {"gain": {"cases": [{"verdict": "up", "when": "value > least"}, {"verdict": "flat"}]}}
HEAD = {"format": 1, "title": "Synthetic", "known_at_lock": "Nothing."}
ROWS = [(group, 10 + n * n % 7 + n * (group == "b")) for n in range(6) for group in "ab"]


def experiment(seeds=(0, 1), **keys):
    cells = [{"method": ["old", "new"], "seed": list(seeds)}]
    own = {"kind": "command", "command": COMMAND, "code": ["score.sh"], "data": ["base"]}
    return own | {"measures": ["score", "pid"], "cells": cells, "workers": 1} | keys


def question(on="E", **keys):
    arms = {"old": {"method": "old"}, "new": {"method": "new"}}
    gain = {"estimates": {"gain": "mean(new.score - old.score)"}, "rule": "gain"}
    return {"hypothesis": "Up.", "experiment": on, "units": ["seed"], "arms": arms} | gain | keys


def sweep_plan(**sections):
    plan = {"version": 1, "constants": {"least": 5}, "rules": RULES}
    plan |= {"data": {"base": {"path": "base.csv", "source": "the lab"}}}
    plan |= {"experiments": {"E": experiment()}, "questions": {"Q": question()}}
    return json.dumps(HEAD | plan | sections)


def sweep(folder, **sections):
    files = {"prereg/v1.yaml": sweep_plan(**sections), "score.sh": PROGRAM, "base.csv": "x\n1\n"}
    return Repo.create(folder / "study", files)


def table_plan(data=None, **questions):
    arms = {"a": {"group": "a"}, "b": {"group": "b"}}
    gain = {"arms": arms, "estimates": {"gain": "mean(b.y) - mean(a.y)"}, "rule": "gain"}
    return sweep_plan(
        data={"t": {"path": "t.csv"} | (data or {})},
        experiments={"E": {"kind": "table", "data": "t"}},
        questions={
            name: {"experiment": "E"} | each for name, each in ({"Q": gain} | questions).items()
        },
    )


def table(rows=ROWS, header="group,y", separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header.split(","), *rows])


def awaiting(folder, **questions):
    plan = table_plan({"rows": len(ROWS)}, **questions)
    return locked(Repo.create(folder / "study", {"prereg/v1.yaml": plan}))


def locked(repo):
    repo.prereg("lock", "--yes")
    return repo


def amend(repo, changes=None, **sections):
    """Locks the next addendum. `changes` maps paths to the old and the new value."""
    version = len(list(repo.path.glob("prereg/v*.yaml"))) + 1
    items = [
        {"path": path, "from": old, "to": new, "reason": "On reflection."}
        for path, (old, new) in (changes or {}).items()
    ]
    repo.write(
        f"prereg/v{version}.yaml",
        json.dumps(HEAD | {"version": version, "changes": items} | sections),
    )
    return locked(repo)


def result(repo, name="Q", *options, expect=0):
    return repo.prereg("run", name, "--json", *options, expect=expect).json


def standing(repo, name="Q"):
    return result(repo, name)["standing"]


def value(found):
    return found["strata"][0]["estimates"]["gain"]["value"]


def interrupt(repo, name="Q"):
    """Ctrl-C comes just after a cell has started, if there is one to run."""

    def outcomes(setup, cells, *_):
        yield Outcome(cells[0], "started")
        raise KeyboardInterrupt

    with mock.patch("prereg.workflow.running.measuring.outcomes", outcomes):
        return repo.prereg("run", name, expect=None).code == 130
