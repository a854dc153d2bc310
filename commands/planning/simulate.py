"""`prereg simulate`: what the plan finds on made-up data."""

from argparse import Namespace
from pathlib import Path

from ...guard.files import write_whole
from ...guard.study import find_study
from ...report.simulation.tables import warning_lines
from ...report.text import print_json, say, warn
from ...spec.errors import BadInput
from ...workflow.planning.simulate import Wish, draft_scenarios, simulate
from ..shared import TERMINAL


def main(arguments: Namespace) -> int:
    if arguments.draft:
        return draft(arguments)
    if arguments.report is not None:
        require_page(Path(arguments.report))
    wish = Wish(
        arguments.questions, arguments.scenario, arguments.runs, arguments.seed, arguments.workers
    )
    plan, found = simulate(find_study(), wish, TERMINAL)
    if arguments.json:
        print_json([each.document() for each in found])
        for line in warning_lines(found):
            warn(f"Warning: {line}")
    else:
        from ...report.simulation.terminal import show_simulation

        show_simulation(found)
    if arguments.report is not None:
        from ...report.simulation.page import simulation_page

        write_whole(arguments.report, simulation_page(plan, found))
        (warn if arguments.json else say)(f"Wrote {arguments.report}")
    return 0


def draft(arguments: Namespace) -> int:
    if arguments.json or arguments.report or arguments.scenario:
        raise BadInput("--draft prints a scenario and simulates nothing. Give it alone.")
    say(draft_scenarios(find_study(), arguments.questions))
    return 0


def require_page(path: Path) -> None:
    """Before the runs, and so that a slip cannot overwrite the plan or its data."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise BadInput(f"--report takes an HTML file to write, such as power.html, not '{path}'.")
