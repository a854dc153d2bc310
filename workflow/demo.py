"""The demo's study: a variant of a shipped one, on synthetic data."""

from pathlib import Path

from ..engine.data.synthetic import drifting_stream
from ..guard.files import write_whole
from ..guard.git.repository import Git
from ..guard.git.writing import commit_all, configure, initialise
from ..guard.study import Study, find_study
from ..spec.layout import PLAN_FILE
from ..spec.loading.shipped import variant_files

UNDER_WAY = ".demo-under-way"  # marks the folder as ours until the demo has ended


def build(folder: Path, variant: dict) -> tuple[Study, int]:
    files = variant_files(variant)
    for path, settings in variant["streams"].items():
        files[path] = drifting_stream(**settings).write_csv().encode()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / UNDER_WAY).touch()
    for path in (path for path in files if not (folder / path).exists()):
        write_whole(folder / path, files[path])
    git = Git(folder.resolve())
    initialise(git)
    # In this repository alone: it needs an author, and must not ask for a signing key.
    settings = {"commit.gpgSign": "false", "tag.gpgSign": "false"}
    if not git.has_identity():
        settings |= {"user.name": "prereg demo", "user.email": "demo@example.org"}
    for key, value in settings.items():
        configure(git, key, value)
    if not git.head():
        commit_all(git, [*files], "A plan and synthetic data")
    return find_study(folder), len([path for path in files if PLAN_FILE.fullmatch(path)])
