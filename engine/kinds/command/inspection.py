"""What can be known of a command while the plan can still be edited."""

import os
import shutil
from collections.abc import Collection, Iterator
from importlib.metadata import distributions
from pathlib import Path, PurePath
from typing import cast

from ....spec.errors import BadInput
from ....spec.kinds.command import CommandExperiment
from ....spec.plan.cells import cells_of
from ...execution.work import Setup
from .environment import activated, home_of, packages_in, plain
from .folder import code_of, data_of
from .handover import written

MACHINE_PATH = (
    "`environment` puts a path of this machine on record, which no clone has. Start it from the "
    "study's folder, `~` or a `$VARIABLE`."
)


def check_command(setup: Setup, name: str) -> list[str]:
    """Gives the warnings, and raises for what would fail."""
    experiment = cast(CommandExperiment, setup.plan.experiments[name])
    try:
        home = home_of(setup.root, experiment.environment) if experiment.environment else None
    except BadInput as error:
        raise BadInput(f"experiments.{name}: {error}") from None
    problems = [
        *command_problems(setup, name, experiment, home),
        *absent_packages(experiment, home),
    ]
    if problems:
        raise BadInput("\n".join(f"experiments.{name}: {problem}" for problem in problems[:20]))
    return [MACHINE_PATH] if os.path.isabs(experiment.environment or "") else []


def command_problems(
    setup: Setup, name: str, experiment: CommandExperiment, home: Path | None
) -> Iterator[str]:
    cells = [setup.plan.constants | cell.factors for cell in cells_of(setup.plan, name)]
    lines = [experiment.arguments(values) for values in cells]
    files = {*code_of(setup, experiment), *data_of(setup, experiment.data_names())}
    files |= {written(experiment, text, each) for _, text in experiment.written() for each in cells}
    # Data that are yet to arrive will be there by the time that the cell runs.
    files |= {path for entry in experiment.data_names() for path in setup.plan.data[entry].paths()}
    present = {path for file in files for path in (PurePath(file), *PurePath(file).parents)}
    for word in sorted({line[0] for line in lines}):
        if not any(f"{{{need}" in word for need in experiment.needs):
            yield from program(setup, word, present, activated(home)["PATH"])
    for word in sorted(paths_in(lines)):
        yield from argument(setup, word, present)


def absent_packages(experiment: CommandExperiment, home: Path | None) -> Iterator[str]:
    own = packages_in(home) if home else {}
    for name in experiment.packages:
        if not (plain(name) in own if home else name and any(distributions(name=name))):
            where = f" in {experiment.environment}" if home else ""
            yield f"the package '{name}' is not installed{where}. Install it, or mend `packages`."


def paths_in(lines: list[list[str]]) -> set[str]:
    """Arguments that may name a file: whole, the value of `--key=value`, or Python's `-m name`."""
    words = {word for line in lines for word in line[1:]}
    modules = {line[line.index("-m") + 1] for line in lines if "-m" in line[:-1]}
    values = {word.partition("=")[2] for word in words}
    return words | values | {module.replace(".", "/") + ".py" for module in modules}


def program(setup: Setup, word: str, present: Collection[PurePath], search: str) -> Iterator[str]:
    path = setup.root / word
    if not os.path.dirname(word):
        if not shutil.which(word, path=search):
            yield f"the program '{word}' is not found. {advice(word, path)}"
    elif not os.path.isfile(path):
        yield f"the program '{word}' is not found. Correct its path."
    elif not os.access(path, os.X_OK):
        yield f"'{word}' is not executable. Run `chmod +x` on it, or name its interpreter first."
    else:
        yield from argument(setup, word, present)


def advice(word: str, path: Path) -> str:
    if os.path.isfile(path):
        return f"Write ./{word}, or name its interpreter first."
    if " " in word:
        return "No shell reads the command: make each argument an item of the list."
    return "Install it, or put it on PATH."


def argument(setup: Setup, word: str, present: Collection[PurePath]) -> Iterator[str]:
    path = Path(os.path.normpath(setup.root / word))
    # A bare word that happens to name a folder, such as `data` or `results`, is no path.
    if not (os.path.isfile(path) or (os.path.dirname(word) and os.path.isdir(path))):
        return
    inside = path.is_relative_to(setup.root)
    if os.path.isabs(word):
        if inside:
            yield f"'{word}' would bypass the pinned copy. Write it from the study's folder."
    elif not inside:
        yield f"'{word}' lies outside the study. Move it inside, and list it under `code`."
    elif path.relative_to(setup.root) not in present:
        yield (
            f"the command names '{word}', which is not pinned, so the program would not find it. "
            "List it under `code`, or name its entry under `data`."
        )
