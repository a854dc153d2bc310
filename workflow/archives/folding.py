"""One plain spelling for a name and for the text that may hold it, however either is written."""

import html
import re
import unicodedata
from urllib.parse import unquote

# Letters that Unicode does not take apart. TeX calls most of them by these very spellings.
PLAIN = dict(zip("ßæÆœŒøØłŁđĐðÐı", "ss ae Ae oe Oe o O l L d D d D i".split(), strict=True))  # noqa: SIM905
PLAIN |= {"þ": "th", "Þ": "Th", "\u02bc": "'", "\u02bb": "'", "\xad": ""}
# A byte that is no UTF-8 was read as a surrogate, and most likely is of Windows' Latin.
LATIN = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
LETTERS, MARKS = str.maketrans(PLAIN), re.compile("[\u0300-\u036f]")

ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|['x]([89a-f][0-9a-f]))")  # of JSON, RTF and programs
TEX_ACCENT = r"""\\+(?:["'`^~=.] ?|[uvHcdbkr](?: |(?=\{)))(?:\{\\*(\w)\}|\\*(\w))"""
TEX_LETTER = r"\\+(ss|aa|AA|ae|AE|oe|OE|[oOlL])\b(?:\{\}| )?"
# Braces go with their letter, unless they hold a command's whole argument.
TEX = re.compile(r"\{{(?:{0}|{1})\}}|{0}|{1}".format(TEX_ACCENT, TEX_LETTER))  # noqa: UP032
# A closing tag looks like a path, and an embedded image holds every short word.
NO_WORDS = re.compile(r"</\w+>|base64,[\w+/=\r\n]+|\"[A-Za-z0-9+/=]{200,}")
SHORTEST_RESPELLED = 5  # "Sue" and "Due" are no spellings of Su and Du


def folded(text: str) -> str:
    """Without escapes and accents. Capitals stay, since they tell a surname from a word."""
    text = unquote(html.unescape(NO_WORDS.sub(" ", text)), errors="surrogateescape")
    if "\\" in text:
        text = TEX.sub(lambda found: "".join(found.groups("")), ESCAPE.sub(unescaped, text))
    return text if text.isascii() else unaccented(text)


def unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1] or found[2], 16))


def unaccented(text: str) -> str:
    apart = unicodedata.normalize("NFKD", text.translate(LATIN))
    return MARKS.sub("", apart).translate(LETTERS)


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(name).lower())


def spelled(name: str) -> str:
    """A pattern for folded text: any punctuation between the words, and u or ue for ü."""
    pattern = r"[\W_]{0,40}".join(words_of(name))
    if name.isascii() and len(name) < SHORTEST_RESPELLED:
        return pattern
    return re.sub(r"(a)[ae]?|([ou])e?", lambda v: "a[ae]?" if v[1] else f"{v[2]}e?", pattern)
