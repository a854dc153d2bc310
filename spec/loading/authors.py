"""Taking the names under `about.authors` and `deciders` out of a plan's text, and nothing else."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ruamel.yaml import YAML, MappingNode, SequenceNode, YAMLError

from .document import WORDS

AUTHORS = re.compile(r"(fixes\.)?about\.authors([.\[].*)?|deciders")
ROLE = re.compile(r"\s*\(.*\)")
COMMENT, COMMA = re.compile(r"\A[ \t]+#.*"), re.compile(r"\A\s*,")


class Place(NamedTuple):
    key: Any
    value: Any
    is_cited: bool  # in a change or a decision, which needs the key to be there


def without_authors(files: Mapping[str, bytes], names: dict[str, str]) -> dict[str, bytes]:
    """The key goes. If another file cites it, each name gets a number instead, in all files."""
    found = {path: places_in(content) for path, content in files.items()}
    is_cited = any(place.is_cited for each in found.values() for place in each)
    return {
        path: rewritten(content, found[path], names, keep_key=is_cited) if found[path] else content
        for path, content in files.items()
    }


def places_in(content: bytes) -> list[Place]:
    try:
        return list(places(YAML(typ="safe", pure=True).compose(content.decode("utf-8-sig")), ""))
    except (YAMLError, UnicodeDecodeError):  # a draft
        return []


def rewritten(
    content: bytes, found: list[Place], names: dict[str, str], *, keep_key: bool
) -> bytes:
    text = content.decode("utf-8-sig")
    written = [json.dumps(numbered(place.value, names, place.key.value)) for place in found]
    for (key, value, _), new in reversed(list(zip(found, written, strict=True))):
        end = len(text[: last_of(value).end_mark.index].rstrip())
        rest = COMMENT.sub("", text[end:])
        if keep_key:
            text = f"{text[: key.end_mark.index]}: {new}{rest}"
        else:
            text = text[: key.start_mark.index].rstrip(" ") + COMMA.sub("", rest)
    return text.encode()


def places(node: Any, path: str, *, is_cited: bool = False) -> Iterator[Place]:
    """The keys and values that hold authors: under `about`, in a change, or in a decision."""
    for item in node.value if isinstance(node, SequenceNode) else ():
        yield from places(item, path, is_cited=is_cited)
    pairs = node.value if isinstance(node, MappingNode) else []
    changed = next((str(v.value) for k, v in pairs if (path, k.value) == ("changes", "path")), "")
    for key, value in pairs:
        is_change = changed and key.value in ("from", "to")
        below = changed if is_change else f"{path}.{key.value}".removeprefix(".")
        cites = is_cited or key.value in ("changes", "fixes")
        if not AUTHORS.fullmatch(below):
            yield from places(value, below, is_cited=cites)
        elif not is_blank(value):
            yield Place(key, value, cites)


def is_blank(node: Any) -> bool:
    return isinstance(node.value, str) and not node.style and WORDS.get(node.value, "") is None


def numbered(node: Any, names: dict[str, str], key: str) -> list | str:
    if isinstance(node, SequenceNode):
        return [numbered(item, names, key) for item in node.value]
    # The words of a decider's role are no names to search the copy for.
    name = ROLE.sub("", str(node.value)) if key == "deciders" else str(node.value)
    return names.setdefault(name, f"Author {len(names) + 1}")


def last_of(node: Any) -> Any:
    """A list without brackets ends only where the next key starts."""
    is_block = isinstance(node, SequenceNode) and not node.flow_style
    return last_of(node.value[-1]) if is_block else node
