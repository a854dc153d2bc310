"""Where the study is, and where git keeps what belongs to it."""

from dataclasses import dataclass
from pathlib import Path

from ..spec.errors import BadInput
from ..spec.layout import DECISION_FILE, PLAN_FILE, PLANS, RECORD_FILE, plan_file
from .files import AnyPath, files_under, with_lf
from .git.process import GitError
from .git.quick import locked_of
from .git.repository import Git

SHIPPED_DEMO = "prereg/studies/demo.yaml"


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    git: Git
    common: Path  # our folder under .git that all worktrees share
    private: Path  # our folder under .git for this worktree alone
    shallow: bool

    @property
    def root(self) -> Path:
        return self.git.top / self.git.prefix

    def plan_files(self) -> dict[str, bytes]:
        """The working copies of the registration, its addenda and its decision records."""
        paths = filter(is_plan, files_under(self.root, PLANS))
        return {path: with_lf((self.root / path).read_bytes()) for path in paths}


def is_plan(path: str) -> bool:
    return bool(PLAN_FILE.fullmatch(path) or DECISION_FILE.fullmatch(path))


def is_plan_or_record(path: str) -> bool:
    return is_plan(path) or bool(RECORD_FILE.fullmatch(path))


def find_study(start: AnyPath = ".") -> Study:
    if not (here := Path(start).resolve()).is_dir():
        raise BadInput(f"There is no folder {here}.")
    try:
        top, common, private, shallow = Git(here).location()
    except GitError as error:
        if "not a git repository" not in str(error):
            raise
        refuse_own_source(here)
        raise BadInput(
            f"{here} is not in a git repository, and the lock is a git tag. "
            "Run `git init` in the study's folder."
        ) from error
    git = Git(Path(top).resolve())
    git = Git(git.top, find_prefix(git, here))
    return Study(git, here / common / "prereg", here / private / "prereg", shallow == "true")


def find_prefix(git: Git, here: Path) -> str:
    """Hooks run in the top folder, and a deleted study must still be found to be missed."""
    for folder in [here, *here.parents]:
        if folder.is_relative_to(git.top) and (folder / plan_file(1)).exists():
            return "".join(f"{part}/" for part in folder.relative_to(git.top).parts)
    plan = plan_file(1)
    found = locked_of(str(git.top), git.named(plan) or git.ever_added(plan))
    if len(found) > 1:
        refuse_own_source(here)
        raise BadInput(
            f"A repository holds one study, and this one has {' and '.join(found)}. "
            "Give each study a repository of its own."
        )
    return found[0].removesuffix(plan) if found else ""


def refuse_own_source(here: Path) -> None:
    """Point to the demo in prereg's own folder, whose plans are only there to be copied."""
    for folder in [here, *here.parents]:
        if (folder / SHIPPED_DEMO).is_file():
            raise BadInput(
                f"{folder} is prereg's own source, and not a study. Run `make demo` there, then "
                "`cd prereg-demo` and repeat the command. For a study of your own, run "
                "`prereg init` in a new folder outside it."
            )


def cannot_move(prefix: str) -> str:
    return (
        f"This repository's study was locked in {prefix or 'its top folder'}, and its record "
        "belongs there. Move it back; a second study needs a repository of its own."
    )
