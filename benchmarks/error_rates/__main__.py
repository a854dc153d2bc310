"""python -m error_rates [METHOD...] [--again], from benchmarks/. All data are synthetic.

It measures the designs that have no stored rate, on one core, and may be stopped at any time.
Then it holds each rate against the flaws that prereg finds, as `judging.py` describes.
"""

import argparse
import sys

from .design import measure
from .grid import designs
from .judging import judge, methods_without_design
from .rates import Rate, read_rates, write_rates


def measure_missing(grid, chosen, again):
    rates = read_rates()
    for design in chosen:
        if design.digest in rates and not again:
            continue
        found = Rate(design.method, design.shape, design.digest, design.runs, *measure(design))
        rates[design.digest] = found
        write_rates(rates[each.digest] for each in grid if each.digest in rates)
        print(f"{found.rate:6.1%}  {design.method}: {design.shape}", flush=True)
    return rates


def show(title, group):
    print(f"{title}: {len(group)}")
    for design, measured, flags in group:
        flaws = ", ".join(flags) or "no flaw"
        print(
            f"  {measured.rate:6.1%}  {design.method}: {design.shape}; {flaws}. {design.known_gap}"
        )


def report(judged):
    runs, flawed = sum(each.measured.runs for each in judged), sum(bool(x.flags) for x in judged)
    print(f"Synthetic data: {len(judged)} designs, {runs:,} runs, {flawed} flaws.")
    show("Known gaps", [each for each in judged if each.design.known_gap and each.excess >= 0])
    show("In doubt", [each for each in judged if each.is_in_doubt])
    show("Broken", [each for each in judged if each.is_broken])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help="words of a method's name, such as `cluster`")
    parser.add_argument("--again", action="store_true", help="replace the stored rates")
    arguments = parser.parse_args()
    grid = designs()
    chosen = [each for each in grid if set(arguments.methods) <= set(each.method.split())]
    missing = methods_without_design(grid)
    if missing:
        sys.exit(f"These have no design: {', '.join(missing)}.")
    rates = measure_missing(grid, chosen, arguments.again)
    judged = [judge(design, rates[design.digest]) for design in chosen]
    report(judged)
    sys.exit(any(each.is_broken for each in judged))
