"""Progress on stderr: a bar on a terminal, and a plain line now and then in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from time import monotonic

from .console import Screen

SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(total: int, title: str) -> Iterator[Callable[..., None]]:
    """Gives `advance(count=1)`, which counts so many more of `total` as done."""
    screen = Screen(sys.stderr)
    if not (total and screen.console.is_interactive):
        yield ProgressLines(screen, total, title).advance
        return
    from rich import progress as bars

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left"),
        console=screen.console,
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=3600,  # one cell can take minutes
        redirect_stdout=False,  # stdout may be a pipe that waits for JSON
    ) as bar:
        task = bar.add_task(screen.clean(title), total=total)
        yield lambda count=1: bar.advance(task, count)


@dataclass
class ProgressLines:
    screen: Screen
    total: int
    title: str
    done: int = 0
    lines: int = 0
    start: float = field(default_factory=lambda: monotonic())

    def advance(self, done: int = 1) -> None:
        self.done += done
        elapsed = monotonic() - self.start
        count = f"{self.title}: {self.done:,} of {self.total:,}"
        if self.done == self.total:
            self.screen.line(f"{count} in {clock(elapsed)}")
        # The gaps grow, so that a run of days leaves hundreds of lines and no more.
        elif elapsed >= SECONDS_BETWEEN_LINES * (self.lines + 1) ** 1.5:
            self.lines = int((elapsed / SECONDS_BETWEEN_LINES) ** (1 / 1.5))
            self.screen.line(f"{count}, about {clock(elapsed * (self.total / self.done - 1))} left")


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
