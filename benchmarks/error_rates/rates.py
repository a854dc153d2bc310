"""The measured rates, as stored in `synthetic_rates.csv`."""

import csv
from pathlib import Path
from typing import NamedTuple

FILE = Path(__file__).with_name("synthetic_rates.csv")


class Rate(NamedTuple):
    method: str
    shape: str
    digest: str
    runs: int
    computed: int  # the runs that gave an interval or a p
    errors: int

    @property
    def rate(self):
        """The share of all runs. One that gives no answer makes no false claim."""
        return self.errors / self.runs


def read_rates():
    """Read the stored rates, by the digest of their design."""
    rates = {}
    with FILE.open(newline="") as file:
        for row in csv.DictReader(file):
            counts = (int(row[name]) for name in ("runs", "computed", "errors"))
            rates[row["digest"]] = Rate(row["method"], row["shape"], row["digest"], *counts)
    return rates


def write_rates(rates):
    draft = FILE.with_suffix(".tmp")
    with draft.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*Rate._fields, "rate"])
        writer.writerows([*each, f"{each.rate:.4f}"] for each in rates)
    draft.replace(FILE)
