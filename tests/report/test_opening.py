"""What a report opens with, and which limits and which n it gives."""

import csv
import io
import json
import re

import pytest
from support import Repo

ROWS = "site,a,b\nx,1,3\nx,2,4.5\nx,3,5\ny,4,7\ny,5,9\ny,6,9\n"
GAIN = {"value": "mean(b - a)", "meaning": "Points gained"}
HALF = {"value": "gain / 2", "meaning": "Points gained <per> week"}
IN_ADVANCE = "(stated in prereg-v1, with no result on record)"
PLAN = {
    "format": 1,
    "version": 1,
    "title": "Synthetic",
    "known_at_lock": "Every score had been seen.",
    "known_limits": [
        "One school.",
        {"questions": ["Q"], "limit": "Two sites."},
        {"questions": ["whole"], "limit": "Sites are pooled."},
    ],
    "constants": {"margin": {"value": 0.5, "meaning": "The least gain that matters"}},
    "data": {"d": {"path": "d.csv"}},
    "experiments": {"E": {"kind": "table", "data": "d"}},
    "rules": {"sign": {"cases": [{"verdict": "up", "when": "low > margin"}, {"verdict": "flat"}]}},
    "questions": {
        "Q": {
            "experiment": "E",
            "by": ["site"],
            "estimates": {"gain": GAIN},
            "primary": ["gain"],
            "interval": {"method": "t"},
            "rule": "sign",
            "parts": {
                "weekly": {
                    "estimates": {"half": HALF},
                    "key_figures": ["half"],
                    "interval": None,
                    "rule": None,
                }
            },
        },
        "whole": {"experiment": "E", "estimates": {"level": "mean(b)"}},
        "few": {
            "experiment": "E",
            "where": "a > 4",
            "estimates": {
                "own": "mean(b)",
                "lead": "own - whole.level",
                "quoted": "whole.level",
                "twice": "2 * quoted",
                "fixed": "margin",
            },
            "key_figures": ["own", "quoted"],
        },
    },
}


def created(path, plan):
    return Repo.create(path, {"prereg/v1.yaml": json.dumps(plan, indent=1), "d.csv": ROWS})


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    repo = created(tmp_path_factory.mktemp("opening"), PLAN)
    repo.prereg("lock", "--yes")
    repo.ran = repo.prereg("run", "--all")
    repo.prereg("report")
    repo.commit()
    return repo


def test_verdicts_plot_and_key_figures_come_before_the_rule(study):
    wanted = [
        "## Verdicts",
        "| Estimate (columns by site) | x",
        "| Points gained (gain) | up: 2.167 \\[1.450, 2.884\\] | up: 3.333",
        "figures/forest.svg",
        "## Key figures",
        "From the secondary analysis weekly",
        "week (half) | 1.083 | 1.667 |",
        "## The registered rule",
        "| margin | 0.5 | The least gain that matters |",
    ]
    assert re.search(".*".join(map(re.escape, wanted)), study.read("results/Q/report.md"), re.S)
    assert "Points gained &lt;per&gt; week" in study.read("results/Q/report.html")
    assert ">Points gained<" in study.read("results/Q/figures/forest.svg")
    assert "gain: Points gained" in study.ran.out


def test_only_a_long_report_has_contents_and_they_lead_to_its_sections(study):
    page = study.read("results/Q/report.html")
    targets = re.findall('<a href="#(.*?)"', page)
    assert len(targets) == page.count("<h2") > 8
    assert targets == re.findall('<h2 id="(.*?)"', page)
    assert "(#secondary-analysis-weekly)" in study.read("results/Q/report.md")
    assert "Contents" not in study.read("results/whole/report.md")


@pytest.mark.parametrize(
    ("page", "limits"),
    [
        ("Q/report.md", ["One school.", "Two sites."]),
        ("few/report.md", ["One school.", "whole: Sites are pooled."]),
        ("index.md", ["One school.", "Q: Two sites.", "whole: Sites are pooled."]),
    ],
)
def test_a_report_lists_the_limits_of_the_study_its_question_and_what_it_reads(study, page, limits):
    section = study.read(f"results/{page}").split("## Known limits\n\n")[1].split("\n\n")[0]
    assert section.splitlines() == [f"- {limit} {IN_ADVANCE}" for limit in limits]


def test_what_was_known_stands_beside_every_standing(study):
    beside = "registered: run as locked\n- **Known at the lock:** Every score had been seen."
    assert beside in study.read("results/Q/report.md")
    assert study.read("results/index.md").count(beside) == 3
    assert study.ran.out.count("prereg-v1\n  Known at the lock: Every score had been seen.") == 3
    for command in ("status", "verify"):
        assert "Known at prereg-v1: Every score had been seen." in study.prereg(command).out


