"""Decision records as pages of prose."""

from collections.abc import Iterator, Mapping

from ...guard.check.rendered import marked
from ...spec.addenda.decisions import read_record, successors
from ...spec.layout import page_of
from ...spec.loading.document import read_document
from ...spec.loading.files import decision_files
from ...spec.plan.plan import Decision
from ..documents.blocks import Block, Bullets, Fact, Facts, Heading, Paragraph
from ..documents.markdown import as_markdown
from ..tables import Table
from ..wording.values import phrase


def decision_pages(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Write a page for each record. That of a superseded one also rests on its successor."""
    paths = decision_files(files)
    decisions = {
        name: read_record(read_document(path, files[path]).root).decision
        for name, path in paths.items()
    }
    superseded, pages = successors(decisions), {}
    for name, decision in decisions.items():
        successor = superseded.get(name)
        sources = [paths[name], paths[successor]] if successor else [paths[name]]
        body = as_markdown(decision_page(decision, successor))
        pages[page_of(paths[name])] = marked(body, {path: files[path] for path in sources})
    return pages


def decision_page(decision: Decision, successor: str | None) -> Iterator[Block]:
    yield Heading(f"{decision.id}: {decision.title}", 1)
    facts = {
        "Status": f"superseded by {successor}" if successor else decision.status,
        "Date": decision.date,
        "Deciders": "; ".join(decision.deciders),
        "Phase": "" if decision.phase is None else str(decision.phase),
        "Supersedes": ", ".join(decision.supersedes),
    }
    yield Facts([Fact(label, text) for label, text in facts.items() if text])
    yield Heading("Context")
    yield from map(Paragraph, decision.context.split("\n\n"))
    yield Heading("Options")
    yield Table(["Option", "What it means"], [[*option] for option in decision.options.items()])
    yield Heading("Decision")
    yield Paragraph(f"Option {decision.choice}: {decision.options.get(decision.choice)}")
    if decision.fixes:
        rows = [[path, phrase(value)] for path, value in decision.fixes.items()]
        yield Table(["Item", "Fixed at"], rows)
    if decision.incomparable:
        names = " and ".join(decision.incomparable)
        yield Paragraph(
            f"{names}, and the experiments like them, share no estimate, table or plot."
        )
    lists = {
        "Consequences": decision.consequences,
        "Evidence": decision.evidence,
        "References": decision.references,
    }
    for title, items in lists.items():
        if items:
            yield from [Heading(title), Bullets(items)]
