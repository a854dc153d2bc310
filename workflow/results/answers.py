"""The cells on record, their rows, and a question's analysis of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

from ...engine.data.measurements import columns_in, decode
from ...engine.kinds import kind_of
from ...guard.ledger.events import Completed
from ...guard.locks.pins import inputs_of, paths_of, pin_digest
from ...guard.locks.privacy import is_untracked, is_withheld, private_entries
from ...guard.standing.cells.attempts import Attempts, CellRecord
from ...guard.standing.cells.needs import Handover
from ...guard.standing.history import StudyHistory
from ...guard.standing.matching import Columns
from ...guard.standing.provenance import Provenance, provenance
from ...guard.standing.registration import PinnedPlan, Registration
from ...guard.standing.stages import earlier_outcomes
from ...spec.compiled.depends import code_for, experiments_for
from ...spec.compiled.names import context_of
from ...spec.compiled.wanted import WantedColumns
from ...spec.errors import BadInput
from ...spec.layout import PRIVATE, REGISTERED, results_folder
from ...spec.reasons import Private, Reason
from ...spec.results.analysis import NOT_COMPUTED, Analysis
from ...spec.results.reasons import reason_keys
from ...spec.results.result import CellNote
from ..checkout import Checkout
from ..collection import LaterArrivals, later_arrivals
from ..inputs import files_of, not_at_hand, setup_for
from ..late_data import answered_questions, examine, with_way_out
from .own_answers import OwnAnswers, QuestionMemory
from .stored import parsed, stored_content

if TYPE_CHECKING:  # polars is slow to import, and `status` does without
    from ...engine.analysis.answer import Keep
    from ...engine.analysis.own_statistics import OwnCode
    from ...engine.analysis.stages import Gate
    from ...engine.data.rows import Rows
    from ...engine.kinds.table import Reader

KEPT_TABLES = 8  # the report reads again what the analysis has just read
KEPT_FILES = 2  # questions mostly share their table


@dataclass(frozen=True)
class Variant:
    """What is run: the plan in force, or a pilot or post-hoc variant with its own provenance."""

    name: str
    pinned_plan: PinnedPlan
    provenance: Provenance | None = None
    earlier: int = 0  # off the plan: how many events came before this run


@dataclass
class Answers:
    """A view of the ledger as it is now; renew it after more cells have run."""

    checkout: Checkout
    registration: Registration
    variant: Variant
    may_run_code: bool = True
    is_view: bool = False  # it shows other attempts than those that count
    reviewed: set[str] = field(default_factory=set)  # questions that passed the checks of `lock`
    lacking: set[str] = field(default_factory=set)  # measurements that a standing needed in vain
    repeated: dict[str, bytes] = field(default_factory=dict)  # absent measurements, by digest
    own_answers: OwnAnswers = field(default_factory=OwnAnswers)
    _provenance: dict[str, Provenance] = field(default_factory=dict)
    _cells: dict[str, list[CellRecord]] = field(default_factory=dict)
    _measured: dict[str, dict] = field(default_factory=dict)

    @cached_property
    def attempts(self) -> Attempts:
        return self.registration.attempts(self.variant.name, self.variant.earlier)

    @cached_property
    def history(self) -> StudyHistory:
        return StudyHistory(self.registration, self.columns)

    @cached_property
    def later(self) -> LaterArrivals:
        if self.variant.name != REGISTERED:
            return LaterArrivals({}, {}, {})
        return later_arrivals(self.checkout, self.registration)

    def changed_people(self, question: str) -> list[str]:
        """Word each change in its collected data that is more than later arrivals."""
        paths = inputs_of(self.variant.pinned_plan.plan, question)
        return [why for path, why in self.later.changed.items() if path in paths]

    def grown(self, question: str) -> list[str]:
        """List the tables that have grown since their pin, and give it the same rows as then."""
        if not self.later.pins:  # as in a pilot, which may have no lock
            return []
        pinned_plan, pins = self.variant.pinned_plan, self.registration.pinned_plan().pins
        paths = [path for path in self.later.pins if pinned_plan.pins.get(path) == pins[path]]
        paths = [path for path in paths if path in inputs_of(pinned_plan.plan, question)]
        return [path for path in paths if self.later.serve(pinned_plan.plan, question, path)]

    def renewed(self) -> Answers:
        return replace(self, _cells={}, _measured={}, _provenance={})

    def contents(self, attempts: Sequence[Completed]) -> dict[str, bytes]:
        """Those of their measurements that are at hand, by path."""
        files = {a.measurement: a.files[a.measurement] for a in attempts}
        again = {path: self.repeated[files[path]] for path in files if files[path] in self.repeated}
        return self.checkout.archive.find(files) | again

    def columns(self, attempts: Sequence[Completed]) -> dict[str, Columns]:
        found = {path: columns_in(text) for path, text in self.contents(attempts).items()}
        self.lacking.update({a.measurement for a in attempts} - found.keys())
        return {a.id: found[a.measurement] for a in attempts if a.measurement in found}

    def require_reviewed(self, question: str) -> None:
        """A plan or data that have not been through `lock` get its checks now."""
        locked, pinned_plan = self.registration.locks, self.variant.pinned_plan
        at_lock = {path: pin for lock in locked for path, pin in lock.pins.items()}
        data = {
            path
            for path in inputs_of(pinned_plan.plan, question)
            if locked and locked[-1].paths.get(path) == "data"
        }
        is_locked = self.variant.name == REGISTERED and all(lock.record_blob for lock in locked)
        if question in self.reviewed or (
            is_locked and all(pinned_plan.pins.get(p) == at_lock.get(p) for p in data)
        ):
            return
        inputs = inputs_of(pinned_plan.plan, question)
        if not not_at_hand(self.checkout, pinned_plan.pins, inputs):
            with setup_for(self.checkout, pinned_plan, self.registration.dialects()) as setup:
                answered = answered_questions(self.registration) if is_locked else []
                for error in examine(setup, [question], answered).faults.values():
                    raise with_way_out(setup, question, error) if is_locked else error
        self.reviewed.add(question)

    def cells_of(self, experiment: str) -> list[CellRecord]:
        if experiment not in self._cells:
            # A shrink step binds the registered arm alone.
            events = self.registration.events if self.variant.name == REGISTERED else []
            self._cells[experiment] = self.variant.pinned_plan.cells(
                events, self.attempts, experiment
            )
        return self._cells[experiment]

    def cells(self, question: str) -> list[CellRecord]:
        names = experiments_for(self.variant.pinned_plan.plan, question)
        return [record for name in names for record in self.cells_of(name)]

    @cached_property
    def handovers_of(self) -> Callable[[str], list[Handover]]:
        pinned_plan = self.variant.pinned_plan
        return cache(lambda name: pinned_plan.handovers(name, self.cells_of, self.attempts))

    @cached_property
    def gates(self) -> Callable[[str], list[Gate]]:
        return cache(self.read_gates)

    def read_gates(self, label: str) -> list[Gate]:
        from ...engine.analysis.stages import Gate, gates_of

        if self.unavailable(label.partition(".")[0]):
            return [Gate({}, is_shut=False, is_open=False)]
        code = self.own_code(label.partition(".")[0])
        return gates_of(self.variant.pinned_plan.plan, label, self.rows, code)

    def provenance(self, question: str) -> Provenance:
        if question not in self._provenance:
            self._provenance[question] = self.variant.provenance or provenance(
                self.history, question, self.cells(question)
            )
        return self._provenance[question]

    def is_private(self, question: str) -> bool:
        """Whether it reads rows of private data, or rows that were made from them one by one."""
        plan = self.variant.pinned_plan.plan
        private = self.checkout.private(plan)
        return any(self.has_rows_of(name, private) for name in experiments_for(plan, question))

    def has_rows_of(self, experiment: str, private: set[str]) -> bool:
        spec = self.variant.pinned_plan.plan.experiments[experiment]
        if (spec.rows_are_data or spec.row_labels()) and private.intersection(spec.data_names()):
            return True
        complete = (r for r in self.cells_of(experiment) if r.state == "complete")
        return any(r.attempt.measurement.startswith(f"{PRIVATE}/") for r in complete)

    def is_uncommitted(self, question: str) -> bool:
        """Whether git lacks a table that it reads, which the plan does not call public."""
        plan = self.variant.pinned_plan.plan
        specs = [plan.experiments[name] for name in experiments_for(plan, question)]
        names = {name for spec in specs if spec.rows_are_data for name in spec.data_names()}
        return any(is_untracked(self.checkout.study, plan.data[name]) for name in names)

    def may_be_private(self, experiment: str) -> bool:
        """Also data that once were: a result of that time must come out the same again."""
        plan = self.variant.pinned_plan.plan
        at_locks = {path for lock in self.registration.locks for path in lock.private}
        private = self.checkout.private(plan) | private_entries(plan, at_locks)
        return self.has_rows_of(experiment, private or set(plan.data))

    def folder(self, question: str) -> str:
        return results_folder(self.variant.name, question)

    def tables(self, question: str) -> list[str]:
        """The paths that the analysis itself reads, since a table is not copied into results/."""
        plan = self.variant.pinned_plan.plan
        names = [n for n in experiments_for(plan, question) if plan.experiments[n].rows_are_data]
        measured = [
            name for name in names if any(r.state == "complete" for r in self.cells_of(name))
        ]
        return [path for name in measured for path in paths_of(plan, name)]

    def unavailable(self, question: str) -> list[str]:
        """What the analysis needs and this checkout lacks."""
        pinned_plan = self.variant.pinned_plan
        paths = not_at_hand(
            self.checkout,
            pinned_plan.pins,
            [*self.tables(question), *code_for(pinned_plan.plan, question)],
        )
        if self.later.pins:
            paths += [path for path in self.tables(question) if path in self.later.pins]
            paths = [path for path in paths if path not in self.grown(question)]
        names = experiments_for(pinned_plan.plan, question)
        complete = [r.attempt.measurement for r in self.cells(question) if r.state == "complete"]
        found = {path for name in names for path in self.measurements(name)}
        paths += [path for path in complete if path not in found]
        return paths + [
            path for then in self.before_changes(question) for path in then.unavailable(question)
        ]

    def before_changes(self, question: str) -> list[Answers]:
        """With the stale attempts of later stages in place of the present ones."""
        if self.variant.name != REGISTERED or self.is_view:
            return []
        return [
            replace(self, _cells=self._cells | cells, _measured={}, is_view=True)
            for cells in earlier_outcomes(self.cells(question))
        ]

    def measurements(self, experiment: str) -> dict[str, dict[str, list[dict]]]:
        """Each file's rows by level. Only a file with the recorded digest is read."""
        if experiment not in self._measured:
            attempts = [r.attempt for r in self.cells_of(experiment) if r.state == "complete"]
            found = self.contents(attempts)
            self._measured[experiment] = {path: decode(text) for path, text in found.items()}
        return self._measured[experiment]

    @cached_property
    def measured_rows(self) -> Callable[[str, str], Rows]:
        return lru_cache(KEPT_TABLES)(self.tidied)

    @cached_property
    def readers(self) -> Callable[[str], Reader]:
        return lru_cache(KEPT_FILES)(self.open_reader)

    def open_reader(self, experiment: str) -> Reader:
        """A table needs no scratch folder, so its reader outlives that."""
        pinned_plan = self.variant.pinned_plan
        if self.later.pins:
            pinned_plan = pinned_plan.with_pins(self.later.pins)
            pinned_plan = replace(pinned_plan, any_size=list(pinned_plan.plan.data))
        with setup_for(self.checkout, pinned_plan, self.registration.dialects()) as setup:
            return kind_of(pinned_plan.plan.experiments[experiment]).Reader(setup, experiment)

    def rows(self, experiment: str, level: str, wanted: WantedColumns) -> Rows:
        pinned_plan, records = self.variant.pinned_plan, self.cells_of(experiment)
        spec = pinned_plan.plan.experiments[experiment]
        if spec.rows_are_data and records[0].state == "complete":
            rows = self.readers(experiment).read(wanted)
        else:
            rows = self.measured_rows(experiment, level)
        return replace(rows, may_be_private=self.may_be_private(experiment))

    def tidied(self, experiment: str, level: str) -> Rows:
        from ...engine.data.rows import Rows, tidy

        records = self.cells_of(experiment)
        stored = self.measurements(experiment)
        complete = [record for record in records if record.state == "complete"]
        rows = ((r.cell.factors, stored[r.attempt.measurement].get(level, [])) for r in complete)
        return Rows(tidy(rows), missing_cells(records))

    def own_paths(self, question: str) -> list[str]:
        """List what its own functions can read besides their files: `locks`, and its data."""
        plan = self.variant.pinned_plan.plan
        if not code_for(plan, question):
            return []
        data = [path for name in self.data_names(question) for path in plan.data[name].paths()]
        return sorted({*plan.locks, *data} & self.variant.pinned_plan.pins.keys())

    def data_names(self, question: str) -> set[str]:
        plan = self.variant.pinned_plan.plan
        specs = [plan.experiments[name] for name in experiments_for(plan, question)]
        return {name for spec in specs for name in spec.data_names()}

    def keeps_answers_private(self, question: str) -> bool:
        """Tell whether its functions can read anything that is private, or that git lacks."""
        plan = self.variant.pinned_plan.plan
        if self.is_private(question) or self.checkout.private(plan) & self.data_names(question):
            return True
        public = {path for d in plan.data.values() if d.private is False for path in d.paths()}
        paths = set(self.own_paths(question)) - public
        return any(is_withheld(self.checkout.study, path, was=True) for path in paths)

    def own_code(self, question: str) -> OwnCode:
        from ...engine.analysis.own_statistics import OwnCode

        checkout, pinned_plan = self.checkout, self.variant.pinned_plan
        if not (self.may_run_code and code_for(pinned_plan.plan, question)):
            return OwnCode(None)
        pins, paths = pinned_plan.pins, self.own_paths(question)
        absent = not_at_hand(checkout, pins, paths)
        files = files_of(checkout, {path: pins[path] for path in paths if path not in absent})
        self.own_answers.read(checkout.archive, self.registration.events)
        digests = {path: pin_digest(pin) for path, pin in pins.items()}
        memory = QuestionMemory(
            self.own_answers, digests, paths, self.keeps_answers_private(question)
        )
        return OwnCode(checkout.study.root, files, memory)

    def analysis(self, question: str, keep: Keep = lambda _: None) -> Analysis:
        from ...engine.analysis.answer import analyse
        from ...report.paper.notation import with_notation

        plan = self.variant.pinned_plan.plan
        analysis = analyse(plan, question, self.rows, self.own_code(question), keep)
        if self.later.pins and self.grown(question):
            folder = self.folder(question)
            if content := stored_content(self.checkout, self.registration.events, folder):
                analysis = with_flow_of(parsed(content, folder), analysis)
        return with_notation(context_of(plan, question), analysis)

    def analysis_or_fault(self, question: str) -> Analysis:
        try:
            return self.analysis(question)
        except BadInput as error:
            # Its text may quote anything of the data.
            message = Private("data", str(error), instead="The data could not be analysed.")
            reason = Reason("bad_input", "{message}", message=message)
            return Analysis(
                strata=[], verdict=NOT_COMPUTED, ruling=None, excluded=[], **reason_keys(reason)
            )


def with_flow_of(stored: Analysis, fresh: Analysis) -> Analysis:
    """Keep the flow of the data as they were pinned, in which later arrivals have no part."""
    parts = {
        name: with_flow_of(stored.parts[name], part) if name in stored.parts else part
        for name, part in fresh.parts.items()
    }
    is_alike = [step.step for step in stored.flow] == [step.step for step in fresh.flow]
    return fresh.model_copy(
        update={"parts": parts, "flow": stored.flow if is_alike else fresh.flow}
    )


def registered_answers(
    checkout: Checkout, registration: Registration | None = None, *, may_run_code: bool = True
) -> Answers:
    registration = registration or checkout.registration()
    return Answers(
        checkout, registration, Variant(REGISTERED, registration.pinned_plan()), may_run_code
    )


def missing_cells(records: Sequence[CellRecord]) -> list[CellNote]:
    return [note(r, r.state, r.reason) for r in records if r.state != "complete"]


def note(record: CellRecord, state: str, reason: str) -> CellNote:
    cell = record.cell
    return CellNote(
        experiment=cell.experiment,
        factors=cell.factors,
        state=state,
        reason=reason,
        waits=bool(record.needs.waits),
    )
