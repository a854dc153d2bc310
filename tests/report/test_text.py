"""Properties of how numbers and users' text are written."""

import csv
import io
import math
from html import unescape

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from prereg.report.documents.blocks import Bullets, Heading, Paragraph
from prereg.report.documents.markdown import as_markdown
from prereg.report.numbers import number, one_line
from prereg.report.pages.export import as_csv
from prereg.report.paper.latex import as_latex
from prereg.report.prose import settings as plan_settings
from prereg.report.tables import Table
from prereg.spec.plan.data import Data

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|~$#&!-+=:.@ \n\r\t\"',;a1", "&lt;", "<a>", "<=", "__", "1.", "---", "a.b"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
floats = st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300)


@given(floats, st.floats(-1e-3, 1e-3))
def test_a_number_keeps_its_size_and_its_side_of_a_threshold(value, offset):
    threshold = value * (1 + offset)
    shown = float(number(value, [threshold]))
    assert math.isclose(shown, value, rel_tol=0.05)
    if threshold != value:
        assert (shown < threshold, shown > threshold) == (value < threshold, value > threshold)


@settings(max_examples=400)
@given(texts.filter(str.strip))
@example("<=a@a.b>")
@example("-1 > a_b #")
def test_markdown_renders_text_as_itself(text):
    blocks = [Heading(text), Paragraph(text), Bullets([text]), Table([text], [[text]])]
    html = MARKDOWN.render(as_markdown(blocks).decode()).replace("\n", "")
    page = (
        "<h2>{0}</h2><p>{0}</p><ul><li>{0}</li></ul>"
        "<table><thead><tr><th>{0}</th></tr></thead><tbody><tr><td>{0}</td></tr></tbody></table>"
    )
    assert html.count("<") == page.count("<")
    assert unescape(html) == page.format(one_line(text))


@settings(max_examples=200)
@given(texts, floats)
@example("a\r=1", -1.0)
@example(" =1", 0.0)
def test_csv_holds_no_formula_and_loses_nothing(text, value):
    content = as_csv([{text: text, "value": value}]).decode()
    (name, _), (cell, digits) = csv.reader(io.StringIO(content, newline=""))
    assert name == cell and cell in (text, f"'{text}")
    assert float(digits) == value
    assert not cell.lstrip().startswith(("=", "@"))


def test_latex_escapes_what_it_would_read_as_a_command():
    table = Table(["a_b", "x"], [["[1] 5% & #~^ {\\input} a--b C-D1", "-0.5"]])
    lines = as_latex(table, "one\nline").decode().splitlines()
    assert lines[0].startswith("% one line") and lines[1] == r"\begin{tabular}{lr}"
    assert lines[5] == (
        r"{[}1] 5\% \& \#\textasciitilde{}\textasciicircum{} \{\textbackslash{}input\} "
        r"a-{}-b C-D1 & $-$0.5 \\"
    )


def test_a_table_in_prose_has_a_range_of_rows_and_no_setting_of_features():
    settings = plan_settings.settings(Data(path="d.csv", rows=[40, 60]))
    assert settings["rows"] == "40 to 60"
    assert "sparse" not in settings
