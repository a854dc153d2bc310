"""The files for a manuscript follow the record, and nothing passes that has fallen behind it."""

import pytest
from prereg.spec.layout import PAPER_FILES

TEX, TABLE = "results/numbers.tex", "results/deviations.md"
STRICTER = ("constants.bar", 1, 7, "Stricter.")
POSTHOC = ("H_1", "--posthoc", "lenient", "--set", "constants.bar=0", "--reason", "Curious.")


@pytest.fixture
def study(reported, tmp_path):
    return reported.copied(tmp_path / "study")


@pytest.mark.parametrize(
    ("command", "row", "keeps_keys"),
    [
        (("invalidate", "study", "--reason", "Why."), "Invalidation", False),
        (("deviate", "--reason", "Why."), "Deviation", False),
        (("run", *POSTHOC, "--workers", "1"), "Post-hoc", True),
    ],
)
def test_a_departure_renews_them_and_an_old_copy_fails(study, command, row, keeps_keys):
    assert "Renewed" in study.prereg(*command).text
    assert row in study.read(TABLE)
    assert ("{H_1.gain.low}" in study.read(TEX)) == keeps_keys
    study.passes()
    study.commit()
    study.git("checkout", "HEAD~", "--", TABLE)
    for options in (), ("--staged",):
        assert "prereg report" in study.prereg("check", *options, expect=1).text


def test_a_lock_and_its_withdrawal(study, tmp_path):
    study.amend(2, STRICTER)
    assert "{H_1.gain" not in study.read(TEX) and "{H2.standing}" in study.read(TEX)
    assert "constants.bar: 7" in study.read(TABLE)
    study.passes()
    assert "stale" in study.clone(tmp_path / "pushed").prereg("check").text
    study.write("notes.txt", "Locked.\n")
    study.git("add", "notes.txt")
    study.prereg("check", "--staged")
    study.commit()
    study.git("checkout", "prereg-v2", "--", *PAPER_FILES)
    study.prereg("check", expect=1)
    study.git("checkout", "HEAD", "--", *PAPER_FILES)

    study.run("H_1")
    assert "amended_after_results" in study.read("results/numbers.yml")
    study.commit()
    study.prereg("withdraw", "prereg-v2", "--reason", "A slip.")
    assert "{H_1.gain" not in study.read(TEX)
    row = "By prereg-v2, constants.bar: 7. | prereg-v2 was withdrawn. Back to constants.bar: 1."
    assert row in study.read(TABLE)
    study.commit()
    study.passes()
    study.run("--all")
    study.commit()
    study.prereg("archive", str(tmp_path / "blind.zip"), "--anonymous")


def test_no_key_outlives_the_first_lock(study):
    study.prereg("withdraw", "prereg-v1", "--reason", "A slip.")
    assert "{H2." not in study.read(TEX) and "A slip." in study.read(TABLE)
    study.commit()
    study.passes()
    study.prereg("lock", "--yes")
    assert "{H2." not in study.read(TEX)
    study.passes()


def test_clones_that_only_add_results_merge(study, tmp_path):
    new = {"experiment": "study", "estimates": {"level": "mean(before)"}}
    study.amend(2, questions={"H3": new, "H4": new})
    study.commit()
    clone = type(study)(study.clone(tmp_path / "clone").path)
    for each, question in (study, "H3"), (clone, "H4"):
        each.run(question)
        each.commit()
    study.git("pull", "-q", "--no-rebase", "--no-edit", str(clone.path), "main")
    study.passes()
    study.prereg("verify")
    assert "lacks verdicts" in study.prereg("archive", str(tmp_path / "a.zip"), expect=1).text

    # Each has a departure that the other's table lacks.
    study.run(*POSTHOC)
    study.commit()
    clone.prereg("deviate", "--reason", "Why.")
    clone.commit()
    study.git("pull", "-q", "--no-rebase", "--no-edit", "-Xours", str(clone.path), "main")
    study.git("checkout", "HEAD^", "--", *PAPER_FILES)
    assert "stale" in study.prereg("check", expect=1).text
    study.prereg("report")
    study.commit()
    study.prereg("archive", str(tmp_path / "a.zip"))


def test_verify_makes_the_table_again(amended, tmp_path, monkeypatch):
    study = amended.copied(tmp_path / "study")
    with monkeypatch.context() as faulty:
        faulty.setattr("prereg.workflow.results.paper.files.deviation_rows", lambda *_: [])
        study.prereg("report")
    study.passes()
    assert f"{TABLE} is not what" in study.prereg("verify", expect=1).text
