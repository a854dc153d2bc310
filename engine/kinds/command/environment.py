"""Where a program is looked for, and the packages of an environment of its own."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.metadata import distributions
from pathlib import Path

from ....guard.files import signature
from ....spec.errors import BadInput

# Those of a virtual environment and of conda's, on POSIX and on Windows.
PROGRAMS = ("Scripts", ".", "Library/bin") if os.name == "nt" else ("bin",)
MARKS = {"pyvenv.cfg": "VIRTUAL_ENV", "conda-meta": "CONDA_PREFIX"}
ASK = (
    "import json, platform, sys; print(); print(json.dumps([platform.python_version(), sys.path]))"
)
INSTALLERS = ("pip", "wheel")  # they are upgraded in passing, and measure nothing


def home_of(root: Path, registered: str) -> Path:
    home = root / os.path.expanduser(os.path.expandvars(registered))
    if not any((home / mark).exists() for mark in MARKS):
        what = "is no virtual or conda environment" if home.is_dir() else "is not there"
        unset = ", set its variable" if "$" in str(home) else ""
        raise BadInput(
            f"The environment '{registered}' {what}. Make it, as with `python -m venv` or `conda "
            f"create --prefix`{unset}, or correct `environment`; then repeat the command."
        )
    return home


@cache
def our_folders() -> list[str]:
    return [*dict.fromkeys([os.path.dirname(sys.executable), sysconfig.get_path("scripts")])]


def activated(home: Path | None) -> dict[str, str]:
    """The worker's variables, with that environment, or else ours, in the lead."""
    rest = os.environ.get("PATH", os.defpath).split(os.pathsep)
    if home is None:
        return {**os.environ, "PATH": os.pathsep.join([*our_folders(), *rest])}
    # What the environment lacks must not be taken from ours, whose versions are not on record.
    rest = [each for each in rest if sys.prefix == sys.base_prefix or each not in our_folders()]
    variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONHOME", *MARKS.values())}
    variables |= {name: str(home) for mark, name in MARKS.items() if (home / mark).exists()}
    return variables | {"PATH": os.pathsep.join([*(str(home / each) for each in PROGRAMS), *rest])}


def packages_in(home: Path, variables: Mapping[str, str] | None = None) -> dict[str, str]:
    """As a program with these variables finds them. A folder is read again once it has changed."""
    found = dict(conda_packages(home, stamp(home / "conda-meta")))
    own = os.pathsep.join(str(home / each) for each in PROGRAMS)
    if python := shutil.which("python", path=own):
        extra = (os.environ if variables is None else variables).get("PYTHONPATH", "")
        version, paths = asked(home, python, extra, stamp(python), stamp(home / "pyvenv.cfg"))
        for path in reversed([path for path in paths if os.path.isabs(path)]):
            found |= python_packages(path, stamp(path))
        found["python"] = version
    elif (home / "pyvenv.cfg").exists():
        raise BadInput(f"The environment {home.name} has lost its Python. Make it again.")
    return {name: found[name] for name in sorted(found) if name not in INSTALLERS}


def stamp(path: Path | str) -> tuple[int, ...]:
    return tuple(signature(path) or ())


@lru_cache(64)
def asked(home: Path, python: str, python_path: str, *_: tuple) -> tuple[str, list[str]]:
    """Only its own interpreter knows all the places that it imports from."""
    variables = activated(home) | {"PYTHONPATH": python_path}
    done = subprocess.run([python, "-c", ASK], cwd=home, env=variables, capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BadInput(f"The Python of the environment {home.name} fails: {said}. Make it again.")
    return json.loads(done.stdout.splitlines()[-1])


@lru_cache(64)
def python_packages(path: str, _: tuple) -> dict[str, str]:
    listed = (each.metadata for each in distributions(path=[path]))
    return {plain(each["Name"]): each["Version"] for each in listed if each and "Name" in each}


@lru_cache(64)
def conda_packages(home: Path, _: tuple) -> dict[str, str]:
    """Each has a file NAME-VERSION-BUILD.json."""
    names = (file.stem.rsplit("-", 2) for file in (home / "conda-meta").glob("*-*-*.json"))
    return {plain(name): version for name, version, _ in names}


def plain(name: str) -> str:
    return name.lower().replace("_", "-").strip("-")


def during(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """A package that was replaced under a running program has both versions."""
    both = {n: f"{v} and {after[n]}" for n, v in before.items() if after.get(n, v) != v}
    return {**before, **after, **both}
