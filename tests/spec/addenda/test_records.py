"""The life of a decision record: proposed, accepted, locked and superseded."""

import re
import zipfile

import pytest
from trial import DECISION, V1

SECOND, THIRD = (f"prereg/decisions/ADR-000{number}.yaml" for number in (2, 3))


def accept(repo, path, more=""):
    text = re.sub("<FILL IN[^>]*>", "Written.", repo.read(path))
    repo.write(path, text.replace("status: proposed", "status: accepted") + more)


def states(repo):
    return repo.prereg("status", "--json").json["decisions"]


def test_a_record_is_locked_alone_and_costs_no_standing(trial):
    repo = trial("committed")
    repo.prereg("adr", 'Keep: the "threshold"')
    assert "ADR-0002: proposed" in repo.prereg("lock", "--yes", expect=2).err
    repo.edit(SECOND, "status: proposed", "status: accepted")
    assert "placeholders" in repo.prereg("lock", "--yes", expect=1).err
    accept(repo, SECOND)
    assert "Next: `prereg lock` locks ADR-0002." in repo.prereg("status").out
    assert "ADR-0002: accepted" in repo.prereg("plan").out
    repo.prereg("lock", expect=2)  # there is no terminal to approve it on
    assert not (repo.path / "prereg/v2.yaml").exists()
    repo.prereg("lock", "--yes")
    assert repo.git("status", "--short", "prereg") == ""
    assert "Ran E1" in repo.git("show", "prereg-v2:prereg/v2.yaml")
    assert states(repo)["ADR-0002"] == "locked by prereg-v2"
    assert repo.prereg("run", "RQ1", "--json").json["standing"] == "registered"
    repo.commit()
    repo.prereg("verify")
    repo.edit(SECOND, "choice: A", "choice: B")
    assert "--supersedes ADR-0002" in repo.prereg("check", expect=1).text


def test_a_record_waits_for_its_version(trial):
    repo = trial("locked")
    repo.prereg("adr", "Later")
    accept(repo, SECOND, "version: 3\n")
    assert "waits for prereg-v3" in repo.prereg("lock", "--yes", expect=2).err


def test_a_superseded_record_stays_as_it_is_and_no_longer_binds(trial):
    repo = trial("locked")
    repo.prereg("adr", "Fix a constant that is yet to come")
    accept(repo, SECOND, "fixes: {constants.later: 1}\n")
    repo.prereg("lock", "--yes")
    locked = repo.read(SECOND)
    repo.prereg("addendum")
    accept(repo, "prereg/v3.yaml", "constants: {later: 2}\n")
    repo.prereg("adr", "Leave it free", "--supersedes", "ADR-0002")
    assert "ADR-0002 fixes this at 1" in repo.prereg("check", expect=2).text
    accept(repo, THIRD, "deciders: [Ada]\nphase: 8\nevidence: [A test]\nreferences: [A book]\n")
    assert states(repo)["ADR-0002"].endswith("superseded by ADR-0003 once that is locked")
    repo.prereg("render")
    assert "Supersedes ADR-0002" in repo.prereg("lock", "--yes").out
    assert states(repo)["ADR-0002"] == "locked by prereg-v2; superseded by ADR-0003"
    assert repo.read(SECOND) == locked
    assert "superseded by ADR-0003" in repo.read("docs/prereg/decisions/ADR-0002.md")
    page = repo.read("docs/prereg/decisions/ADR-0003.md")
    assert all(text in page for text in ["Ada", "Phase", "A test", "A book", "ADR-0002"])
    repo.prereg("check")
    repo.prereg("run", "RQ1")
    assert "It was superseded by ADR-0003, at prereg-v3." in repo.read("results/RQ1/report.md")
    again = repo.prereg("adr", "Again", "--supersedes", "ADR-0002")
    assert "ADR-0002 is already superseded by ADR-0003" in again.err


@pytest.mark.parametrize("old", ["ADR-0002", "ADR-0007"])
def test_only_an_earlier_record_is_superseded(trial, old):
    repo = trial("locked")
    assert "no decision record" in repo.prereg("adr", "New", "--supersedes", old, expect=2).err
    repo.write(SECOND, DECISION.replace("0001", "0002") + f"supersedes: [{old}]\n")
    assert f"no record '{old}' before" in repo.prereg("lock", "--yes", expect=2).err
    repo.prereg("status", expect=None)


def test_an_anonymous_copy_names_no_decider(trial, tmp_path):
    repo = trial("committed")
    repo.prereg("adr", "Keep it")
    accept(repo, SECOND, "deciders:\n  - Ada Lovelace (sets the threshold)\n")
    repo.prereg("lock", "--yes")
    repo.prereg("report")
    repo.commit()
    repo.prereg("archive", "--anonymous", tmp_path / "blind.zip")
    with zipfile.ZipFile(tmp_path / "blind.zip") as archive:
        assert not any(b"Lovelace" in archive.read(name) for name in archive.namelist())


def test_an_unlocked_successor_frees_no_post_hoc_arm(trial):
    repo = trial("draft")
    repo.edit(V1, "\nrules:", "  E2: {like: E1}\n\nrules:")
    repo.write("prereg/decisions/ADR-0001.yaml", DECISION + "incomparable: [E1, E2]\n")
    repo.prereg("lock", "--yes")
    repo.prereg("adr", "Compare them", "--supersedes", "ADR-0001")
    accept(repo, SECOND)
    mixing = "questions.RQ1.parts={other: {experiment: E2, estimates: {all: mean(new.score)}}}"
    arm = "run", "RQ1", "--set", mixing, "--posthoc", "mixed", "--reason", "Curious"
    assert "ADR-0001 declares incomparable" in repo.prereg(*arm, expect=1).err
    repo.prereg("lock", "--yes")
    repo.prereg(*arm)
