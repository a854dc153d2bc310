"""Names in an anonymous copy, however they are spelled, and words that are none."""

import pytest
from prereg.guard.git.repository import Git
from prereg.workflow.archives.names import names_of, remaining
from support import Repo

AUTHORS = [
    "Zoë Müller-Hartwig <zmh77@uni.example>",
    "Li, Wei <test@uni.example>",
    "Tom O'Brien and Łukasz Groß; Søren Šimek, Sam Body",
    "Jan Schroeder <12+jsdev@users.noreply.github.com>",
    "Ivan Du & Анна Петрова",
]
FOUND = {
    r"\author{Zo\"e M\"uller-Hartwig}": "Zoë Müller-Hartwig",
    r"M{\"u}ller--Hartwig": "Müller-Hartwig",
    r"M\"{u}ller": "Müller",
    r'"by\nM\u00fcller"': "Müller",
    r"M\'fcller": "Müller",
    "M&uuml;ller": "Müller",
    "M%C3%BCller": "Müller",
    "MUELLER-HARTWIG": "Müller-Hartwig",
    "Muller Hartwig": "Müller-Hartwig",
    r"\cite{hartwig2020}": "Hartwig",
    "O\u2019Brien's": "O'Brien",
    "O&#39;Brien": "O'Brien",
    "OBrien": "O'Brien",
    r"\author{\L{}ukasz Gro\ss}": "Łukasz Groß",
    r"S{\o}ren \v{S}imek": "Søren Šimek",
    r"\author{\v Simek}": "Šimek",
    "Schröder": "Schroeder",
    "/home/zmh77/x": "zmh77",
    r"C:\Users\jsdev\x": "jsdev",
    "wei\n  li": "Wei Li",
    "(Li et al., 2020)": "Li",
    "ПЕТРОВА": "Петрова",
}
HARMLESS = [
    "<body><ul><li>a</li><LI>b</LI></ul></body>",
    "Test the body weight. Due on Monday. A gross list.",
    "\x01\x02(Li Q(Wei",
    '<img src="data:image/png;base64,aa/Li+Wei/b==">',
]


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("names"), {"a": ""})
    return names_of(Git(repo.path), {"HEAD": "HEAD"}, AUTHORS)


def search(folder, content, names):
    (folder / "x").write_bytes(content)
    return remaining(folder, ["x"], names).get("x", [])


@pytest.mark.parametrize("text", [*FOUND, *HARMLESS])
def test_a_name_is_found_in_any_spelling_and_a_word_is_not(names, tmp_path, text):
    assert search(tmp_path, text.encode(), names) == ([FOUND[text]] if text in FOUND else [])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_name_is_found_in_any_encoding(names, tmp_path, encoding):
    assert search(tmp_path, "Søren Šimek".encode(encoding), names) == ["Søren Šimek"]
