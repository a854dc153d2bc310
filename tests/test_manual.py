"""The commands that the manual shows work as shown, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess

import pytest
from support import PROJECT, Repo

BLOCK = re.compile(r"```(console|diff|python)\n(.*?)```", re.DOTALL)


def follow(page, repo):
    blocks = BLOCK.findall((PROJECT / page).read_text())
    assert blocks
    for language, block in blocks:
        {"console": type_in, "diff": apply}[language](repo, block)


def type_in(repo, block):
    for entry in block.split("$ ")[1:]:
        command, *shown = entry.splitlines()
        program, *arguments = shlex.split(command, comments=True)
        if program == "git":
            repo.git(*arguments)
            continue
        text = repo.prereg(*arguments, expect=int("Refusing" in entry), accept_flaws=False).text
        for line in shown:
            assert line in text


def apply(repo, block):
    header, *lines = block.splitlines()
    file = header.removeprefix("--- ")
    if all(line.startswith("+") for line in lines):
        repo.write(file, (repo.read(file) + "".join(f"{line[1:]}\n" for line in lines)).encode())
        return
    for old, new in zip(lines[::2], lines[1::2], strict=True):
        repo.edit(file, old[1:], new[1:])


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_page_works_in_an_empty_folder(tmp_path, page):
    follow(page, Repo(tmp_path))
    assert (tmp_path / "results/H1/report.html").exists()
    for source in re.findall(r"```latex\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL):
        (tmp_path / "paper.tex").write_text(source)
        if shutil.which("pdflatex"):
            subprocess.run(
                ["pdflatex", "-interaction=batchmode", "paper"], cwd=tmp_path, check=True
            )


def test_python_example(tmp_path, monkeypatch, capsys):
    repo = Repo(tmp_path)
    repo.prereg("init")
    repo.prereg("lock", "--yes")
    monkeypatch.chdir(tmp_path)
    ((_, code),) = BLOCK.findall((PROJECT / "docs/commands.md").read_text())
    exec(code)
    assert "registered" in capsys.readouterr().out


def test_links():
    for page in [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
