"""Sealed data: the plan names the file's digest, so no other can take its place."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ...guard.files import CHUNK, raw_digest
from ...guard.locks.pins import pin_digest
from ...spec.errors import BadInput
from ...spec.plan.plan import Plan

Listings = Mapping[str, Mapping[str, str]]  # path as registered -> file -> digest


def broken_seals(root: Path, plan: Plan, pins: Listings) -> Iterator[tuple[str, str]]:
    """Entries that are here as other files than were sealed, each with the digest that it has."""
    for name, data in plan.data.items():
        if data.sha256 and (pin := pins.get(data.path or "")):
            found, file = pin_digest(pin), root / min(pin)
            if found == (sealed := data.sha256.lower()):
                continue
            if (
                len(pin) > 1
                or not file.is_file()
                or (sealed != (found := raw_digest(file)) and sealed != digest_with_crlf(file))
            ):
                yield name, found


def digest_with_crlf(path: Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(CHUNK):
            digest.update(chunk.replace(b"\n", b"\r\n"))
    return digest.hexdigest()


def require_seals(root: Path, plan: Plan, pins: Listings, entries: Iterable[str]) -> None:
    paths = {plan.data[name].path for name in entries}
    for name, found in broken_seals(root, plan, {p: pins[p] for p in pins if p in paths}):
        data = plan.data[name]
        raise BadInput(
            f"{data.path} is not the sealed file: its SHA-256 is {found}, and "
            f"`data.{name}.sha256` registers {data.sha256}. Put the sealed file there; no other "
            "is accepted."
        )
