"""Each value of a registration, and other values to put in its place."""

import copy
import re
from collections import defaultdict

REMOVED = object()
PROSE = {"title", "known_at_lock", "known_limits", "hypothesis", "then", "name"}
PROSE |= {"key_figures"}
PROSE |= {"date", "context", "options", "choice", "consequences"}  # of a decision record
PROSE |= {"about", "meaning"}
CONDITIONS = {"when", "where", "keep", "drop", "flags"}
# By key: valid values that the registration has nowhere else.
OTHERS = {
    "start": ["2020-02-01", "2019-09-09"],
    "end": ["2021-06-01", "2020-01-13"],
    "every": ["1 week"],
    "column": ["family"],
    "pattern": ["[0-7][0-9a-f]{63}"],
    "features": ["feat_1"],
    "solver": ["liblinear"],
    "method": ["t", "bonferroni"],
    "zero_reserved": ["train"],
    "memory": ["1 GiB"],
    "block_length": [1],
    "status": ["rejected"],
    "verdict": ["another"],
    "like": ["E0_ratio"],
    "rows": ["windows"],
    "equal": ["aut"],
}


def leaves(node, path=()):
    """Every value but prose, with its path. An empty list counts as a value."""
    if isinstance(node, dict | list) and node:
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            if key not in PROSE:
                yield from leaves(child, (*path, key))
    else:
        yield path, node


def key_of(path):
    return next(step for step in reversed(path) if isinstance(step, str))


def words_by_key(documents):
    words = defaultdict(list)
    for path, value in leaves(documents):
        if isinstance(value, str):
            words[key_of(path)].append(value)
    return words


def replacements(path, value, words):
    """Values that make sense there. Nonsense would only be refused, which shows little."""
    if path[-1] == "max_fit_seconds":
        return [1e-9]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [other for other in (1, value + 1, value * 100 + 50) if other != value]
    if isinstance(value, float):
        return [other for other in (0.4, value / 100, value * 1.5) if other != value]
    if not isinstance(value, str):
        return [REMOVED]
    if CONDITIONS & {*path}:
        return [f"not ({value})"]
    if (path[-2] == "estimates" and isinstance(path[-1], str)) or path[-1] == "value":
        return [re.sub(r"\b(mean|max)\(", "median(", value, count=1), f"2 * ({value}) + 1"]
    others = dict.fromkeys([*OTHERS.get(key_of(path), ()), *words[key_of(path)]])
    return [*[other for other in others if other != value][:6], REMOVED]


def mutated(documents, path, value):
    documents = node = documents | {path[0]: copy.deepcopy(documents[path[0]])}
    for step in path[:-1]:
        node = node[step]
    if value is REMOVED:
        del node[path[-1]]
    else:
        node[path[-1]] = value
    return documents
