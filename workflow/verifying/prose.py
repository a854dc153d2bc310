"""Making the plan's pages again, and with `--rerun` their power tables."""

import re

from ...guard.check.rendered import body_of, is_of_this_release
from ...guard.files import content_digest
from ...guard.locks.reading import locked_files
from ...report.prose.versions import prose_files
from ...report.simulation.prose import basis_of, tables_of, without_basis
from ...spec.layout import page_of
from ...spec.plan.plan import Plan
from ..checkout import Checkout
from ..inputs import environment, not_at_hand
from ..planning.render import code_behind, is_under_lock, power_basis, simulated_table
from ..running.measuring import Compute
from .verification import Verification, not_checked

RENDER = "run `prereg render` and verify again"
WITH_ERROR = re.compile(rb"(-?\d+(?:\.\d+)?)%? \xc2\xb1(\d+(?:\.\d+)?)")  # 18.4% ±0.9


def examine_prose(checkout: Checkout, rerun: Compute | None, report: Verification) -> None:
    """`check` trusts the digest that such a page carries; here it is generated again."""
    evidence = checkout.evidence
    rendered = evidence.rendered()
    pages = {path: evidence.contents[digest] for path, digest in rendered.items()}
    table_of = tables_of(pages)
    if not rerun and any(map(table_of, pages)):
        report["unchecked"].append("No power table was simulated again; --rerun does that.")

    def examined_table(page: str, plan: Plan, scenarios: list[str]) -> bytes:
        if rerun and page in pages:
            examine_table(checkout, page, table_of(page), plan, scenarios, report)
        return table_of(page)

    # A draft may be invalid, and is no part of what is verified unless it has a page.
    files = evidence.plan_files()
    locked = locked_files(evidence.in_force)
    has_draft_page = any(page_of(path) in pages for path in files.keys() - locked.keys())
    fresh = prose_files(files if has_draft_page else locked, examined_table)
    for path in sorted(fresh.keys() & evidence.snapshots[-1].digests.keys() - pages.keys()):
        if not is_under_lock(checkout, path):
            what = f"{path} is where the plan's page belongs, and prereg did not write it."
            not_checked(report, what, f"give {path} another name")
    for path, page in pages.items():
        if content_digest(fresh.get(path, b"")) == rendered[path]:
            continue
        if path not in fresh or is_of_this_release(page):
            report["problems"].append(
                f"{path} is not what the plan gives. `prereg render` writes it again."
            )
        elif body_of(page) != body_of(fresh[path]):
            what = (
                f"{path} says that another release worded it, so its text was not compared with "
                "the plan. Rely on the YAML."
            )
            not_checked(report, what, RENDER)


def examine_table(
    checkout: Checkout,
    page: str,
    stored: bytes,
    plan: Plan,
    scenarios: list[str],
    report: Verification,
) -> None:
    registration = checkout.registration()
    is_locked = plan.version <= registration.version
    locks = registration.locks[: plan.version]
    if is_locked:
        pins = {path: pin for lock in locks for path, pin in lock.pins.items()}
        is_current = not not_at_hand(checkout, pins, code_behind(plan, scenarios))
    else:
        is_current = basis_of(stored) == power_basis(checkout, plan, scenarios)
    if not is_current:
        report["unchecked"].append(f"The power table of {page} is from code that has changed.")
        return
    if is_same_table(stored, simulated_table(checkout, page, plan, scenarios)):
        return
    then, now = locks[-1].libraries if is_locked else {}, environment(plan)
    others = [f"{name} {then[name]}" for name in now if then.get(name, now[name]) != now[name]]
    if others or basis_of(stored) != power_basis(checkout, plan, scenarios):
        what = f"The power table of {page} comes out otherwise with the versions that are here."
        not_checked(report, what, f"verify with {', '.join(others) or 'those that made it'}")
    else:
        report["problems"].append(
            f"The power table of {page} is not what the plan and its code give. "
            "Delete the page, and `prereg render` writes it again."
        )


def is_same_table(stored: bytes, fresh: bytes) -> bool:
    """Another processor may tip a run over, so a figure may move by its error of simulation."""
    old, new = (WITH_ERROR.split(without_basis(table).strip()) for table in (stored, fresh))
    if old[::3] != new[::3]:
        return False
    figures = zip(old[1::3], new[1::3], new[2::3], strict=True)
    return all(abs(float(then) - float(now)) <= float(error) for then, now, error in figures)
