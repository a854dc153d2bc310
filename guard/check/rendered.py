"""The mark on generated prose, by which `check` knows a stale or edited page without a parser."""

import re
from collections.abc import Mapping

from ...spec.release import own_version
from ..files import content_digest, with_lf

OPENING = b"<!-- Written by `prereg render`. Edit the YAML, not this file."
SOURCE = re.compile(rb"^source (\S+) ([0-9a-f]{64})$", re.MULTILINE)
BODY = re.compile(rb"^body ([0-9a-f]{64})\n", re.MULTILINE)


def marked(body: bytes, sources: Mapping[str, bytes]) -> bytes:
    lines = "".join(f"\nsource {path} {content_digest(text)}" for path, text in sources.items())
    head, rest = OPENING + f" Release {own_version()}{lines}\n".encode(), b"-->\n\n" + body
    return head + f"body {content_digest(head + rest)}\n".encode() + rest


def is_rendered(content: bytes) -> bool:
    return OPENING in content


def is_of_this_release(content: bytes) -> bool:
    """Tell whether this release wrote the page. Another may word the same plan differently."""
    return OPENING + f" Release {own_version()}\n".encode() in with_lf(content)


def body_of(content: bytes) -> bytes:
    return with_lf(content).partition(b"-->")[2]


def is_edited(content: bytes) -> bool:
    text = with_lf(content)
    recorded = BODY.search(text)
    return not recorded or recorded[1].decode() != content_digest(BODY.sub(b"", text, count=1))


def problem(path: str, content: bytes, sources: Mapping[str, str]) -> str | None:
    """`sources` are the plan's files with their digests. A file without our mark is the user's."""
    if not is_rendered(content):
        return None
    if is_edited(content):
        return f"{path} was edited after it was generated. Edit the YAML, and run `prereg render`."
    for name, digest in SOURCE.findall(with_lf(content).partition(b"-->")[0]):
        source = name.decode(errors="replace")
        if sources.get(source) != digest.decode():
            how = "has changed" if source in sources else "is not there"
            return f"{path} is stale: {source} {how}. Run `prereg render`."
    return None
