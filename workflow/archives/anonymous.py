"""The copy for blind review: its plans without their authors, and its tags merely stated."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ...guard.check.rendered import is_rendered
from ...guard.files import content_digest, files_under, with_lf
from ...guard.locks.reading import Lock, locked_files
from ...guard.study import is_plan
from ...report.pages.prose import prose_files
from ...report.simulation.prose import tables_of
from ...spec.errors import BadInput
from ...spec.layout import PLANS, PROSE, record_file
from ...spec.loading.authors import without_authors
from ...spec.loading.load import load_plan
from ...spec.stored import resolved
from .export import keep, write
from .manifest import STUDY, StatedTag
from .shareable import Shareable

ADDRESSES = (".gitmodules", ".mailmap")  # of repositories and of people


def anonymise(shareable: Shareable, folder: Path, authors: dict[str, str]) -> list[StatedTag]:
    """`authors` is filled with each name that was taken out, and what stands for it."""
    study, locks = folder / STUDY, shareable.checkout.evidence.in_force
    for name in ADDRESSES:
        (study / name).unlink(missing_ok=True)
    paths = filter(is_plan, files_under(study, PLANS))
    plans = {p: without_authors(with_lf((study / p).read_bytes()), authors) for p in paths}
    if authors:
        records = (record_of(locks[:n], plans) for n in range(1, len(locks) + 1))
        for path, content in [*plans.items(), *filter(None, records)]:
            write(study / path, content)
        render_again(study, plans)
    return [stated(shareable, locks[:n], folder) for n in range(1, len(locks) + 1)]


def record_of(locks: list[Lock], plans: Mapping[str, bytes]) -> tuple[str, bytes] | None:
    """The last one's lock record, as it would be for these files."""
    if not (lock := locks[-1]).record_blob:
        return None
    record = json.loads(lock.files[path := record_file(lock.version)])
    record["files"] = {file: content_digest(plans[file]) for file in record["files"]}
    record["resolved"] = resolved(load_plan({file: plans[file] for file in locked_files(locks)}))
    return path, json.dumps(record, indent=1, ensure_ascii=False).encode() + b"\n"


def render_again(study: Path, plans: Mapping[str, bytes]) -> None:
    pages: dict[str, bytes] = {}
    old = {path: (study / path).read_bytes() for path in rendered_pages(study)}
    with suppress(BadInput):  # of a draft
        pages = prose_files(plans, tables_of(old))
    for path in old:
        (study / path).unlink()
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
