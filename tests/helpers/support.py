"""Throwaway git repositories, driven through the command line."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest

from prereg import cli

PROJECT = Path(__file__).resolve().parents[2]
SHARED = PROJECT.parent / "shared"
PREREG = shutil.which("prereg", path=os.path.dirname(sys.executable))


def shared(path):
    """A file that may not be copied into this project; the test is skipped without it."""
    if not (SHARED / path).exists():
        pytest.skip(f"needs ../shared/{path}, which is not part of this project")
    return SHARED / path


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, files=None, *, copy=None, init=()):
        """A new repository whose first commit holds `files`, or a copy of a folder."""
        repo = cls(path)
        repo.path.mkdir(parents=True, exist_ok=True)
        for source in Path(copy).rglob("*") if copy else ():
            if source.is_file():
                repo.write(source.relative_to(copy), source.read_bytes())
        for name, content in (files or {}).items():
            repo.write(name, content)
        repo.git("init", "-q", "-b", "main", *init)
        repo.commit()
        return repo

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text, f"{old!r} is not in {name}"
        self.write(name, text.replace(old, new).encode())

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), str(path))
        return Repo(path)

    def prereg(self, *arguments, expect=0, accept_flaws=True):
        """Run the command in this process, which saves a second of imports."""
        arguments = accepting(arguments) if accept_flaws else arguments
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.path),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            try:
                code = cli.main([str(argument) for argument in arguments])
            except SystemExit as stop:
                code = stop.code
        return checked(Ran(code, out.getvalue(), err.getvalue()), expect)

    def spawn(self, *arguments, expect=0, **options):
        """Run the installed command as a process of its own."""
        arguments = accepting(arguments)
        done = subprocess.run(
            [PREREG, *map(str, arguments)], cwd=self.path, capture_output=True, text=True, **options
        )
        return checked(Ran(done.returncode, done.stdout, done.stderr), expect)


def accepting(arguments):
    """Most plans of the tests have too few rows for their method, and are not about that."""
    return (*arguments, "--accept-flaws") if arguments[:1] == ("lock",) else arguments


def checked(ran, expect):
    """`expect=None` accepts any exit code but that of a bug."""
    if ran.code == cli.BUG:
        pytest.fail(Path(ran.err.split()[-1]).read_text())
    assert expect is None or ran.code == expect, f"exit {ran.code}\n{ran.text}"
    return ran
