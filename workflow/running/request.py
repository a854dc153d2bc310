"""What a run is asked for, and what comes of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ...spec.errors import BadInput
from ...spec.layout import REGISTERED, arm_name
from ...spec.plan.plan import Plan
from ...spec.results.result import Result
from .measuring import Compute


@dataclass(frozen=True)
class Request:
    questions: Sequence[str]  # none: all
    compute: Compute = field(default_factory=Compute)
    config: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    posthoc: str | None = None
    reason: str | None = None
    pilot: bool = False
    blind: bool = False

    @property
    def is_review(self) -> bool:
        return self.blind and not self.pilot


@dataclass
class Ran:
    plan: Plan  # the one that was run
    results: list[Result] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)  # questions whose data have not arrived
    short: list[str] = field(default_factory=list)  # how far the samples are that they wait for
    faults: dict[str, BadInput] = field(default_factory=dict)  # what keeps a question from a result
    failures: dict[str, str] = field(default_factory=dict)  # some failed cells, and all of why
    tried: int = 0  # the cells of a blind pilot
    unfinished: list[str] = field(default_factory=list)  # those of them that failed, and why

    def sound(self, questions: Iterable[str]) -> list[str]:
        return [q for q in questions if q not in self.faults and q not in self.waiting]

    @contextmanager
    def apart(self, question: str) -> Iterator[None]:
        """A fault in one question does not keep the others from their results."""
        try:
            yield
        except BadInput as error:
            self.faults[question] = error


def what_is_missing(results: Sequence[Result]) -> str | None:
    advice: dict[str, dict[str, None]] = {}
    for result in results:
        is_locked = arm_name(result.standing, result.label) == REGISTERED
        for note in result.missing:
            if note.state == "failed" and is_locked:
                what = 'failed. They run again only after `prereg retry --reason "..."`.'
            elif note.state == "conflicting":
                what = "have attempts that differ. `prereg status` names them."
            elif note.waits:
                what = "wait for an earlier stage."
            elif note.state != "dropped":
                what = "failed or are missing. The same command runs them again."
            else:
                continue
            advice.setdefault(what, {})[note.experiment] = None
    return (
        "\n".join(f"Cells of {', '.join(names)} {what}" for what, names in advice.items()) or None
    )
