"""The files that a manuscript reads: writing them, and making them again to compare."""

from dataclasses import replace
from posixpath import dirname
from typing import NamedTuple

from ....guard.files import content_digest
from ....guard.ledger.events import Attempt, Digests, Withdrew, Wrote, of_type
from ....guard.ledger.reading import last_written
from ....guard.recording import Recorder
from ....guard.standing.registration import Registration
from ....report.paper.deviations import DeviationRow, deviations_markdown, deviations_tex
from ....report.paper.keys import slug, study_keys
from ....report.paper.numbers import numbers_tex, numbers_yaml
from ....spec.digest import digest_of
from ....spec.errors import Refused
from ....spec.layout import PAPER, PAPER_FILES, RESULTS
from ....spec.results.result import Result
from ...checkout import Checkout
from ..answers import Answers, registered_answers
from ..stored import parsed, result_folders, writing_of
from .citing import is_citable, latest_results
from .departures import deviation_rows, withdrawn_plan_row

NUMBERS, TABLES = PAPER_FILES[:2], PAPER_FILES[2:]


class Paper(NamedTuple):
    results: list[Result]
    sources: Digests  # of those results
    outdated: Digests  # of the results that have no keys
    rows: list[DeviationRow]

    @property
    def outdated_questions(self) -> list[str]:
        folders = (dirname(path).rpartition("/") for path in self.outdated)
        return sorted(name for above, _, name in folders if above == RESULTS)

    def files(self) -> dict[str, bytes]:
        keys, outdated = study_keys(self.results), [*map(slug, self.outdated_questions)]
        contents = numbers_tex(keys, outdated), numbers_yaml(keys, outdated)
        contents += deviations_markdown(self.rows), deviations_tex(self.rows)
        return dict(zip(PAPER_FILES, contents, strict=True))


def write_paper(checkout: Checkout, registration: Registration, recorder: Recorder) -> Paper:
    """From the stored results, which are public already."""
    paper = present_paper(checkout, registration)
    # `check` reads in the ledger what came before them, so the same files are logged anew.
    departures = [e.id for s in checkout.evidence.ledger.segments.values() for e in s.departures()]
    basis = [paper.sources, paper.outdated, sorted(departures), recorder.writer.opening.tag_id]
    basis.append(len(of_type(checkout.evidence.ledger.events(), Attempt)))
    recorder.write(
        PAPER, paper.files(), digest_of(basis), sources=paper.sources, outdated=paper.outdated
    )
    return paper


def present_paper(checkout: Checkout, registration: Registration) -> Paper:
    if not registration.locks:  # the first was withdrawn, and no result stands
        events = registration.events
        last = (e for folder in result_folders(events) for e in last_written(events, folder))
        outdated = {p: d for e in last for p, d in e.files.items() if p.endswith("/result.json")}
        return Paper([], {}, outdated, [*map(withdrawn_plan_row, of_type(events, Withdrew))])
    answers, results, sources, outdated = registered_answers(checkout, registration), [], {}, {}
    for each in latest_results(answers):
        is_cited = is_citable(answers, each)
        (sources if is_cited else outdated)[each.path] = each.event.files[each.path]
        results += [each.result] if is_cited else []
    return Paper(results, sources, outdated, deviation_rows(answers, results))


def require_current_paper(checkout: Checkout) -> None:
    """Stricter than `check`: the table must also have the verdicts that have come since."""
    faults = [finding.what for finding in checkout.findings if finding.subject in PAPER_FILES]
    for path in TABLES:
        if not faults and (event := writing_of(checkout, path)) and is_behind(checkout, event):
            faults.append(f"{path} lacks verdicts that have come since it was written.")
    if faults:
        raise Refused(f"Refusing to archive. {faults[0]} Run `prereg report`, and commit.")


def is_behind(checkout: Checkout, event: Wrote) -> bool:
    if not checkout.evidence.ledger.since(event):
        return False
    then, now = answers_at(checkout, event), registered_answers(checkout)
    old, new = ([row.after for row in deviation_rows(each, [])] for each in (then, now))
    return old != new


def answers_at(checkout: Checkout, event: Wrote) -> Answers:
    """With the events that its command knew of."""
    ledger = checkout.evidence.ledger
    events = list(ledger.events(ledger.segments.keys() - ledger.since(event)))
    return registered_answers(checkout, replace(checkout.registration(), events=events))


def rebuilt_files(checkout: Checkout, event: Wrote) -> dict[str, bytes]:
    """From what was on record then. Those are left out for which this checkout lacks something."""
    found = checkout.archive.find(event.sources)
    written = checkout.evidence.ledger.of_type(Wrote)
    recorded = {item for each in written for item in each.files.items()}
    if found.keys() != event.sources.keys() or not recorded.issuperset(event.sources.items()):
        return {}
    results = [parsed(found[each], dirname(each)) for each in sorted(found, key=dirname)]
    answers = answers_at(checkout, event)
    files = Paper(results, event.sources, event.outdated, deviation_rows(answers, results)).files()
    is_same = all(content_digest(files[path]) == event.files.get(path) for path in TABLES)
    return files if is_same or not answers.lacking else {path: files[path] for path in NUMBERS}
