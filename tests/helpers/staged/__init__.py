"""A synthetic study in two stages. $LUCK and $BROKEN stand for what no pin can hold."""

import json

from support import Repo
from sweep import HEAD, locked

TRAIN = """\
[ "$1" = "${BROKEN:-}" ] && exit 3
echo "$1 ${SALT:-}" > model
echo "{\\"score\\": $(( $1 == ${LUCK:-2} ? 9 : 5 ))}" > metrics.json
"""
TEST = """\
read -r k rest < "$1/model"
printf '{"item": ["a", "b"], "right": [%s, %s]}' $((k % 2 == 0)) "$(cat test.txt)" > out.json
"""
SEAL = "4355a46b19d348dc2f57c046f8ef63d4538ebb936000f3c9ee954a27460dd865"  # of "1\n"
TUNE = {
    "kind": "command",
    "command": ["sh", "lab/train.sh", "{k}"],
    "code": ["lab"],
    "output": "metrics.json",
    "artifacts": ["model"],
    "measures": ["score"],
    "cells": [{"k": [1, 2, 3]}],
    "workers": 1,
}
FINAL = {
    "kind": "command",
    "command": ["sh", "lab/test.sh", "{best}"],
    "needs": {"best": {"question": "S", "highest": "top"}},
    "code": ["lab"],
    "data": "test",
    "output": "out.json",
    "labels": ["item"],
    "measures": ["right"],
    "workers": 1,
}
PICK = {"hypothesis": "One is best.", "experiment": "tune", "by": ["k"]}
PICK["estimates"] = {"top": "mean(score)"}
CLAIM = {"hypothesis": "It is right.", "experiment": "final", "rule": "good"}
CLAIM["estimates"] = {"gain": "mean(right)"}
RULE = {"cases": [{"verdict": "supported", "when": "value > 0.75"}, {"verdict": "not_shown"}]}
FILES = {"lab/train.sh": TRAIN, "lab/test.sh": TEST, "test.txt": "1\n"}


def plan(tune=(), final=(), **sections):
    own = {
        "data": {"test": {"path": "test.txt"}},
        "experiments": {"tune": TUNE | dict(tune), "final": FINAL | dict(final)},
        "rules": {"good": RULE},
        "questions": {"S": PICK, "Q": CLAIM},
    }
    merged = {key: own.get(key, {}) | sections.get(key, {}) for key in own | sections}
    return json.dumps(HEAD | {"version": 1} | merged)


def draft(folder, files=(), **keys):
    return Repo.create(folder / "study", FILES | {"prereg/v1.yaml": plan(**keys)} | dict(files))


def study(folder, files=(), **keys):
    return locked(draft(folder, files, **keys))
