"""Which plan a run uses: the locked one, or another that is labelled as such."""

import re
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...guard.locks.pins import inputs_of, pin_digest
from ...guard.locks.reading import locked_files
from ...guard.standing.provenance import Provenance
from ...guard.standing.registration import PinnedPlan, Registration
from ...spec.addenda.decisions import mixed_experiments
from ...spec.addenda.diff import agree, diff_plans, shown
from ...spec.compiled.depends import experiments_for
from ...spec.errors import BadInput, Refused
from ...spec.layout import PILOT, REGISTERED, arm_name, plan_file
from ...spec.load import load_plan
from ...spec.loading.document import read_document
from ...spec.plan.cells import Cell
from ...spec.plan.plan import Plan
from ...spec.results.result import PosthocChange
from ..checkout import Checkout, chosen_questions, stated
from ..inputs import blind_behind, pins_now
from ..results.answers import Variant
from .request import Request

LABEL = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)


def config_file(config: str | None) -> dict[str, bytes]:
    """It stands in for the plan file of its own version."""
    if config is None:
        return {}
    if not Path(config).is_file():
        raise BadInput(f"--config names {config}, and there is no such file.")
    content = Path(config).read_bytes()
    value = read_document(config, content).value
    version = value.get("version") if isinstance(value, dict) else None
    return {plan_file(version if isinstance(version, int) else 1): content}


def registered_variant(
    checkout: Checkout, registration: Registration, config: str | None, settings: Mapping[str, Any]
) -> Variant:
    checkout.require_sound("run")
    if config or settings:
        # Overrides switch off the decision records' `fixes`, so that the difference is what shows.
        asked = load_plan(locked_files(registration.locks) | config_file(config), settings)
        if differences := [
            d for d in diff_plans(registration.plan(), asked) if not agree(d.old, d.new)
        ]:
            given = "--config" if config else "--set"
            lines = "".join(f"\n  {difference}" for difference in differences)
            raise Refused(
                f"Refusing to run: {given} differs from {registration.locks[-1].name}.{lines}\n"
                'Run it as a labelled extra arm with `--posthoc LABEL --reason "..."`, or change '
                "the plan with `prereg addendum`."
            )
    return Variant(REGISTERED, registration.pinned_plan())


def working_plan(
    checkout: Checkout, config: str | None, settings: Mapping[str, Any], questions: Sequence[str]
) -> PinnedPlan:
    """The plan, data and code as they are on disk."""
    plan = load_plan(checkout.evidence.plan_files() | config_file(config), settings)
    paths = {path for name in chosen_questions(plan, questions) for path in inputs_of(plan, name)}
    registration = checkout.registration()
    resized = registration.pinned_plan().any_size if registration.locks else ()
    return PinnedPlan(
        plan, pins_now(checkout, plan, sorted(paths)), registration.versions(), any_size=resized
    )


def posthoc_variant(
    checkout: Checkout,
    registration: Registration,
    pinned_plan: PinnedPlan,
    label: str,
    reason: str | None,
) -> Variant:
    if not LABEL.fullmatch(label):
        raise BadInput("A post-hoc label names a folder: use letters, digits, - and _ only.")
    checkout.require_lock("run a post-hoc arm")
    locked = registration.pinned_plan()
    require_comparable(pinned_plan.plan, locked.plan)
    differences = diff_plans(locked.plan, pinned_plan.plan)
    changes = [
        PosthocChange(path=path, registered=shown(old), used=shown(new))
        for path, old, new in differences
    ]
    because = [stated(reason), *map(str, differences)]
    because += [
        f"{path} differs from its pin."
        for path, pin in pinned_plan.pins.items()
        if pin_digest(locked.pins.get(path, pin)) != pin_digest(pin)
    ]
    origin = Provenance(
        "posthoc", registration.locks[-1].name, because, label=label, posthoc_changes=changes
    )
    return Variant(arm_name("posthoc", label), pinned_plan, origin, len(registration.events))


def require_comparable(plan: Plan, locked: Plan) -> None:
    """Hold a post-hoc arm to the locked records, which a draft record may claim to supersede."""
    bound = plan.model_copy(update={"decisions": locked.decisions})
    for name, question in plan.questions.items():
        if question.is_defined:
            for objection in mixed_experiments(bound, name):
                raise Refused(f"Refusing to run a post-hoc arm of {name}. {objection}")


def pilot_variant(
    registration: Registration, pinned_plan: PinnedPlan, questions: Sequence[str]
) -> Variant:
    locked = list(registration.plan().experiments) if registration.locks else []
    work: set[Hashable] = set()
    if locked:
        # Late data have no pin yet, and are known by what is on disk.
        on_disk = PinnedPlan(
            registration.plan(), pinned_plan.pins | registration.pinned_plan().pins
        )
        work = identities(on_disk, locked)
    for name in (name for q in questions for name in experiments_for(pinned_plan.plan, q)):
        if name in locked or work & identities(pinned_plan, [name]):
            raise Refused(
                f"Refusing to run: cells of {name} are locked, and a pilot comes before the "
                'lock. Use `--posthoc LABEL --reason "..."` instead.'
            )
    origin = Provenance("pilot", None, ["It was run before its plan was locked."])
    return Variant(PILOT, pinned_plan, origin, len(registration.events))


def identities(pinned_plan: PinnedPlan, experiments: Sequence[str]) -> set[Hashable]:
    """What their cells measure, whatever they are called. A table's measurements are its files."""
    return {
        frozenset(each.data.values())
        if pinned_plan.plan.experiments[name].rows_are_data and any(each.data.values())
        else (Cell("", each.cell.factors).key, each.definition)
        for name in experiments
        for each in pinned_plan.planned(name)
    }


def unlocked_questions(registration: Registration, plan: Plan) -> list[str]:
    locked = registration.plan().questions if registration.locks else {}
    return [q for q in chosen_questions(plan, []) if q not in locked or not locked[q].is_defined]


def choose(
    checkout: Checkout, registration: Registration, request: Request
) -> tuple[Variant, list[str]]:
    if request.blind and request.posthoc is not None:
        raise BadInput("A blind run answers the locked plan, and a post-hoc arm does not.")
    if request.posthoc is not None and request.pilot:
        raise BadInput("A run is a pilot or a post-hoc arm, not both.")
    if request.posthoc is None and not request.pilot:
        if request.reason is not None:
            raise BadInput("--reason goes with --posthoc LABEL.")
        variant = registered_variant(checkout, registration, request.config, request.settings)
        return variant, chosen_questions(variant.pinned_plan.plan, request.questions)
    # Any plan may run under such a label, but the record that it joins must be sound.
    checkout.refuse("run", unless=lambda finding: finding.topic in ("plan", "pin"))
    pinned_plan = working_plan(checkout, request.config, request.settings, request.questions)
    questions = chosen_questions(pinned_plan.plan, request.questions)
    if request.posthoc is not None:
        for path in sorted({p for q in questions for p in inputs_of(pinned_plan.plan, q)}):
            if why := blind_behind(checkout, pinned_plan.plan, path):
                raise Refused(f"Refusing to run a post-hoc arm: {why}")
        return posthoc_variant(
            checkout, registration, pinned_plan, request.posthoc, request.reason
        ), questions
    if not request.questions:
        questions = unlocked_questions(registration, pinned_plan.plan) or questions
    return pilot_variant(registration, pinned_plan, questions), questions
