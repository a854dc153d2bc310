"""`prereg adr`: the skeleton of the next decision record."""

import re
from argparse import Namespace
from datetime import date

from ..guard.files import write_whole
from ..guard.layout import DECISIONS, plan_file
from ..guard.study import find_study
from ..report.text import say
from ..spec.errors import BadInput
from ..spec.files import decision_files
from ..spec.skeleton import decision_skeleton


def main(arguments: Namespace) -> int:
    study, title = find_study(), " ".join(arguments.title.split())
    files = study.plan_files()
    if plan_file(1) not in files:
        raise BadInput(f"There is no {plan_file(1)}. Start a study with `prereg init`.")
    if not title:
        raise BadInput('Give the decision in one line: prereg adr "Calibration rows never train"')
    # A number that any commit has used stays taken, though its record was deleted.
    earlier = {edit.path for edit in study.git.edits(["--all"], [DECISIONS])}
    numbers = [re.search(r"\d+|$", name) for name in decision_files({*files, *earlier})]
    name = f"ADR-{max((int(n[0]) for n in numbers if n and n[0]), default=0) + 1:04}"
    path = f"{DECISIONS}/{name}.yaml"
    write_whole(study.root / path, decision_skeleton(name, title, date.today()).encode())
    say(f"Wrote {path}. Fill it in, and set `status: accepted`; the next `prereg lock` locks it.")
    return 0
