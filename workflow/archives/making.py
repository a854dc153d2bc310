"""`archive`: the study as one zip, which is verified before it is handed over."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from ...guard.files import raw_digest
from ...guard.git.bundles import object_format, tracked_but_ignored, write_bundle
from ...guard.study import Study
from ...report.terminal.verification import verification_lines
from ...spec.errors import BadInput, CannotVerify, Refused
from ...spec.release import own_version
from ..checkout import SILENT, Observer, open_for_writing
from ..results.answers import registered_answers
from ..results.paper.files import require_current_paper
from ..verifying.verification import Verification
from .anonymous import anonymise, leave_out_unvouched
from .export import export, keep, write
from .manifest import BUNDLE, FORMAT, STUDY, Manifest, require_within_limits
from .names import distinct, names_of, remaining
from .remedies import Remaining, by_remedy
from .shareable import Shareable
from .verifying import verify_archive
from .zips import pack

README = """\
A pre-registered study, archived by prereg {release}.

The plan is study/prereg/v1.yaml with its addenda, and the results are under study/results/.
To recompute every number, install prereg and run it on the zip itself:

    prereg verify FILE.zip

That needs no network, and runs none of the study's code unless you add --rerun.
Private data are not included.

"""
WITH_HISTORY = f"""\
{BUNDLE} holds the commits and the tags. To read them with git:

    git init history
    git -C history bundle unbundle ../{BUNDLE}
    git -C history log ID    (one of those that it printed)
"""
WITHOUT = "This copy is for blind review. It has no history, and cannot show the order of events.\n"
NO_FAULTS = ("locks", "questions", "record", "unchecked")  # parts of a verification


class Blinded(NamedTuple):
    left_out: list[str]  # the authors' own files among prereg's
    sought: list[str]
    names: Remaining


class Archived(NamedTuple):
    verification: Verification
    withheld: list[str]  # files that git tracks, but are private
    ignored: list[str]  # files that went in since git tracks them, though it is told to ignore them
    uncommitted: list[str]  # files that went in as last committed
    blinded: Blinded | None


def make_archive(study: Study, file: Path, observer: Observer, *, anonymous: bool) -> Archived:
    require_free(file)
    with (
        open_for_writing(study, observer) as checkout,
        tempfile.TemporaryDirectory(prefix="prereg-") as place,
    ):
        checkout.require_sound("archive")
        require_current_paper(checkout)
        shareable = Shareable(checkout, registered_answers(checkout, may_run_code=False))
        uncommitted = shareable.require_committed()
        manifest, blinded = lay_out(shareable, Path(place), anonymous=anonymous)
        verification = write_verified(study, Path(place), manifest, file)
        withheld = [path for path in shareable.head if shareable.is_private(path)]
        ignored = [path for path in tracked_but_ignored(study.git) if path not in withheld]
    return Archived(verification, withheld, ignored, uncommitted, blinded)


def require_free(file: Path) -> None:
    if file.suffix.lower() != ".zip":
        raise BadInput(f"An archive is a zip file. Name it {file.stem or 'study'}.zip.")
    if os.path.lexists(file):
        raise BadInput(f"{file} exists already. Remove it, or choose another name.")
    if not file.parent.is_dir():
        raise BadInput(f"There is no folder {file.parent}. Make it, or choose another.")


def lay_out(
    shareable: Shareable, folder: Path, *, anonymous: bool
) -> tuple[Manifest, Blinded | None]:
    git = shareable.git
    given = {"format": FORMAT, "anonymous": anonymous, "object_format": object_format(git)}
    manifest = Manifest.model_validate(given)
    export(shareable, folder, manifest)
    blinded = blind(shareable, folder, manifest) if anonymous else None
    if not anonymous:
        manifest.folder = git.prefix.removesuffix("/") or None
        write_bundle(git, shareable.refs, shareable.blobs(), folder / BUNDLE)
        for content in shareable.in_lfs():
            keep(folder, content)
    readme = README.format(release=own_version()) + (WITHOUT if anonymous else WITH_HISTORY)
    write(folder / "README.txt", readme.encode())
    manifest.files = {path: raw_digest(folder / path) for path in files_in(folder)}
    size = sum((folder / path).stat().st_size for path in manifest.files)
    require_within_limits(size, len(manifest.files))
    return manifest, blinded


def blind(shareable: Shareable, folder: Path, manifest: Manifest) -> Blinded:
    left_out, authors = leave_out_unvouched(shareable, folder / STUDY, manifest), {}
    manifest.tags = anonymise(shareable, folder, authors)
    names = names_of(shareable.git, shareable.refs, authors)
    found = by_remedy(shareable, remaining(folder, files_in(folder), names))
    return Blinded(left_out, distinct(each.name for each in names), found)


def files_in(folder: Path) -> list[str]:
    return sorted(f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file())


def write_verified(study: Study, folder: Path, manifest: Manifest, file: Path) -> Verification:
    with tempfile.TemporaryDirectory(prefix="prereg-") as place:
        unfinished = Path(place, file.name)
        pack(folder, manifest, unfinished)
        report = verify_archive(unfinished, None, None, SILENT)
        if code := report["exit_code"]:
            error = Refused if code == Refused.exit_code else CannotVerify
            lines = verification_lines(report | {key: [] for key in NO_FAULTS})
            raise error(
                "\n".join(["No archive was written: a reviewer would get this.", *[*lines][:-1]])
            )
        # By way of the study's own disk, so that the zip appears there whole or not at all.
        study.private.mkdir(parents=True, exist_ok=True)
        shutil.move(shutil.move(unfinished, study.private / "archive.part"), file)
    return report
