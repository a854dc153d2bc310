"""Is everything still as it was locked? From the cache of the last check, if that still holds."""

from __future__ import annotations

from ..guard.check.check_cache import CheckCache
from ..spec.release import own_version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..guard.check.report import CheckReport


def check(folder: str, *, staged: bool) -> CheckReport:
    cache = CheckCache(folder, own_version(), staged=staged)
    if report := cache.recall():
        return report
    from ..guard.check.full_check import full_check
    from ..guard.study import find_study

    report, evidence = full_check(find_study(folder), staged=staged)
    # From before a lock, a merge that changes no file could bring that lock into force.
    if not report["exit_code"] and evidence.in_force == evidence.locks and not evidence.shallow:
        cache.remember(evidence.prefix, evidence.roots, report)
    return report
