"""`verify FILE.zip`: a repository of our own making in a temporary folder, verified as a clone is.

Nothing of the archive reaches its .git but objects, and the ids of the commit and the locks.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ...guard.files import raw_digest
from ...guard.git import bundles
from ...guard.git.lfs import store
from ...guard.git.process import GitError
from ...guard.git.repository import LINK, Git, Tag, TreeEntry
from ...guard.git.submodules import steps_to
from ...guard.git.writing import move_ref, store_as_it_is, store_files
from ...guard.ledger.journal import Journal
from ...guard.study import Study
from ...spec.errors import BadInput, Refused
from ...spec.layout import tag_name
from ..checkout import Observer, open_study
from ..results.answers import registered_answers
from ..running.measuring import Compute
from ..verifying.verification import Verification, concluded, unexamined
from ..verifying.verify import verify
from .as_committed import LastCommit
from .export import EXECUTABLE, leads_inside
from .manifest import BUNDLE, EARLIER, OTHER_RUNS, STUDY, Manifest, require_within_limits
from .vouched import against_record
from .zips import unpack

PLAIN = "100644"
LOCK_REF = re.compile(r"refs/tags/(withdrawn/)?prereg-v\d+(-[0-9a-f]+)?")
NO_ORDER = (
    "This anonymous copy has no history, so it cannot show that each plan was locked before its "
    "runs, or that nobody rewrote the plan, the data and the ledger together. Each standing rests "
    "on the copy's own record. Ask the editor to verify the full archive."
)


def verify_archive(
    file: Path, rerun: Compute | None, root: str | None, observer: Observer
) -> Verification:
    if not file.is_file():
        raise BadInput(f"There is no file {file}. Name a zip that `prereg archive` made.")
    with tempfile.TemporaryDirectory(prefix="prereg-", ignore_cleanup_errors=True) as place:
        folder = Path(place).resolve() / "archive"
        manifest, problems = unpack(file, folder)
        if manifest.anonymous and root:
            raise BadInput("An anonymous copy has no tag for a timestamp to attest. Omit --root.")
        if problems:
            return failed(problems)
        try:
            study, problems = rebuild(folder, manifest, folder.with_name("repository"))
        except GitError as error:
            raise Refused(f"The history in {file} is damaged: {error}") from None
        report = failed(problems) if problems else verify(study, rerun, None, root, observer)
        if manifest.anonymous and report["locks"]:
            examine_copy(study, manifest, report)
    if manifest.anonymous:
        report["anonymous"], report["locks"] = True, []
        report["unchecked"].insert(0, NO_ORDER)
    return concluded(report)


def examine_copy(study: Study, manifest: Manifest, report: Verification) -> None:
    answers = registered_answers(open_study(study), may_run_code=False)
    links = [path for path in manifest.links if (study.root / path).is_file()]
    problems, unchecked = against_record(answers, {*manifest.in_folder(STUDY), *links})
    report["problems"] += problems
    report["unchecked"] += unchecked


def failed(problems: list[str]) -> Verification:
    return concluded(unexamined(Refused.exit_code, [], problems))


def rebuild(folder: Path, manifest: Manifest, top: Path) -> tuple[Study, list[str]]:
    """HEAD becomes a commit of the very files that a reader of the zip sees."""
    top.mkdir()
    prefix = f"{manifest.folder}/" if manifest.folder else ""
    git = bundles.inert_repository(top, prefix, manifest.object_format)
    parent = None if manifest.anonymous else take_in_history(git, folder / BUNDLE)
    blobs = stored(git, folder, [path for path in manifest.files if path != BUNDLE])
    if manifest.anonymous:
        git = bundles.StatedTags(top, prefix, True, tuple(stated_tags(git, manifest, blobs)))
    if others := entries_in(OTHER_RUNS, manifest, blobs):
        move_ref(git, "refs/heads/other-runs", bundles.commit_of(git, others))
    study = Study(git, top / ".git/prereg", top / ".git/prereg", shallow=False)
    entries = check_out(study, folder / STUDY, manifest, entries_in(STUDY, manifest, blobs))
    move_ref(git, "HEAD", bundles.commit_of(git, entries, parent))
    for name in manifest.in_folder(EARLIER):
        remember(study, folder / EARLIER / name)
    return study, list(LastCommit(study, parent, manifest).differences(entries)) if parent else []


def stored(git: Git, folder: Path, paths: list[str]) -> dict[str, str]:
    ids = store_files(Git(git.top, is_nested=True), [str(folder / path) for path in paths])
    return dict(zip(paths, ids.values(), strict=True))


def entries_in(name: str, manifest: Manifest, blobs: Mapping[str, str]) -> dict[str, TreeEntry]:
    return {p: TreeEntry(PLAIN, blobs[f"{name}/{p}"]) for p in manifest.in_folder(name)}


def take_in_history(git: Git, bundle: Path) -> str:
    refs = bundles.unbundle(git, bundle)
    require_within_limits(bundles.size_of_objects(git), 1)
    for name in filter(LOCK_REF.fullmatch, refs):
        move_ref(git, name, refs[name])
    if "HEAD" not in refs:
        raise GitError("it names no commit.")
    return refs["HEAD"]


def stated_tags(git: Git, manifest: Manifest, blobs: Mapping[str, str]) -> Iterator[Tag]:
    for version, tag in enumerate(manifest.tags, 1):
        files = {p: TreeEntry(PLAIN, blobs[at]) for p, at in tag.files.items() if at in blobs}
        name = tag_name(version)
        yield Tag(name, tag.id, "tag", name, bundles.commit_of(git, files), tag.date)


def check_out(
    study: Study, source: Path, manifest: Manifest, entries: dict[str, TreeEntry]
) -> dict[str, TreeEntry]:
    for path in entries:
        (study.root / path).parent.mkdir(parents=True, exist_ok=True)
        (source / path).rename(study.root / path)
    for path in entries.keys() & manifest.executable:
        (study.root / path).chmod(0o755)
        entries[path] = entries[path]._replace(mode=EXECUTABLE)
    for path, target in made_links(study.root, manifest.links).items():
        entries[path] = store_as_it_is(study.git, os.fsencode(target))._replace(mode=LINK)
    return entries


def made_links(root: Path, links: Mapping[str, str]) -> dict[str, str]:
    """They come last, so that nothing is written through one."""
    for path, target in links.items():
        if not leads_inside(path, target) or any(map(os.path.islink, on_the_way(root, path))):
            raise Refused(f"The archive's link {path} could lead out of its folder.")
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # Windows may not allow it; the file then counts as absent
            os.symlink(target, root / path)
    for path in links:  # through another link, `..` goes elsewhere than it seems to
        real = Path(os.path.realpath(root / path))
        if not (real.is_relative_to(root) and leads_inside("", real.relative_to(root).as_posix())):
            raise Refused(f"The archive's link {path} could lead out of its folder.")
    return {path: target for path, target in links.items() if (root / path).is_symlink()}


def on_the_way(root: Path, path: str) -> Iterator[Path]:
    return (root / step for step in steps_to(path))


def remember(study: Study, file: Path) -> None:
    """Where an earlier version is looked for: in the journal, and in the store of Git LFS."""
    Journal(study).keep(file.read_bytes())
    oid = raw_digest(file)
    (folder := store(study.git) / oid[:2] / oid[2:4]).mkdir(parents=True, exist_ok=True)
    shutil.move(file, folder / oid)
