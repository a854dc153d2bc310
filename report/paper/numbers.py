"""The keys as files that a manuscript reads: numbers.tex, and numbers.yml for Quarto and Typst."""

import json
import re
from collections.abc import Iterator, Sequence

from ...spec.digest import digest_of
from ..numbers import one_line
from ..wording.summary import STANDINGS
from .keys import Tree, flat
from .latex import tex, tex_file

# `\detokenize` lets a key hold any letter. Where TeX only expands, as for a bookmark, a citation
# gives its text alone.
MACROS = r"""\makeatletter
\def\prereg@set#1#2#3{%
  \expandafter\gdef\csname prereg:\detokenize{#1}\endcsname{\prereg@note{#2}#3}}
\def\prereg@note#1{\ifx\protect\@typeset@protect\expandafter\@firstofone
  \else\expandafter\@gobble\fi{#1}}
\AtBeginDocument{\ifdefined\pdfstringdefDisableCommands
  \pdfstringdefDisableCommands{\let\prereg@note\@gobble}\fi}
\protected\def\prereg@mark#1#2{\expandafter\gdef\csname prereg#1:\detokenize{#2}\endcsname{}}
\def\prereg@require#1#2{\AtEndDocument{\ifcsname preregcited:\detokenize{#1}\endcsname
  \ifcsname preregtold:\detokenize{#1}\endcsname\else
    \PackageError{prereg}{\detokenize{#1} is cited without its standing,\MessageBreak
    \detokenize{#2}.\MessageBreak
    Add \string\prereg{\detokenize{#1}.standing}, or cite one of its sentences}{}\fi\fi}}
\def\prereg@question#1.#2\relax{\detokenize{#1}}
\protected\def\preregunknown#1{\PackageError{prereg}{There is no key \detokenize{#1}.\MessageBreak
  \ifcsname preregoutdated:\prereg@question#1.\relax\endcsname
    The result of \prereg@question#1.\relax\space is out of date:\MessageBreak
    the plan or the record has changed since.\MessageBreak
    `prereg run --all' renews it%
  \else `prereg report --keys' renews and lists the keys\fi}{}}
\def\prereg#1{\ifcsname prereg:\detokenize{#1}\endcsname
  \csname prereg:\detokenize{#1}\expandafter\endcsname\else\preregunknown{#1}\fi}"""
SYMBOL = re.compile(r"(?<![\w\\])(?:[tzFpVUHrdgbMCN]|Mdn|SD)(?=\(| =| \\text(?:less|greater))")
SUBSCRIPT = re.compile(r"\b([dg]|BF)\\_(z|av|10)(?= =)")


def heading(content: object) -> str:
    """With the digest, git never merges two versions into one that nobody wrote."""
    return f"Written by `prereg report` ({digest_of(content)[:12]}). Do not edit."


def numbers_tex(tree: Tree, outdated: Sequence[str]) -> bytes:
    # The key of a post-hoc or pilot number says so itself.
    standings = dict(standings_in(tree))
    owed = {key: each for key, each in standings.items() if each != "registered"}
    lines = [rf"\prereg@require{{{question}}}{{{each}}}" for question, each in owed.items()]
    lines += [rf"\prereg@mark{{outdated}}{{{question}}}" for question in outdated]
    for key, value in flat(tree):
        question, *inner, last = key.split(".")
        if inner and f"{question}.{inner[0]}" in standings:
            question = f"{question}.{inner[0]}"
        mark = "told" if last == "sentence" or key == f"{question}.standing" else "cited"
        note = rf"\prereg@mark{{{mark}}}{{{question}}}" if question in owed else ""
        lines.append(rf"\prereg@set{{{key}}}{{{note}}}{{{typeset(last, value)}}}")
    comment = rf"{heading(tree)} \input it in the preamble, and cite \prereg{{KEY}}."
    return tex_file(comment, [MACROS, *lines, r"\makeatother"])


def standings_in(tree: Tree) -> Iterator[tuple[str, str]]:
    """Give those of the questions, and of the parts that have their own."""
    for key, value in flat(tree):
        owner, _, last = key.rpartition(".")
        is_off_plan = owner.partition(".")[0] in ("posthoc", "pilot")
        if last == "standing" and owner.count(".") < 2 and not is_off_plan and value in STANDINGS:
            yield owner, value


def typeset(name: str, value: str) -> str:
    if name in ("p_apa", "p_adjusted_apa"):  # in a formula as well as in text
        return rf"\ensuremath{{{value}}}"
    if name != "sentence":
        return tex(value)
    text = SUBSCRIPT.sub(r"\\textit{\1}\\textsubscript{\2}", tex(value))
    return SYMBOL.sub(r"\\textit{\g<0>}", text)


def numbers_yaml(tree: Tree, outdated: Sequence[str]) -> bytes:
    """Nested, since Quarto reads a dot as a step down; and quoted, so that final zeros stay."""
    notes = (f"# {name} has no keys: its result is out of date." for name in outdated)
    lines = [f"# {heading(tree)}", *notes, *(yaml_lines(tree) if tree else ["{}"])]
    return "".join(f"{line}\n" for line in lines).encode()


def yaml_lines(tree: Tree, indent: str = "") -> Iterator[str]:
    for key, each in tree.items():
        if isinstance(each, str):
            yield f'{indent}"{key}": {json.dumps(one_line(each), ensure_ascii=False)}'
        else:
            yield f'{indent}"{key}":'
            yield from yaml_lines(each, f"{indent}  ")
