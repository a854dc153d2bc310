"""`prereg diff`: the plan against a tag, or two tags, field by field."""

from argparse import Namespace

from ..guard.layout import TAG, version_in
from ..report.text import print_json, say
from ..spec.diff import diff, shown
from ..spec.errors import BadInput
from ..spec.load import load_plan
from ..spec.plan import Plan
from .common import open_study, refuse


def main(arguments: Namespace) -> int:
    opened = open_study()
    refuse([f for f in opened.findings if f.code and f.topic == "tag"], "compare")
    study, names = opened.registration(), [lock.name for lock in opened.evidence.held]
    if not names:
        raise BadInput("Nothing is locked here, so there is no tag to compare with.")
    tags = arguments.tags or names[-1:]
    if len(tags) > 2 or set(tags) - set(names):
        raise BadInput(f"Give one or two of these tags: {', '.join(names)}.")
    plans = [study.plan(version_in(TAG, tag)) for tag in tags]
    if len(tags) == 1:
        tags, plans = [*tags, "the working tree"], [*plans, load_plan(opened.evidence.plan_files())]
    differences = diff(*map(comparable, plans))
    if arguments.json:
        print_json(
            {"from": tags[0], "to": tags[1], "differences": [d._asdict() for d in differences]}
        )
        return 0
    say(f"From {tags[0]} to {tags[1]}{':' if differences else ', no value differs.'}")
    for path, old, new in differences:
        say(f"  {path}: {shown(old)} -> {shown(new)}")
    return 0


def comparable(plan: Plan) -> dict:
    """Versions by number, so that an addendum shows as one entry more."""
    values = plan.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    sections = {
        name: {} for name in ("constants", "data", "experiments", "rules", "questions", "decisions")
    }
    return sections | values | {"versions": {str(v["version"]): v for v in values["versions"]}}
