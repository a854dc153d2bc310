"""Writing the plan as prose under docs/, or as a registry's form."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from ...engine.versions import library_versions
from ...guard.check.rendered import is_edited, is_rendered, problem
from ...guard.files import content_digest, with_lf, write_whole
from ...guard.study import Study
from ...report.documents.blocks import Paragraph
from ...report.documents.markdown import as_markdown
from ...report.forms import form_text
from ...report.prose.versions import prose_files
from ...report.simulation.prose import basis_of, power_table, table_in, with_basis, without_basis
from ...spec.compiled.depends import code_for
from ...spec.digest import digest_of
from ...spec.errors import BadInput, Refused
from ...spec.layout import PROSE, page_of, plan_file
from ...spec.load import load_plan
from ...spec.plan.plan import Plan
from ...spec.release import own_version
from ...spec.scenarios.reach import served, touched
from ...spec.stored import brief, without
from ..checkout import Checkout, Observer, open_study, refuse
from .init import is_taken

NO_TABLE = "It could not be simulated."
ONLY_WORDS = ("versions", "about", "decisions", "meanings")  # keys of a plan


def opened(study: Study, observer: Observer) -> Checkout:
    checkout = open_study(study, observer)
    refuse([f for f in checkout.findings if f.code and f.topic == "plan"], "render")
    return checkout


def registry_form(study: Study, name: str, observer: Observer) -> str:
    checkout, tables = opened(study, observer), []
    files, present = checkout.evidence.plan_files(), present_pages(checkout)
    plan = load_plan(files)

    def noted(page: str, version: Plan, scenarios: list[str]) -> bytes:
        table = power_on(checkout, present, page, version, scenarios)
        when = f"At addendum {version.version}: " if version.version > 1 else ""
        tables.append(when + without_basis(table).decode().strip())
        return table

    prose_files(files, noted)
    return form_text(name, plan, "\n\n".join(tables))


def present_pages(checkout: Checkout) -> dict[str, bytes]:
    paths = (path for path in checkout.evidence.snapshots[-1].digests if path.startswith(PROSE))
    return {path: with_lf((checkout.study.root / path).read_bytes()) for path in paths}


def render(study: Study, notice: Callable[[str], None], observer: Observer) -> None:
    checkout = opened(study, observer)
    root, files = checkout.study.root, checkout.evidence.plan_files()
    load_plan(files)  # a page leaves out the decision records, which must hold as well
    present = present_pages(checkout)
    pages = prose_files(files, partial(power_on, checkout, present))
    by_hand = [path for path, content in present.items() if not is_rendered(content)]
    for path in (path for path in pages | present if path not in by_hand):
        if path in present and is_under_lock(checkout, path):
            notice(f"{path} is locked, and stays as it is")
        else:
            notice(replace_page(root, path, present.get(path), pages.get(path)))
    if kept := [path for path in by_hand if path in pages]:
        raise Refused(
            f"Left {', '.join(kept)} alone: `prereg render` did not write it. To have it "
            "generated, give your file another name; `locks` can put it under the lock."
        )


def is_under_lock(checkout: Checkout, page: str) -> bool:
    """Tell whether `locks` pins the page, which a later release's wording must then not replace."""
    return any(page in pin for lock in checkout.evidence.in_force for pin in lock.pins.values())


def power_on(
    checkout: Checkout, present: dict[str, bytes], page: str, plan: Plan, scenarios: list[str]
) -> bytes:
    """Keep a table that is locked, or whose inputs are the same."""
    sources = {p: content_digest(text) for p, text in checkout.evidence.plan_files().items()}
    old, is_locked = present.get(page, b""), plan.version <= len(checkout.evidence.in_force)
    table = table_in(old) if is_rendered(old) and not is_edited(old) else b""
    if table and is_locked and not problem(page, old, sources):
        return table
    basis = power_basis(checkout, plan, scenarios)
    if basis_of(table) == basis and NO_TABLE.encode() not in table:
        return table
    return with_basis(simulated_table(checkout, page, plan, scenarios), basis)


def simulated_table(checkout: Checkout, page: str, plan: Plan, scenarios: list[str]) -> bytes:
    from .simulate import Wish, simulations  # a plan without scenarios does without NumPy

    try:
        return power_table(simulations(checkout, plan, Wish(scenarios=scenarios)))
    except BadInput as error:
        checkout.observer.notice(f"{page} has no power table. {error}")
        return as_markdown([Paragraph(f"{NO_TABLE} {error}")])


def code_behind(plan: Plan, scenarios: list[str]) -> list[str]:
    """List the study's own code that these scenarios run, and the locked files that it may read."""
    contexts = [context for name in scenarios for context in served(plan, name)]
    code = {path for context in contexts for path in code_for(plan, context.root)}
    return sorted(code.union(plan.locks)) if code else []


def power_basis(checkout: Checkout, plan: Plan, scenarios: list[str]) -> str:
    """Digest all that a power table follows from."""
    files = {}
    for path in code_behind(plan, scenarios):
        files |= checkout.hasher.listing(path)
    code = {file: digest for file, digest in files.items() if not file.startswith(PROSE)}
    versions = [own_version(), library_versions(["numpy"])]
    return digest_of([without(brief(plan, "plan"), ONLY_WORDS), scenarios, code, versions])


def require_current_power(checkout: Checkout, before: Plan | None, plan: Plan) -> None:
    """Refuse to lock a page whose power table is from another plan or other code."""
    page, scenarios = page_of(plan_file(plan.version)), [*touched(before, plan)]
    digest = checkout.evidence.rendered().get(page)
    if not (digest and scenarios):
        return
    table = table_in(checkout.evidence.contents[digest])
    if basis_of(table) != power_basis(checkout, plan, scenarios):
        raise Refused(
            f"Refusing to lock. The power table in {page} no longer follows from the plan and "
            "its code. Run `prereg render`, and read the new one."
        )


def replace_page(root: Path, path: str, old: bytes | None, new: bytes | None) -> str:
    """Says what it did."""
    if old == new:
        return f"{path} is current"
    kept = ""
    if old and is_edited(old):
        names = (f"{path}.edited-{number}" for number in count(1))
        copy = next(name for name in names if not is_taken(root / name, old))
        write_whole(root / copy, old)
        kept = f"Kept your edits of {path} in {copy}\n"
    if not new:
        (root / path).unlink()
        return f"{kept}Removed {path}, whose YAML is gone"
    write_whole(root / path, new)
    return f"{kept}Wrote {path}"
