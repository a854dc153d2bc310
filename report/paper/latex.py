"""Text and tables as LaTeX that pdfLaTeX, XeLaTeX and LuaLaTeX all accept."""

import re
import unicodedata
from collections.abc import Sequence

from ..numbers import one_line
from ..tables import Table, is_numeric

GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
MATH = {"≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∞": r"\infty", "²": "^2"}
TEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as options of the line break before it.
    "[": "{[}",
    "*": "{*}",
}
TEX |= {char: rf"\ensuremath{{{code}}}" for char, code in MATH.items()} | {"\u2212": "$-$"}
# pdfLaTeX has these letters, but not in the font encoding that a document starts with.
TEX |= {char: rf"\preregTone{{{char}}}" for char in "«»ÐÞðþĄąĐđĘęĮįŊŋŲųǪǫ„\u02db\u201a\u2039\u203a"}
PROSE = 40  # characters in a cell
EVERYWHERE = re.compile("[ -~À-ÿ]")
DEFINITIONS = {
    r"\preregTone": r"[1]{{\ifdefined\Umathcode\else\fontencoding{T1}\selectfont\fi#1}}",
    # A letter that pdfLaTeX has not been set up for shows as its code, and does not stop it.
    r"\preregletter": r"[2]{\ifdefined\Umathcode#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\fi\fi}",
}


def tex(text: str) -> str:
    escaped = "".join(map(letter, unicodedata.normalize("NFC", one_line(text))))
    escaped = re.sub(r"(?<![\w-])-(?=\.?\d)", "$-$", escaped)
    return re.sub(r"-(?=-)|[!?](?=`)", r"\g<0>{}", escaped)  # no ligatures


def letter(char: str) -> str:
    if char in GREEK:
        name = unicodedata.name(char).split()[-1].replace("LAMDA", "LAMBDA").lower()
        return rf"\ensuremath{{\{name.title() if char.isupper() else name}}}"
    if char in TEX or EVERYWHERE.match(char):
        return TEX.get(char, char)
    return rf"\preregletter{{{char}}}{{{ord(char):04X}}}"


def tex_file(comment: str, lines: Sequence[str]) -> bytes:
    body = "".join(f"{line}\n" for line in lines)
    used = (rf"\providecommand{name}{code}%" for name, code in DEFINITIONS.items() if name in body)
    return "\n".join([f"% {one_line(comment)}", *used, body]).encode()


def alignment(cells: Sequence[str], table: Table) -> str:
    """Columns of prose wrap, and share half of the line."""
    if max(map(len, cells)) > PROSE:
        sharing = sum(max(map(len, each)) > PROSE for each in table.columns())
        return rf"p{{{0.5 / sharing:.2f}\linewidth}}"
    return "r" if is_numeric(cells[1:]) else "l"


def as_latex(table: Table, comment: str) -> bytes:
    columns = "".join(alignment(cells, table) for cells in table.columns())
    header, *rows = (" & ".join(map(tex, row)) + r" \\" for row in [table.header, *table.rows])
    lines = [
        f"\\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return tex_file(f"{tex(comment)} Needs \\usepackage{{booktabs}}.", lines)
