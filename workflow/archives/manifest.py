"""What an archive holds. Its format must open in every later release."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from ...spec.errors import BadInput, Refused

FORMAT = 1
MANIFEST = "prereg-archive.json"
BUNDLE = "history.bundle"
STUDY = "study"  # the files as they are committed
OTHER_RUNS = "other-runs"  # ledger files of other branches and folders, which count as looks
EARLIER = "earlier"  # versions that the record names and the study no longer holds, by digest
MOST_BYTES, MOST_FILES = 4 * 2**30, 200_000

# Some file systems take each of these for `.git`, where git would find settings and hooks.
GIT_FOLDER = re.compile(r"(\.git|git~\d+)[. ]*(:.*)?", re.IGNORECASE)
INVISIBLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def stays_inside(path: str) -> bool:
    parts = INVISIBLE.sub("", path).split("/")
    is_odd = re.search(r"[\\\0\ud800-\udfff]|(^|/)[A-Za-z]:", path)
    return not is_odd and all(p.strip(". ") and not GIT_FOLDER.fullmatch(p) for p in parts)


def inside(path: str) -> str:
    if not stays_inside(path):
        raise Refused(f"No archive may hold the path {path!r}, which could lead out of its folder.")
    return path


Inside = Annotated[str, AfterValidator(inside)]
ObjectId = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]


class StatedTag(BaseModel):
    id: ObjectId
    date: str
    files: dict[Inside, Inside]  # what it locked: path in the study -> path in the archive


class Manifest(BaseModel):
    format: int
    anonymous: bool
    folder: Inside | None = None  # the study's, inside its repository
    object_format: Literal["sha1", "sha256"]
    tags: list[StatedTag] = []  # of an anonymous copy, from prereg-v1 on
    # A zip that is unpacked and made again may lose modes and links, and respell names.
    executable: list[Inside] = []
    links: dict[Inside, str] = {}
    files: dict[Inside, str] = {}  # path in the archive -> SHA-256

    def in_folder(self, folder: str) -> list[str]:
        return [p.removeprefix(f"{folder}/") for p in self.files if p.startswith(f"{folder}/")]


def parse_manifest(content: bytes) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(content)
    except ValidationError as error:
        raise BadInput(
            f"The archive's {MANIFEST} is damaged, or of a newer prereg: "
            f"{error.errors()[0]['msg']}. Upgrade prereg, or ask for the archive again."
        ) from None
    if manifest.format > FORMAT:
        raise BadInput("A newer prereg made this archive. Upgrade prereg to read it.")
    return manifest


def require_within_limits(size: int, count: int) -> None:
    if size > MOST_BYTES or count > MOST_FILES:
        raise Refused(
            f"An archive may unpack to {MOST_BYTES // 2**30} GiB and {MOST_FILES:,} files, and "
            f"this one has {size / 2**30:,.1f} GiB in {count:,}. Verify a clone of the study; "
            "its authors can keep large data out of git."
        )
