"""What the analysis decides of later work: which stratum wins, and which gates are shut."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...guard.ledger.events import Pick
from ...spec.compiled.names import context_of
from ...spec.errors import BadInput
from ...spec.plan.experiment import Need
from ...spec.plan.plan import Plan
from ...spec.plan.stages import agrees, in_words
from ...spec.results.analysis import NOT_TESTED, Record, Stratum
from ..data.rows import RowSource
from .answer import QuestionAnalysis, StudyAnalysis, naming
from .own_statistics import OwnCode

TIE = 1e-12  # relative: means of the same numbers in another order


class Gate(NamedTuple):
    """Of one stratum."""

    by: Record  # as far as it is known before the cells have run
    is_shut: bool
    is_open: bool  # neither, where the gate cannot be evaluated


def gates_of(plan: Plan, label: str, rows: RowSource, code: OwnCode) -> list[Gate]:
    study = StudyAnalysis(plan, rows, code).at_end(label)
    context = context_of(study.plan, label)
    with naming(context):
        strata = QuestionAnalysis(study, context, study.tables(context)).strata
        found = [(each.selection, each.gate()) for each in strata]
    read, columns = context.gate_references, context.question.by
    own = {each.name for each in read if each.kind == "by" and not each.owner}
    shared = {
        name for each in read if each.owner for name in context_of(plan, each.owner).question.by
    }
    return [
        Gate(
            {name: selection.by[name] for name in columns if selection.by.get(name) is not None},
            is_shut := bool(gate and gate.verdict == NOT_TESTED),
            # A gate may turn on a label that only the cells can bring.
            gate is None or (not is_shut and bool(selection.unknown & (own | shared))),
        )
        for selection, gate in found
    ]


def pick(need: Need, strata: Sequence[Stratum], among: dict) -> Pick:
    """The first of the best. A stratum without a value might have won, so then none does."""
    rivals = [(s.by, s.estimates[need.estimate]) for s in strata if agrees(s.by, among)]
    if not rivals:
        raise BadInput(f"{need.question} has no stratum {in_words(among)} to pick from.")
    for by, estimate in rivals:
        if estimate.value is None:
            raise BadInput(
                f"{need.question} picks nothing, since {need.estimate} has no value for "
                f"{in_words(by)}. {estimate.reason or ''} An addendum can say how to go on."
            )
    values = [estimate.value or 0.0 for _, estimate in rivals]
    best = (max if need.highest else min)(values)
    first, *tied = (n for n, value in enumerate(values) if math.isclose(value, best, rel_tol=TIE))
    return Pick(among=among, by=rivals[first][0], tied=len(tied))
