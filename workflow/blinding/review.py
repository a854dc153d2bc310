"""`run --blind`: the locked questions on shuffled data. No cell runs, and nothing is pinned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...engine.execution.work import Setup
from ...engine.kinds import kind_of
from ...guard.recording import Recorder
from ...guard.standing.cells.attempts import CellRecord
from ...guard.standing.provenance import Provenance
from ...guard.standing.registration import Registration
from ...spec.compiled.depends import experiments_for
from ...spec.compiled.wanted import WantedColumns
from ...spec.errors import BadInput
from ...spec.layout import BLIND
from ...spec.plan.plan import Plan
from ..checkout import Checkout
from ..late_data import examine, log_meetings
from ..results.answers import Answers, Variant
from .opening import absent_paths, blind_entries, log_blind_meetings, open_tables

if TYPE_CHECKING:  # polars is slow to import
    from ...engine.data.rows import Rows
    from ...engine.kinds.table import Reader


@dataclass(kw_only=True)
class BlindAnswers(Answers):
    """Only the rows come from the blind files. The pins lack them, so no own code gets one."""

    setup: Setup

    def is_blind(self, experiment: str) -> bool:
        spec = self.setup.plan.experiments[experiment]
        return spec.rows_are_data and spec.data_names()[0] in self.setup.shuffles

    def cells_of(self, experiment: str) -> list[CellRecord]:
        return [] if self.is_blind(experiment) else super().cells_of(experiment)

    def open_reader(self, experiment: str) -> "Reader":
        if not self.is_blind(experiment):
            return super().open_reader(experiment)
        return kind_of(self.setup.plan.experiments[experiment]).Reader(self.setup, experiment)

    def rows(self, experiment: str, level: str, wanted: WantedColumns) -> "Rows":
        if not self.is_blind(experiment):
            return super().rows(experiment, level, wanted)
        rows = self.readers(experiment).read(wanted)
        return replace(rows, may_be_private=self.may_be_private(experiment))

    def require_reviewed(self, question: str) -> None:
        """`prepare` has done that, and does so for each version of the data."""

    def prepare(self, recorder: Recorder, question: str) -> None:
        """Put the review on record, and then make the checks that `lock` could not."""
        plan = self.registration.plan()
        entries = blind_entries_of(self.checkout, self.registration, question)
        if not entries:
            raise BadInput(
                f"{question} reads no data that are blind, so run it without --blind. To try a "
                "draft and see no outcome, use `--pilot --blind`."
            )
        for name in [name for name in entries if name not in self.setup.shuffles]:
            stand_in = plan.data[name].stand_in
            raise BadInput(
                f"{question} waits for {absent_paths(self.checkout, plan.data[name])[0]}, which "
                f"has not arrived. Put it there, or {stand_in or 'register a `stand_in`'}."
            )
        for name in experiments_for(plan, question):
            if not self.is_blind(name) and set(plan.experiments[name].data_names()) & set(entries):
                raise BadInput(
                    f"The cells of {name} would be handed the true file, so {question} has no "
                    "blind run. They run after `prereg unblind`."
                )
        beside = open_tables(self.checkout, self.registration, [question])
        for name in [name for name in beside if name not in self.setup.shuffles]:
            raise BadInput(f"{question} waits for {plan.data[name].path}, which has not arrived.")
        paths = [path for name in beside for path in plan.data[name].paths()]
        log_meetings(self.checkout, self.registration, recorder, paths)
        read = [*entries, *beside]
        log_blind_meetings(self.checkout, self.registration, recorder, read, is_review=True)
        for error in examine(self.setup, [question]).faults.values():
            raise error

    def provenance(self, question: str) -> Provenance:
        plan, because = self.registration.plan(), []
        for name in blind_entries_of(self.checkout, self.registration, question):
            data, opened = plan.data[name], self.setup.plan.data[name]
            if opened.paths() != data.paths():
                absent = absent_paths(self.checkout, data)[0]
                because.append(f"{data.stand_in} stands in for {absent}, which is not on the disk.")
            if self.setup.shuffles[name].columns:
                columns = ", ".join(data.blind) or "the blind columns"
                because.append(f"In {opened.path}, the values of {columns} are shuffled.")
        return Provenance("blind", self.registration.locks[-1].name, because)


def blind_answers(checkout: Checkout, registration: Registration, setup: Setup) -> BlindAnswers:
    variant = Variant(BLIND, registration.pinned_plan(), earlier=len(registration.events))
    return BlindAnswers(checkout, registration, variant, setup=setup)


def entries_read(plan: Plan, questions: Sequence[str]) -> set[str]:
    experiments = (name for question in questions for name in experiments_for(plan, question))
    return {entry for name in experiments for entry in plan.experiments[name].data_names()}


def blind_entries_of(checkout: Checkout, registration: Registration, *questions: str) -> list[str]:
    read = entries_read(registration.plan(), questions)
    return [name for name in blind_entries(checkout, registration) if name in read]
