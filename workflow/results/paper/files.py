"""The files that a manuscript reads. `report` writes them, and `run` keeps them current."""

from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple

from ....guard.files import content_digest
from ....guard.ledger.events import Wrote
from ....guard.ledger.recording import Recorder, last_written
from ....guard.standing.registration import Registration
from ....report.paper.deviations import deviations_markdown, deviations_tex
from ....report.paper.keys import study_keys
from ....report.paper.numbers import numbers_tex, numbers_yaml
from ....spec.digest import digest_of
from ....spec.layout import PAPER, PAPER_FILES, REGISTERED, arm_name
from ....spec.release import own_version
from ....spec.results.result import Result
from ...checkout import Checkout
from ..answers import Answers, registered_answers
from ..stored import parsed, result_folders
from .departures import deviation_rows
from .moments import defined_in


class Cited(NamedTuple):
    path: str
    digest: str
    result: Result


def write_paper(answers: Answers, recorder: Recorder) -> list[Result]:
    """From the stored results, which are public already. `answers` are the registered arm's."""
    cited = [each for each in latest_results(answers) if is_citable(answers, each.result)]
    results = [each.result for each in cited]
    keys, rows = study_keys(results), deviation_rows(answers, results)
    contents = (
        numbers_tex(keys),
        numbers_yaml(keys),
        deviations_markdown(rows),
        deviations_tex(rows),
    )
    sources = {each.path: each.digest for each in cited}
    files = dict(zip(PAPER_FILES, contents, strict=True))
    recorder.write(PAPER, files, digest_of(sources), sources=sources)
    return results


def renew_paper(checkout: Checkout, registration: Registration, recorder: Recorder) -> None:
    """Only where a result in them has changed, so that clones which add results still merge."""
    events = recorder.events
    cited = {item for event in last_written(events, PAPER) for item in event.sources.items()}
    latest = {
        i for f in result_folders(events) for e in last_written(events, f) for i in e.files.items()
    }
    is_here = any((checkout.study.root / path).exists() for path in PAPER_FILES)
    if cited - latest and is_here and registration.locks:
        write_paper(registered_answers(checkout, registration), recorder)
        checkout.observer.notice(f"Renewed {', '.join(PAPER_FILES)}.")


def wrong_numbers(checkout: Checkout) -> Iterator[str]:
    """`check` trusts the ledger's digests; here the files are made from their results again."""
    for path, write in zip(PAPER_FILES, (numbers_tex, numbers_yaml), strict=False):
        digest, written = checkout.hasher.digest(path), checkout.evidence.ledger.of_type(Wrote)
        for event in [each for each in written if digest and each.files.get(path) == digest][-1:]:
            found = checkout.archive.find(event.sources)
            if event.release == own_version() and found.keys() == event.sources.keys():
                results = [parsed(found[each], dirname(each)) for each in found]
                if content_digest(write(study_keys(results))) != digest:
                    yield f"{path} is not what the results give. `prereg report` writes it again."


def latest_results(answers: Answers) -> Iterator[Cited]:
    checkout, events = answers.checkout, answers.registration.events
    for folder in result_folders(events):
        path = f"{folder}/result.json"
        digests = [event.files[path] for event in last_written(events, folder)]
        # After a merge there is one for each clone, and the checkout says which was kept.
        digest = kept if (kept := checkout.hasher.digest(path)) in digests else digests[-1]
        for content in checkout.archive.find({path: digest}).values():
            yield Cited(path, digest, parsed(content, folder))


def is_citable(answers: Answers, result: Result) -> bool:
    """Not once the record has moved on, nor if it was written before its data were private."""
    plan = answers.variant.pinned_plan.plan
    is_planned = result.question in defined_in(plan)
    is_private = (
        answers.is_private(result.question) if is_planned else answers.checkout.private(plan)
    )
    if is_private and not result.private:
        return False
    if arm_name(result.standing, result.label) != REGISTERED:
        return True
    if not is_planned:
        return False
    now = answers.provenance(result.question)
    return now.tag == result.tag and (now.standing == result.standing or bool(answers.lacking))
