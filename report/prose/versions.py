"""The plan as prose: one page for each version and each decision record."""

from collections.abc import Callable, Iterator, Mapping

from ...guard.check.rendered import marked
from ...spec.compiled.names import ALPHA, contexts_of
from ...spec.compiled.uses import references_of
from ...spec.layout import page_of, tag_name
from ...spec.load import load_plan
from ...spec.loading.document import read_document
from ...spec.loading.files import version_files
from ...spec.plan.plan import FOLDED, Plan
from ...spec.plan.questions import DEFAULT_ALPHA
from ...spec.scenarios.reach import touched
from ..documents.blocks import Block, Bullets, Heading, Paragraph
from ..documents.markdown import as_markdown
from ..simulation.prose import sample_size, with_table
from ..tables import Table
from ..wording.values import phrase
from .decisions import decision_pages
from .entries import entry_sections
from .settings import setting_sections

ALWAYS = [
    "No cell is dropped, run again or seeded anew because of its value.",
    "A failed cell stays on record with its reason, and what needs it is not computed. A retry is "
    "logged and names the failed attempt.",
    "After a logged fix, exactly the cells that are marked invalid run again.",
]


# Gives the power table of a page, from its path, its plan and the scenarios that it is about.
Power = Callable[[str, Plan, list[str]], bytes]


def prose_files(files: Mapping[str, bytes], power: Power) -> dict[str, bytes]:
    """A version's page rests on no later file, so a new addendum leaves it as it is."""
    pages, sources, plan = {}, {}, None
    for path in version_files(files).values():
        sources[path] = files[path]
        before, plan = plan, load_plan(sources)
        written = read_document(path, files[path]).value
        added = {key: [*map(str, written.get(key) or ())] for key in (*FOLDED, "locks")}
        page = page_of(path)
        names = added["scenarios"] = [*touched(before, plan)]
        body = as_markdown(version_page(plan, path, added))
        pages[page] = marked(with_table(body, power(page, plan, names)) if names else body, sources)
    return pages | decision_pages(files)


def version_page(plan: Plan, path: str, added: dict[str, list[str]]) -> Iterator[Block]:
    version, tag = plan.versions[-1], tag_name(plan.version)
    kind = "Pre-registration" if plan.version == 1 else f"Addendum {plan.version} to {plan.title}"
    yield Heading(f"{kind}: {version.title}", 1)
    yield Paragraph(
        f"This page is generated from {path}. That file is a draft until the annotated git tag "
        f"{tag} exists; the tag, not this page, is the lock. After it the plan changes only by "
        "addendum: any other edit is refused, and every departure is logged and shown beside the "
        "results."
    )
    sizing = [*sample_size(plan, added["scenarios"])] if added["scenarios"] else []
    for key in added["about"]:
        if text := getattr(plan.about, key):
            yield from [Heading(key.replace("_", " ").capitalize()), *prose_of(text)]
        yield from sizing if key == "sampling" else ()
    yield from () if "sampling" in added["about"] else sizing
    yield Heading("What was already known")
    yield from paragraphs(version.known_at_lock)
    if version.changes:
        yield Heading("Changes to the registered plan")
        rows = [[c.path, phrase(c.from_), phrase(c.to), c.reason] for c in version.changes]
        yield Table(["Item", "Was", "Becomes", "Reason"], rows)
    yield from entry_sections(plan, added)
    yield from alpha_statement(plan)
    yield from setting_sections(plan, added)
    yield from listing("Rules that need no setting", fixed_rules(plan, added["experiments"]))
    yield from listing("Further files under the lock", added["locks"])
    yield from listing("Known limits", version.limits_in_words())


def fixed_rules(plan: Plan, experiments: list[str]) -> list[str]:
    """The rules that have no key. Each is on the page of the first experiment that has it."""
    rules = {name: spec.fixed_rules for name, spec in plan.experiments.items()}
    earlier = {rule for name in rules if name not in experiments for rule in rules[name]}
    new = dict.fromkeys(rule for name in experiments for rule in rules[name] if rule not in earlier)
    return [*(ALWAYS if plan.version == 1 else ()), *new]


def prose_of(value: str | list[str]) -> list[Block]:
    return paragraphs(value) if isinstance(value, str) else [Bullets(value)]


def paragraphs(text: str) -> list[Block]:
    return [Paragraph(part) for part in text.split("\n\n")]


def listing(title: str, items: list[str]) -> list[Block]:
    return [Heading(title), Bullets(items)] if items else []


def alpha_statement(plan: Plan) -> Iterator[Block]:
    """State the plan's `alpha`, where it is set or a question names it."""
    is_named = any(ALPHA in references_of(context) for context in contexts_of(plan))
    if is_named or plan.alpha != DEFAULT_ALPHA:
        yield Paragraph(
            f"The significance level, alpha, is {phrase(plan.alpha)}, "
            "unless a question sets its own."
        )
