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
# In digits: an indented line of `article` and the gap between columns; then in smaller type.
LINE, GAP, SMALL_LINE, SMALL_GAP = 66, 2.4, 80, 1.5
PROSE = 24  # the widest cell that does not wrap in smaller type
WIDE = re.compile(r"[A-Zmw%&#@<>=+]|[^ -~]")
Column = tuple[str, ...]  # with its header first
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


def breakable(text: str) -> str:
    """A path or a digest is one long word."""
    return re.sub(r"[a-z][./](?=\w)|\\_|[A-Za-z\d]{18}(?=\w{3})", r"\g<0>\\allowbreak{}", text)


def width_of(cells: Sequence[str]) -> float:
    """In digits, erring on the wide side."""
    return max(len(text) + 0.6 * len(WIDE.findall(text)) for text in cells)


def as_latex(table: Table, comment: str) -> bytes:
    """One that is too wide for a page gets smaller type, and is then continued below itself."""
    columns = table.columns()
    if sum(width_of(cells) + GAP for cells in columns) <= LINE:
        lines = tabular(columns, LINE)
    else:
        first, *others = (tabular(part, PROSE) for part in parts_of(table))
        lines = [r"{\footnotesize\setlength{\tabcolsep}{3pt}\noindent", *first]
        lines += [line for part in others for line in (r"\par\medskip\noindent", *part)] + ["}%"]
    return tex_file(f"{tex(comment)} Needs \\usepackage{{booktabs}}.", lines)


def parts_of(table: Table) -> list[list[Column]]:
    """As many columns as fit, each time after those that name the rows."""

    def fits(part: Sequence[Column], share: float = 1) -> bool:
        return sum(min(width_of(each), PROSE) + SMALL_GAP for each in part) <= share * SMALL_LINE

    columns = table.columns()
    keys = columns[: table.keys if fits(columns[: table.keys], 2 / 3) else 1]
    parts = [[*keys]]
    for column in columns[len(keys) :]:
        if fits([*parts[-1], column]):
            parts[-1].append(column)
        else:
            parts.append([*keys, column])
    return parts


def tabular(columns: Sequence[Column], widest: int) -> list[str]:
    """A column that is wider than that wraps."""
    formats = "".join(
        f"p{{{widest / 2:g}em}}"
        if width_of(cells) > widest
        else "r"
        if is_numeric(cells[1:])
        else "l"
        for cells in columns
    )
    header, *rows = (
        " & ".join(cell(text, widest) for text in row) + r" \\"
        for row in zip(*columns, strict=True)
    )
    body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return [rf"\begin{{tabular}}{{{formats}}}", *body, r"\end{tabular}%"]


def cell(text: str, widest: int) -> str:
    wraps = width_of([text]) > widest
    return rf"\rightskip 0pt plus 1fil {breakable(tex(text))}" if wraps else tex(text)
