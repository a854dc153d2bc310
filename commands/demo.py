"""`prereg demo`: build a study on synthetic data, lock it, run it, and show a refusal."""

import contextlib
import io
import shlex
from argparse import Namespace
from itertools import count
from pathlib import Path

from ..engine.synthetic import drifting_stream
from ..guard.files import write_whole
from ..guard.git import Git
from ..guard.layout import PLAN_FILE, PLANS, RESULTS, plan_file, tag_name
from ..guard.study import Study, find_study
from ..report.terminal import show_result
from ..report.text import say
from ..spec.document import read_document
from ..spec.errors import BadInput, Refused
from ..spec.variant import STUDIES, variant_files
from .lock import lock
from .run import Request, run

QUESTION = "RQ2"
EDIT = b"margin: 0.01", b"margin: 0.05"
OURS = [".git", PLANS, RESULTS, "data"]


def main(arguments: Namespace) -> int:
    folder = Path(arguments.folder or unused_name())
    if taken := [name for name in OURS if (folder / name).exists()]:
        raise BadInput(f"{folder} already holds {taken[0]}. Name another folder.")
    say(f"1. Writing a plan and two synthetic drifting streams into {folder}")
    variant = read_document("demo.yaml", (STUDIES / "demo.yaml").read_bytes()).value
    study, versions = build(folder, variant)
    say("\n2. prereg lock --yes")
    for version in range(1, versions + 1):
        with contextlib.redirect_stdout(io.StringIO()):
            lock(study, ask=False)
        say(f"{plan_file(version)} is locked as {tag_name(version)}.")
    say(f"\n3. prereg run {QUESTION}\n{variant['legend']}")
    (result,), _ = run(Request([QUESTION]), study)
    show_result(result.model_copy(update={"parts": {}}))
    commit(study.git, [RESULTS], f"Results of {QUESTION}")
    say("4. Widening the margin after seeing the results, and running again")
    show_refusal(study)
    say(f"\nThe report, with the secondary analyses: {folder / RESULTS / QUESTION / 'report.html'}")
    say(f"Next: cd {shlex.quote(str(folder))}, then `prereg run --all` and `prereg verify`.")
    return 0


def unused_name() -> str:
    names = ("prereg-demo" if number == 1 else f"prereg-demo-{number}" for number in count(1))
    return next(name for name in names if not Path(name).exists())


def build(folder: Path, variant: dict) -> tuple[Study, int]:
    files = variant_files(variant)
    for path, settings in variant["streams"].items():
        files[path] = drifting_stream(**settings).write_csv().encode()
    for path, content in files.items():
        write_whole(folder / path, content)
    git = Git(folder.resolve())
    git.run("init", "-q")
    # In this repository alone: it needs an author, and must not ask for a signing key.
    settings = {"commit.gpgSign": "false", "tag.gpgSign": "false"}
    if git.answer("var", "GIT_COMMITTER_IDENT") is None:
        settings |= {"user.name": "prereg demo", "user.email": "demo@example.org"}
    for key, value in settings.items():
        git.run("config", "--local", key, value)
    commit(git, [*files], "A plan and synthetic data")
    return find_study(folder), len([path for path in files if PLAN_FILE.fullmatch(path)])


def commit(git: Git, paths: list[str], message: str) -> None:
    git.run("add", "--force", "--", *paths)
    git.run("commit", "-q", "--no-verify", "-m", message)


def show_refusal(study: Study) -> None:
    path = study.root / plan_file(1)
    locked = path.read_bytes()
    write_whole(path, locked.replace(*EDIT))
    try:
        run(Request([QUESTION]), study)
    except Refused as refusal:
        say(f"prereg: {refusal}")
    finally:
        write_whole(path, locked)
    say(f"({plan_file(1)} is restored.)")
