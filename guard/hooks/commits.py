"""Which commits the hook has a say in. The standard library only."""

from ..layout import plan_file
from ..shortcut import ask

ANY_PLAN = f":(top,glob)**/{plan_file(1)}"


def holds_study(top: str) -> bool:
    """A branch that never held the plan does not; one that has lost a locked plan still does."""
    if ask(top, ["--no-literal-pathspecs", "ls-files", "--", ANY_PLAN]) != [""]:
        return True
    history = ["--no-literal-pathspecs", "rev-list", "-1", "--full-history", "HEAD", "--", ANY_PLAN]
    answers = ask(top, ["for-each-ref", "refs/tags/prereg-v*"], history)
    return answers is not None and all(answers)  # no answer: the branch has no commit yet
