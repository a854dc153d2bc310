"""init, addendum, adr and render, through the command line."""

import re
import shutil

import jsonschema
import pytest
from prereg.spec.json_schemas import schema
from prereg.spec.loading.document import read_document
from support import Repo

V1, V2 = "prereg/v1.yaml", "prereg/v2.yaml"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("starter"))
    repo.prereg("init")
    repo.write(V1, repo.read(V1) + "  H2: {hypothesis: It lasts., defined_in: 3}\n")
    repo.commit()
    repo.prereg("lock", "--yes")
    repo.prereg("run", "H1")
    repo.commit()
    return repo


@pytest.fixture
def repo(original, tmp_path):
    return Repo(shutil.copytree(original.path, tmp_path / "study"))


def fill(repo, path):
    repo.write(path, re.sub("<FILL IN[^>]*>", "Written.", repo.read(path)))


def changes(repo):
    written = read_document(V2, (repo.path / V2).read_bytes()).value
    return [(change["path"], change["from"], change["to"]) for change in written.get("changes", [])]


@pytest.mark.parametrize("starter", ["table", "command", "survey", "trial"])
def test_a_starter_runs_as_it_stands(starter, tmp_path):
    repo = Repo(tmp_path)
    repo.prereg("init", "--from", starter)
    assert (tmp_path / "prereg" / repo.read(V1).split("\n")[0].split("$schema=")[1]).is_file()
    repo.prereg("lock", "--yes")
    if starter == "trial":
        jsonschema.validate(repo.prereg("run", "H1", "--blind", "--json").json, schema("result"))
        repo.prereg("unblind", "--yes")
    result = repo.prereg("run", "H1", "--json").json
    assert result["strata"][0]["estimates"]["gain"]["verdict"] == "supported"
    jsonschema.validate(result, schema("result"))


