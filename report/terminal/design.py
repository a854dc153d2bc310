"""What `plan` and `lock` show of a design."""

from collections.abc import Collection, Iterator, Sequence

from ...engine.analysis.before_lock.foreseen import flaw_lines
from ...engine.data.tables.reading import TableInUse
from ...engine.design import Review
from ...spec.compiled.names import contexts_of
from ...spec.compiled.people import entries_behind, has_personal_cells
from ...spec.layout import PRIVATE
from ...spec.loading.tree import dotted
from ...spec.plan.plan import Plan
from ..text import counted

TYPES = {"boolean": "true/false"}
SHOWN_NAMES, SHOWN_LABELS = 30, 8


def design_lines(plan: Plan, questions: Sequence[str], found: Review) -> Iterator[str]:
    for name in questions:
        yield f"Question {name}: {' '.join((plan.questions[name].hypothesis or '').split())}"
    for name, facts in found.experiments.items():
        yield f"Experiment {name}"
        for fact, value in facts.items():
            yield f"  {fact}: {value:,}" if isinstance(value, int) else f"  {fact}: {value}"
    for name, table in found.tables.items():
        yield f"Columns of data.{name}"
        yield from schema_lines(name, table)
    if found.choices:
        yield "`prereg lock` asks you to settle:"
        yield from (f"  ? {dotted(each.location)}: {each.message}" for each in found.choices)
    if found.warnings:
        yield f"{counted(len(found.warnings), 'warning')} about the design:"
        yield from (f"  ! {warning}" for warning in found.warnings)
    flaws = flaw_lines(found.flaws)
    if flaws:
        yield f"{counted(len(flaws), 'flaw')} in the design. Results will be flagged:"
        yield from (f"  ! {flaw}" for flaw in flaws)
    has_hint = any(table.likely_person() for table in found.tables.values())
    if not (flaws or found.warnings or found.choices or has_hint):
        yield "No flaw was found in the design."


def schema_lines(entry: str, table: TableInUse) -> Iterator[str]:
    """List the columns in use by their type, then the labels of codes, and who a person is."""
    by_type: dict[str, list[str]] = {}
    for name, column in table.schema.items():
        by_type.setdefault(TYPES.get(column.type, column.type), []).append(name)
    for kind, names in by_type.items():
        yield f"  {kind}: {first_few(names, SHOWN_NAMES)}"
    labelled = [(name, column) for name, column in table.schema.items() if column.labels]
    for name, column in labelled[:SHOWN_NAMES]:
        labels = [f"{code} = {label}" for code, label in column.labels.items()]
        yield f"  labels of {name}: {first_few(labels, SHOWN_LABELS)}"
    people = [name for name, column in table.schema.items() if column.role == "person"]
    if people:
        yield f"  person: {', '.join(people)}"
    likely = table.likely_person()
    if likely:
        yield (
            f"  Hint: '{likely}' has the same value in several rows. If it tells people apart, "
            f"give data.{entry} `person: {likely}`, so that counting them twice is pointed out."
        )


def first_few(items: Sequence[str], most: int) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def privacy_lines(plan: Plan, private: Collection[str]) -> Iterator[str]:
    """What the record will hold of private data, besides counts, estimates and digests."""
    if private:
        yield (
            f"Private: {', '.join(f'data.{name}' for name in sorted(private))}. Single rows stay "
            f"in {PRIVATE}/, which git ignores."
        )
    for name, spec in plan.experiments.items():
        is_private = spec.rows_vary and any(each in private for each in entries_behind(plan, name))
        if is_private and has_personal_cells(plan, name, set(private)):
            yield (
                f"  A cell of {name} may be one person's, so a figure of one or two cells is "
                "withheld. If it is not, say so with `person` on its data."
            )
    for context in contexts_of(plan):
        question, specs = (
            context.question,
            [plan.experiments[name] for name in context.question.experiments],
        )
        specs = [spec for spec in specs if any(name in private for name in spec.data_names())]
        for table in question.tables if specs else ():
            yield (
                f"  ! {context.label} publishes the table '{table}', with a row for each unit of "
                "private data."
            )
        if specs and question.vary:
            yield (
                f"  ! {context.label} publishes the figures of every specification. Two that "
                "differ by one person can give that person's value away."
            )
        labels = [
            name
            for name in question.by
            if any(
                spec.rows_are_data or question.sample or name in spec.row_labels() for spec in specs
            )
        ]
        if labels:
            yield (
                f"  ! {context.label} publishes the values of {', '.join(labels)}, as the names "
                "of its strata, where they cover three people or more."
            )
