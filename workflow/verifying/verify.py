"""All that a reviewer can learn from a clone. It writes nothing."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...engine.data.seals import broken_seals
from ...guard.check.full_check import require_study
from ...guard.check.rules import exit_code, judge_all
from ...guard.ledger.events import Wrote, of_type
from ...guard.standing.counts import interims_on_record
from ...guard.standing.timeline import entries
from ...guard.study import Study
from ...guard.witnesses import witnesses
from ...report.wording.legend import known_at_locks
from ...report.wording.remarks import flawed_flags, verdict_counts
from ...spec.addenda.diff import shown
from ...spec.compiled.depends import code_for, step_functions
from ...spec.compiled.names import context_of
from ...spec.compiled.steps import sized_samples
from ...spec.errors import CannotVerify
from ...spec.layout import PAPER_FILES, REGISTERED, tag_name
from ...spec.release import own_version
from ...spec.results.result import Result
from ..checkout import Checkout, Observer, chosen_questions, open_study
from ..inputs import not_at_hand
from ..results.answers import Answers, registered_answers
from ..results.corrections import correction_of
from ..results.stored import parsed, require_not_newer, result_folders, stored_content, writing_of
from ..running.measuring import Compute
from .pages import INDEX_FILES, examine_index, examine_paper, examine_report
from .prose import examine_prose
from .recompute import result_mismatches, whole_mismatches
from .rerun import changed_picks, rerun_cells
from .verification import FETCH, RENEW, RERUN, Verification, concluded, not_checked, unexamined

SHOWN, CORRECTED = 5, 40  # mismatches and corrected figures per result


def verify(
    study: Study, rerun: Compute | None, remote: str | None, root: str | None, observer: Observer
) -> Verification:
    """With `rerun` the study's own code runs. `root` names a timestamp authority's certificate."""
    checkout = open_study(study, observer)
    findings = [finding for finding in judge_all(checkout.evidence) if finding.topic != "draft"]
    code, public = exit_code(findings), [finding.public() for finding in findings]
    report = unexamined(code, public, [])
    if not code:
        require_study(study, checkout.evidence)
        require_every_lock(checkout)
        examine_locks(checkout, remote, Path(root).read_bytes() if root else None, report)
        examine(checkout, rerun, report)
    return concluded(report)


def require_every_lock(checkout: Checkout) -> None:
    if not checkout.evidence.locks:
        raise CannotVerify("No tag prereg-v1 locks this plan. In a clone, run `git fetch --tags`.")
    if checkout.evidence.in_force != checkout.evidence.locks:
        name = checkout.evidence.locks[-1].name
        raise CannotVerify(
            f"This checkout is from before {name}. Switch to a branch that holds it."
        )


def examine(checkout: Checkout, rerun: Compute | None, report: Verification) -> None:
    answers = registered_answers(checkout, may_run_code=bool(rerun))
    # First, since the repeated cells stand in for measurements that are not in this checkout.
    found = rerun_cells(answers, rerun) if rerun else None
    answers, questions = answers.renewed(), chosen_questions(answers.registration.plan(), [])
    report["questions"] = [examined(answers, question, report) for question in questions]
    plan = answers.registration.plan()
    report["known_at_lock"] = known_at_locks(plan, tag_name(plan.version))
    report["record"] = [asdict(entry) for entry in entries(checkout.evidence.ledger)]
    examine_unregistered(answers, questions, report)
    report["problems"] += [*changed_picks(answers, answers), *unsealed(answers)]
    if not report["problems"]:  # it is made from the results
        examine_index(checkout, report)
    examine_paper(checkout, report)
    examine_prose(checkout, rerun, report)
    if found:
        report["repeated"], report["on_repetition"] = found.repeated, found.remarks
        report["problems"] += found.problems
        report["unchecked"] += found.unchecked
    else:
        report["unchecked"].append("No cell was repeated; --rerun does that.")


def examine_unregistered(answers: Answers, questions: list[str], report: Verification) -> None:
    """A pilot or a post-hoc arm cannot be made again, since its plan is not on record."""
    checkout = answers.checkout
    writings = filter(None, (writing_of(checkout, path) for path in PAPER_FILES + INDEX_FILES))
    is_quoted = any(writings)
    folders = {*result_folders(answers.registration.events)} - {*map(answers.folder, questions)}
    for folder in sorted(folders):
        what = f"{folder} is not registered: only its digests were compared."
        if is_quoted or (checkout.study.root / folder).exists():
            not_checked(report, what, "repeat the runs outside the plan, and compare them yourself")
        else:
            report["unchecked"].append(what)
    reviews = [e for e in of_type(answers.registration.events, Wrote) if e.standing == "blind"]
    for folder in sorted({event.folder for event in reviews}):
        report["unchecked"].append(f"{folder} is a blind review, and no result. Nothing cites it.")


def unsealed(answers: Answers) -> list[str]:
    """Sealed data that are here as they were pinned, and yet are not the sealed file."""
    checkout, locked = answers.checkout, answers.variant.pinned_plan
    sealed = [data.path or "" for data in locked.plan.data.values() if data.sha256]
    pins = {
        path: locked.pins[path] for path in sealed if not not_at_hand(checkout, locked.pins, [path])
    }
    broken = broken_seals(checkout.study.root, locked.plan, checkout.hasher.listed(pins))
    return [f"What is pinned as data.{name} is not the sealed file." for name, _ in broken]


def examine_locks(
    checkout: Checkout, remote: str | None, root: bytes | None, report: Verification
) -> None:
    registration = checkout.registration()
    for lock, seen in witnesses(checkout.archive, checkout.evidence, remote, root):
        holding = [witness.what for witness in seen if witness.holds]
        before = registration.plan(lock.version - 1).experiments if lock.version > 1 else {}
        added = [name for name in registration.plan(lock.version).experiments if name not in before]
        report["locks"].append(
            {"tag": lock.name, "id": lock.tag.id, "experiments": added, "witnesses": holding}
        )
        report["problems"] += [witness.what for witness in seen if witness.holds is False]
        report["unchecked"] += [witness.what for witness in seen if witness.holds is None]


def examined(answers: Answers, question: str, report: Verification) -> dict[str, Any]:
    answers.lacking.clear()
    origin, folder = answers.provenance(question), answers.folder(question)
    row = {"question": question, "tag": origin.tag, "standing": origin.standing, "verdicts": {}}
    row |= {"because": origin.because, "disclosures": origin.disclosures}
    require_not_newer(answers.registration.events, folder)
    if (content := stored_content(answers.checkout, answers.registration.events, folder)) is None:
        if folder not in result_folders(answers.registration.events):
            return row | {"state": "has no result"}
        what = f"{question} was answered, but {folder}/result.json was never committed."
        not_checked(report, what, RENEW)
        return row | {"state": "was not recomputed"}
    if changed := answers.changed_people(question):
        report["problems"] += [why for why in changed if why not in report["problems"]]
        return row | {"state": "does not recompute"}
    if absent := [*answers.unavailable(question), *sorted(answers.lacking)]:
        what = f"{question} was not recomputed: {absent[0]} is not in this checkout."
        not_checked(report, what, FETCH)
        stored = parsed(content, folder)
        if stored.private and stored.question == question:  # its pages need no rows
            examine_report(answers, stored, report)
        standing = stored_standing(answers, question, stored, report)
        return row | {"state": "was not recomputed"} | standing
    if differences := result_mismatches(answers, question, content):
        return row | {"state": explained(answers, question, differences, report)}
    result = parsed(content, folder)
    report["problems"] += unrepeated_interims(answers, result)
    row |= {"verdicts": verdict_counts(result), "missing": len(result.missing)}
    if flawed_flags(result):
        row["flaws"] = flawed_flags(result)
    if result.part_standings:
        row["part_standings"] = {name: own.standing for name, own in result.part_standings.items()}
    if not answers.may_run_code and (code := code_for(answers.variant.pinned_plan.plan, question)):
        what = f"{question}: what rests on {', '.join(code)} needs --rerun, which runs that code."
        not_checked(report, what, RERUN)
        if result.private or not step_functions(answers.variant.pinned_plan.plan, question):
            examine_report(answers, result, report)
        return row | {"state": "recomputes in part"}
    if result.release != own_version() and whole_mismatches(answers, question, result):
        what = f"{question} has the same figures, but prereg {result.release} worded its result."
        not_checked(report, what, RENEW)
    else:
        examine_report(answers, result, report)
    return row | {"state": "recomputes"}


def unrepeated_interims(answers: Answers, result: Result) -> list[str]:
    """Hold the interims on record against those of a result that has just been recomputed."""
    plan = answers.registration.plan()
    samples = sized_samples(plan, context_of(plan, result.question).question.sample)
    if not samples or result.standing != REGISTERED:  # then its reasons say what has changed
        return []
    recorded = {n for name in samples for n in interims_on_record(answers.registration, name)}
    repeated = {each.n for each in result.interims if not each.stopped}
    if recorded == repeated:
        return []
    return [
        f"Of {result.question}, the interim analyses that went on are {sorted(recorded)} on "
        f"record, and {sorted(repeated)} when repeated."
    ]


def stored_standing(
    answers: Answers, question: str, stored: Result, report: Verification
) -> dict[str, str]:
    """The ledger gives the standing without the data, unless measurements must be compared."""
    standing, path = (
        answers.provenance(question).standing,
        f"{answers.folder(question)}/result.json",
    )
    if answers.lacking:
        return {"standing": stored.standing}
    if stored.standing != standing:
        kind = "problems" if stored.release == own_version() else "corrections"
        report[kind].append(f"{path} says {stored.standing}, and the ledger gives {standing}.")
    return {}


def explained(answers: Answers, question: str, differences: list[str], report: Verification) -> str:
    """The state of a result that comes out otherwise now."""
    path = f"{answers.folder(question)}/result.json"
    if fix := correction_of(answers, question):
        lines = [
            f"{name}: {shown(old)} under prereg {fix.earlier_release}, {shown(new)} under "
            f"{fix.release}"
            for name, old, new in fix.figures
        ]
        more = [f"and {len(lines) - CORRECTED:,} more"] if len(lines) > CORRECTED else []
        advice = "`prereg report` puts the correction on record."
        report["corrections"].append(
            "\n".join(
                [
                    f"{path} is intact, but this release gets other figures:",
                    *lines[:CORRECTED],
                    *more,
                    advice,
                ]
            )
        )
        return "needs a correction"
    advice = f"If the plan or the ledger has moved on since, `prereg run {question}` renews it."
    report["problems"].append(
        "\n".join([f"{path} does not recompute:", *differences[:SHOWN], advice])
    )
    return "does not recompute"
