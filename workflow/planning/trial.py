"""Before a lock: made-up data from each scenario go through the whole analysis."""

from ...engine.simulation.trial import require_answers
from ...guard.locking.proposal import Proposal
from ...guard.locks.pins import Pins, inputs_of, late_paths
from ...spec.compiled.depends import code_for
from ...spec.compiled.names import contexts_of
from ...spec.plan.plan import Plan
from ...spec.scenarios.reach import combinations, obstacle, served, touched
from ...spec.scenarios.sizes import rows_made, rows_registered, size_warnings
from ..checkout import Checkout
from ..inputs import not_at_hand


def tried(checkout: Checkout, proposal: Proposal, pins: Pins) -> list[str]:
    """Raises BadInput if the plan fails on them. Says what was tried, and what could not be."""
    plan, lines = proposal.plan, []
    for name, contexts in touched(proposal.before, plan).items():
        able = [c for c in contexts if not not_at_hand(checkout, pins, code_for(plan, c.label))]
        failed = require_answers(
            plan, name, [context.label for context in able], checkout.study.root
        )
        if roots := ", ".join(dict.fromkeys(context.root for context in able)):
            lines.append(f"Tried on made-up data from the scenario {name}: {roots}.")
        lines += [*failed, *_wrong_size(plan, name)]
    return lines + _untried(checkout, proposal, pins)


def _wrong_size(plan: Plan, name: str) -> list[str]:
    scenario = plan.scenarios[name]
    made = [rows_made(plan, scenario, given) for given in combinations(scenario)]
    return [f"Warning: {x}" for x in size_warnings(name, made, rows_registered(plan, scenario))]


def _untried(checkout: Checkout, proposal: Proposal, pins: Pins) -> list[str]:
    plan, awaited = proposal.plan, late_paths(proposal.plan) - pins.keys()
    waiting = [name for name in proposal.new_questions if awaited & inputs_of(plan, name)]
    reached = {context.label for name in plan.scenarios for context in served(plan, name)}
    left = [c for c in contexts_of(plan) if c.root in waiting and c.label not in reached]
    labels = [c.label for c in left if c.parent is None or c.root in reached]
    held_up = {label: why for label in labels if (why := obstacle(plan, label))}
    labels = [label for label in labels if label not in held_up]
    paths = {path for label in labels for path in awaited & inputs_of(plan, label)}
    are_here = all(checkout.hasher.listing(path) for path in paths)
    state = "are not pinned yet" if are_here else "are still to come"
    advice = (
        f"The analysis of {', '.join(labels)} is untried: its data {state}, and have no "
        "scenario. `prereg simulate --draft` prints one to start from."
    )
    others = [f"The analysis of {label} is untried. {why}" for label, why in held_up.items()]
    return [advice, *others] if labels else others
