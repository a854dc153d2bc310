"""Comparing the plan with a tag, or two tags."""

from collections.abc import Sequence

from ...guard.study import Study
from ...spec.addenda.diff import Difference, diff
from ...spec.errors import BadInput
from ...spec.layout import TAG, version_in
from ...spec.load import load_plan
from ...spec.plan.plan import FOLDED, Plan
from ...spec.stored import brief
from ..checkout import open_study, refuse


def compare(study: Study, tags: Sequence[str]) -> tuple[str, str, list[Difference]]:
    """The names of the two sides, and how they differ."""
    checkout = open_study(study)
    refuse([f for f in checkout.findings if f.code and f.topic == "tag"], "compare")
    registration, names = (
        checkout.registration(),
        [lock.name for lock in checkout.evidence.in_force],
    )
    if not names:
        raise BadInput("Nothing is locked here, so there is no tag to compare with.")
    tags = tags or names[-1:]
    if len(tags) > 2 or set(tags) - set(names):
        raise BadInput(f"Give one or two of these tags: {', '.join(names)}.")
    plans = [registration.plan(version_in(TAG, tag)) for tag in tags]
    if len(tags) == 1:
        tags, plans = (
            [*tags, "the working tree"],
            [*plans, load_plan(checkout.evidence.plan_files())],
        )
    return tags[0], tags[1], diff(*map(comparable, plans))


def comparable(plan: Plan) -> dict:
    """Versions by number, so that an addendum shows as one entry more."""
    values = {name: {} for name in (*FOLDED, "decisions")} | brief(plan, "plan")
    values["alpha"] = plan.alpha
    values |= values.pop("meanings", {})  # each under the path that `changes` takes
    return values | {"versions": {str(v["version"]): v for v in values["versions"]}}
