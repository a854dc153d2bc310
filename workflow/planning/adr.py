"""Writing the skeleton of the next decision record."""

import re
from collections.abc import Callable
from datetime import date

from ...guard.files import write_whole
from ...guard.locks.decisions import readable_decisions
from ...guard.study import Study
from ...spec.addenda.decisions import successors
from ...spec.addenda.skeleton import decision_skeleton
from ...spec.errors import BadInput
from ...spec.layout import DECISIONS, plan_file
from ...spec.loading.files import decision_files
from ..checkout import known


def write_decision(
    study: Study, title: str, supersedes: list[str], notice: Callable[[str], None]
) -> str:
    files, title = study.plan_files(), " ".join(title.split())
    if plan_file(1) not in files:
        raise BadInput(f"There is no {plan_file(1)}. Start a study with `prereg init`.")
    if not title:
        raise BadInput('Give the decision in one line: prereg adr "Calibration rows never train"')
    superseded = successors(readable_decisions(files))
    for old in supersedes:
        known(old, decision_files(files), "decision record")
        if old in superseded:
            notice(
                f"{old} is already superseded by {superseded[old]}, which this record leaves as "
                f"it is. To replace that one, name {superseded[old]} under `supersedes`."
            )
    # A number that any commit has used stays taken, though its record was deleted.
    earlier = {edit.path for edit in study.git.edits(["--all"], [DECISIONS])}
    numbers = [re.search(r"\d+|$", name) for name in decision_files({*files, *earlier})]
    name = f"ADR-{max((int(n[0]) for n in numbers if n and n[0]), default=0) + 1:04}"
    path = f"{DECISIONS}/{name}.yaml"
    skeleton = decision_skeleton(name, title, date.today(), supersedes)
    write_whole(study.root / path, skeleton.encode())
    return path
