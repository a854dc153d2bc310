"""`prereg plan`: the size and the flaws of the design as it is on disk. It shows no outcome."""

from argparse import Namespace

from ...engine.analysis.before_lock.foreseen import flaw_lines
from ...guard.study import find_study
from ...report.terminal.design import design_lines
from ...report.terminal.status import decision_lines
from ...report.text import print_json, say
from ...workflow.planning.preview import preview


def main(arguments: Namespace) -> int:
    plan, questions, found, decisions = preview(find_study(), arguments.questions)
    if arguments.json:
        design = {
            "questions": questions,
            "experiments": found.experiments,
            "flaws": [*flaw_lines(found.flaws), *found.warnings],
            "to_accept": [each._asdict() | {"flaw": each.flaw._asdict()} for each in found.flaws],
        }
        columns = {name: table.stored for name, table in found.tables.items()}
        to_settle = [choice.message for choice in found.choices]
        if found.standings:
            design["standings"] = found.standings
        print_json(design | {"columns": columns, "to_settle": to_settle, "decisions": decisions})
    else:
        lines = design_lines(plan, questions, found)
        say("\n".join([*decision_lines(decisions), *lines, *found.standings]))
    return 0
