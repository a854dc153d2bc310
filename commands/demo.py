"""`prereg demo`: build a study on synthetic data, lock it, run it, and show a refusal."""

import shlex
from argparse import Namespace
from itertools import count
from pathlib import Path

from ..guard.files import write_whole
from ..guard.git.writing import commit_all
from ..guard.locking.tagging import finish_lock
from ..guard.study import Study
from ..report.terminal.result import show_result
from ..report.text import say
from ..spec.errors import BadInput, Refused
from ..spec.layout import PLANS, RESULTS, page_of, plan_file, tag_name
from ..spec.loading.document import read_document
from ..spec.loading.shipped import STUDIES
from ..workflow.demo import UNDER_WAY, build
from ..workflow.planning.lock import lock
from ..workflow.planning.render import render
from ..workflow.running.request import Request
from ..workflow.running.run import run
from .shared import TERMINAL

QUESTION = "RQ2"
EDIT = b"margin: {value: 0.01", b"margin: {value: 0.05"
PAGE = page_of(plan_file(1))
OURS = [".git", PLANS, RESULTS, "data", PAGE]


def main(arguments: Namespace) -> int:
    folder = Path(arguments.folder or unused_name())
    taken = [name for name in OURS if (folder / name).exists()]
    if taken and not (folder / UNDER_WAY).exists():
        raise BadInput(f"{folder} already holds {taken[0]}. Name another folder.")
    say(f"1. Writing a plan and two synthetic drifting streams into {folder}")
    variant = read_document("demo.yaml", (STUDIES / "demo.yaml").read_bytes()).value
    study, versions = build(folder, variant)
    say("\n2. prereg render, and prereg lock --yes")
    finish_lock(study)
    if not study.git.tags():
        render(study, lambda _: None, TERMINAL)
    say(f"The plan in prose is {PAGE}.")
    for version in range(len(study.git.tags()) + 1, versions + 1):
        lock(study, approve=lambda *_: True)
        say(f"{plan_file(version)} is locked as {tag_name(version)}.")
    undo_edit(study)
    say(f"\n3. prereg run {QUESTION}\n{variant['legend']}")
    ran = run(Request([QUESTION]), study, TERMINAL)
    [result] = ran.results
    show_result(result.model_copy(update={"parts": {}}), ran.plan)
    commit_all(study.git, [RESULTS], f"Results of {QUESTION}")
    say("4. Widening the margin after seeing the results, and running again")
    show_refusal(study)
    (folder / UNDER_WAY).unlink()
    say(f"\nThe report, with the secondary analyses: {folder / RESULTS / QUESTION / 'report.html'}")
    say(f"Next: cd {shlex.quote(str(folder))}, then `prereg run --all` and `prereg verify`.")
    return 0


def unused_name() -> str:
    names = ("prereg-demo" if number == 1 else f"prereg-demo-{number}" for number in count(1))
    return next(name for name in names if not Path(name).exists() or Path(name, UNDER_WAY).exists())


def undo_edit(study: Study) -> None:
    """Also after a demo that was killed while it showed the refusal."""
    path = study.root / plan_file(1)
    for _, locked in study.git.blobs([f"refs/tags/{tag_name(1)}:{plan_file(1)}"]):
        if path.read_bytes() == locked.replace(*EDIT):
            write_whole(path, locked)


def show_refusal(study: Study) -> None:
    path = study.root / plan_file(1)
    write_whole(path, path.read_bytes().replace(*EDIT))
    try:
        run(Request([QUESTION]), study, TERMINAL)
    except Refused as refusal:
        say(f"prereg: {refusal}")
    finally:
        undo_edit(study)
    say(f"({plan_file(1)} is restored.)")
