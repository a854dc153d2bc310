"""Before a lock: made-up data from each scenario go through the whole analysis."""

from ...engine.simulation.trial import require_answers
from ...guard.locks.pins import Pins, inputs_of, late_paths
from ...guard.locks.proposal import Proposal
from ...spec.expressions.depends import code_for
from ...spec.expressions.names import contexts_of
from ...spec.scenarios.reach import served, touched
from ..checkout import Checkout
from ..inputs import not_at_hand


def tried(checkout: Checkout, proposal: Proposal, pins: Pins) -> list[str]:
    """Raises BadInput if the plan fails on them. Says what was tried, and what could not be."""
    plan, lines = proposal.plan, []
    for name, contexts in touched(proposal.before, plan).items():
        able = [c for c in contexts if not not_at_hand(checkout, pins, code_for(plan, c.label))]
        require_answers(plan, name, [context.label for context in able], checkout.study.root)
        if roots := ", ".join(dict.fromkeys(context.root for context in able)):
            lines.append(f"Tried on made-up data from the scenario {name}: {roots}.")
    return lines + _untried(proposal, pins)


def _untried(proposal: Proposal, pins: Pins) -> list[str]:
    plan, awaited = proposal.plan, late_paths(proposal.plan) - pins.keys()
    waiting = [name for name in proposal.new_questions if awaited & inputs_of(plan, name)]
    reached = {context.label for name in plan.scenarios for context in served(plan, name)}
    left = [c for c in contexts_of(plan) if c.root in waiting and c.label not in reached]
    labels = [c.label for c in left if c.parent is None or c.root in reached]
    advice = (
        f"The analysis of {', '.join(labels)} is untried: its data are still to come, and have no "
        "scenario. `prereg simulate --draft` prints one to start from."
    )
    return [advice] if labels else []