def test_a_figure_from_elsewhere_does_not_get_the_questions_n(study):
    rows = csv.DictReader(io.StringIO(study.read("results/few/tables/estimates.csv")))
    sizes = {row["estimate"]: row["n"] for row in rows}
    assert sizes == {"own": "2", "lead": "2", "quoted": "", "twice": "", "fixed": ""}
    page = study.read("results/few/report.md")
    assert "| own | 9 (n = 2) |\n| quoted | 6.25 (from whole) |" in page
    assert re.search(r"quoted +6.25 +whole", study.ran.out)


def test_key_figures_cost_no_standing_and_a_changed_question_shows_both_locks(study, tmp_path):
    repo = study.clone(tmp_path / "clone")
    changes = [
        {"path": "questions.whole.key_figures", "from": None, "to": ["level"], "reason": "Clearer"},
        {"path": "questions.few.where", "from": "a > 4", "to": "a > 3", "reason": "More rows"},
    ]
    addendum = {"format": 1, "version": 2, "title": "Later", "known_at_lock": "The results."}
    repo.write("prereg/v2.yaml", json.dumps(addendum | {"changes": changes}))
    repo.prereg("lock", "--yes")
    repo.prereg("run", "--all")
    whole, few = (repo.read(f"results/{name}/report.md") for name in ("whole", "few"))
    assert "**Standing:** registered" in whole and "## Key figures" in whole
    assert "questions.whole.key_figures" in whole
    assert "prereg-v2 changed the key figures from nothing to" in whole.split("## ")[0]
    assert "seen.\n- **Known at prereg-v2:** The results." in few


def test_unknown_names_are_refused(tmp_path):
    plan = PLAN | {"known_limits": [{"questions": ["hole"], "limit": "Lost."}]}
    whole = PLAN["questions"]["whole"] | {"key_figures": ["levle"]}
    plan["questions"] = PLAN["questions"] | {"whole": whole}
    said = created(tmp_path, plan).prereg("lock", "--yes", expect=2).err
    assert "There is no question 'hole'" in said
    assert "There is no estimate 'levle'" in said


def test_a_pilots_report_follows_the_drafts_key_figures(tmp_path):
    repo = created(tmp_path, PLAN)
    repo.prereg("run", "whole", "--pilot")
    (page,) = repo.path.glob("results/**/whole/report.md")
    assert "## Key figures" not in page.read_text(encoding="utf-8")
    whole = PLAN["questions"]["whole"] | {"key_figures": ["level"]}
    questions = PLAN["questions"] | {"whole": whole}
    repo.write("prereg/v1.yaml", json.dumps(PLAN | {"questions": questions}))
    repo.prereg("run", "whole", "--pilot")
    assert "## Key figures" in page.read_text(encoding="utf-8")


def amend_wording(repo):
    path = "questions.Q.estimates.gain.meaning"
    change = {"path": path, "from": "Points gained", "to": "Years gained", "reason": "Grander"}
    addendum = {"format": 1, "version": 2, "title": "Later", "known_at_lock": "Little."}
    addendum |= {"known_limits": ["No control."], "changes": [change]}
    repo.write("prereg/v2.yaml", json.dumps(addendum))
    return repo.prereg("lock", "--yes").out


def test_wording_and_limits_from_after_the_results_are_marked(study, tmp_path):
    repo = study.clone(tmp_path / "clone")
    origin = "(added by prereg-v2, when results could be known: cells of E had completed)"
    assert f"Known limits {origin}:\n  No control." in amend_wording(repo)
    said = " ".join(repo.prereg("run", "--all").out.split())
    disclosure = 'prereg-v2 changed the meaning of gain from "Points gained" to "Years gained".'
    assert said.count(disclosure) == 1
    repo.prereg("report")
    page = repo.read("results/Q/report.md")
    box = page.split("## ")[0]
    assert disclosure in box and "**Standing:** registered" in box
    for text in page, repo.read("results/index.md"):
        assert f"- No control. {origin}" in text and f"- One school. {IN_ADVANCE}" in text
    repo.commit()
    assert re.search(
        r"v1 \S+ came before.*v2 \S+ added no experiment", repo.prereg("verify").out, re.S
    )


def test_wording_and_limits_from_before_any_result_are_not_marked(tmp_path):
    repo = created(tmp_path, PLAN)
    repo.prereg("lock", "--yes")
    amend_wording(repo)
    assert repo.prereg("run", "Q", "--json").json["disclosures"] == []
    page = repo.read("results/Q/report.md")
    assert "No control. (added by prereg-v2, with no result on record)" in page


def test_a_primary_estimate_has_its_n_or_its_source(tmp_path):
    few = PLAN["questions"]["few"] | {"primary": ["own", "quoted"]}
    repo = created(tmp_path, PLAN | {"questions": PLAN["questions"] | {"few": few}})
    repo.prereg("lock", "--yes")
    repo.prereg("run", "few")
    assert "own = 9 (n = 2), quoted = 6.25 (from whole)" in repo.read("results/few/report.md")
