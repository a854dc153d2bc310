"""lock, status, diff, verify and the Python API; and damage to what prereg stores."""

import getpass
import hashlib
import json
import pickle
import shlex
import subprocess
import sys
import time

import pytest
from support import Repo
from trial import (
    FILES,
    RESULT,
    V1,
    addendum,
    answer,
    caught,
    copy_of,
    executions,
    ledger_files,
    passes,
    raise_threshold,
    threshold_change,
)

import prereg


def test_lock_commits_the_plan_and_code_and_nothing_else(tmp_path):
    repo = Repo.create(tmp_path / "study")
    for name, text in (FILES | {"notes.txt": "Mine"}).items():
        repo.write(name, text)
    repo.git("add", "notes.txt", "lib")
    repo.prereg("lock", "--yes")
    assert repo.git("cat-file", "-t", "prereg-v1") == "tag"
    expected = {*FILES, "prereg/v1.lock", "prereg/.gitattributes"} - {"data/offsets.txt"}
    assert set(repo.git("ls-tree", "-r", "--name-only", "prereg-v1").split()) == expected
    assert repo.git("status", "--short").splitlines() == ["A  notes.txt", "?? data/"]


def test_lock_in_a_repository_with_no_commit(tmp_path):
    repo = Repo(tmp_path)
    for name, text in FILES.items():
        repo.write(name, text)
    assert "git init" in repo.prereg("lock", "--yes", expect=2).text
    repo.git("init", "-q")
    passes(repo)
    repo.git("add", "lib")
    repo.prereg("lock", "--yes")
    assert repo.prereg("check", "--json").json["tag"] == "prereg-v1"


@pytest.mark.parametrize(
    ("spoil", "code", "named"),
    [
        (lambda repo: (repo.path / "score.py").unlink(), 2, "score.py"),
        (lambda repo: repo.write(".gitignore", "results/\n"), 1, "git ignores results/ledger"),
        (lambda repo: repo.write(".gitignore", "*.json\n"), 1, "/result.json, so no reviewer"),
        (lambda repo: repo.edit(V1, "new.score -", "new.scor -"), 2, "'score'"),
        (
            lambda repo: (
                repo.git("config", "tag.gpgSign", "true")
                + repo.git("config", "gpg.program", "false")
            ),
            2,
            "sign",
        ),
    ],
)
def test_refused_lock_leaves_nothing_behind(draft, spoil, code, named):
    spoil(draft)
    before = draft.git("status", "--short"), draft.git("show-ref")
    assert named in draft.prereg("lock", "--yes", expect=code).text
    assert (draft.git("status", "--short"), draft.git("show-ref")) == before


def test_lock_needs_a_yes(draft):
    assert "--yes" in draft.spawn("lock", expect=2, stdin=subprocess.DEVNULL).err
    assert draft.git("tag") == ""


def test_events_name_the_tag_and_no_path_or_user(ran):
    text = ledger_files(ran)[0].read_text()
    tag_id = ran.git("rev-parse", "prereg-v1")
    assert all(json.loads(line)["tag_id"] == tag_id for line in text.splitlines())
    assert "/tmp" not in text and f'"{getpass.getuser()}"' not in text


def test_status_gives_the_next_step(stages):
    steps = {name: repo.prereg("status", "--json").json["next"] for name, repo in stages.items()}
    assert "prereg lock" in steps["draft"]
    assert steps["locked"] == "`prereg run RQ1`"
    assert steps["ran"] == "Commit results/."
    assert "RQ1: answered; registered; supported" in stages["committed"].prereg("status").out


def test_diff(locked):
    assert "no value differs" in locked.prereg("diff").out
    locked.write("prereg/v2.yaml", addendum(2, threshold_change(0.5, 2.5)))
    assert "constants.threshold: 0.5 -> 2.5" in locked.prereg("diff").out
    locked.prereg("lock", "--yes")
    found = locked.prereg("diff", "prereg-v1", "prereg-v2", "--json").json["differences"]
    assert {"path": "constants.threshold", "old": 0.5, "new": 2.5} in found
    assert "prereg-v1, prereg-v2" in locked.prereg("diff", "prereg-v3", expect=2).text


def forge(repo, path, old, new):
    """Edit a file and rebuild the ledger around it, in a repository with no other memory."""
    before = (repo.path / path).read_bytes()
    repo.edit(path, old, new)
    digests = [
        hashlib.sha256(text).hexdigest() for text in (before, (repo.path / path).read_bytes())
    ]
    (file,) = ledger_files(repo)
    lines, previous = [], None
    for line in file.read_text().replace(*digests).splitlines():
        lines.append(json.dumps(json.loads(line) | {"prev": previous}))
        previous = hashlib.sha256(lines[-1].encode()).hexdigest()
    file.unlink()
    repo.write(f"results/ledger/00001-{previous[:16]}.jsonl", "\n".join(lines) + "\n")
    repo.commit()


def test_verify_recomputes_what_a_forged_ledger_vouches_for(ran, tmp_path):
    forge(ran, RESULT, '"supported"', '"refuted"')
    clone = ran.clone(tmp_path / "clone")
    clone.prereg("check")
    assert 'stored "refuted", recomputed "supported"' in clone.prereg("verify", expect=1).out
    assert executions() == []
    assert answer(clone)["strata"][0]["estimates"]["gain"]["verdict"] == "supported"


