"""Run the studies afresh in throwaway repositories, and keep their results here.

    python results/rebuild.py [STUDY ...]

The scan study is left out, because it would read its volumes from their real address.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from prereg.guard.files import write_whole
from prereg.report.wording.remarks import verdict_counts
from prereg.spec.loading.document import read_document
from prereg.spec.loading.shipped import variant_files
from prereg.spec.results.result import Result

HERE = Path(__file__).resolve().parent
BOOKINGS = "../shared/examples/bookings/data/hotel_bookings.csv.gz"
# Neither your git config nor your name has a part in the results.
GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "prereg", "EMAIL": "results@example.org"}.items()
}
# What differs from run to run, and what points to files that are not kept.
NOT_KEPT = re.compile(
    r"^## Timeline\n(?s:.*?)(?=^## |\Z)"
    r"|^#+ Plots\n\n"
    r"| · \[(Plots|Timeline)\]\(#.*?\)"  # their entries in the table of contents
    r"|^(!\[.*\n)+\n.*\n\n?"  # a figure and its caption
    r"|^This table as .*\n\n?",
    re.MULTILINE,
)
OPENING = """# Results

`make results` rebuilds this folder, and `python results/rebuild.py STUDY` one study. Each is
locked, run and verified in a throwaway repository. A question keeps its `report.md`, without plots,
table files and timeline, and its `result.json`, without the lists of excluded and flagged rows and
of noted cells. The scan study is not here, because it reads its volumes over the network.
Where a question has primary estimates, the tables below count only their verdicts.
"""


def call(folder: Path, *command: str) -> None:
    subprocess.run(command, cwd=folder, env=os.environ | GIT, check=True, stdout=subprocess.DEVNULL)


def prereg(folder: Path, *arguments: str) -> None:
    call(folder, sys.executable, "-m", "prereg", *arguments)


def lock_stability(folder: Path) -> None:
    prereg(folder, "init", "--from", "stability")
    lock_all(folder)


def lock_demo(folder: Path) -> None:
    prereg(folder, "demo", ".")


def lock_bookings(folder: Path) -> None:
    variant = read_document("bookings.yaml", (HERE / "bookings.yaml").read_bytes()).value
    data = {"data/hotel_bookings.csv.gz": (HERE.parent / BOOKINGS).read_bytes()}
    for path, content in (variant_files(variant) | data).items():
        write_whole(folder / path, content)
    call(folder, "git", "init", "-q")
    lock_all(folder)


def lock_all(folder: Path) -> None:
    call(folder, "git", "add", "--all")
    call(folder, "git", "commit", "-q", "-m", "The plan and its data")
    for _ in sorted(folder.glob("prereg/v*.yaml")):
        prereg(folder, "lock", "--yes")


class Study(NamedTuple):
    lock: Callable[[Path], None]
    data: str
    about: str
    needs: str | None = None


STUDIES = {
    "stability": Study(
        lock_stability,
        "real",
        "`prereg init --from stability`. The design and the scores are the work of Sven Hardy "
        "Benson, transcribed from github.com/Svyable/scrollq (MIT).",
    ),
    "bookings": Study(
        lock_bookings,
        "real",
        "The questions of DriftWatch (github.com/Yathindra25KB/driftwatch-lifetime, MIT, Yathindra "
        "K B) on hotel cancellations, with a city hotel and a resort as the two platforms. "
        "[bookings.yaml](bookings.yaml) reduces the windows, the trees and the monitors' samples. "
        "The data are from Antonio, de Almeida and Nunes (2019), Data in Brief 22:41-49, CC BY "
        "4.0, in a third party's merge of its two tables. They are not part of this project.",
        needs=BOOKINGS,
    ),
    "demo": Study(
        lock_demo,
        "synthetic",
        "`prereg demo`, then `prereg run --all`: DriftWatch at a reduced size on two generated "
        "streams with planted drift. It says nothing about any real stream.",
    ),
}


def rebuild(name: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        STUDIES[name].lock(folder)
        prereg(folder, "run", "--all")
        prereg(folder, "verify")
        files = dict(kept_files(folder / "results"))
    if (HERE / name).exists():
        shutil.rmtree(HERE / name)
    for path, text in files.items():
        write_whole(HERE / name / path, text.encode())


def kept_files(results: Path) -> Iterator[tuple[str, str]]:
    for path in results.glob("*/result.json"):
        result = json.loads(path.read_bytes(), object_hook=without_lists)
        report = path.with_name("report.md").read_text(encoding="utf-8")
        yield f"{path.parent.name}/result.json", json.dumps(result, separators=(",", ":")) + "\n"
        yield f"{path.parent.name}/report.md", NOT_KEPT.sub("", report).rstrip() + "\n"


def without_lists(node: dict) -> dict:
    dropped = ("excluded", "flagged", "noted")
    return {key: v for key, v in node.items() if not (key in dropped and isinstance(v, list))}


def verdicts(result: Result) -> str:
    counts = Counter(verdict_counts(result))
    words = (
        f"{n} `{word}`" if counts.total() > 1 else f"`{word}`" for word, n in counts.most_common()
    )
    return ", ".join(words) or "none is registered"


def section(name: str) -> Iterator[str]:
    yield f"\n## {name}: {STUDIES[name].data} data\n\n{STUDIES[name].about}\n"
    yield "| Question | Standing | Verdicts |\n|---|---|---|"
    for path in sorted(HERE.glob(f"{name}/*/result.json")):
        result, question = Result.model_validate_json(path.read_bytes()), path.parent.name
        link = f"[{question}]({name}/{question}/report.md)"
        yield f"| {link} | {result.standing} | {verdicts(result)} |"


def main() -> None:
    parser = ArgumentParser(description="Rebuild results/.")
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    names = parser.parse_args().studies or list(STUDIES)
    if unknown := [name for name in names if name not in STUDIES]:
        parser.error(f"There is no study {unknown[0]}. There are: {', '.join(STUDIES)}.")
    for name in names:
        if (needs := STUDIES[name].needs) and not (HERE.parent / needs).exists():
            print(f"Skipping {name}: it needs {needs}, which is not part of this project.")
        else:
            print(f"Rebuilding {name}", flush=True)
            rebuild(name)
    lines = [line for name in STUDIES if (HERE / name).exists() for line in section(name)]
    write_whole(HERE / "README.md", (OPENING + "\n".join(lines) + "\n").encode())


if __name__ == "__main__":
    main()
