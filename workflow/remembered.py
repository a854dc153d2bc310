"""Whom `status` has counted. It adds nothing to the record, so it leaves notes under `.git`.

If one of those people is later gone or changed, `run` puts that version of the data on record, and
it is judged like any other that was met.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..guard.files import write_whole
from ..guard.ledger.events import Met, as_json, from_json, of_type
from ..guard.locks.pins import Pins, paths_behind, pin_digest
from ..guard.recording import Recorder
from ..guard.standing.registration import Registration
from ..spec.compiled.steps import tables_of_sample
from ..spec.digest import digest_of
from ..spec.errors import BadInput
from .checkout import Checkout
from .collection import as_arrived, open_samples, roll_call
from .inputs import not_at_hand
from .late_data import meetings


def notes_folder(checkout: Checkout, sample: str) -> Path:
    return checkout.study.common / "counted" / digest_of(sample)[:24]


def note_file(checkout: Checkout, registration: Registration, sample: str) -> Path | None:
    """Name the note on the sample's data as they are now. There is none while they are absent."""
    pinned = as_arrived(checkout, registration)
    paths = paths_behind(pinned.plan, sample)
    if not_at_hand(checkout, pinned.pins, paths):
        return None
    version = digest_of([pin_digest(pinned.pins[path]) for path in paths])
    return notes_folder(checkout, sample) / f"{version[:24]}.json"


def counted_rows(checkout: Checkout, registration: Registration, sample: str) -> dict[str, list]:
    """Digest each row of those who count towards the `size`, by question or part."""
    return roll_call(checkout, registration, as_arrived(checkout, registration), sample).rows


def remember_count(checkout: Checkout, registration: Registration, sample: str) -> None:
    file = note_file(checkout, registration, sample)
    if file is None or file.exists():
        return
    with suppress(OSError, BadInput):  # `.git` may be read-only, or another table unreadable
        paths = paths_behind(registration.plan(), sample)
        new = new_files(checkout, registration, sample)
        found = meetings(checkout, registration, paths, new)
        note = {
            "met": [as_json(replace(event, by_status=True)) | {"time": ""} for event in found],
            "files": [digest for files in new.values() for digest in files.values()],
            "rows": counted_rows(checkout, registration, sample),
        }
        write_whole(file, json.dumps(note).encode())


def new_files(checkout: Checkout, registration: Registration, sample: str) -> Pins:
    """Find the files of each table that no note has. To digest 600 again would take seconds."""
    notes = notes_folder(checkout, sample).glob("*.json")
    noted = {digest for note in notes for digest in json.loads(note.read_bytes())["files"]}
    found = {}
    for data in tables_of_sample(registration.plan(), sample):
        listing = checkout.hasher.listing(str(data.path))
        new = {file: digest for file, digest in listing.items() if digest not in noted}
        if new and not data.join:  # rows that are joined by their place need every file
            found[str(data.path)] = new
    return found


def log_remembered(
    checkout: Checkout, registration: Registration, recorder: Recorder, paths: Collection[str]
) -> None:
    """Put on record each version in which `status` counted someone who no longer counts as then."""
    for sample in open_samples(registration):
        if set(paths_behind(registration.plan(), sample)).isdisjoint(paths):
            continue
        with suppress(BadInput):  # the notes wait until the data can be counted
            for event in outdated_meetings(checkout, registration, sample):
                known = [(met.entry, met.data) for met in of_type(recorder.events, Met)]
                if (event.entry, event.data) not in known:
                    recorder.log(event)


def outdated_meetings(checkout: Checkout, registration: Registration, sample: str) -> Iterator[Met]:
    present = note_file(checkout, registration, sample)
    files = [file for file in notes_folder(checkout, sample).glob("*.json") if file != present]
    if present is None or not files:
        return
    now = counted_rows(checkout, registration, sample)
    unreported = []  # a note has only the files that were new, so the earlier ones go with it
    for file in sorted(files, key=lambda file: file.stat().st_mtime):
        note = json.loads(file.read_bytes())
        unreported += of_type(map(from_json, note["met"]), Met)
        if any(Counter(rows) - Counter(now.get(label)) for label, rows in note["rows"].items()):
            yield from unreported
            unreported = []