def test_verify_repeats_cells_only_when_asked(committed, tmp_path, monkeypatch):
    clone = committed.clone(tmp_path / "clone")
    report = clone.prereg("verify", "--json").json
    assert report["questions"][0]["state"] == "recomputes"
    assert executions() == []
    assert clone.prereg("verify", "--rerun", "--json").json["repeated"] == 6
    monkeypatch.setenv("NOISE", "0.001")
    assert "method=new seed=0 measures otherwise" in clone.prereg("verify", "--rerun", expect=1).out
    assert clone.git("status", "--short") == ""


def test_verify_names_its_witnesses(committed, tmp_path):
    assert "no outside witness" in committed.prereg("verify").out
    clone = committed.clone(tmp_path / "clone")
    assert "origin has this very tag" in clone.prereg("verify", "--remote", "origin").out
    committed.git("tag", "-f", "-a", "prereg-v1", "-m", "Moved")
    assert "another prereg-v1" in clone.prereg("verify", "--remote", "origin", expect=1).out


DAMAGE = [b"", b"\xff\xfe\0junk", b"{}\n", b"[" * 100_000, b'{"type": "opened", "format": 1}\n']


@pytest.mark.parametrize("junk", DAMAGE, ids=range(len(DAMAGE)))
def test_damage_is_named(ran, tmp_path, junk):
    ledger = ledger_files(ran)[0].relative_to(ran.path)
    for number, path in enumerate([ledger, "prereg/v1.lock", f".git/prereg/journal/{ledger.name}"]):
        repo = copy_of(ran, tmp_path / str(number))
        repo.write(path, junk)
        caught(repo, str(path))
    ran.write(".git/prereg/check.json", junk)
    assert "check.json" in ran.prereg("check", expect=3).text
    passes(ran)


@pytest.mark.parametrize("junk", DAMAGE[1:3], ids=["bytes", "json"])
def test_damaged_record_inside_the_tag(draft, junk):
    draft.write("prereg/v1.lock", junk)
    draft.commit()
    draft.git("tag", "-a", "prereg-v1", "-m", "By hand")
    caught(draft, "prereg/v1.lock is damaged")


def test_lost_ledger_file_can_be_admitted(ran, tmp_path):
    ran.prereg("deviate", "--reason", "First.")
    ran.prereg("deviate", "--reason", "Second.")
    lost = ledger_files(ran)[1]
    lost.unlink()
    ran.commit()
    clone = ran.clone(tmp_path / "clone")
    caught(clone, lost.name)
    clone.prereg("deviate", "--reason", "Never committed.")
    passes(clone)


def test_repeated_check_imports_nothing_heavy(committed):
    committed.write("paper.tex", "Draft")
    committed.commit()
    time.sleep(0.03)
    script = (
        "import sys; from prereg.cli import main; main(['check', '--staged']); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=committed.path, capture_output=True, text=True
    )
    assert done.stdout.startswith("ok:")
    assert not {"git", "pydantic", "ruamel", "numpy", "rich", "typing"} & set(done.stdout.split())


def test_api_refuses_what_the_command_refuses(ran, stages):
    assert prereg.check(folder=ran.path).tag == "prereg-v1"
    assert prereg.run("RQ1", folder=ran.path).strata[0].estimates["gain"].verdict == "supported"
    with pytest.raises(prereg.Refused, match=r"registered 0\.5, now 2\.5"):
        prereg.run("RQ1", folder=ran.path, set={"constants.threshold": 2.5})
    with pytest.raises(prereg.BadInput, match="'RQ1'"):
        prereg.run("RQ2", folder=ran.path)
    with pytest.raises(prereg.Refused, match="no tag"):
        prereg.load(folder=stages["draft"].path)
    raise_threshold(ran)
    for call in prereg.check, prereg.load, lambda folder: prereg.run("RQ1", folder=folder):
        with pytest.raises(prereg.Refused, match=r"constants\.threshold"):
            call(folder=ran.path)


def test_loaded_plan_is_read_only(locked):
    plan = prereg.load(folder=locked.path)
    assert pickle.loads(pickle.dumps(plan.constants)) == {"threshold": 0.5}
    with pytest.raises(TypeError):
        plan.constants["threshold"] = 2.5
    with pytest.raises(TypeError):
        plan.experiments["E1"].cells[0]["seed"].append(3)
    with pytest.raises(ValueError, match="frozen"):
        plan.constants = {}


def test_every_command_has_help_with_an_example(tmp_path):
    from prereg.cli import COMMANDS, parser

    for module, (_, example, _) in COMMANDS.items():
        name = module.rpartition(".")[2]
        assert f"prereg {example}" in Repo(tmp_path).prereg(name, "--help").out
        assert parser().parse_args(shlex.split(example)).command == name


def test_no_result_is_written_before_its_ledger(locked, monkeypatch):
    def interrupt(_, segments):
        if list(segments):
            raise KeyboardInterrupt
        return []

    with monkeypatch.context() as patch:
        patch.setattr("prereg.guard.ledger.publish.Archive.publish", interrupt)
        locked.prereg("run", "RQ1", expect=130)
    assert not (locked.path / RESULT).exists()
    assert "prereg run" in locked.prereg("status", "--json").json["next"]
    answer(locked)
    assert len(executions()) == 6
    passes(locked)
