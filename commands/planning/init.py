"""`prereg init`: a starter or a shipped study, in the present folder."""

import sys
from argparse import Namespace

from ...guard.files import shown_path
from ...guard.study import find_study
from ...report.text import say
from ...workflow.planning.github import write_workflow
from ...workflow.planning.init import has_study, start_study
from ..hooks import install

NEXT = """
Next:
  edit prereg/v1.yaml   or take it as it stands
  prereg plan           see what would run, and the flaws of the design
  prereg lock           freeze the plan with the git tag prereg-v1
  prereg run --all      run it, and get the verdicts"""


def main(arguments: Namespace) -> int:
    if arguments.github and has_study():
        add_workflow()
        return 0
    new = start_study(arguments.study)
    if new.made_repository:
        say("Made this folder a git repository.")
    say("\n".join(f"Wrote {path}" for path in new.paths))
    if arguments.hooks or wants_hooks(new.wants_editor_guard):
        install(editor=new.wants_editor_guard)
    else:
        say("`prereg hooks install` adds git hooks that stop an edit of a locked plan.")
    if arguments.github or agrees("Verify each push with GitHub Actions?", default=False):
        add_workflow()
    else:
        say("`prereg init --github` adds a workflow that verifies each push on GitHub Actions.")
    for source, path in new.absent_data.items():
        say(f"The plan needs {path}. Get it from: {source}")
    say(NEXT)
    return 0


def add_workflow() -> None:
    say(f"Wrote {shown_path(write_workflow(find_study()))}")
    say("On GitHub, set the repository variable PREREG_URL to the git URL of prereg.")


def wants_hooks(editor: bool) -> bool:
    hooks = "git hooks and the editor guard, which" if editor else "git hooks that"
    return agrees(f"Install {hooks} stop an edit of a locked plan?", default=True)


def agrees(question: str, *, default: bool) -> bool:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    say(f"{question} {'[Y/n]' if default else '[y/N]'}")
    answer = sys.stdin.readline().lower().strip(" ")
    return answer in ("y\n", "yes\n") or (default and answer == "\n")
