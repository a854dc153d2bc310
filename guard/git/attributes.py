"""What git does to a file on its way in and out, and keeping that from our own files."""

from collections.abc import Collection
from pathlib import Path

from .process import output
from .repository import Git

ATTRIBUTES = ".gitattributes"
REWRITING = ("filter", "ident", "working-tree-encoding", "text", "eol")
HARMLESS = {"unspecified", "unset", "auto", "lfs"}
AS_IT_IS = "text=auto -filter -ident !working-tree-encoding"
MARK = "# Written by prereg: git must store the study's record as it is, and never in LFS."


def rewriting(git: Git, files: Collection[str]) -> dict[str, str]:
    """The files that git may check out with other content, each with the attribute behind it."""
    if not files:
        return {}
    listing = "".join(f"{git.prefix}{file}\0" for file in files)
    fields = git.run("check-attr", "-z", "--stdin", *REWRITING, feed=listing).split("\0")[:-1]
    rows = list(zip(fields[::3], fields[1::3], fields[2::3], strict=True))
    # `eol` alone makes git take any file for text; beside `text`, it only names the line end.
    decided = {path for path, name, value in rows if name == "text" and value != "unspecified"}
    return {
        git.own(path): name if value == "set" else f"{name}={value}"
        for path, name, value in reversed(rows)
        if value not in HARMLESS and not (name == "eol" and path in decided)
    }


def as_checked_out(git: Git, file: str, blob: str) -> bytes:
    path = f"--path={git.prefix}{file}"
    return output(git.top, "cat-file", "--filters", path, blob, env=git.env)


def protecting(file: Path, patterns: Collection[str]) -> bytes:
    """The attributes of a folder, with our lines after any of the user's."""
    content = file.read_bytes() if file.exists() else b""
    if MARK.encode() in content:
        return content
    lines = [MARK, *(f"{pattern} {AS_IT_IS}" for pattern in patterns), ""]
    return (content and content.removesuffix(b"\n") + b"\n") + "\n".join(lines).encode()
