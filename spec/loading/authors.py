"""Taking the names under `about.authors` out of a plan's text, and leaving the rest as it is."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, MappingNode, SequenceNode, YAMLError

from .document import WORDS

AUTHORS = re.compile(r"(fixes\.)?about\.authors([.\[].*)?")
COMMENT = re.compile(r"[ \t]+#.*")


def without_authors(content: bytes, names: dict[str, str]) -> bytes:
    """Each name gets a number, the same in all files, so that an addendum's `from` still holds."""
    try:
        text = content.decode("utf-8-sig")
        found = list(places(YAML(typ="safe", pure=True).compose(text), ""))
    except (YAMLError, UnicodeDecodeError):  # a draft
        return content
    written = [json.dumps(numbered(value, names)) for _, value in found]
    for (key, value), new in reversed(list(zip(found, written, strict=True))):
        end = len(text[: last_of(value).end_mark.index].rstrip())
        end = comment.end() if (comment := COMMENT.match(text, end)) else end
        text = f"{text[: key.end_mark.index]}: {new}{text[end:]}"
    return text.encode() if found else content


def places(node: Any, path: str) -> Iterator[tuple[Any, Any]]:
    """The keys and values that hold authors: under `about`, in a change, or in a decision."""
    for item in node.value if isinstance(node, SequenceNode) else ():
        yield from places(item, path)
    pairs = node.value if isinstance(node, MappingNode) else []
    changed = next((str(v.value) for k, v in pairs if (path, k.value) == ("changes", "path")), "")
    for key, value in pairs:
        is_change = changed and key.value in ("from", "to")
        below = changed if is_change else f"{path}.{key.value}".removeprefix(".")
        if not AUTHORS.fullmatch(below):
            yield from places(value, below)
        elif not is_blank(value):
            yield key, value


def is_blank(node: Any) -> bool:
    return isinstance(node.value, str) and not node.style and WORDS.get(node.value, "") is None


def numbered(node: Any, names: dict[str, str]) -> list | str:
    if isinstance(node, SequenceNode):
        return [numbered(item, names) for item in node.value]
    return names.setdefault(str(node.value), f"Author {len(names) + 1}")


def last_of(node: Any) -> Any:
    """A list without brackets ends only where the next key starts."""
    is_block = isinstance(node, SequenceNode) and not node.flow_style
    return last_of(node.value[-1]) if is_block else node
