"""GitPython, through which a lock's commit and tag are made and withdrawn.

Only its command wrapper is used: its object layer misreads reftable and SHA-256 repositories.
"""

import os
from collections.abc import Mapping
from subprocess import PIPE
from typing import Any

from ...spec.errors import BadInput
from .process import GIT, VARIABLES, finished
from .repository import Git


class LockingGit(Git):
    """Runs git with the settings and variables that it has everywhere else."""

    def run(
        self, *arguments: str, feed: str | bytes = "", env: Mapping[str, str | None] = {}
    ) -> str:
        # GitPython can only add to the environment, so this serves no nested repository.
        assert None not in {**self.env, **env}.values()
        started = command_wrapper(self).execute(
            [*GIT, *arguments], istream=PIPE, as_process=True, env={**VARIABLES, **env}
        )
        said = finished(started.proc, arguments[0], os.fsencode(feed))
        return os.fsdecode(said).removesuffix("\n")


def through_gitpython(git: Git) -> LockingGit:
    return LockingGit(git.top, git.prefix, git.is_nested)


def command_wrapper(git: Git) -> Any:
    """Import GitPython only now: that takes a tenth of a second, and fails without git."""
    try:
        from git.cmd import Git as Wrapper
    except ImportError as error:
        raise BadInput(
            f"GitPython, which makes and withdraws locks, did not start: {error}\n"
            "Check that git is on PATH, and run `pip install GitPython`."
        ) from error
    return Wrapper(git.top)
