"""`prereg init`: a starter or a shipped study, in the present folder."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from ..guard.files import files_under, write_whole
from ..guard.git import Git
from ..guard.layout import DECISION_FILE, PLAN_FILE, PLANS, plan_file
from ..guard.study import find_study, is_plan
from ..report.text import say
from ..spec.errors import BadInput
from ..spec.load import load_plan
from ..spec.schema import modeline, schema_files
from ..spec.spelling import nearest
from ..spec.variant import STUDIES

NEXT = """
Next:
  edit prereg/v1.yaml   or take it as it stands
  prereg plan           see what would run, and the flaws of the design
  prereg lock           freeze the plan with the git tag prereg-v1
  prereg run --all      run it, and get the verdicts"""


def main(arguments: Namespace) -> int:
    files, here = study_files(arguments.study), Path.cwd()
    in_repository = Git(here).answer("rev-parse", "--git-dir") is not None
    require_room(files, in_repository)
    if not in_repository:
        Git(here).run("init", "-q")
        say("Made this folder a git repository.")
    # The registration comes last: without it, an interrupted init can be repeated.
    for path in sorted(files, key=lambda path: path == plan_file(1)):
        write_whole(path, files[path])
        say(f"Wrote {path}")
    if arguments.hooks or wants_hooks():
        from .hooks import install

        install(editor=False)
    else:
        say("`prereg hooks install` adds git hooks that stop an edit of a locked plan.")
    for source, path in absent_data(files).items():
        say(f"The plan needs {path}. Get it from: {source}")
    say(NEXT)
    return 0


def absent_data(files: dict[str, bytes]) -> dict[str, str | None]:
    """A path for each source of data that a shipped study does not bring along."""
    entries = load_plan({path: files[path] for path in files if is_plan(path)}).data.values()
    return {data.source: data.path for data in entries if data.source and data.path not in files}


def study_files(name: str) -> dict[str, bytes]:
    studies = {s.name: Path(str(s)) for s in STUDIES.iterdir() if (s / plan_file(1)).is_file()}
    if name not in studies:
        hint = nearest(name, studies) or f" There are: {', '.join(sorted(studies))}."
        raise BadInput(f"There is no study {name!r} to start from.{hint}")
    folder = studies[name]
    files = {
        path: opening(path) + (folder / path).read_bytes() for path in files_under(folder, ".")
    }
    return files | {f"{PLANS}/schema/{file}": text for file, text in schema_files().items()}


def opening(path: str) -> bytes:
    if DECISION_FILE.fullmatch(path):
        return modeline("decision", "../schema").encode()
    return modeline("registration").encode() if PLAN_FILE.fullmatch(path) else b""


def require_room(files: dict[str, bytes], in_repository: bool) -> None:
    plan = (find_study().root if in_repository else Path.cwd()) / plan_file(1)
    if plan.exists():
        raise BadInput(
            f"{os.path.relpath(plan)} exists already, and a repository holds one study. "
            "`prereg status` shows its next step."
        )
    taken = [path for path in files if is_taken(Path(path), files[path])]
    if taken:
        raise BadInput(
            f"Nothing was written, because your files are in the way of {', '.join(taken)}. "
            "Move them aside, or start in another folder."
        )


def is_taken(path: Path, content: bytes) -> bool:
    if any(os.path.lexists(folder) and not folder.is_dir() for folder in path.parents):
        return True
    return os.path.lexists(path) and not (path.is_file() and path.read_bytes() == content)


def wants_hooks() -> bool:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    say("Install git hooks that stop an edit of a locked plan? [Y/n]")
    return sys.stdin.readline().lower().strip(" ") in ("\n", "y\n", "yes\n")
