"""Ledger files in other folders of the repository, such as a backup or a study that moved."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from posixpath import basename

from ...spec.errors import BadInput
from ...spec.layout import LEDGER
from ..files import with_lf
from ..git.repository import Git
from ..study import Study
from .chain import Damaged, parse
from .events import Event


def stray_events(study: Study, known: Collection[str]) -> Iterator[Event]:
    """Of the files that any commit held, and that are no copy of a known one."""
    top = Git(study.git.top)
    paths = [path for path in top.ever_added(f"{LEDGER}/*.jsonl") if basename(path) not in known]
    names = (
        {edit.blob: basename(edit.path) for edit in top.edits(["--all"], paths)} if paths else {}
    )
    segments = {}
    for blob, content in top.blobs(names):
        with suppress(Damaged, BadInput):
            segments[names[blob]] = parse(with_lf(content), names[blob])
    for name in sorted(segments):
        yield from segments[name].events
