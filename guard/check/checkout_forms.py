"""Where git itself makes the working tree differ from the index. That accuses nobody."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..files import content_digest
from ..git.attributes import AS_IT_IS, as_checked_out, rewriting
from ..git.repository import TreeEntry
from ..study import Study
from .snapshots import POINTER, Doubt, Snapshot


def outside_the_cone(study: Study, entries: Mapping[str, TreeEntry]) -> list[str]:
    """Without a sparse checkout, the same bit only hides that a file was deleted."""
    absent = skipped_and_absent(study, entries)
    return absent if absent and study.git.is_set("core.sparseCheckout") else []


def skipped_and_absent(study: Study, entries: Mapping[str, TreeEntry]) -> list[str]:
    return [p for p, entry in entries.items() if entry.skipped and not (study.root / p).exists()]


def with_index_for(paths: list[str], working: Snapshot, index: Snapshot) -> Snapshot:
    digests = {path: index.digests.get(path, POINTER) for path in paths}
    return replace(working, digests=working.digests | digests)


def rewritten(
    study: Study, entries: Mapping[str, TreeEntry], suspects: Mapping[str, str]
) -> Iterator[Doubt]:
    """Of these working files, given with their digests, those that are just as git wrote them."""
    for path, attribute in rewriting(study.git, suspects.keys() & entries.keys()).items():
        if content_digest(as_checked_out(study.git, path, entries[path].id)) == suspects[path]:
            yield Doubt(
                path,
                f"git rewrites {path} (`{attribute}`), so its bytes here are not on record.",
                f"Set up that filter as the study's authors have it, or give the file `{AS_IT_IS}` "
                "in .git/info/attributes. Then delete it, and `git restore` it.",
            )


def flattened_links(
    study: Study, links: Mapping[str, TreeEntry], working: Snapshot
) -> Iterator[Doubt]:
    plain = {p: link.id for p, link in links.items() if not os.path.islink(study.root / p)}
    targets = dict(study.git.blobs(plain.values()))
    for path, blob in plain.items():
        if working.digests.get(path) == content_digest(targets[blob]):
            yield Doubt(
                path,
                f"{path} is a symbolic link, which git has checked out as a plain file.",
                "Clone again with `git clone -c core.symlinks=true`.",
            )
