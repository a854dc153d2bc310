"""Installing and removing the git hooks and the editor guard."""

import sys
from pathlib import Path

from ..guard.files import shown_path, write_whole
from ..guard.hooks.names import SETTINGS
from ..guard.hooks.scripts import hook_folder, install_scripts, remove_scripts
from ..guard.hooks.settings import has_guard, with_guard, without_guard
from ..guard.study import Study


def install_hooks(study: Study, *, editor: bool) -> Path:
    """Gives the folder of the git hooks."""
    path = study.git.top / SETTINGS
    settings = with_guard(path) if editor else None  # may refuse, so it comes first
    install_scripts(study.git, sys.executable)
    if settings:
        write_whole(path.resolve(), settings)
    return hook_folder(study.git)


def remove_hooks(study: Study, *, editor_only: bool) -> list[str]:
    """Names what was there to remove."""
    git, path, removed = study.git, study.git.top / SETTINGS, []
    if has_guard(path):
        if rest := without_guard(path):
            write_whole(path.resolve(), rest)
        else:
            path.unlink()
        removed.append(f"the editor guard from {SETTINGS}")
    if not editor_only and remove_scripts(git):
        removed.append(f"the git hooks from {shown_path(hook_folder(git))}")
    return removed
