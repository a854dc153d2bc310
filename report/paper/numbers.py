"""The keys as files that a manuscript reads: numbers.tex, and numbers.yml for Quarto and Typst."""

import json
import re
from collections.abc import Iterator

from ...spec.digest import digest_of
from ..numbers import one_line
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
\protected\def\preregunknown#1{\PackageError{prereg}{There is no key \detokenize{#1}.\MessageBreak
  `prereg report --keys' renews and lists the keys}{}}
\def\prereg#1{\ifcsname prereg:\detokenize{#1}\endcsname
  \csname prereg:\detokenize{#1}\expandafter\endcsname\else\preregunknown{#1}\fi}"""
SYMBOL = re.compile(r"(?<![\w\\])(?:[tzFpVUHrdgbMC]|Mdn|SD)(?=\(| =| \\text(?:less|greater))")


def heading(content: object) -> str:
    """With the digest, git never merges two versions into one that nobody wrote."""
    return f"Written by `prereg report` ({digest_of(content)[:12]}). Do not edit."


def numbers_tex(tree: Tree) -> bytes:
    # The key of a post-hoc or pilot number says so itself.
    standings = {key: each.get("standing") for key, each in tree.items() if isinstance(each, dict)}
    owed = {key: each for key, each in standings.items() if each and each != "registered"}
    owed = {key: each for key, each in owed.items() if isinstance(each, str)}
    lines = [rf"\prereg@require{{{question}}}{{{each}}}" for question, each in owed.items()]
    for key, value in flat(tree):
        question, *_, last = key.split(".")
        mark = "told" if last == "sentence" or key == f"{question}.standing" else "cited"
        note = rf"\prereg@mark{{{mark}}}{{{question}}}" if question in owed else ""
        text = SYMBOL.sub(r"\\textit{\g<0>}", tex(value)) if last == "sentence" else tex(value)
        lines.append(rf"\prereg@set{{{key}}}{{{note}}}{{{text}}}")
    comment = rf"{heading(tree)} \input it in the preamble, and cite \prereg{{KEY}}."
    return tex_file(comment, [MACROS, *lines, r"\makeatother"])


def numbers_yaml(tree: Tree) -> bytes:
    """Nested, since Quarto reads a dot as a step down; and quoted, so that final zeros stay."""
    lines = [f"# {heading(tree)}", *(yaml_lines(tree) if tree else ["{}"])]
    return "".join(f"{line}\n" for line in lines).encode()


def yaml_lines(tree: Tree, indent: str = "") -> Iterator[str]:
    for key, each in tree.items():
        if isinstance(each, str):
            yield f'{indent}"{key}": {json.dumps(one_line(each), ensure_ascii=False)}'
        else:
            yield f'{indent}"{key}":'
            yield from yaml_lines(each, f"{indent}  ")
