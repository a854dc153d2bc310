"""Which plan a run uses: the locked one, or another that is labelled as such."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..guard.layout import PILOT, REGISTERED, arm_name, plan_file
from ..guard.locks import locked_files
from ..guard.pins import inputs_of
from ..guard.registration import Edition, Registration
from ..guard.sightings import identities, planned
from ..guard.standing import Provenance
from ..spec.depends import experiments_for
from ..spec.diff import agree, diff_plans
from ..spec.document import parse_value, read_document
from ..spec.errors import BadInput, Refused
from ..spec.load import load_plan
from ..spec.plan import Plan
from .answers import Arm
from .common import Opened, chosen_questions, stated
from .inputs import pins_now

LABEL = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)


def parse_settings(settings: Sequence[str], option: str) -> dict[str, Any]:
    pairs = [setting.partition("=") for setting in settings]
    for path, sign, _ in pairs:
        if not (path and sign):
            raise BadInput(f"{option} takes NAME=VALUE, and '{path}{sign}' is not of that form.")
    return {path.strip(): parse_value(text) for path, _, text in pairs}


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


def registered_arm(
    opened: Opened, study: Registration, config: str | None, settings: Mapping[str, Any]
) -> Arm:
    opened.refuse("run")
    opened.require_lock("run")
    if config or settings:
        # Overrides switch off the decision records' `fixes`, so that the difference is what shows.
        asked = load_plan(locked_files(study.locks) | config_file(config), settings)
        if differences := [d for d in diff_plans(study.plan(), asked) if not agree(d.old, d.new)]:
            given = "--config" if config else "--set"
            lines = "".join(f"\n  {difference}" for difference in differences)
            raise Refused(
                f"Refusing to run: {given} differs from {study.locks[-1].name}.{lines}\n"
                'Run it as a labelled extra arm with `--posthoc LABEL --reason "..."`, or change '
                "the plan with `prereg addendum`."
            )
    return Arm(REGISTERED, study.edition())


def working_edition(
    opened: Opened, config: str | None, settings: Mapping[str, Any], questions: Sequence[str]
) -> Edition:
    """The plan, data and code as they are on disk."""
    plan = load_plan(opened.evidence.plan_files() | config_file(config), settings)
    paths = {path for name in chosen_questions(plan, questions) for path in inputs_of(plan, name)}
    return Edition(plan, pins_now(opened, plan, sorted(paths)))


def posthoc_arm(
    opened: Opened, study: Registration, edition: Edition, label: str, reason: str | None
) -> Arm:
    if not LABEL.fullmatch(label):
        raise BadInput("A post-hoc label names a folder: use letters, digits, - and _ only.")
    opened.require_lock("run a post-hoc arm")
    locked = study.edition()
    because = [stated(reason), *map(str, diff_plans(locked.plan, edition.plan))]
    because += [
        f"{path} differs from its pin."
        for path, pin in edition.pins.items()
        if locked.pins.get(path, pin) != pin
    ]
    origin = Provenance("posthoc", study.locks[-1].name, because, label=label)
    return Arm(arm_name("posthoc", label), edition, origin, len(study.events))


def pilot_arm(study: Registration, edition: Edition, questions: Sequence[str]) -> Arm:
    locked = list(study.plan().experiments) if study.locks else []
    work: set[str] = set()
    if locked:
        # Late data have no pin yet, and are known by what is on disk.
        on_disk = Edition(study.plan(), edition.pins | study.edition().pins)
        work = identities(planned(on_disk, locked))
    for name in (name for q in questions for name in experiments_for(edition.plan, q)):
        if name in locked or work & identities(planned(edition, [name])):
            raise Refused(
                f"Refusing to run: cells of {name} are locked, and a pilot comes before the "
                'lock. Use `--posthoc LABEL --reason "..."` instead.'
            )
    origin = Provenance("pilot", None, ["It was run before its plan was locked."])
    return Arm(PILOT, edition, origin, len(study.events))


def unlocked_questions(study: Registration, plan: Plan) -> list[str]:
    locked = study.plan().questions if study.locks else {}
    return [q for q in chosen_questions(plan, []) if q not in locked or not locked[q].is_defined]
