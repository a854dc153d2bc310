"""Simulating the plan as it is on disk. No data are read, and nothing goes on record."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...engine.simulation import batches
from ...engine.simulation.making import Setting
from ...engine.simulation.skeleton import skeleton
from ...engine.simulation.trial import require_design
from ...guard.check.full_check import require_study
from ...guard.standing.registration import PinnedPlan
from ...guard.study import Study
from ...spec.compiled.depends import code_for
from ...spec.compiled.names import Context
from ...spec.compiled.uses import rules_of
from ...spec.errors import BadInput
from ...spec.load import load_plan, located
from ...spec.plan.plan import Plan
from ...spec.plan.scenarios import MAX_RUNS, Scenario
from ...spec.results.simulation import Simulated
from ...spec.scenarios.reach import combinations, obstacle, served
from ..checkout import Checkout, Observer, chosen_questions, known, open_study
from ..inputs import pins_now, setup_for


@dataclass(frozen=True)
class Wish:
    """Without names, all questions and all scenarios."""

    questions: Sequence[str] = ()
    scenarios: Sequence[str] = ()
    runs: int | None = None
    seed: int = 0
    workers: int | None = None


def simulate(study: Study, wish: Wish, observer: Observer) -> tuple[Plan, list[Simulated]]:
    if wish.runs is not None and not 1 <= wish.runs <= MAX_RUNS:
        raise BadInput(f"The number of runs is from 1 to {MAX_RUNS:,}, not {wish.runs}.")
    if wish.seed < 0:
        raise BadInput(f"A seed is 0 or more, not {wish.seed}.")
    checkout = open_study(study, observer)
    plan = plan_on_disk(checkout)
    reached = {c.root for name in _scenarios(plan, wish) for c in served(plan, name)}
    if left := [name for name in chosen_questions(plan, wish.questions) if name not in reached]:
        message = _unserved(plan, wish, left)
        if wish.questions or not reached:
            raise BadInput(message)
        observer.notice(message)
    with located(checkout.evidence.plan_files()):
        return plan, simulations(checkout, plan, wish)


def _unserved(plan: Plan, wish: Wish, questions: list[str]) -> str:
    held_up = {name: why for name in questions if (why := obstacle(plan, name))}
    bare = ", ".join(name for name in questions if name not in held_up)
    lacking = (
        f"No {'such ' if wish.scenarios else ''}scenario makes up the rows of {bare}. "
        "`prereg simulate --draft` prints one to start from."
    )
    return " ".join([lacking, *held_up.values()] if bare else held_up.values())


def draft_scenarios(study: Study, questions: Sequence[str]) -> str:
    checkout = open_study(study)
    plan = plan_on_disk(checkout)
    is_locked = plan.version == len(checkout.evidence.in_force)
    return skeleton(plan, chosen_questions(plan, questions), is_locked=is_locked)


def plan_on_disk(checkout: Checkout) -> Plan:
    require_study(checkout.study, checkout.evidence)
    return load_plan(checkout.evidence.plan_files())


def simulations(checkout: Checkout, plan: Plan, wish: Wish) -> list[Simulated]:
    orders, questions = [], chosen_questions(plan, wish.questions)
    for name in _scenarios(plan, wish):
        scenario = plan.scenarios[name]
        contexts = [c for c in served(plan, name) if c.root in questions and _tells(c, scenario)]
        pins_now(checkout, plan, {path for c in contexts for path in code_for(plan, c.label)})
        if labels := [context.label for context in contexts]:
            require_design(plan, name, labels)
            settings = (Setting(name, given, wish.seed) for given in combinations(scenario))
            orders += [batches.Order(each, labels, wish.runs or scenario.runs) for each in settings]
    with (
        setup_for(checkout, PinnedPlan(plan, {}), {}) as setup,
        checkout.observer.progress(sum(order.runs for order in orders), "Runs") as advance,
    ):
        return batches.simulate(setup, orders, wish.workers, advance)


def _scenarios(plan: Plan, wish: Wish) -> list[str]:
    names = dict.fromkeys(wish.scenarios or plan.scenarios)
    return [known(name, plan.scenarios, "scenario") for name in names]


def _tells(context: Context, scenario: Scenario) -> bool:
    """A part that only describes would take time, and have no share, bias or coverage."""
    has_truth = any(f"{context.label}.{e}" in scenario.truth for e in context.question.estimates)
    return context.parent is None or has_truth or any(rules_of(context.question))
