"""The plan under the headings of a registry."""

import re

from support import Repo

ABOUT = "about: {authors: [Ada, Mary], stopping_rule: At 140 *patients*., design: Two arms.}\n"


def boxes(repo, form):
    _, *parts = re.split(r"^#+ (.*)\n\n", repo.prereg("render", "--form", form).out, flags=re.M)
    return dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


def test_each_part_of_the_plan_is_under_its_heading(tmp_path):
    repo = Repo.create(tmp_path)
    repo.prereg("init", "--from", "trial")
    repo.write("prereg/v1.yaml", repo.read("prereg/v1.yaml") + ABOUT)
    osf = boxes(repo, "osf")
    assert osf["Authors"] == "Ada\nMary"
    assert osf["Stopping rule"].startswith("At 140 *patients*.\nThe sample randomised is analysed")
    assert "H2: Among all who were randomised" in osf["Hypotheses"]
    assert "week12 ~ arm + baseline" in osf["Statistical models"]
    assert "H1.gain.verdict == 'supported'" in osf["Statistical models"]
    assert "supported if low > smallest_effect" in osf["Inference criteria"]
    assert "smallest_effect: 2" in osf["Inference criteria"]
    assert "Missed the visit at week 12" in osf["Data exclusion"]
    assert "are blind in arm" in osf["Blinding"]
    assert "- Description (about.background)" in osf["Not answered by the plan"]
    assert "Stopping rule" not in osf["Not answered by the plan"]

    numbered = {
        int(k.split(")")[0]): v for k, v in boxes(repo, "aspredicted").items() if k[0].isdigit()
    }
    assert [*numbered] == [*range(1, 11)]
    assert numbered[4].startswith("Two arms.") and "placebo, drug" in numbered[4]
    assert numbered[6] == osf["Data exclusion"]
    assert numbered[7] == f"{osf['Sample size']}\n{osf['Stopping rule']}"
    assert not (tmp_path / "docs").exists()


PLAN = """\
format: 1
version: 1
title: Naps
known_at_lock: Nothing.
about: {sampling: 91 students.}
data: {rows: {path: rows.csv}}
experiments: {all: {kind: table, data: rows}}
questions:
  Q:
    experiment: all
    by: [site]
    models: {m: {method: linear, formula: mood ~ group + age}}
    estimates: {chi: "chi_square(group, ok)", kw: "kruskal(group, post)", F: "anova(m, 'group')"}
    parts: {young: {where: age < 40, estimates: [kw]}}
"""


def test_tests_outcomes_and_parts_are_named_for_what_they_are(tmp_path):
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": PLAN})
    osf = boxes(repo, "osf")
    models = osf["Statistical models"]
    assert "Test of chi: Pearson's chi-square" in models and ": own" not in models
    assert "Q.young" in models and "Q.young" not in osf["Exploratory analysis"]
    assert osf["Sample size"] == "91 students."
    dependent = boxes(repo, "aspredicted")["3) Dependent variable: what is measured?"]
    assert dependent.splitlines()[0] == "Q: ok, post, mood."


def test_the_rationale_has_the_power_table(tmp_path):
    repo = Repo.create(tmp_path)
    repo.prereg("init", "--from", "power")
    rationale = boxes(repo, "osf")["Sample size rationale"]
    repo.prereg("render")
    shares = re.findall(r"[\d.]+% ±[\d.]+", repo.read("docs/PREREG.md"))
    assert shares and re.findall(r"[\d.]+% ±[\d.]+", rationale) == shares
