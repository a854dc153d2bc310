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
    assert (osf["Authors"], osf["Stopping rule"]) == ("Ada\nMary", "At 140 *patients*.")
    assert "H2: Among all who were randomised" in osf["Hypotheses"]
    assert "week12 ~ arm + baseline" in osf["Statistical models"]
    assert "H1.gain.verdict == 'supported'" in osf["Statistical models"]
    assert "supported if low > smallest_effect" in osf["Inference criteria"]
    assert "smallest_effect: 2" in osf["Inference criteria"]
    assert "Missed the visit at week 12" in osf["Data exclusion"]
    assert "- Blinding (about.blinding)" in osf["Not answered by the plan"]
    assert "Stopping rule" not in osf["Not answered by the plan"]

    numbered = {
        int(k.split(")")[0]): v for k, v in boxes(repo, "aspredicted").items() if k[0].isdigit()
    }
    assert [*numbered] == [*range(1, 11)]
    assert numbered[4].startswith("Two arms.") and "placebo, drug" in numbered[4]
    assert (numbered[6], numbered[7]) == (osf["Data exclusion"], osf["Stopping rule"])
    assert not (tmp_path / "docs").exists()
