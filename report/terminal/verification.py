"""What `verify` tells a reviewer."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...spec.errors import Refused
from ..text import counted
from ..wording.remarks import flagged_words
from .findings import finding_lines
from .status import known_lines, verdict_words

NO_WITNESS = "no outside witness, so a rewrite of the whole history would not show"


def verification_lines(report: Mapping[str, Any]) -> Iterator[str]:
    if report["findings"]:
        yield finding_lines(report["findings"])
    yield from section("Locks", map(lock_line, report["locks"]))
    questions = map(question_line, report["questions"])
    yield from section("Questions", [*questions, *known_lines(report["known_at_lock"])])
    yield from section(
        "On record",
        (f"{e['date']}  {e['tag'] or 'unlocked'}  {e['what']}" for e in report["record"]),
    )
    if "repeated" in report:
        yield f"{counted(report['repeated'], 'cell')} gave the same measurements again."
        yield from (f"  {remark}" for remark in report["on_repetition"])
    yield from section("Not checked", report["unchecked"])
    yield from section("Problems", report["problems"])
    yield from section("Corrections", report["corrections"])
    yield ending(report)


def ending(report: Mapping[str, Any]) -> str:
    states = [row["state"] for row in report["questions"] if row["state"] != "has no result"]
    count = f"{states.count('recomputes')} of {counted(len(states), 'result')} recomputed"
    if report["exit_code"] == Refused.exit_code:
        return f"Not verified, for the reasons above{f': {count}' if states else ''}."
    if report["corrections"]:
        return f"{count}; this release corrects what is listed above."
    if report["exit_code"]:
        return "The study cannot be verified from this clone."
    if report.get("anonymous"):
        return (
            f"{count} from the copy's own record. An anonymous copy cannot show that the record "
            "is unaltered, or the order of events."
        )
    if report["verified"]:
        unanswered = len(report["questions"]) - len(states)
        rest = f" No result yet for {counted(unanswered, 'question')}." if unanswered else ""
        return f"Verified. {count}.{rest}"
    line = f"{count}. The locks and the ledger hold."
    if report["to_check"]:
        return f"{line} To check the rest, {'; '.join(report['to_check'])}."
    return line


def section(title: str, items: Iterable[str]) -> Iterator[str]:
    lines = ["  " + item.replace("\n", "\n    ") for item in items]
    yield from [title, *lines] if lines else []


def lock_line(lock: Mapping[str, Any]) -> str:
    order = "came before the runs of the experiments it added"
    if not lock["experiments"]:
        order = "added no experiment"
    first = f"{lock['tag']} ({lock['id'][:12]}) {order}"
    return "\n".join([first, *(lock["witnesses"] or [NO_WITNESS])])


def question_line(row: Mapping[str, Any]) -> str:
    said = [row["state"], f"{row['standing']} ({row['tag']})", verdict_words(row["verdicts"])]
    said.append(flagged_words(row.get("flaws", [])))
    said += [f"part {part} is {own}" for part, own in row.get("part_standings", {}).items()]
    said += [f"{counted(row['missing'], 'cell')} missing"] if row.get("missing") else []
    first = f"{row['question']} {'; '.join(filter(None, said))}"
    return "\n".join([first, *row["because"], *row["disclosures"]])
