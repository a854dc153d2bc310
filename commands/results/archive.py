"""`prereg archive`: the study as one zip, for a journal, a repository or blind review."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ...guard.study import find_study
from ...report.terminal.verification import section
from ...report.text import say
from ...spec.errors import Refused
from ...workflow.archives.making import Blinded, make_archive
from ..shared import TERMINAL

OUTER = (
    "The study is part of a larger repository. The history holds all its commit messages and "
    "file names, but no content from outside the study."
)
IGNORED = "In it although .gitignore names them; if they are private, `git rm --cached` them"
LEFT_OUT = "Left out, since they would pass for prereg's own; to include one, move it elsewhere"
REMEDIES = {
    "editable": "Names remain in files that you can edit. Do so, commit, and archive anew",
    "pinned": (
        'Names remain in pinned files. Edit them, run `prereg deviate --reason "..."` and '
        "`prereg run --all`, and commit. What rests on them then stands as deviated, for good"
    ),
    "written": (
        "Names remain in files that prereg writes from the plan, the data and the ledger. Do not "
        "edit them: a name goes only if it goes from there"
    ),
    "locked": (
        "Names remain in the locked plan and the record, where nothing can take them out. Tell the "
        "editor, who can verify this copy and pass on only the other files"
    ),
}
UNREAD = (
    "Other names and places were not searched for, and PDFs, images and other compressed files "
    "cannot be. Look for those yourself."
)


def main(arguments: Namespace) -> int:
    study, file = find_study(), Path(arguments.file)
    made = make_archive(study, file, TERMINAL, anonymous=arguments.anonymous)
    lines = [
        f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).",
        *section("Private, and left out though git tracks them", made.withheld),
        *section(IGNORED, made.ignored),
        *section("As last committed, without your changes since", made.uncommitted),
    ]
    if made.blinded:
        lines += blinded_lines(made.blinded)
    elif study.git.prefix:
        lines.append(OUTER)
    say("\n".join([*lines, f"`prereg verify {file}` ends with: {made.verification['summary']}"]))
    if made.blinded and made.blinded.names:
        raise Refused(f"{file} is not anonymous: names remain in the files listed above.")
    return 0


def blinded_lines(blinded: Blinded) -> Iterator[str]:
    yield from section(LEFT_OUT, blinded.left_out)
    for kind, remedy in REMEDIES.items():
        files = blinded.names.get(kind, {}).items()
        yield from section(remedy, (f"{path}: {', '.join(names)}" for path, names in files))
    opening = "Searched for" if blinded.names else "None of these was found"
    yield f"{opening}, with or without accents: {'; '.join(blinded.sought)}."
    yield UNREAD
