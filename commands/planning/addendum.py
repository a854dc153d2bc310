"""`prereg addendum`: the skeleton of the next version of the plan."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import say, warn
from ...workflow.planning.addendum import write_addendum


def main(arguments: Namespace) -> int:
    written = write_addendum(find_study(), arguments.question, from_edits=arguments.from_edits)
    say(f"Wrote {written.path}. Replace each <FILL IN ...>, then run `prereg lock`.")
    for path, tag in written.restored.items():
        say(f"Restored {path} as {tag} locked it. The addendum's last comment has your edits.")
        if path in written.to_commit:
            say("The edit had been committed, so commit this repair before you lock.")
    for edit in written.not_carried:
        warn(f"Only in that comment, since an addendum cannot register it: {edit}.")
    if written.mistakes:
        warn(f"Before it can be locked: {written.mistakes}")
    return 0
