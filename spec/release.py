"""The version of this release."""

import re
from importlib import import_module

FIRST_RELEASE = "0.1.0"  # it stored no version with its results


def own_version() -> str:
    return import_module("prereg").__version__


def is_newer(release: str) -> bool:
    theirs, ours = ([*map(int, re.findall(r"\d+", text)[:3])] for text in (release, own_version()))
    return theirs > ours
