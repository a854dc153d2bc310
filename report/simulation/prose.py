"""Scenarios and the power table in the plan as prose.

The table takes a simulation, and all else on a page follows from the YAML. So it is put in last,
and can be taken out of a page again.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from ...guard.files import with_lf
from ...spec.plan.plan import Plan
from ...spec.plan.scenarios import Scenario
from ...spec.results.simulation import Simulated
from ..documents.blocks import Block, Bullets, Heading, Paragraph
from ..documents.markdown import as_markdown
from ..tables import Table
from ..wording.values import phrase
from .tables import by_question, heading_of, legend, notes_of, shares_table, warning_lines

POWER = Heading("Power on synthetic data", 3)
OPENING = b"\n" + as_markdown([POWER]) + b"\n"
BASIS = re.compile(rb"\A<!-- Simulated from (\w+) -->\n\n")


def sample_size(plan: Plan, scenarios: Iterable[str]) -> Iterator[Block]:
    yield Heading("Sample size and power")
    for name in scenarios:
        yield from [Heading(f"Scenario {name}", 3), assumptions(plan.scenarios[name])]
    yield POWER


def with_table(page: bytes, table: bytes) -> bytes:
    return page.replace(OPENING, OPENING + table + b"\n", 1)


def table_in(page: bytes) -> bytes:
    return page.partition(OPENING)[2].partition(b"\n## ")[0]


def with_basis(table: bytes, basis: str) -> bytes:
    """Mark a table with the digest of all that it follows from."""
    return f"<!-- Simulated from {basis} -->\n\n".encode() + table


def basis_of(table: bytes) -> str | None:
    found = BASIS.match(table)
    return found[1].decode() if found else None


def without_basis(table: bytes) -> bytes:
    return BASIS.sub(b"", table)


def tables_of(pages: Mapping[str, bytes]) -> Callable[..., bytes]:
    """In place of a simulation: the table that each page has."""
    return lambda page, *_: table_in(with_lf(pages.get(page, b"")))


def assumptions(scenario: Scenario) -> Table:
    rows = [["Stands in for", scenario.data or ", ".join(scenario.experiments)]]
    for key, words in (("given", "Given"), ("rows", "Factor"), ("columns", "Column")):
        rows += [[f"{words} {name}", phrase(x)] for name, x in getattr(scenario, key).items()]
    rows += [[f"True value of {name}", phrase(x)] for name, x in scenario.truth.items()]
    return Table(["Item", "Value"], rows)


def power_table(found: Sequence[Simulated]) -> bytes:
    return as_markdown(_power_blocks(found))


def _power_blocks(found: Sequence[Simulated]) -> Iterator[Block]:
    yield Paragraph(f"The registered analysis was run on these scenarios. {legend(found)}")
    for scenario, questions in by_question(found).items():
        for question, entries in questions.items():
            yield Heading(f"{question}. {heading_of(scenario, questions)}", 4)
            yield from [shares_table(entries), Bullets([*notes_of(entries)])]
    yield Bullets([f"Warning: {line}" for line in warning_lines(found)])
