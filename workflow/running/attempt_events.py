"""What becomes public of an attempt. Logs, and rows made from private data, do not."""

from collections.abc import Collection
from typing import Any

from ...engine.data.measurements import encode, file_stem
from ...engine.execution.work import Outcome
from ...guard.files import content_digest
from ...guard.ledger.events import Attempt, Completed, Failed, Interrupted, Started
from ...guard.ledger.publish import Archive
from ...guard.ledger.withheld import withhold
from ...guard.recording import Recorder
from ...guard.standing.cells.attempts import CellRecord
from ...guard.standing.held_out import reads_held_out
from ...spec.compiled.people import has_personal_cells
from ...spec.layout import in_private, results_folder
from ...spec.plan.plan import Plan
from ...spec.plan.stages import data_behind
from ...spec.reasons import stated

REASON = "\nprereg: "  # before the last line of a log, which gives the whole reason of a failure
WITHHELD = "`prereg logs` shows the rest, and is a look"


def event_of(
    recorder: Recorder,
    plan: Plan,
    private: Collection[str],
    arm: str,
    record: CellRecord,
    outcome: Outcome,
    *,
    blind: bool = False,
) -> Attempt:
    cell, measured = record.cell, outcome.measured
    started = Started(
        arm=arm,
        experiment=cell.experiment,
        factors=cell.factors,
        definition=record.definition,
        data=record.data,
        needs={name: {**each.taken()} for name, each in record.needs.given.items()},
    )
    if outcome.state == "started":
        return started
    folder, files = results_folder(arm, cell.experiment), {}
    reason = outcome.reason or stated("failed", outcome.state)
    public, whole = reason.public(private_data=True), reason.in_full()
    if outcome.state == "interrupted":  # it is no look, so it leaves nothing to look at
        return Interrupted(**vars(started), reason=public)
    log = (measured.log if measured else outcome.log) or ""
    if public != whole:
        log += f"{REASON}{' '.join(whole.split())}\n"
    withheld = ""
    if log and measured is None and (blind or reads_held_out(plan, record)):
        withheld = withhold(recorder.study, log.encode(errors="replace"))
    elif log:
        content = log.encode(errors="replace")
        files[in_private(f"{folder}/logs/{file_stem(cell, content_digest(content))}.log")] = content
    given: dict[str, Any] = vars(started) | {"files": recorder.keep(files)}
    given |= {"code": record.code}
    given |= {"seconds": round(outcome.seconds, 3), "peak_memory": outcome.peak_memory}
    if measured is None:
        return Failed(**given, reason=public, cause=reason.code, withheld_log=withheld)
    content = encode(cell, measured)
    path = f"{folder}/{file_stem(cell, content_digest(content))}.json"
    spec = plan.experiments[cell.experiment]
    if spec.rows_vary and any(name in private for name in data_behind(plan, cell)):
        is_summary = not spec.row_labels() and all(
            len(rows) == 1 for rows in measured.rows.values()
        )
        is_personal = has_personal_cells(plan, cell.experiment, set(private))
        path = path if is_summary and not is_personal else in_private(path)
    given["files"] |= recorder.keep({path: content})
    return Completed(
        **given,
        measurement=path,
        constants={name: plan.constants[name] for name in measured.constants},
        reads_all=measured.reads_all,
        flags=dict(measured.flags),
        libraries=dict(measured.libraries or {}),
        artifacts=dict(measured.artifacts),
        halt=measured.halt,
    )


def whole_reason(archive: Archive, attempt: Failed) -> str:
    """With what the record leaves out, where its log is at hand."""
    if attempt.withheld_log:
        return f"{attempt.reason} ({WITHHELD})"
    for path, content in archive.find(attempt.files).items():
        _, found, reason = content.decode(errors="replace").rpartition(REASON)
        return f"{reason.strip() if found else attempt.reason} (log: {path})"
    return attempt.reason
