"""Starting a study from a starter or a shipped study."""

import os
from pathlib import Path
from typing import NamedTuple

from ...guard.files import files_under, shown_path, write_whole
from ...guard.git.repository import Git
from ...guard.git.writing import initialise, is_repository
from ...guard.hooks.names import SETTINGS
from ...guard.study import find_study, is_plan
from ...spec.errors import BadInput
from ...spec.json_schemas import modeline, schema_files
from ...spec.layout import DECISION_FILE, PLAN_FILE, PLANS, plan_file
from ...spec.load import load_plan
from ...spec.loading.document import read_document
from ...spec.loading.shipped import STUDIES
from ...spec.spelling import nearest

OPTIONS = "init.yaml"  # of a shipped study


class NewStudy(NamedTuple):
    made_repository: bool
    paths: list[str]
    absent_data: dict[str, str | None]
    wants_editor_guard: bool


def start_study(name: str) -> NewStudy:
    """In the present folder."""
    files, git = study_files(name), Git(Path.cwd())
    require_room(files, in_repository := is_repository(git))
    if not in_repository:
        initialise(git)
    # The registration comes last: without it, an interrupted init can be repeated.
    for path in (paths := sorted(files, key=lambda path: path == plan_file(1))):
        write_whole(path, files[path])
    return NewStudy(not in_repository, paths, absent_data(files), wants_editor_guard(name))


def has_study() -> bool:
    return is_repository(Git(Path.cwd())) and (find_study().root / plan_file(1)).exists()


def wants_editor_guard(name: str) -> bool:
    """Where the editor is in use already, or the shipped study asks for it."""
    file = STUDIES / name / OPTIONS
    options = read_document(OPTIONS, file.read_bytes()).value if file.is_file() else {}
    return options.get("editor_guard") or (find_study().git.top / SETTINGS).parent.is_dir()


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
    paths = (path for path in files_under(folder, ".") if path != OPTIONS)
    files = {path: opening(path) + (folder / path).read_bytes() for path in paths}
    return files | {f"{PLANS}/schema/{file}": text for file, text in schema_files().items()}


def opening(path: str) -> bytes:
    if DECISION_FILE.fullmatch(path):
        return modeline("decision", "../schema").encode()
    return modeline("registration").encode() if PLAN_FILE.fullmatch(path) else b""


def require_room(files: dict[str, bytes], in_repository: bool) -> None:
    plan = (find_study().root if in_repository else Path.cwd()) / plan_file(1)
    if plan.exists():
        raise BadInput(
            f"{shown_path(plan)} exists already, and a repository holds one study. "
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
