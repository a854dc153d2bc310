"""`prereg archive`: the study as one zip, for a journal, a repository or blind review."""

from argparse import Namespace
from pathlib import Path

from ...guard.study import find_study
from ...report.terminal.verification import ending, section
from ...report.text import say
from ...workflow.archives.making import make_archive
from ..shared import TERMINAL

OUTER = (
    "The study is part of a larger repository. The history holds all its commit messages and "
    "file names, but no content from outside the study."
)
IGNORED = "In it although .gitignore names them; if they are private, `git rm --cached` them"
NO_NAMES = "No committer's or author's name or address was found in it."
UNREAD = "PDFs, images and other compressed files cannot be searched. Look at those yourself."


def main(arguments: Namespace) -> int:
    study, file = find_study(), Path(arguments.file)
    made = make_archive(study, file, TERMINAL, anonymous=arguments.anonymous)
    names = (f"{path}: {', '.join(found)}" for path, found in made.names.items())
    lines = [
        f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).",
        *section("Private, and left out though git tracks them", made.withheld),
        *section(IGNORED, made.ignored),
        *section("As last committed, without your changes since", made.uncommitted),
        *section("Names or addresses remain in", names),
    ]
    if arguments.anonymous:
        lines.append(UNREAD if made.names else f"{NO_NAMES} {UNREAD}")
    elif study.git.prefix:
        lines.append(OUTER)
    say("\n".join([*lines, f"`prereg verify {file}` ends with: {ending(made.verification)}"]))
    return 0
