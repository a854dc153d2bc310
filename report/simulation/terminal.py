"""A simulation on the terminal. Warnings come last, where the eye stops."""

import sys
from collections.abc import Sequence

from ...spec.results.simulation import Simulated
from ..terminal.console import Screen
from .tables import (
    by_question,
    error_lines,
    heading_of,
    legend,
    never_given,
    notes_of,
    shares_table,
    size_lines,
)

ALARM = "bold red"
MOST_WARNINGS = 12


def show_simulation(found: Sequence[Simulated]) -> None:
    screen = Screen(sys.stdout)
    for scenario, questions in by_question(found).items():
        screen.line((heading_of(scenario, questions), "bold underline"))
        for question, entries in questions.items():
            screen.line((question, "bold"))
            show_shares(screen, entries)
            for note in notes_of(entries):
                screen.line((note, "yellow"), indent=2)
        screen.line()
    screen.line((legend(found), "dim"))
    for line in size_lines(found):
        screen.line()
        screen.line(("WARNING:", ALARM), (line, "bold"))
    show_warnings(screen, error_lines(found))


def show_shares(screen: Screen, entries: Sequence[Simulated]) -> None:
    """Where room is short, verdicts that never came get a sentence in place of columns."""
    never = [] if screen.fits(shares_table(entries)) else never_given(entries)
    screen.table(shares_table(entries, never), {"WARNING": ALARM})
    if never:
        screen.line(f"In no run: {', '.join(never)}.", indent=2)


def show_warnings(screen: Screen, warnings: list[str]) -> None:
    if not warnings:
        return
    screen.line()
    screen.line(("WARNING: on such data the plan errs more often than it says.", ALARM))
    for warning in warnings[:MOST_WARNINGS]:
        screen.line(("!", ALARM), (warning, "bold"), indent=2)
    if len(warnings) > MOST_WARNINGS:
        screen.line(f"--report lists all {len(warnings):,}.", indent=2)
