"""`prereg verify`: all that a reviewer can learn from a clone. It writes nothing."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..guard.checking import require_study
from ..guard.files import content_digest
from ..guard.layout import LEDGER
from ..guard.milestones import entries
from ..guard.rules import exit_code, judge_all
from ..guard.witnesses import witnesses
from ..report.status import verdict_counts
from ..report.text import print_json, say
from ..report.verification import verification_lines
from ..spec.depends import code_for
from ..spec.errors import CannotVerify, Refused
from .answers import Answers, registered_answers
from .common import Opened, chosen_questions, open_study
from .measuring import Compute
from .recompute import repeated_cells, result_mismatches
from .stored import parsed, result_folders, stored_content

SHOWN = 5  # mismatches per result


def main(arguments: Namespace) -> int:
    opened = open_study()
    findings = [finding for finding in judge_all(opened.evidence) if finding.topic != "draft"]
    report: dict[str, Any] = {
        "findings": [finding.public() for finding in findings],
        **{key: [] for key in ("locks", "questions", "record", "problems", "unchecked")},
    }
    code = exit_code(findings)
    if not code:
        require_study(opened.study, opened.evidence)
        require_every_lock(opened)
        examine(opened, arguments, report)
        code = Refused.exit_code if report["problems"] else 0
    report = {"ok": not code, "exit_code": code} | report
    if arguments.json:
        print_json(report)
    else:
        say("\n".join(verification_lines(report)))
    return code


def require_every_lock(opened: Opened) -> None:
    if not opened.evidence.locks:
        raise CannotVerify("No tag prereg-v1 locks this plan. In a clone, run `git fetch --tags`.")
    if opened.evidence.held != opened.evidence.locks:
        name = opened.evidence.locks[-1].name
        raise CannotVerify(
            f"This checkout is from before {name}. Switch to a branch that holds it."
        )


def examine(opened: Opened, arguments: Namespace, report: dict[str, Any]) -> None:
    answers = registered_answers(opened, may_run_code=arguments.rerun)
    study = answers.study
    examine_locks(opened, arguments, report)
    questions = chosen_questions(study.plan(), [])
    report["questions"] = [examined(answers, question, report) for question in questions]
    report["record"] = [asdict(entry) for entry in entries(opened.evidence.ledger)]
    for folder in sorted({*result_folders([*study.events])} - {*map(answers.folder, questions)}):
        report["unchecked"].append(f"{folder} is not registered: only its digests were compared.")
    report["problems"] += edited_prose(opened) + stray_ledgers(opened)
    if arguments.rerun:
        report["repeated"], differing, skipped = repeated_cells(answers, Compute(arguments.workers))
        report["problems"] += differing
        report["unchecked"] += skipped
    else:
        report["unchecked"].append("No cell was repeated; --rerun does that.")


def examine_locks(opened: Opened, arguments: Namespace, report: dict[str, Any]) -> None:
    root = Path(arguments.root).read_bytes() if arguments.root else None
    for lock, seen in witnesses(opened.archive, opened.evidence, arguments.remote, root):
        holding = [witness.what for witness in seen if witness.holds]
        report["locks"].append({"tag": lock.name, "id": lock.tag.id, "witnesses": holding})
        report["problems"] += [witness.what for witness in seen if witness.holds is False]
        report["unchecked"] += [witness.what for witness in seen if witness.holds is None]


def examined(answers: Answers, question: str, report: dict[str, Any]) -> dict[str, Any]:
    origin, folder = answers.provenance(question), answers.folder(question)
    row = {"question": question, "tag": origin.tag, "standing": origin.standing, "verdicts": {}}
    row |= {"because": origin.because, "disclosures": origin.disclosures}
    content = stored_content(answers.opened, [*answers.study.events], folder)
    if content is None:
        return row | {"state": "has no result"}
    if absent := answers.unavailable(question):
        if (stored := parsed(content, folder).standing) != origin.standing:
            what = f"{folder}/result.json says {stored}, and the ledger gives {origin.standing}."
            report["problems"].append(what)
        report["unchecked"].append(
            f"{question} was not recomputed: {absent[0]} is not in this checkout."
        )
        return row | {"state": "was not recomputed"}
    if differences := result_mismatches(answers, question, content):
        lines = [f"{folder}/result.json does not recompute:", *differences[:SHOWN]]
        advice = f"If the plan or the ledger has moved on since, `prereg run {question}` renews it."
        report["problems"].append("\n".join([*lines, advice]))
        return row | {"state": "does not recompute"}
    result = parsed(content, folder)
    row |= {"verdicts": verdict_counts(result), "missing": len(result.missing)}
    if not answers.may_run_code and (code := code_for(answers.arm.edition.plan, question)):
        report["unchecked"].append(
            f"{question}: what rests on {', '.join(code)} needs --rerun, which runs that code."
        )
        return row | {"state": "recomputes in part"}
    return row | {"state": "recomputes"}


def stray_ledgers(opened: Opened) -> list[str]:
    """A study that moved to another folder would leave its earlier runs behind."""
    git = opened.study.git
    strays = [
        p for p in git.ever_added(f"{LEDGER}/*.jsonl") if not p.startswith(git.prefix + LEDGER)
    ]
    return [f"History holds a ledger outside the study's: {path}" for path in strays[:SHOWN]]


def edited_prose(opened: Opened) -> list[str]:
    """`check` trusts the digest that such a file carries; here it is generated again."""
    evidence = opened.evidence
    rendered = evidence.rendered()
    if not rendered:
        return []
    from ..report.prose import prose_files

    fresh = prose_files(evidence.plan_files())
    return [
        f"{path} is not what the plan gives. `prereg render` writes it again."
        for path in rendered
        if content_digest(fresh.get(path, b"")) != rendered[path]
    ]
