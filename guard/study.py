"""Where the study is, and where git keeps what belongs to it."""

from dataclasses import dataclass
from pathlib import Path

from ..spec.errors import BadInput
from .files import AnyPath, files_under, with_lf
from .git import Git, GitError
from .layout import DECISION_FILE, LOCATE, PLAN_FILE, PLANS, plan_file


@dataclass(frozen=True)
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


def find_study(start: AnyPath = ".") -> Study:
    here = Path(start).resolve(strict=True)
    try:
        top, common, private, shallow = Git(here).run("rev-parse", *LOCATE).split("\n")
    except GitError as error:
        if "not a git repository" not in str(error):
            raise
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
    pattern = f":(glob)**/{plan_file(1)}"
    searches = [
        ["ls-files", "-co", "--exclude-standard"],
        ["log", "--all", "--diff-filter=A", "--no-renames", "--name-only", "--format="],
    ]
    for search in searches:
        found = git.run("--no-literal-pathspecs", *search, "-z", "--", pattern).split("\0")[:-1]
        prefixes = sorted({path.removesuffix(plan_file(1)) for path in found})
        if len(prefixes) > 1:
            raise BadInput(
                f"A repository holds one study, and this one has plans in {', '.join(found)}. "
                "Give each study a repository of its own."
            )
        if prefixes:
            return prefixes[0]
    return ""
