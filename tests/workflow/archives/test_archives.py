"""Archives of a synthetic study that has what real ones have."""

import hashlib
import io
import json
import os
import re
import stat
import tempfile
import unicodedata
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import pytest
from prereg.spec.loading.authors import without_authors
from prereg.workflow.archives import manifest
from ruamel.yaml import YAML
from support import Repo
from trial import addendum, copy_of

PLAN = """\
format: 1
version: 1
title: Synthetic scores
known_at_lock: Nothing has been run, says Borel.
about:
  authors:
  - Grace Hopper  # of Vassar
data:
  open: {path: scores.csv}
  people: {path: people.csv}
experiments:
  sweep: {kind: command, command: [./cell.sh], code: [cell.sh], measures: [y]}
  open: {kind: table, data: open}
  people: {kind: table, data: people}
questions:
  H1: {hypothesis: Positive., experiment: sweep, estimates: {m: mean(y)}}
  H2:
    hypothesis: Positive.
    experiment: open
    functions: {top: "own.py:top"}
    estimates: {m: top(y)}
  H3: {hypothesis: Positive., experiment: people, estimates: {m: mean(y)}}
"""
OWN = "import os\nopen(os.environ['RAN'], 'w').close()\ndef top(y):\n    return max(y)\n"
FILES = {
    "prereg/v1.yaml": PLAN,
    "cell.sh": '#!/bin/sh\necho \'{"y": 2}\' > "$PREREG_OUTPUT"\n',
    "own.py": "# By Grace Hopper\n" + OWN,
    "données.csv": "y\n1\n5\n",
    "people.csv": "name,y\nSECRET patient,1\nB,2\n",
    "notes.txt": "SECRET draft\n",
    "export.csv": "SECRET export\n",
}
POSTHOC = ("--posthoc", "later", "--reason", "Curious")
AUTHORS = "changes: [{path: about.authors, from: [Grace Hopper], to: [Grace Hopper, Émile Borel], "


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archives")
    files = {f"lab/{name}": text for name, text in FILES.items()} | {"grant.txt": "SECRET grant"}
    outer = Repo.create(folder / "outer", files)
    repo = Repo(outer.path / "lab")
    (repo.path / "cell.sh").chmod(0o755)
    (repo.path / "scores.csv").symlink_to("données.csv")
    repo.git("rm", "-q", "--cached", "people.csv", "export.csv")
    repo.write(".gitignore", "people.csv\nexport.csv\n")
    repo.write("notes.txt", "As HOPPER has shown. Write to ada@example.org.\n")
    repo.write("results/mine.txt", "Made by hand.\n")
    (repo.path / "far").symlink_to("../grant.txt")
    with ZipFile(repo.path / "paper.docx", "w", compression=8) as document:
        document.writestr("docProps/core.xml", "<creator>Émile Borel</creator>")
    repo.commit()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAN", str(folder / "ran"))
        repo.prereg("lock", "--yes")
        repo.write("prereg/v2.yaml", addendum(2, AUTHORS + "reason: Joined.}]\n"))
        repo.prereg("lock", "--yes")
        repo.prereg("render")
        repo.prereg("run", "--all", "--workers", "1")
    assert "is not committed" in repo.prereg("archive", folder / "full.zip", expect=1).err
    repo.commit()
    repo.write("notes.txt", "SECRET stash")
    repo.git("stash")
    repo.git("branch", "side", "stash@{0}")
    repo.prereg("archive", folder / "full.zip")
    return folder, repo.prereg("archive", "--anonymous", folder / "blind.zip", expect=1).out


@pytest.fixture
def reviewer(tmp_path, monkeypatch):
    """In an empty folder that is no repository, which must stay as it is."""
    for name in "desk", "tmp":
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setenv("RAN", str(tmp_path / "ran"))
    yield Repo(tmp_path / "desk")
    assert not [*(tmp_path / "desk").iterdir(), *(tmp_path / "tmp").iterdir()]


