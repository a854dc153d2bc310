"""What is written for LaTeX compiles."""

import re
import shutil
import subprocess

import pytest
from prereg.report.paper.latex import as_latex
from prereg.report.tables import Table

pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def compiled(study, folder, body, *, ok=True):
    """The log, with its lines joined again."""
    head = r"\documentclass{article}\usepackage{booktabs,hyperref}\input{results/numbers}"
    source = folder / "paper.tex"
    source.write_text(f"{head}\n\\begin{{document}}\n{body}\n\\end{{document}}\n", "utf-8")
    # A draft needs no font files, which for some letters would first be drawn.
    options = [
        "-draftmode",
        "-halt-on-error",
        "-interaction=batchmode",
        "-output-directory",
        folder,
    ]
    done = subprocess.run(["pdflatex", *options, source], cwd=study.path, capture_output=True)
    log = (folder / "paper.log").read_text("utf-8", "replace")
    assert (done.returncode == 0) == ok, log[-2000:]
    return log.replace("\n", "")


def test_every_key_and_table_compiles(amended, tmp_path):
    letters = [chr(code) for code in [*range(0x21, 0x530), *range(0x2000, 0x2070), 0x4E2D, 0x1F600]]
    (tmp_path / "letters.tex").write_bytes(as_latex(Table(["x"], [[x] for x in letters]), "All."))
    tables = [p for p in amended.path.glob("results/**/*.tex") if p.name != "numbers.tex"]
    assert {"estimates.tex", "rows_1.tex", "deviations.tex"} <= {path.name for path in tables}
    lines = [rf"\prereg{{{key}}}\par" for key in amended.cited()]
    lines += [rf"\input{{{path}}}\par" for path in [*tables, tmp_path / "letters.tex"]]
    lines += [r"\section{Of \prereg{H_1.n}} $x = \prereg{H_1.gain.low}, p \prereg{H_1.gain.p_apa}$"]
    lines += [r"\typeout{<\prereg{H2.site-Москва.größe.value}>}"]
    log = compiled(amended, tmp_path, "\n".join(lines))
    assert "<29.17>" in log
    assert not re.search("Token not allowed|Missing character|invalid in math", log)


def test_an_unknown_key_stops_latex(amended, tmp_path):
    assert "no key H_1.gian.low" in compiled(amended, tmp_path, r"\prereg{H_1.gian.low}", ok=False)


def test_a_result_that_is_out_of_date_stops_latex(reported, tmp_path):
    study = reported.copied(tmp_path / "study")
    study.prereg("invalidate", "study", "--reason", "A slip.")
    assert "H_1 is out of date" in compiled(study, tmp_path, r"\prereg{H_1.n}", ok=False)


def test_a_wide_table_stays_on_the_page(reported, tmp_path):
    figures = [f"{n}234.5678" for n in range(14)]
    row = ["R&D WORLDWIDE 50%", "Left out by a very long condition " * 3, *figures]
    text = as_latex(Table(["site", "why", *"abcdefghijklmn"], [row]), "Wide.")
    assert all(text.count(f" {each} ".encode()) == 1 for each in figures)
    (tmp_path / "wide.tex").write_bytes(text)
    tables = [tmp_path / "wide.tex", *reported.path.glob("results/H_1/tables/*.tex")]
    body = "".join(rf"\input{{{path}}}\par" for path in tables)
    assert "Overfull" not in compiled(reported, tmp_path, body)


def test_an_amended_result_is_cited_only_with_its_standing(amended, tmp_path):
    number = r"{\itshape\prereg{H_1.gain.low}} \prereg{H2.standing} "
    assert "H_1 is cited without its standing" in compiled(amended, tmp_path, number, ok=False)
    compiled(amended, tmp_path, number + r"\footnote{\prereg{H_1.standing}}")
    compiled(amended, tmp_path, number + r"\prereg{H_1.gain.sentence}")
