"""The Python API. Each call refuses what the command refuses, by raising a PreregError."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

from pydantic import BaseModel

from ..engine.own.lifetime import one_command
from ..guard.files import AnyPath
from ..guard.study import find_study
from ..report.terminal.findings import finding_lines
from ..spec.errors import BadInput, CannotVerify, Incomplete, Refused
from ..spec.plan.plan import Plan
from ..spec.results.result import Result
from ..spec.results.simulation import Simulated
from ..workflow import check as checking
from ..workflow.checkout import open_study
from ..workflow.running import run as running
from ..workflow.running.measuring import Compute
from ..workflow.running.request import Request, what_is_missing
from .shared import TERMINAL, parse_devices

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Checked:
    tag: str | None  # the lock in force; None for a draft
    notes: list[str]  # such as what could not be checked


def check(*, folder: AnyPath = ".", staged: bool = False) -> Checked:
    """`prereg check`. Raises unless the study is as it was locked, or is a valid draft."""
    report = checking.check(os.path.abspath(folder), staged=staged)
    for error in Refused, BadInput, CannotVerify:
        if report["exit_code"] == error.exit_code:
            raise error(f"{report['summary']}\n{finding_lines(report['findings'])}")
    return Checked(report["tag"], [finding["what"] for finding in report["findings"]])


@one_command()
def run(
    question: str,
    *,
    folder: AnyPath = ".",
    workers: int | None = None,
    scheduler: str | None = None,
    devices: str | Iterable[int | str] | None = None,
    config: AnyPath | None = None,
    set: Mapping[str, Any] | None = None,
    posthoc: str | None = None,
    reason: str | None = None,
    pilot: bool = False,
    blind: bool = False,
) -> Result:
    """`prereg run QUESTION`. Cells that failed raise Incomplete, after the result is written."""
    if pilot and blind:
        raise BadInput("A blind pilot gives no result. Use `prereg run --pilot --blind`.")
    config = os.fspath(config) if config else None
    compute = Compute(workers, scheduler, parse_devices(devices))
    request = Request([question], compute, config, set or {}, posthoc, reason, pilot, blind)
    ran = running.run(request, find_study(folder), TERMINAL)
    if advice := what_is_missing(ran.results):
        raise Incomplete(
            "\n".join([*(f"{c} failed: {why}" for c, why in ran.failures.items()), advice])
        )
    return ran.results[0]


def unblind(*, folder: AnyPath = ".", stop_short: str | None = None) -> list[str]:
    """`prereg unblind --yes`. Gives the paths that it unblinded: none, the second time."""
    from ..workflow.blinding import unblind as unblinding

    return unblinding.unblind(find_study(folder), lambda _: True, TERMINAL, stop_short)


@one_command()
def rows(question: str, *, folder: AnyPath = ".") -> "pandas.DataFrame":
    """`prereg rows QUESTION`, as a pandas data frame."""
    from ..engine.analysis.samples.frames import to_pandas
    from ..workflow.watching.rows import rows_of

    return to_pandas(rows_of(find_study(folder), question, TERMINAL))


@one_command()
def simulate(
    *questions: str,
    folder: AnyPath = ".",
    scenario: str | None = None,
    runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> list[Simulated]:
    """`prereg simulate`: one entry for each scenario, combination of `given` and question."""
    from ..workflow.planning import simulate as simulating  # `check` does without NumPy

    wish = simulating.Wish(questions, [scenario] if scenario else [], runs, seed, workers)
    return simulating.simulate(find_study(folder), wish, TERMINAL)[1]


def load(*, folder: AnyPath = ".") -> Plan:
    """The plan in force, read from its tag. Nothing in it can be changed."""
    checkout = open_study(find_study(folder))
    checkout.require_sound("load the plan")
    return read_only(checkout.registration().pinned_plan().plan)


def refuse_change(*_: object, **__: object) -> NoReturn:
    raise TypeError("The plan is locked. Change it with `prereg addendum`.")


class LockedDict(dict):
    __setitem__ = __delitem__ = __ior__ = refuse_change
    clear = pop = popitem = setdefault = update = refuse_change

    def __reduce__(self) -> tuple[type, tuple[dict]]:  # pickle and deepcopy would set each item
        return type(self), (dict(self),)


class LockedList(list):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = refuse_change
    append = clear = extend = insert = pop = remove = reverse = sort = refuse_change

    def __reduce__(self) -> tuple[type, tuple[list]]:
        return type(self), (list(self),)


def read_only(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: read_only(item) for name, item in value})
    if isinstance(value, dict):
        return LockedDict({key: read_only(item) for key, item in value.items()})
    return LockedList(map(read_only, value)) if isinstance(value, list) else value
