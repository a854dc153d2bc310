"""python -m baseline STUDY OUTPUT, from benchmarks/. The study has one stream."""

import argparse
import json
import os
import warnings
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from .contrasts import QUESTIONS, estimates
from .experiments import Shared, clocks, run_experiment
from .settings import read_settings
from .stream import read_stream


def answer(name, settings, stream, shared, threads):
    start, earlier = clocks(), set(shared.values)
    shared.used.clear()
    found = {"rows": {}, "estimates": []}
    for title, parts in QUESTIONS[name].items():
        experiment = settings["experiments"][title]
        (entry,) = experiment["data"]
        data = entry, settings["data"][entry]
        rows = found["rows"][title] = [*run_experiment(experiment, data, stream, shared, threads)]
        for part, contrasts in parts.items():
            for estimate in estimates(contrasts, rows, experiment, settings["questions"][name]):
                found["estimates"].append({"part": part} | estimate)
    borrowed = sum((shared.seconds[key] for key in shared.used & earlier), np.zeros(2))
    times = {"took": clocks() - start, "borrowed": borrowed}
    return found | {key: {"wall": wall, "cpu": cpu} for key, (wall, cpu) in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="of LightGBM")
    # BLAS threads change the last bits of a linear model, and the registration's default is one.
    parser.add_argument("--blas-threads", type=int, default=1)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "ks_2samp: Exact calculation unsuccessful")
    settings, shared = read_settings(options.study), Shared()
    stream = read_stream(options.study, next(iter(settings["data"].values())))
    with threadpool_limits(options.blas_threads, "blas"):
        found = {
            name: answer(name, settings, stream, shared, options.threads) for name in QUESTIONS
        }
    options.output.write_text(json.dumps(found))


if __name__ == "__main__":
    main()
