"""The copy for blind review: its plans without their authors, and its tags merely stated."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...guard.check.rendered import is_rendered
from ...guard.files import content_digest, files_under, with_lf
from ...guard.locks.reading import Lock, locked_files
from ...guard.study import is_plan
from ...spec.layout import PLANS, PROSE, record_file
from ...spec.load import load_plan
from ...spec.loading.authors import without_authors
from ...spec.stored import resolved
from .export import keep, write
from .manifest import STUDY, Manifest, StatedTag
from .shareable import Shareable
from .vouched import pages_of, passes_for_ours, unvouched

ADDRESSES = (".gitmodules", ".mailmap")  # of repositories and of people


def leave_out_unvouched(shareable: Shareable, study: Path, manifest: Manifest) -> list[str]:
    """Among prereg's own files, a reviewer could not tell the authors' from forged ones."""
    paths = [path for path in shareable.head if (study / path).is_file()]
    others = unvouched(shareable.checkout, paths, lambda path: (study / path).read_bytes())
    for path in (left_out := list(filter(passes_for_ours, others))):
        (study / path).unlink()
        manifest.links.pop(path, None)
    manifest.executable = [path for path in manifest.executable if path not in left_out]
    return left_out


def anonymise(shareable: Shareable, folder: Path, authors: dict[str, str]) -> list[StatedTag]:
    """`authors` is filled with each name that was taken out, and what stands for it."""
    study, locks = folder / STUDY, shareable.checkout.evidence.in_force
    for name in ADDRESSES:
        (study / name).unlink(missing_ok=True)
    paths = filter(is_plan, files_under(study, PLANS))
    plans = without_authors({p: with_lf((study / p).read_bytes()) for p in paths}, authors)
    if authors:
        records = (record_of(locks[:n], plans) for n in range(1, len(locks) + 1))
        for path, content in [*plans.items(), *filter(None, records)]:
            write(study / path, content)
    render_again(shareable, study, plans)
    return [stated(shareable, locks[:n], folder) for n in range(1, len(locks) + 1)]


def record_of(locks: list[Lock], plans: Mapping[str, bytes]) -> tuple[str, bytes] | None:
    """The last one's lock record, as it would be for these files."""
    if not (lock := locks[-1]).record_blob:
        return None
    record = json.loads(lock.files[path := record_file(lock.version)])
    record["files"] = {file: content_digest(plans[file]) for file in record["files"]}
    record["resolved"] = resolved(load_plan({file: plans[file] for file in locked_files(locks)}))
    return path, json.dumps(record, indent=1, ensure_ascii=False).encode() + b"\n"


def render_again(shareable: Shareable, study: Path, plans: Mapping[str, bytes]) -> None:
    """Every page, also where there was none, so that none can be taken out unnoticed."""
    old = {path: (study / path).read_bytes() for path in rendered_pages(study)}
    pages = pages_of(plans, old)
    for path in (path for path in old | pages if not shareable.is_pinned(path)):
        (study / path).unlink(missing_ok=True)
        if path in pages:
            write(study / path, pages[path])


def rendered_pages(study: Path) -> Iterator[str]:
    paths = (path for root in PROSE for path in files_under(study, root.removesuffix("/")))
    return (path for path in paths if is_rendered((study / path).read_bytes()))


def stated(shareable: Shareable, locks: list[Lock], folder: Path) -> StatedTag:
    lock = locks[-1]
    files = {path: f"{STUDY}/{path}" for each in locks for path in each.files}
    pinned = {file for pin in lock.pins.values() for file in pin if not lock.record_blob}
    for file in (file for file in sorted(pinned) if not shareable.is_private(file)):
        if (now := shareable.head.get(file)) and now.id == lock.tree[file]:
            files[file] = f"{STUDY}/{file}"
        else:
            files[file] = keep(
                folder, dict(shareable.git.blobs([lock.tree[file]]))[lock.tree[file]]
            )
    return StatedTag(id=lock.tag.id, date=lock.tag.date, files=files)
