"""What `verify` tells a reviewer."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..text import counted
from .findings import finding_lines
from .status import verdict_words

NO_WITNESS = "no outside witness, so a rewrite of the whole history would not show"
ENDINGS = {0: "Verified.", 1: "Not verified, for the reasons above."}


def verification_lines(report: Mapping[str, Any]) -> Iterator[str]:
    if report["findings"]:
        yield finding_lines(report["findings"])
    yield from section("Locks", map(lock_line, report["locks"]))
    yield from section("Questions", map(question_line, report["questions"]))
    yield from section(
        "On record",
        (f"{e['date']}  {e['tag'] or 'unlocked'}  {e['what']}" for e in report["record"]),
    )
    if "repeated" in report:
        yield f"{counted(report['repeated'], 'cell')} gave the same measurements again."
    yield from section("Not checked", report["unchecked"])
    yield from section("Problems", report["problems"])
    yield ENDINGS.get(report["exit_code"], "The study cannot be verified from this clone.")


def section(title: str, items: Iterable[str]) -> Iterator[str]:
    lines = ["  " + item.replace("\n", "\n    ") for item in items]
    yield from [title, *lines] if lines else []


def lock_line(lock: Mapping[str, Any]) -> str:
    first = f"{lock['tag']} ({lock['id'][:12]}) came before its experiments' results"
    return "\n".join([first, *(lock["witnesses"] or [NO_WITNESS])])


def question_line(row: Mapping[str, Any]) -> str:
    said = [row["state"], f"{row['standing']} ({row['tag']})", verdict_words(row["verdicts"])]
    said += [f"{counted(row['missing'], 'cell')} missing"] if row.get("missing") else []
    first = f"{row['question']} {'; '.join(filter(None, said))}"
    return "\n".join([first, *row["because"], *row["disclosures"]])
