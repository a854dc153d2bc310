"""A `check` that passed need not be repeated while nothing that it read has changed.

This runs on every commit, so it uses the standard library alone and asks git in parallel.
Anything unexpected means a full check. `run`, `lock` and `verify` never come here.
"""

import hashlib
import marshal
import os
import time
from collections.abc import Callable, Sequence
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from ..spec.digest import digest_of
from .cache import is_settled, read_cache, write_cache
from .files import files_under, signature
from .layout import GIT, LOCATE, PLANS, RESULTS

MOST_MOVED = 4  # with more refs moved than this, a full check is as quick


def asking(folder: str, *questions: Sequence[str]) -> Callable[[], list[str] | None]:
    """Starts git on all the questions, and gives the function that waits for the answers."""
    try:
        asked = [Popen([*GIT, *q], cwd=folder, stdout=PIPE, stderr=DEVNULL) for q in questions]
    except OSError:
        return lambda: None

    def answers() -> list[str] | None:
        said = [os.fsdecode(process.communicate()[0]) for process in asked]
        return None if any(process.returncode for process in asked) else said

    return answers


def ask(folder: str, *questions: Sequence[str]) -> list[str] | None:
    return asking(folder, *questions)()


class Shortcut:
    def __init__(self, folder: str, version: str, *, staged: bool) -> None:
        self.started, self.staged, self.version = time.time_ns(), staged, version
        self.folder = folder
        refs = ["for-each-ref", "--format=%(refname) %(objectname)"]
        answers = ask(folder, ["rev-parse", *LOCATE, "HEAD"], refs)
        self.usable = answers is not None and len(answers[0].splitlines()) == len(LOCATE) + 1
        if answers and self.usable:
            self.top, common, private, self.shallow, head = answers[0].splitlines()
            self.tips = dict(line.split() for line in answers[1].splitlines()) | {"HEAD": head}
            self.common, self.private = (
                os.path.join(folder, d, "prereg") for d in (common, private)
            )
            self.path = os.path.join(self.private, "staged.json" if staged else "check.json")

    def recall(self) -> dict[str, Any] | None:
        """What the last full check reported, if it would report the same now."""
        cached = read_cache(self.path) if self.usable else {}
        if cached.get("version") != self.version or cached["cwd"] != self.folder:
            return None
        moves = self.moves(cached["tips"])
        if len(moves) > MOST_MOVED:
            return None
        if self.fingerprint(cached["prefix"], cached["roots"], moves) != cached["fingerprint"]:
            return None
        if moves:
            write_cache(self.path, cached | {"tips": self.tips})
        return cached["report"]

    def remember(self, prefix: str, roots: Sequence[str], report: dict[str, Any]) -> None:
        if self.usable and (fingerprint := self.fingerprint(prefix, roots, [])):
            where = {"version": self.version, "cwd": self.folder, "prefix": prefix, "roots": roots}
            state = {"tips": self.tips, "fingerprint": fingerprint, "report": report}
            write_cache(self.path, where | state)

    def moves(self, then: dict[str, str]) -> list[str]:
        """The commits that a ref has gained or lost. A new ref is compared with HEAD."""
        pairs = {
            (then.get(ref, then["HEAD"]), self.tips.get(ref, self.tips["HEAD"]))
            for ref in then.keys() | self.tips.keys()
        }
        return [f"{old}...{new}" for old, new in pairs if old != new]

    def fingerprint(self, prefix: str, roots: Sequence[str], moves: Sequence[str]) -> str | None:
        paths = ["--", *(os.path.normpath(prefix + root) for root in roots)]
        record = ["--", prefix + PLANS, prefix + RESULTS]
        listings = [["ls-files", "-s", "-z", *paths]]
        if not self.staged:
            listings += [["ls-files", "-o", "--exclude-standard", "-z", *paths]]
            listings += [["ls-tree", "-z", "HEAD", *paths]]
        # History counts too: a file that was added and removed again leaves the tree as it was.
        histories = [["rev-list", "-1", "--full-history", move, *record] for move in moves]
        wait = asking(self.top, *listings, *histories)
        on_disk, answers = self.on_disk(prefix, roots), wait()
        if on_disk is None or answers is None or any(answers[len(listings) :]):
            return None
        tags = sorted(item for item in self.tips.items() if item[0].startswith("refs/tags/prereg-"))
        seen = list(files_under(self.common, "tags"))
        return digest_of([self.shallow, tags, seen, answers[: len(listings)], on_disk])

    def on_disk(self, prefix: str, roots: Sequence[str]) -> str | None:
        """A digest of the files' signatures, or None while one is too fresh to trust."""
        watched = [(self.common, "journal"), (self.private, "published")]
        watched += [] if self.staged else [(os.path.join(self.top, prefix), root) for root in roots]
        files = [f"{base}/{file}" for base, root in watched for file in files_under(base, root)]
        signatures = [signature(file) for file in files]
        settled = all(is_settled(found, self.started) for found in signatures if found)
        # JSON takes four times as long. Version 2 gives equal values equal bytes.
        state = marshal.dumps([files, signatures], 2)
        return hashlib.sha256(state).hexdigest() if settled else None
