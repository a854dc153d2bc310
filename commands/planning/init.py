"""`prereg init`: a starter or a shipped study, in the present folder."""

import sys
from argparse import Namespace

from ...report.text import say
from ...workflow.planning.init import start_study
from ..hooks import install

NEXT = """
Next:
  edit prereg/v1.yaml   or take it as it stands
  prereg plan           see what would run, and the flaws of the design
  prereg lock           freeze the plan with the git tag prereg-v1
  prereg run --all      run it, and get the verdicts"""


def main(arguments: Namespace) -> int:
    new = start_study(arguments.study)
    if new.made_repository:
        say("Made this folder a git repository.")
    say("\n".join(f"Wrote {path}" for path in new.paths))
    if arguments.hooks or wants_hooks(new.wants_editor_guard):
        install(editor=new.wants_editor_guard)
    else:
        say("`prereg hooks install` adds git hooks that stop an edit of a locked plan.")
    for source, path in new.absent_data.items():
        say(f"The plan needs {path}. Get it from: {source}")
    say(NEXT)
    return 0


def wants_hooks(editor: bool) -> bool:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    hooks = "git hooks and the editor guard, which" if editor else "git hooks that"
    say(f"Install {hooks} stop an edit of a locked plan? [Y/n]")
    return sys.stdin.readline().lower().strip(" ") in ("\n", "y\n", "yes\n")
