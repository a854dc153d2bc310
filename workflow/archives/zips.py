"""Writing a zip, and reading one that anybody may have made. No name in it becomes a path."""

import shutil
import stat
import unicodedata
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from ...guard.files import raw_digest
from ...spec.errors import BadInput, Refused
from .manifest import MANIFEST, STUDY, Manifest, inside, parse_manifest, require_within_limits

UTF8, ENCRYPTED = 0x800, 0x1  # flags of an entry
LARGEST_MANIFEST = 2**27
CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini")
DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


def pack(folder: Path, manifest: Manifest, file: Path) -> None:
    """With no date or owner, which could tell whose it is."""
    executable = {f"{STUDY}/{path}" for path in manifest.executable}
    with ZipFile(file, "w") as archive:
        archive.writestr(entry_for(MANIFEST, 0o644), manifest.model_dump_json(indent=1))
        for path in manifest.files:
            entry = entry_for(path, 0o755 if path in executable else 0o644)
            entry.file_size = (folder / path).stat().st_size
            with (folder / path).open("rb") as source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)


def entry_for(path: str, mode: int) -> ZipInfo:
    entry = ZipInfo(path)
    entry.compress_type, entry.external_attr = ZIP_DEFLATED, (stat.S_IFREG | mode) << 16
    return entry


def unpack(file: Path, folder: Path) -> tuple[Manifest, list[str]]:
    """Writes the files that the manifest lists, and says how the zip differs from it."""
    try:
        with ZipFile(file) as archive:
            entries = entries_of(archive)
            manifest = parse_manifest(archive.read(entries.pop(MANIFEST)))
            problems = []
            for path, digest in manifest.files.items():
                if not (entry := entries.pop(composed(path), None)):
                    problems.append(f"{path} was removed from the archive.")
                elif extract(archive, entry, folder / path) != digest:
                    problems.append(f"{path} was changed after the archive was made.")
    except DAMAGE as error:
        raise BadInput(f"{file} is no zip, or is damaged: {error}. Ask for it again.") from None
    added = [path for path in entries if path.startswith(f"{STUDY}/")]
    return manifest, problems + [
        f"{path} was added after the archive was made." for path in added if not is_clutter(path)
    ]


def entries_of(archive: ZipFile) -> dict[str, ZipInfo]:
    """By path from the manifest's folder: zipping a folder again puts it one level down."""
    listed = archive.infolist()
    files = [entry for entry in listed if not entry.filename.endswith("/")]
    named = {name_of(entry): entry for entry in files}
    require_within_limits(
        sum(entry.file_size for entry in files), sum(not is_clutter(name) for name in named)
    )
    for entry in listed:
        require_plain(entry)
    if len(named) < len(files):
        raise Refused("The archive names a file twice, so a reader might see another than we do.")
    found = min(
        (name for name in named if name.rpartition("/")[2] == MANIFEST), key=len, default=""
    )
    if not found or named[found].file_size > LARGEST_MANIFEST:
        raise BadInput(f"{archive.filename} has no {MANIFEST}: `prereg archive` did not make it.")
    top = found.removesuffix(MANIFEST)
    return {name.removeprefix(top): entry for name, entry in named.items() if name.startswith(top)}


def require_plain(entry: ZipInfo) -> None:
    if name := name_of(entry).removesuffix("/"):
        inside(name)
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise Refused(f"The archive holds a link, {name}, and `prereg archive` writes none.")
    # Other methods are unpacked into memory with no bound.
    if entry.flag_bits & ENCRYPTED or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadInput(f"{name} is encrypted or unusually compressed. Zip the archive plainly.")


def name_of(entry: ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, and may split off accents."""
    name = entry.filename
    if not entry.flag_bits & UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return composed(name.replace("\\", "/").removeprefix("./"))


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def is_clutter(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name in CLUTTER or name.startswith("._")


def extract(archive: ZipFile, entry: ZipInfo, file: Path) -> str:
    """zipfile reads no more than the size that the entry states."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(entry) as source, file.open("xb") as target:
        shutil.copyfileobj(source, target)
    return raw_digest(file)
