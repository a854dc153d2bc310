"""Making the reports, the index and the manuscript's files again, to compare them.

They are made from the stored results, which `recompute` holds against the data. So the last digits
of another machine change nothing here, and text must be the same to the byte.
"""

import re
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from posixpath import dirname

from ...guard.check.snapshots import POINTER
from ...guard.files import with_lf
from ...guard.ledger.events import Event, Wrote
from ...guard.ledger.publish import is_result
from ...guard.ledger.reading import Ledger, last_written
from ...guard.standing.timeline import ON_ANOTHER_BRANCH, entries, milestones
from ...report.pages.index import NOT_RUN, index_files
from ...spec.compiled.depends import experiments_for, step_functions
from ...spec.layout import PAPER_FILES, RESULTS
from ...spec.release import own_version
from ...spec.results.result import Result
from ..checkout import Checkout
from ..results.answers import Answers
from ..results.paper.files import rebuilt_files
from ..results.stored import parsed, record_at, result_folders, writing_of
from .pictures import is_same_picture
from .verification import FETCH, RENEW, Verification, not_checked

INDEX_FILES = (f"{RESULTS}/index.html", f"{RESULTS}/index.md")
BASE64 = r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
EMBEDDED = re.compile(rf'(?<=src="data:image/svg\+xml;base64,){BASE64}(?=")'.encode())
STANDING_OR_VERDICT = re.compile(rb"^\\prereg@set\{(\S+\.(?:verdict|standing))\}.*(\{.*\})$", re.M)


def text_of(checkout: Checkout, path: str, report: Verification) -> bytes | None:
    """Read a file that a reader of this checkout would see, with LF line ends."""
    digest = checkout.hasher.digest(path) if is_result(path) else None
    if digest == POINTER:
        not_checked(report, f"{path} is only a pointer of Git LFS.", "run `git lfs pull`")
    if digest in (None, POINTER):
        return None
    return with_lf((checkout.study.root / path).read_bytes())


def report_difference(path: str, event: Wrote, report: Verification) -> None:
    """Another release may have worded it otherwise. Saying so excuses a file, and no more."""
    if event.release == own_version():
        report["problems"].append(
            f"{path} is not what the record gives. Delete it, and `prereg report` writes it again."
        )
        return
    what = f"prereg {event.release} wrote files in {dirname(path)} that this release words anew."
    if what not in report["unchecked"]:
        not_checked(report, what, RENEW)


def examine_report(answers: Answers, result: Result, report: Verification) -> None:
    """Compare every file beside a result. Unless that is private, the plots need its rows."""
    checkout, folder = answers.checkout, answers.folder(result.question)
    written = [event for event in checkout.evidence.ledger.of_type(Wrote) if event.folder == folder]
    source = f"{folder}/result.json"
    event = writing_of(checkout, source) or written[-1]
    made = {event: report_files(answers, result, event)}
    for path in sorted({*made[event], *(path for each in written for path in each.files)}):
        stored = None if path == source else text_of(checkout, path, report)
        if stored is None:
            continue
        # The same result gets another timeline after a later lock.
        own = writing_of(checkout, path) or event
        if own not in made:
            made[own] = report_files(answers, result, own)
        if not made[own]:
            not_checked(report, f"{path} was written under a plan that is not in force.", RENEW)
        elif path in made[own] or writing_of(checkout, path):
            compare_file(path, stored, made[own], own, report)


def report_files(answers: Answers, result: Result, event: Wrote) -> dict[str, bytes]:
    from ...report.pages.files import question_files

    then, question = record_at(answers.checkout, event), result.question
    planned = then.plan().questions.get(question) if then.locks else None
    if not planned or result.parts.keys() - planned.parts.keys():
        return {}
    plan, table = then.pinned_plan().plan, []
    if step_functions(plan, question) and not (result.private or result.corrections):
        answers.analysis(question, table.append)  # a plot does not run them itself
    timeline = milestones(then, experiments_for(plan, question))
    files = question_files(result, plan, answers.rows, timeline, *table)
    return {f"{event.folder}/{name}": with_lf(content) for name, content in files.items()}


