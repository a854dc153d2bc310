"""What `status` shows."""

import shlex
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from ...spec.layout import REGISTERED
from ..text import counted
from ..wording.remarks import flagged_words
from .findings import finding_lines

WORDS = {"running": "started"}  # such a cell may wait for a worker, or its run was killed


def verdict_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} x{count}" if count > 1 else name for name, count in counts.items())


def running_line(running: Mapping[str, Any]) -> str:
    if not running["cells"]:
        return "Running: a run is reading its data or working out results."
    arm = "" if running["arm"] == REGISTERED else f" ({running['arm']})"
    done = f"{running['done']:,} of {counted(running['cells'], 'cell')} done"
    seconds = running["seconds_left"]
    left = (
        "time left not known yet" if seconds is None else f"about {timedelta(seconds=seconds)} left"
    )
    return f"Running {', '.join(running['experiments'])}{arm}: {done}, {left}."


def decision_lines(states: Mapping[str, str]) -> list[str]:
    return [f"{name}: {state}" for name, state in states.items()]


def known_lines(known: Mapping[str, str]) -> list[str]:
    """Word what was known at each lock, to stand below the questions' standings."""
    return [f"Known at {tag}: {' '.join(text.split())}" for tag, text in known.items()]


def loose_data_lines(paths: Mapping[str, bool]) -> Iterator[str]:
    """Say what to do about pinned data that are neither committed nor ignored. True: private."""
    if not paths:
        return
    yield f"Pinned data are neither committed nor ignored: {', '.join(paths)}."
    shareable = [path for path in paths if not paths[path]]
    if shareable:
        yield (
            "  No clone can recompute without them. If they may be shared, run "
            f"`git add {shlex.join(shareable)}` and commit. If not, list them in .gitignore."
        )
    for path in paths:
        if paths[path]:
            yield f"  {path} is private: list it in .gitignore."


def status_lines(status: Mapping[str, Any]) -> Iterator[str]:
    yield f"Locked by {status['tag']}." if status["tag"] else "Not locked."
    if status["draft"]:
        yield f"Draft: {status['draft']}"
    yield from decision_lines(status["decisions"])
    if status["findings"]:
        yield finding_lines(status["findings"])
    if status["running"]:
        yield running_line(status["running"])
    for name, counts in status["experiments"].items():
        yield f"{name}: " + ", ".join(
            f"{count:,} {WORDS.get(state, state)}" for state, count in counts["cells"].items()
        )
        for cell in counts["stuck"]:
            yield f"  {cell['cell']} (attempt {', '.join(cell['attempts'])}): {cell['reason']}"
    for name, sample in status["samples"].items():
        yield f"{name}: {sample['said']}"
    for name, question in status["questions"].items():
        said = [question["state"], question["standing"], verdict_words(question["verdicts"])]
        said.append(flagged_words(question.get("flaws", [])))
        said += [
            f"part {part} is {own}" for part, own in question.get("part_standings", {}).items()
        ]
        yield f"{name}: {'; '.join(filter(None, said))}"
    yield from known_lines(status["known_at_lock"])
    yield from loose_data_lines(status["loose_data"])
    yield f"Next: {status['next']}"