def members(file):
    with ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(file, contents):
    with ZipFile(file, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file


def relisted(contents, **keys):
    """As a forger would leave it."""
    listing = json.loads(contents[manifest.MANIFEST]) | keys
    names = contents.keys() - {manifest.MANIFEST}
    listing["files"] = {name: hashlib.sha256(contents[name]).hexdigest() for name in names}
    return contents | {manifest.MANIFEST: json.dumps(listing).encode()}


def states(report):
    return [row["state"] for row in report["questions"]]


def test_nothing_private_is_in_the_files_or_the_history(built, tmp_path):
    contents = members(built[0] / "full.zip")
    reader = Repo.create(tmp_path, {"history.bundle": contents.pop("history.bundle")})
    assert "refs/tags/prereg-v2" in reader.git("bundle", "unbundle", "history.bundle")
    listed = reader.git("cat-file", "--batch-all-objects", "--batch-check").splitlines()
    own = reader.git("rev-parse", "HEAD:history.bundle")
    blobs = [line.split()[0] for line in listed if " blob " in line and own not in line]
    text = os.popen(f"git -C {reader.path} show {' '.join(blobs)} | tr -cd '[:print:]'").read()
    assert "Synthetic scores" in text and "SECRET" not in text
    assert not any(b"SECRET" in content for content in contents.values())


def test_only_a_rerun_runs_its_code_also_after_macos_has_zipped_it(built, reviewer, tmp_path):
    again = {"__MACOSX/full/._study": b"", "full/study/.DS_Store": b"", "full/study/": b""}
    for name, content in members(built[0] / "full.zip").items():
        again["full/" + unicodedata.normalize("NFD", name)] = content
    report = reviewer.prereg("verify", zipped(tmp_path / "mac.zip", again), "--json").json
    assert states(report) == ["recomputes", "recomputes in part", "was not recomputed"]
    assert len(report["locks"]) == 2 and not (tmp_path / "ran").exists()
    report = reviewer.prereg("verify", tmp_path / "mac.zip", "--rerun", "--json").json
    assert states(report)[1] == "recomputes" and report["repeated"] == 2
    assert (tmp_path / "ran").exists()


def test_the_anonymous_copy_verifies_and_its_remaining_names_are_listed(built, reviewer):
    folder, said = built
    contents = members(folder / "blind.zip")
    sections = {
        title: [line.strip() for line in lines.splitlines()]
        for title, lines in re.findall(r"^(\S.*)\n((?:  .*\n)+)", said, re.MULTILINE)
    }
    left_out, editable, pinned, *_, locked = sections.items()
    assert left_out[1] == ["results/mine.txt"] and "study/results/mine.txt" not in contents
    assert editable[1] == [
        "study/notes.txt: Hopper, ada@example.org",
        "study/paper.docx: Émile Borel",
    ]
    assert "prereg deviate" in pinned[0] and pinned[1] == ["study/own.py: Grace Hopper"]
    assert {"study/prereg/v1.yaml: Borel", "study/docs/PREREG.md: Borel"} < {*locked[1]}
    assert "Searched for, with or without accents: " in said and "; Grace Hopper; " in said
    del contents["study/notes.txt"], contents["study/paper.docx"], contents["study/own.py"]
    for word in b"Hopper", b"mile", b"Vassar", b"Ada", b"example.org", b"SECRET", b"lab/":
        assert not [name for name in contents if word in contents[name]], word
    assert "history.bundle" not in contents and b"Author 2" in contents["study/prereg/v2.lock"]
    text = reviewer.prereg("verify", folder / "blind.zip").out
    assert "H1 recomputes" in text and "came before" not in text
    assert "Nothing vouches for .gitignore, " in text and "notes.txt" in text
    assert text.endswith("cannot show that the record is unaltered, or the order of events.\n")


@pytest.mark.parametrize(
    ("copy", "path", "is_relisted", "said"),
    [
        ("full", "study/notes.txt", False, "was changed after"),
        ("full", "study/results/H4.html", False, "was added after"),
        ("full", "study/notes.txt", True, "not as the archive's last commit"),
        ("full", "history.bundle", True, "is damaged"),
        ("blind", "study/prereg/v1.yaml", True, "no valid lock"),
        ("blind", "study/results/H1/result.json", True, "was edited"),
        ("blind", "study/données.csv", True, "differs from its pin"),
        ("blind", "study/docs/PREREG.md", True, "was edited"),
        ("blind", "study/docs/prereg/addendum-v3.md", True, "does not vouch"),
        ("blind", "study/results/H1/summary.html", True, "does not vouch"),
        ("full", "../outside", False, "lead out"),
        ("full", "study/.GIT/config", True, "lead out"),
        ("full", "study\\..\\..\\outside", False, "lead out"),
    ],
)
def test_an_altered_archive_fails(built, reviewer, tmp_path, copy, path, is_relisted, said):
    contents = members(built[0] / f"{copy}.zip")
    contents[path] = contents.get(path, b"")[:-30] + b"7\n"
    file = zipped(tmp_path / "altered.zip", relisted(contents) if is_relisted else contents)
    assert said in reviewer.prereg("verify", file, expect=1).text


@pytest.mark.parametrize(
    ("copy", "path", "said"),
    [
        ("full", "results/H1/result.json", "was removed"),
        ("full", "results/H1/report.html", "was removed"),
        ("full", "docs/prereg/addendum-v2.md", "was removed"),
        ("full", "données.csv", "was removed"),
        ("blind", "docs/prereg/addendum-v2.md", "was removed"),
        ("blind", "results/H1/report.html", "is absent"),
    ],
)
def test_a_removed_file_fails_though_it_is_off_the_list(
    built, reviewer, tmp_path, copy, path, said
):
    contents = members(built[0] / f"{copy}.zip")
    del contents[f"study/{path}"]
    file = zipped(tmp_path / "less.zip", relisted(contents))
    assert f"study/{path} {said}" in reviewer.prereg("verify", file, expect=1).text


def test_committed_private_data_may_be_absent_and_public_data_may_not(reviewer, tmp_path):
    plan = PLAN.split("data:\n")[0].replace(", says Borel", "") + (
        "data: {open: {path: open.csv}, people: {path: people.csv}}\n"
        "experiments: {open: {kind: table, data: open}, people: {kind: table, data: people}}\n"
        "questions:\n"
        "  H1: {hypothesis: Positive., experiment: open, estimates: {m: mean(y)}}\n"
        "  H2: {hypothesis: Positive., experiment: people, estimates: {m: mean(y)}}\n"
    )
    files = {"prereg/v1.yaml": plan, "open.csv": "y\n1\n5\n", "people.csv": FILES["people.csv"]}
    repo = Repo.create(tmp_path / "study", files)
    repo.prereg("lock", "--yes")
    repo.prereg("run", "--all", "--workers", "1")
    repo.prereg("run", "H2", *POSTHOC, "--workers", "1")
    repo.commit()
    change = "changes: [{path: data.people.private, from: null, to: true, reason: Consent.}]\n"
    repo.write("prereg/v2.yaml", addendum(2, change))
    repo.prereg("lock", "--yes")
    repo.prereg("report")
    repo.commit()
    assert "  people.csv\n" in repo.prereg("archive", tmp_path / "full.zip").out
    contents = members(tmp_path / "full.zip")
    del contents["study/open.csv"]
    text = reviewer.prereg(
        "verify", zipped(tmp_path / "less.zip", relisted(contents)), expect=1
    ).out
    assert "open.csv was removed" in text and "people.csv" not in text

    said = repo.prereg("archive", "--anonymous", tmp_path / "blind.zip").out
    assert "None of these was found" in said and "Verified" not in said
    contents = members(tmp_path / "blind.zip")
    assert b"authors" not in contents["study/prereg/v1.yaml"] + contents["study/prereg/v1.lock"]
    contents["study/docs/PREREG.md"] = b"Another plan"
    text = reviewer.prereg(
        "verify", zipped(tmp_path / "other.zip", relisted(contents)), expect=1
    ).out
    assert "PREREG.md is not what prereg wrote" in text


def test_data_of_a_submodule_cannot_be_removed(reviewer, tmp_path):
    plan = PLAN.split("data:\n")[0] + (
        "data: {open: {path: lib/open.csv}}\nexperiments: {open: {kind: table, data: open}}\n"
        "questions: {H1: {hypothesis: Positive., experiment: open, estimates: {m: mean(y)}}}\n"
    )
    inner = Repo.create(tmp_path / "lib", {"open.csv": "y\n1\n5\n"})
    repo = Repo.create(tmp_path / "study", {"prereg/v1.yaml": plan})
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(inner.path), "lib")
    repo.commit()
    repo.prereg("lock", "--yes")
    repo.prereg("archive", tmp_path / "full.zip")
    contents = members(tmp_path / "full.zip")
    del contents["study/lib/open.csv"]
    file = zipped(tmp_path / "less.zip", relisted(contents))
    assert "lib/open.csv was removed" in reviewer.prereg("verify", file, expect=1).out


