"""Nearest neighbours, as a lab would write them: nothing here knows of prereg."""

import csv
import math


def read(path: str) -> list:
    with open(path, newline="") as file:
        return [((float(r["x"]), float(r["y"])), int(r["label"])) for r in csv.DictReader(file)]


def predict(model: dict, point: tuple) -> int:
    nearest = sorted(model["rows"], key=lambda row: math.dist(row[0], point))[: model["k"]]
    return int(2 * sum(label for _, label in nearest) > len(nearest))
