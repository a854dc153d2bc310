"""What `status` shows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ...spec.results.analysis import Analysis, Estimate, Stratum
from .findings import finding_lines


def verdict_counts(analysis: Analysis) -> dict[str, int]:
    return dict(Counter(str(each.verdict) for each in leading(analysis)[1]))


def leading(analysis: Analysis) -> tuple[str, list[Analysis | Stratum | Estimate]]:
    """What has a verdict at the highest level that has any, and the level's name."""
    estimates = [estimate for stratum in analysis.strata for estimate in stratum.estimates.values()]
    levels = {
        "questions": [analysis],
        "strata": analysis.strata,
        "primary estimates": [each for each in estimates if each.primary],
        "estimates": [] if any(each.primary for each in estimates) else estimates,
    }
    judged = ((name, [each for each in level if each.verdict]) for name, level in levels.items())
    return next((each for each in judged if each[1]), ("", []))


def verdict_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} x{count}" if count > 1 else name for name, count in counts.items())


def status_lines(status: Mapping[str, Any]) -> Iterator[str]:
    yield f"Locked by {status['tag']}." if status["tag"] else "Not locked."
    if status["draft"]:
        yield f"Draft: {status['draft']}"
    if status["findings"]:
        yield finding_lines(status["findings"])
    for name, counts in status["experiments"].items():
        yield f"{name}: " + ", ".join(
            f"{count:,} {state}" for state, count in counts["cells"].items()
        )
        for cell in counts["stuck"]:
            yield f"  {cell['cell']} (attempt {', '.join(cell['attempts'])}): {cell['reason']}"
    for name, question in status["questions"].items():
        said = [question["state"], question["standing"], verdict_words(question["verdicts"])]
        yield f"{name}: {'; '.join(filter(None, said))}"
    yield f"Next: {status['next']}"
