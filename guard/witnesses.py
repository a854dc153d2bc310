"""Outside witnesses: what shows that a lock existed, even if all local history were rewritten."""

from collections.abc import Iterator
from typing import NamedTuple

from ..spec.errors import CannotVerify
from ..spec.layout import TAG
from .check.evidence import Evidence
from .git.process import GitError
from .git.repository import Git
from .ledger.events import Timestamped
from .ledger.publish import Archive
from .locks.reading import Lock


class Witness(NamedTuple):
    what: str
    holds: bool | None  # None: it could not be checked, or shows nothing


def witnesses(
    archive: Archive, evidence: Evidence, remote: str | None, root: bytes | None
) -> Iterator[tuple[Lock, list[Witness]]]:
    git = archive.study.git
    pushed = remote_tags(git, remote) if remote else {}
    known = {lock.name for lock in evidence.in_force}
    for name in sorted(pushed.keys() - known):
        if pushed[name] not in evidence.ledger.withdrawn():
            raise CannotVerify(f"This clone lacks {name}. Run `git fetch {remote} --tags`.")
    for lock in evidence.in_force:
        seen = [on_remote(git, lock, remote, pushed.get(lock.name))] if remote else []
        yield lock, [*seen, *timestamps(archive, evidence, lock, root)]


def remote_tags(git: Git, remote: str) -> dict[str, str]:
    try:
        tags = git.remote_tags(remote)
    except GitError as error:
        raise CannotVerify(f"The remote {remote} did not answer. {error}") from error
    return {name: tag_id for name, tag_id in tags.items() if TAG.fullmatch(name)}


def on_remote(git: Git, lock: Lock, remote: str, tag_id: str | None) -> Witness:
    if tag_id is None:
        return Witness(
            f"{remote} does not have {lock.name}: `git push {remote} {lock.name}`.", None
        )
    if tag_id != lock.tag.id:
        return Witness(
            f"{remote} has another {lock.name} ({tag_id[:12]}), so one of them was moved.", False
        )
    if git.remote_url(remote) == git.remote_url("origin"):
        return Witness(
            f"{remote} has this very tag, {lock.name}. As this clone's own origin, it does "
            "not show since when.",
            None,
        )
    return Witness(f"{remote} has this very tag", True)


def timestamps(
    archive: Archive, evidence: Evidence, lock: Lock, root: bytes | None
) -> Iterator[Witness]:
    for event in evidence.ledger.of_type(Timestamped):
        if event.stamped != lock.tag.id:
            continue
        source = f"The timestamp of {lock.name} from {event.authority}"
        tokens = list(archive.find(event.files).values())
        if root is None or not tokens:
            why = "give --root with its root certificate" if tokens else "its token is not here"
            yield Witness(f"{source} was not checked: {why}.", None)
            continue
        from .locks.timestamps import BadToken, attested_time

        try:
            time = attested_time(
                tokens[0], dict(archive.study.git.blobs([lock.tag.id]))[lock.tag.id], root
            )
            yield Witness(f"{event.authority} attests that it existed at {time}", True)
        except BadToken as error:
            yield Witness(f"{source} does not hold: {error}", False)
