"""The page that `prereg render` writes."""

import re

import pytest
from prereg.guard.check import rendered
from prereg.guard.files import content_digest
from prereg.spec.loading.document import read_document
from support import Repo

V1, PAGE = "prereg/v1.yaml", "docs/PREREG.md"
PLAN = """\
format: 1
version: 1
title: Sleep
known_at_lock: Nothing.
data:
  nights: {path: nights.csv, source: A diary, dialect: {missing: [skipped]}}
  again: {like: nights, source: null, dialect: {separator: ","}}
experiments: {diary: {kind: table, data: nights}}
questions: {H1: {experiment: diary, estimates: {hours: mean(hours)}}}
"""


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path, {V1: PLAN, "nights.csv": "hours\n6\n7\n9\n8\n"})


def reworded(repo, release):
    """Write the page in other words, under a sound mark. Before 0.4.0 it named no release."""
    source = f"source {V1} {content_digest(repo.read(V1).encode())}"
    head = f"{rendered.OPENING.decode()}{release}\n{source}\n"
    rest = "-->\n\n# The same plan in other words\n"
    repo.write(PAGE, f"{head}body {content_digest((head + rest).encode())}\n{rest}")


def test_driftwatch_is_short_and_holds_every_registered_value(tmp_path):
    repo = Repo(tmp_path)
    repo.prereg("init", "--from", "driftwatch")
    repo.prereg("render")
    page = repo.read(PAGE).replace("\\", "")
    assert len(page.splitlines()) < 250
    assert page.count("num_leaves") == page.count("revision ad96") == 1
    for words in ("floor(budget / 100 * n + 1/2)", "slots 3, 6, 9", "## Owners", "3 slots late"):
        assert words in page
    before_limits = page.split("## Known limits")[0]
    for words in ("calibration slice of 20%", "Thresholds are frozen", "If no selector leads"):
        assert words in before_limits
    plan = read_document(V1, repo.read(V1).encode()).root
    for location, node in plan.walk():
        if isinstance(node.content, str | int | float):
            text = " ".join(str(node.content).split())
            assert text.lower() in " ".join(page.lower().split()), location


def test_a_like_shows_what_it_sets_and_what_it_loses(repo):
    repo.prereg("render")
    [line] = re.findall(r"^- again is like nights, except (.*)\.$", repo.read(PAGE), flags=re.M)
    assert set(line.split("; ")) == {
        "source: none",
        "dialect.separator: ,",
        "dialect.missing: none",
    }


@pytest.mark.parametrize("release", ["", " Release 0.0.1"])
def test_a_page_of_another_release_raises_no_alarm(repo, release):
    reworded(repo, release)
    repo.prereg("lock", "--yes")
    repo.prereg("check")
    assert "its text was not compared" in " ".join(repo.prereg("verify").text.split())
    repo.prereg("render")
    assert "not compared" not in " ".join(repo.prereg("verify").text.split())


def test_other_words_under_this_release_fail(repo):
    repo.prereg("lock", "--yes")
    reworded(repo, f" Release {rendered.own_version()}")
    assert "is not what the plan gives" in repo.prereg("verify", expect=1).text


def test_a_pinned_page_keeps_its_wording(repo):
    repo.write(V1, PLAN + f"locks: [{PAGE}]\n")
    reworded(repo, "")
    repo.git("add", "-A")
    repo.git("commit", "-m", "The page")
    repo.prereg("lock", "--yes")
    assert "stays as it is" in repo.prereg("render").out
    repo.prereg("check")
