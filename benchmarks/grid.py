"""`prereg run` against a plain loop (baseline/), on the registered grids of the DriftWatch study.

Every run is a whole process in a fresh copy of a locked study. The baseline runs once: its time
for one question is its start-up, that question, and the initial fits that earlier ones lent it.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import workloads
from processes import PREREG, call
from workloads_checks import ROUNDING, differences, pairs, run_baseline

WORKLOADS = {  # title, questions, and the least speed-up on the bookings and on the sparse stream
    "all": ("RQ1 to RQ4 together", ["RQ1", "RQ2", "RQ3", "RQ4"], 4, 3),
    "RQ4": ("RQ4", ["RQ4"], 4, 4),
    "RQ2": ("RQ2, the full grid", ["RQ2"], 2.8, 2),
}
MOST_OUTSIDE = {"bookings": 0.12, "synthetic_sparse": 0.05}
MOST_SECONDS_IF_COMPLETE = 2
STOPWATCH = Path(__file__).resolve().with_name("stopwatch")
SIZES = {  # the defaults, for about a quarter of an hour on two cores
    "bookings": {"windows": 4, "seeds": 2},
    "synthetic_sparse": {"windows": 3, "seeds": 1, "rows": 1300, "features": 2000},
}


@dataclass
class Took:
    wall: float
    cpu: float


def timed(function, *arguments):
    start, before = time.perf_counter(), os.times()
    function(*arguments)
    wall, after = time.perf_counter() - start, os.times()
    return Took(wall, sum(after[2:4]) - sum(before[2:4]))


def lock(study, files):
    for name, content in files.items():
        (study / name).parent.mkdir(parents=True, exist_ok=True)
        (study / name).write_bytes(content)
    call(study, "git", "init", "-q")
    for key in "commit.gpgSign", "tag.gpgSign":
        call(study, "git", "config", key, "false")
    call(study, "git", "add", "-A")
    call(study, "git", "commit", "-qm", "Plan and data")
    for _ in study.glob("prereg/v*.yaml"):
        call(study, PREREG, "lock", "--yes")


def fresh(folder, name):
    shutil.rmtree(folder / name, ignore_errors=True)
    return shutil.copytree(folder / "locked", folder / name)


def measure_baseline(folder, files, threads):
    shutil.rmtree(folder, ignore_errors=True)
    lock(folder / "locked", files)
    took = timed(run_baseline, folder / "locked", folder / "baseline.json", f"--threads={threads}")
    (folder / "took.json").write_text(json.dumps(asdict(took)))


def baseline_took(folder, answers, questions):
    whole = json.loads((folder / "took.json").read_text())
    others = [answer for name, answer in answers.items() if name not in questions]
    borrowed = [answers[name]["borrowed"] for name in questions] if others else []
    return Took(
        **{
            clock: seconds
            - sum(answer["took"][clock] for answer in others)
            + sum(took[clock] for took in borrowed)
            for clock, seconds in whole.items()
        }
    )


def row(title, figures, target, met):
    print(f"  {title:32} {figures:66} {target:22} {'met' if met else 'MISSED'}", flush=True)


def race(folder, data, name):
    """Gives the numbers of both sides."""
    title, questions, *targets = WORKLOADS[name]
    least, log = dict(zip(SIZES, targets, strict=True))[data], folder / f"{name}.times"
    answers, study = json.loads((folder / "baseline.json").read_text()), fresh(folder, name)
    log.write_text("")
    watched = "env", f"PYTHONPATH={STOPWATCH}", f"STOPWATCH={log}"
    ours = timed(call, study, *watched, PREREG, "run", *questions)
    plain = baseline_took(folder, answers, questions)
    figures = (
        f"{plain.wall:6.1f} s / {ours.wall:5.1f} s = {plain.wall / ours.wall:4.2f}x"
        f"   CPU {plain.cpu:6.1f} s / {ours.cpu:5.1f} s = {plain.cpu / ours.cpu:4.2f}x"
    )
    row(title, figures, f"at least {least}x", plain.wall / ours.wall >= least)
    report_limit(log, plain, ours, MOST_OUTSIDE[data])
    if name == "all":
        again = timed(call, study, PREREG, "run", *questions)
        figures, most = f"{again.wall:6.1f} s   CPU {again.cpu:.1f} s", MOST_SECONDS_IF_COMPLETE
        row("  Again, every cell complete", figures, f"under {most} s", again.wall < most)
    return [pair for question in questions for pair in pairs(study, question, answers[question])]


def report_limit(log, plain, ours, most_outside):
    """The limit is the time of the distinct fits and predictions alone, over the cores."""
    spent = Counter()
    for kind, seconds in map(str.split, log.read_text().splitlines()):
        spent[kind] += float(seconds)
    limit, outside = (
        (spent["fit"] + spent["predict"]) / os.cpu_count(),
        1 - spent.total() / ours.cpu,
    )
    figures = (
        f"{limit:6.1f} s, or {plain.wall / limit:4.2f}x; ours is {ours.wall / limit:.2f} of it"
    )
    row("  The limit", figures, "within 10%", ours.wall <= 1.1 * limit)
    shares = ", ".join(f"{kind} {seconds / ours.cpu:.1%}" for kind, seconds in spent.items())
    figures = f"{outside:6.1%} of CPU time; {shares}"
    row(
        "  Outside these and monitors",
        figures,
        f"at most {most_outside:.0%}",
        outside <= most_outside,
    )


def report_agreement(compared):
    kinds = {"AUTs": ["aut"], "estimates, interval ends and p": ["value", "low", "high", "p"]}
    for kind, names in kinds.items():
        same = [ours == theirs for _, name, ours, theirs in compared if name in names]
        print(f"  {sum(same)} of {len(same)} {kind} are identical to the last bit.")
    if found := differences(compared):
        print(f"  {len(found)} RESULTS DIFFER, such as:", *found[:10], sep="\n    ")
    else:
        print(f"  Any others are within {ROUNDING}. Each slot's F1, refit and alarm is identical.")
    return not found


def study_files(data, windows, **sizes):
    if data == "bookings":
        return workloads.bookings(windows, **sizes)
    return workloads.synthetic_sparse(workloads.slots_for(windows), **sizes)


def benchmark(data, options, root):
    """Says whether both sides gave the same results."""
    if data == "bookings" and not workloads.BOOKINGS.exists():
        print("\nbookings: skipped, since ../shared/examples/bookings is no part of this project.")
        return True
    sizes = {size: getattr(options, size) or default for size, default in SIZES[data].items()}
    folder = root / "-".join([data, *map(str, sizes.values())])
    print(f"\n{data}:", ", ".join(f"{size} {value}" for size, value in sizes.items()), flush=True)
    if not options.product_only:
        measure_baseline(folder, study_files(data, **sizes), options.baseline_threads)
    elif not (folder / "took.json").exists():
        sys.exit("No baseline of this size is kept. Run with --keep and without --product-only.")
    return report_agreement([pair for name in options.only for pair in race(folder, data, name)])


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    streams, steps = [*SIZES], [*WORKLOADS]
    parser.add_argument("--data", nargs="+", choices=streams, default=streams)
    parser.add_argument("--only", nargs="+", choices=steps, default=steps)
    parser.add_argument("--windows", type=int, help="at the headline stride")
    parser.add_argument("--seeds", type=int, help="at most; 10 is as registered")
    parser.add_argument("--rows", type=int, help="in each synthetic month")
    parser.add_argument("--features", type=int, help="of the synthetic stream; LAMDA has 4561")
    parser.add_argument("--baseline-threads", type=int, default=os.cpu_count(), help="of LightGBM")
    parser.add_argument("--keep", type=Path, help="a folder for the studies and the baseline")
    parser.add_argument("--product-only", action="store_true", help="use the baseline in --keep")
    return parser.parse_args()


def main():
    options = arguments()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an install has its bytecode
    print(f"{os.cpu_count()} cores. Times are baseline / prereg.")
    if options.product_only:
        print("The baseline's are from an earlier run.")
    else:
        print(f"The baseline's threads: {options.baseline_threads} for LightGBM, 1 for BLAS.")
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).resolve()
        agreed = [benchmark(data, options, root) for data in options.data]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