def test_links_sizes_and_other_files_are_refused(built, reviewer, tmp_path, monkeypatch):
    contents, file = members(built[0] / "blind.zip"), tmp_path / "odd.zip"
    for links in {"a": str(tmp_path)}, {"a": ".git"}, {"x/a": "../docs", "x/b": "a/../.."}:
        zipped(file, relisted(contents, links=links))
        assert "lead out" in reviewer.prereg("verify", file, expect=1).err
    link = ZipInfo("study/link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    zipped(file, contents | {link: str(tmp_path)})
    assert "holds a link" in reviewer.prereg("verify", file, expect=1).err
    assert "did not make it" in reviewer.prereg("verify", zipped(file, {"a": ""}), expect=2).err
    assert "is no zip" in reviewer.prereg("verify", Path(__file__), expect=2).err
    monkeypatch.setattr(manifest, "MOST_BYTES", 1000)
    assert "may unpack to" in reviewer.prereg("verify", built[0] / "full.zip", expect=1).err


def test_no_run_of_another_branch_is_left_out(built, tmp_path):
    repo = Repo(copy_of(Repo(built[0] / "outer"), tmp_path / "copy").path / "lab")
    repo.git("switch", "-qc", "other")
    repo.prereg("invalidate", "sweep", "--reason", "A second try")
    repo.commit()
    repo.git("switch", "-q", "main")
    assert "no archive leaves one out" in repo.prereg("archive", "a.zip", expect=1).err
    assert "exists already" in repo.prereg("archive", built[0] / "full.zip", expect=2).err


@pytest.mark.parametrize(
    "about",
    [
        "about: {authors: [A B, 'C, D'], design: x}",
        "about: {design: x, authors: C D}",
        "about:\n  design: x\n  authors:\n  - C D",
        "about:\n  authors: >\n    A B and\n    C D\n\n  design: x",
        "about:\n  'authors':\n    - A B  # C D\n    - C D\n  # kept\n  design: x",
    ],
)
def test_authors_go_however_they_are_written(about):
    files = without_authors({"v1": f"title: é\n{about}\nlocks: []\n".encode()}, {})
    plan = YAML(typ="safe").load(io.StringIO(text := files["v1"].decode()))
    assert plan == {"title": "é", "about": {"design": "x"}, "locks": []} and "C D" not in text


def test_init_adds_the_github_workflow_to_a_new_or_an_existing_study(tmp_path):
    outer = Repo.create(tmp_path, {"lab/notes.txt": ""})
    repo, path = Repo(tmp_path / "lab"), ".github/workflows/prereg.yml"
    assert "init --github" in repo.prereg("init").out and not (tmp_path / path).exists()
    repo.prereg("init", "--github")
    steps = YAML(typ="safe").load(outer.read(path))["jobs"]["verify"]["steps"]
    assert steps[0]["with"]["fetch-depth"] == 0 and "prereg verify" in steps[-1]["run"]
    outer.write(path, "mine")
    assert "in the way" in repo.prereg("init", "--github", expect=2).err
    assert outer.read(path) == "mine"