def compare_file(
    path: str, stored: bytes, made: Mapping[str, bytes], event: Wrote, report: Verification
) -> None:
    fresh = made.get(path)
    if stored == fresh:
        return
    is_plot = path.endswith(".svg")
    if fresh is None or not (is_plot or EMBEDDED.sub(b"*", stored) == EMBEDDED.sub(b"*", fresh)):
        report_difference(path, event, report)
        return
    pairs = zip_longest(pictures_in(path, stored), pictures_in(path, fresh), fillvalue=b"")
    if not all(is_same_picture(old, new) for old, new in pairs):
        what = f"{path} has a plot that comes out otherwise here, as under another Matplotlib."
        not_checked(report, what, "verify with the authors' version of Matplotlib")


def pictures_in(path: str, content: bytes) -> list[bytes]:
    if path.endswith(".svg"):
        return [content]
    return [with_lf(b64decode(each)) for each in EMBEDDED.findall(content)]


def written_here(
    checkout: Checkout, paths: tuple[str, ...], report: Verification
) -> Iterator[tuple[str, bytes, Wrote]]:
    for path in paths:
        stored, event = text_of(checkout, path, report), writing_of(checkout, path)
        if stored is not None and event:
            yield path, stored, event
        elif stored is not None:
            not_checked(report, f"prereg did not write {path}.", f"move {path} away")


def examine_index(checkout: Checkout, report: Verification) -> None:
    for path, stored, event in written_here(checkout, INDEX_FILES, report):
        then = record_at(checkout, event)
        results = results_still_here(checkout, then.events)
        if results is None or not then.locks:
            not_checked(report, f"{path} shows results that are replaced or not here.", RENEW)
            continue
        plan = then.pinned_plan().plan
        timeline = milestones(then, plan.experiments)
        pages = index_files(plan, results, timeline, [*entries(ledger_before(checkout, event))])
        fresh = pages[path.removeprefix(f"{RESULTS}/")]
        if had_another_view(stored, fresh):
            not_checked(report, f"{path} was written in a clone that had other files.", RENEW)
        elif stored != fresh:
            report_difference(path, event, report)


def results_still_here(checkout: Checkout, events: Sequence[Event]) -> list[Result] | None:
    """Give the results that were the latest after these events, if the checkout has them all."""
    results = []
    for folder in result_folders(events):
        path = f"{folder}/result.json"
        latest = [event.files.get(path, "") for event in last_written(events, folder)]
        if not is_result(path) or checkout.hasher.digest(path) not in latest:
            return None
        results.append(parsed((checkout.study.root / path).read_bytes(), folder))
    return results


def ledger_before(checkout: Checkout, event: Wrote) -> Ledger:
    ledger = checkout.evidence.ledger
    later = ledger.since(event)
    known = {
        name: segment
        for name, segment in ledger.segments.items()
        if name not in later and event not in segment.events
    }
    return replace(ledger, segments=known, apart=[])


def had_another_view(stored: bytes, fresh: bytes) -> bool:
    """Tell whether its clone had unmerged branches, or lacked the data of a question."""
    marks = ON_ANOTHER_BRANCH.encode(), NOT_RUN.encode()
    return any(stored.count(mark) > fresh.count(mark) for mark in marks)


def examine_paper(checkout: Checkout, report: Verification) -> None:
    """`check` trusts the ledger's digests; here the files are made from the record again."""
    made: dict[Wrote, dict[str, bytes]] = {}
    for path, stored, event in written_here(checkout, PAPER_FILES, report):
        if event not in made:
            made[event] = rebuilt_files(checkout, event)
        fresh = made[event].get(path)
        if fresh is None:
            what = f"{path} cannot be made again here: only its digest was compared."
            not_checked(report, what, FETCH)
        elif contradicted := contradicted_keys(stored, fresh):
            report["problems"].append(f"{path} is not what its results give, at {contradicted[0]}.")
        elif stored != fresh:
            report_difference(path, event, report)


def contradicted_keys(stored: bytes, fresh: bytes) -> list[str]:
    """Name the verdicts and standings that differ. No release words those otherwise."""
    old, new = (dict(STANDING_OR_VERDICT.findall(each)) for each in (stored, fresh))
    return [key.decode() for key in new if old.get(key, new[key]) != new[key]]
