"""Which locks a checkout holds. One from before a lock is not judged by it."""

from .layout import plan_file, record_file
from .ledger import History, Ledger
from .locks import Lock
from .study import Study


def held_locks(
    study: Study,
    locks: list[Lock],
    head: str | None,
    history: History,
    index: dict[str, str],
    ledger: Ledger,
) -> list[Lock]:
    """A squash merge or a rebase brings a lock's files without its commit, and counts as well."""
    retired = ledger.withdrawn("records")
    versions = [*((edit.path, edit.blob) for edit in history.ours), *index.items()]
    had = {(path, blob) for path, blob in versions if blob not in retired}

    def holds(lock: Lock) -> bool:
        if any(path == record_file(lock.version) for path, _ in had):
            return True
        if lock.fault or (head and study.git.is_ancestor(lock.tag.commit, head)):
            return True
        if lock.record_blob or (head and study.git.is_ancestor(head, lock.tag.commit)):
            return False
        # A tag made by hand has no record: the sign is its file, or its rewritten commit.
        plan = plan_file(lock.version)
        rewritten = not study.git.run("branch", "--all", "--contains", lock.tag.commit)
        return (plan, lock.tree[plan]) in had or (rewritten and plan in index)

    newest = next((lock.version for lock in reversed(locks) if holds(lock)), 0)
    return [lock for lock in locks[:newest] if not lock.fault]