def test_init_overwrites_nothing(tmp_path):
    repo = Repo(tmp_path)
    repo.write("experiment.py", "mine")
    assert "experiment.py" in repo.prereg("init", "--from", "command", expect=2).err
    assert "Did you mean 'table'?" in repo.prereg("init", "--from", "tabel", expect=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["experiment.py"]


def test_init_joins_the_repository_around_it_once(tmp_path):
    outer = Repo.create(tmp_path, {"study/notes.txt": "x"})
    Repo(tmp_path / "study").prereg("init", "--hooks")
    assert not (tmp_path / "study/.git").exists()
    assert (tmp_path / ".git/hooks/pre-commit").exists()
    assert "one study" in outer.prereg("init", expect=2).err


def test_a_skeleton_passes_check_but_locks_only_when_filled_in(repo):
    repo.prereg("addendum")
    assert "Ran trial" in repo.read(V2)
    repo.prereg("check")
    assert f"{V2}:4" in repo.prereg("lock", "--yes", expect=None).err
    assert "exists already" in repo.prereg("addendum", expect=2).err
    fill(repo, V2)
    repo.prereg("lock", "--yes")
    assert repo.prereg("run", "H1", "--json").json["standing"] == "registered"


def test_an_announced_question_is_defined_from_its_skeleton(repo):
    assert "defined already" in repo.prereg("addendum", "--for", "H1", expect=2).err
    repo.prereg("addendum", "--for", "H2")
    repo.prereg("check")
    assert changes(repo) == [("questions.H2.defined_in", 3, 2)]
    text = repo.read(V2)
    for key, value in {"experiment": "trial", "effect": "mean(score)", "rule": "null"}.items():
        text = re.sub(f"{key}: <.*>", f"{key}: {value}", text)
    repo.write(V2, text)
    fill(repo, V2)
    repo.prereg("lock", "--yes")
    assert repo.prereg("run", "H2", "--json").json["hypothesis"] == "It lasts."


def test_committed_edits_become_changes_and_comments_survive(repo):
    locked = repo.read(V1)
    repo.edit(V1, "smallest_effect: 2 ", "smallest_effect: 20  # née two\n ")
    repo.commit()
    repo.prereg("addendum", "--from-edits")
    assert repo.read(V1) == locked and "# née two" in repo.read(V2)
    assert changes(repo) == [("constants.smallest_effect", 2, 20)]
    fill(repo, V2)
    repo.commit()
    repo.prereg("lock", "--yes")
    assert repo.prereg("run", "H1", "--json").json["standing"] == "amended_after_results"


def test_staged_and_unreadable_edits_are_both_kept(repo):
    repo.edit(V1, "level: 0.95", "level: 0.8")
    repo.git("add", V1)
    repo.edit(V1, "level: 0.8", "level: [half typed \x07")
    repo.prereg("addendum", "--from-edits")
    assert "half typed" in repo.read(V2) and "level: 0.8" in repo.read(V2)
    repo.prereg("check")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_hidden_edit_is_restored(repo, flag):
    repo.git("update-index", flag, V1)
    repo.edit(V1, "level: 0.95", "level: 0.8")
    repo.prereg("addendum", "--from-edits")
    assert changes(repo) == [("questions.H1.interval.level", 0.95, 0.8)]
    repo.prereg("check")


def test_edits_join_a_draft(repo):
    assert "No locked file" in repo.prereg("addendum", "--from-edits", expect=2).err
    repo.prereg("addendum")
    for old, new in [("level: 0.95", "level: 0.8"), ("effect: 2", "effect: 3")]:
        repo.edit(V1, old, new)
        repo.prereg("addendum", "--from-edits")
    assert [change[1:] for change in changes(repo)] == [(2, 3), (0.95, 0.8)]
    repo.prereg("check")


def test_a_changed_pin_is_offered_and_locks(repo):
    repo.edit("data/synthetic_scores.csv", "p01,", "p00,")
    repo.prereg("addendum")
    assert [change[0] for change in changes(repo)] == ["pins.data/synthetic_scores.csv"]
    fill(repo, V2)
    repo.prereg("lock", "--yes")
    repo.prereg("check")


def test_a_record_binds_once_it_is_accepted(repo):
    path = "prereg/decisions/ADR-0002.yaml"
    repo.prereg("adr", "First")
    repo.prereg("adr", 'Keep: the "margin" #1')
    assert read_document(path, repo.read(path).encode()).value["title"] == 'Keep: the "margin" #1'
    repo.write(path, repo.read(path) + "fixes: {constants.smallest_effect: 5}\n")
    repo.prereg("check")
    repo.edit(path, "status: proposed", "status: accepted")
    assert "ADR-0002 fixes this at 5" in repo.prereg("check", expect=2).text


def test_check_notices_stale_and_edited_prose(repo):
    repo.prereg("addendum")
    repo.prereg("render")
    assert "| supported | low > smallest_effect |" in repo.read("docs/PREREG.md")
    repo.write("docs/PREREG.md", repo.read("docs/PREREG.md").replace("\n", "\r\n").encode())
    repo.prereg("check")
    fill(repo, V2)
    stale = repo.prereg("check", expect=1).text
    assert "addendum-v2.md is stale" in stale and "PREREG.md" not in stale
    repo.edit("docs/PREREG.md", "| 2 |", "| 1 |")
    assert "PREREG.md was edited" in repo.prereg("check", expect=1).text
    (repo.path / V2).unlink()
    repo.prereg("render")
    assert "| 1 |" in repo.read("docs/PREREG.md.edited-1")
    assert not (repo.path / "docs/prereg/addendum-v2.md").exists()
    repo.prereg("check")


def test_render_leaves_a_hand_written_page_and_keeps_text_as_text(repo):
    repo.write("docs/PREREG.md", "Mine.\n")
    repo.prereg("adr", "<script>x</script> | *bold*")
    assert "docs/PREREG.md" in repo.prereg("render", expect=1).err
    assert repo.read("docs/PREREG.md") == "Mine.\n"
    assert r"\<script>x\</script> \| \*bold\*" in repo.read("docs/prereg/decisions/ADR-0001.md")
    repo.prereg("check")


def test_a_shipped_study_renders_every_page(tmp_path):
    repo = Repo(tmp_path)
    repo.prereg("init", "--from", "driftwatch")
    repo.prereg("render")
    assert "at a budget of 1% | mean(d0_b1.aut - d3_b1.aut) |" in repo.read("docs/PREREG.md")
    assert "### Experiment E4" in repo.read("docs/prereg/addendum-v3.md")
    assert "| experiments.E3.holdout | 0.2 |" in repo.read("docs/prereg/decisions/ADR-0009.md")
    repo.prereg("check")


@pytest.mark.parametrize("draft", [None, "", "known_limits: []\n", "known_limits:\n- Mine.\n"])
def test_an_added_limit_is_carried_over_and_a_new_title_is_said_not_to_be(repo, draft):
    if draft is not None:
        repo.prereg("addendum")
        repo.write(V2, repo.read(V2) + draft)
    edited = re.sub("(?m)^title: .*", "title: Other", repo.read(V1))
    repo.write(V1, edited + "known_limits: [One site., {limit: Short., questions: [H1]}]\n")
    assert f"the edit of `title` in {V1}" in repo.prereg("addendum", "--from-edits").err
    fill(repo, V2)
    said = repo.prereg("lock", "--yes").out
    assert "  One site.\n  H1: Short.\n" in said
    assert ("Mine." in said) == ("Mine." in (draft or ""))


@pytest.mark.parametrize("remedy", ["commit", "ignore"])
def test_lock_and_status_name_data_that_are_neither_committed_nor_ignored(tmp_path, remedy):
    repo, loose = Repo(tmp_path), "neither committed nor ignored: data/synthetic_scores.csv"
    repo.prereg("init")
    assert loose in repo.prereg("lock", "--yes").text
    assert repo.git("ls-files", "data") == ""
    repo.prereg("run", "--all")
    said = repo.prereg("status").out
    assert loose in said and "`git add data/synthetic_scores.csv`" in said
    assert "Next: Commit or ignore the data" in said
    if remedy == "ignore":
        repo.write(".gitignore", "/data/\n")
    repo.commit()
    assert loose not in repo.prereg("status").out
