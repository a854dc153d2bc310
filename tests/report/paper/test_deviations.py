"""The table of deviations."""

from prereg.workflow.results.paper.moments import in_words
from support import PROJECT, Repo
from trial import addendum, threshold_change


def rows(repo):
    repo.prereg("report")
    lines = repo.read("results/deviations.md").replace("\\", "").splitlines()
    found = [line[2:-2].split(" | ") for line in lines if line.startswith("|")][2:]
    assert repo.read("results/deviations.tex").count(r"\toprule") == len(found)
    return found


def test_addenda_and_posthoc_arms(amended):
    bar, authors, posthoc = rows(amended)
    assert bar[1:] == [
        *("constants.bar: 1", "constants.bar: 7", "A reviewer asked for 100% & more, α ≤ 0.05."),
        "Yes: cells of study had completed.",
        *("H_1: holds_100% (registered)", "H_1: open (amended_after_results)"),
    ]
    assert authors[3] == "She took over." and "Somerville" not in str(authors)
    assert posthoc[1] == "constants.bar: 7" and posthoc[2].endswith("It used constants.bar: 0.")
    assert posthoc[5:] == ["H_1: open (amended_after_results)", "H_1: holds_100% (posthoc)"]


def test_the_overall_verdict_and_those_that_changed_are_named():
    old = {"the question": "most"} | dict.fromkeys("abcde", "up")
    said = "overall “most”, b is “up”, 4 other verdicts unchanged (registered)"
    assert in_words("registered", old, old | {"b": "down"}) == said
    assert in_words("deviated", old, {}) == "overall “most”, “up” for 5 of 5 (deviated)"


def test_every_logged_departure_in_order(locked, monkeypatch):
    def run(expect=0):
        locked.prereg("run", "RQ1", "--workers", "1", expect=expect)

    locked.write("prereg/v2.yaml", addendum(2, threshold_change(0.5, 9)))
    locked.prereg("lock", "--yes")
    locked.prereg("withdraw", "prereg-v2", "--reason", "A slip.")
    locked.write("prereg/v2.yaml", addendum(2, threshold_change(0.5, 0.75)))
    locked.prereg("lock", "--yes")
    with monkeypatch.context() as broken:
        broken.setenv("BREAK", "new 0")
        run(expect=None)
    locked.prereg("report")
    locked.prereg("retry", "E1", "--reason", "Mended.")
    assert "Mended." in locked.read("results/deviations.md")
    run()
    locked.write("lib/bonus.py", "BONUS = 0.0\n")
    locked.prereg("deviate", "--reason", "A bug.")
    locked.prereg("invalidate", "E1", "--cell", "method=new", "--reason", "Only these.")
    locked.prereg("report")
    run()
    changed = ["RQ1: supported (registered)", "RQ1: refuted (deviated)"]
    seen = "Yes: cells of E1 had completed."
    assert [[row[0].split()[0], *row[3:]] for row in rows(locked)] == [
        ["Withdrawal", "A slip.", "No.", *["None depends on it."] * 2],
        ["Addendum", "Stricter.", "No.", "RQ1: no result yet", changed[0]],
        ["Retry", "Mended.", seen, "RQ1: not_computed (registered)", changed[0]],
        ["Deviation", "A bug.", seen, *changed],
        ["Invalidation", "Only these.", seen, *changed],
        ["Earlier", "Only these.", seen, *changed],
    ]


def test_a_study_of_the_first_release_with_its_correction(tmp_path):
    Repo(tmp_path).git(
        "clone", "-q", "-b", "main", str(PROJECT / "tests/format-1-wrong.bundle"), "."
    )
    repo = Repo(tmp_path)
    repo.prereg("check")
    corrections = [row for row in rows(repo) if row[0] == "Correction"]
    assert corrections and all(row[1].startswith("By prereg 0.1.0: ") for row in corrections)
    assert all(row[5] != row[6] for row in corrections)
    repo.prereg("check")
