"""A `check` that passed need not be repeated while nothing that it read has changed.

This runs on every commit, so it uses the standard library alone and asks git in parallel.
Anything unexpected means a full check. `run`, `lock` and `verify` never come here.
"""

from __future__ import annotations

import hashlib
import marshal
import os
import time
from collections.abc import Sequence

from ...spec.layout import PLANS, RESULTS
from ..files import files_under, signature
from ..git.process import LOCATE
from ..git.quick import listing, location_and_refs, touching
from .sealed import is_settled, read_cache, write_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .report import CheckReport

MOST_MOVED = 4  # with more refs moved than this, a full check is as quick

Signatures = list[list[int] | None]


class CheckCache:
    def __init__(self, folder: str, version: str, *, staged: bool) -> None:
        self.started, self.staged, self.version = time.time_ns(), staged, version
        self.folder = folder
        answers = location_and_refs(folder)
        self.usable = answers is not None and len(answers[0].splitlines()) == len(LOCATE) + 1
        if answers and self.usable:
            self.top, common, private, self.shallow, head = answers[0].splitlines()
            self.tips = dict(line.split() for line in answers[1].splitlines()) | {"HEAD": head}
            self.common, self.private = (
                os.path.join(folder, d, "prereg") for d in (common, private)
            )
            self.path = os.path.join(self.private, "staged.json" if staged else "check.json")

    def recall(self) -> CheckReport | None:
        """What the last full check reported, if it would report the same now."""
        cached = read_cache(self.path) if self.usable else {}
        if cached.get("version") != self.version or cached["cwd"] != self.folder:
            return None
        moves = self.moves(cached["tips"])
        if len(moves) > MOST_MOVED:
            return None
        if self.fingerprint(cached["prefix"], cached["roots"], moves)[0] != cached["fingerprint"]:
            return None
        if moves:
            write_cache(self.path, cached | {"tips": self.tips})
        return cached["report"]

    def remember(self, prefix: str, roots: Sequence[str], report: CheckReport) -> None:
        fingerprint, signatures = self.fingerprint(prefix, roots, []) if self.usable else (None, [])
        if fingerprint and all(is_settled(found, self.started) for found in signatures if found):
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

    def fingerprint(
        self, prefix: str, roots: Sequence[str], moves: Sequence[str]
    ) -> tuple[str | None, Signatures]:
        listed = listing(
            self.top, [os.path.normpath(prefix + r) for r in roots], staged=self.staged
        )
        # History counts too: a file that was added and removed again leaves the tree as it was.
        touched = touching(self.top, moves, [prefix + PLANS, prefix + RESULTS])
        files = self.watched(prefix, roots)
        signatures, in_git, commits = list(map(signature, files)), listed(), touched()
        if in_git is None or commits is None or any(commits):
            return None, signatures
        tags = sorted(item for item in self.tips.items() if item[0].startswith("refs/tags/prereg-"))
        state = [self.shallow, tags, [*files_under(self.common, "tags")], in_git, files, signatures]
        # JSON takes four times as long. Version 2 gives equal values equal bytes.
        return hashlib.sha256(marshal.dumps(state, 2)).hexdigest(), signatures

    def watched(self, prefix: str, roots: Sequence[str]) -> list[str]:
        watched = [(self.common, "journal"), (self.private, "published")]
        watched += [] if self.staged else [(os.path.join(self.top, prefix), root) for root in roots]
        return [f"{base}/{file}" for base, root in watched for file in files_under(base, root)]
