"""`prereg deviate`: put a departure from the plan on record, and go on as `deviated`."""

import os
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from ..guard import shrink
from ..guard.pins import Pins, covers, paths_of
from ..guard.recording import recording
from ..guard.registration import Edition, Registration
from ..guard.rules.ledger import lost_files
from ..report.text import say
from ..spec.depends import code_for
from ..spec.errors import BadInput, Refused
from .common import Opened, known, open_for_writing, stated
from .inputs import detect_dialects, pin_of


def main(arguments: Namespace) -> int:
    reason = stated(arguments.reason)
    with open_for_writing() as opened:
        lost = lost_files(opened.evidence)
        opened.refuse(
            "deviate", unless=lambda f: f.topic == "pin" or f.subject.endswith(tuple(lost))
        )
        opened.require_lock("deviate")
        study = opened.registration()
        named = [
            known(name, study.plan().experiments, "experiment") for name in arguments.experiment
        ]
        if arguments.shrink:
            fields = shrinking(study, named)
        else:
            fields = departure(
                opened, study, changed_pins(opened, study.edition(), arguments.paths), named, lost
            )
        opened.restore()
        with recording(opened.study, opened.evidence, "deviate") as recorder:
            recorder.log("deviation", reason=reason, **{"pins": {}, "dialects": {}} | fields)
    concerned = ", ".join([*fields["experiments"], *fields.get("questions", ())])
    say(f"On record: {fields['what']}")
    say(f"Results of {concerned or 'no question'} now stand as deviated.")
    if any(opened.evidence.held[-1].paths[path] == "code" for path in fields.get("pins", ())):
        say("Cells that it affects run again after `prereg invalidate`, or `prereg retry`.")
    say("Next: `prereg run --all`, then commit results/ together with what you changed.")
    return 0


def changed_pins(opened: Opened, edition: Edition, given: Sequence[str]) -> Pins:
    changed = [f.subject for f in opened.findings if f.topic == "pin" and f.code]
    if given:
        changed = [path for text in given for path in pins_named(opened, edition, text)]
    pins = {path: pin_of(opened, path) for path in changed}
    if gone := [path for path, pin in pins.items() if not pin]:
        raise BadInput(
            f"{gone[0]} is gone, and the plan needs it. Put it, or what replaces it, there."
        )
    return {path: pin for path, pin in pins.items() if pin != edition.pins[path]}


def pins_named(opened: Opened, edition: Edition, text: str) -> list[str]:
    file = os.path.relpath(text, opened.study.root).replace(os.sep, "/")
    paths = [path for path in edition.pins if covers(path, file)]
    return paths or [known(text, edition.pins, "pinned path")]


def departure(
    opened: Opened, study: Registration, pins: Pins, named: Sequence[str], lost: Sequence[str]
) -> dict[str, Any]:
    plan, old = study.plan(), study.edition().pins
    experiments = [
        name
        for name in plan.experiments
        if name in named or pins.keys() & set(paths_of(plan, name))
    ]
    # Where nothing shows whom it concerns, it concerns all.
    if lost or pins.keys() & set(plan.locks) or not (pins or named):
        experiments = list(plan.experiments)
    files = sorted(
        {
            f
            for path, pin in pins.items()
            for f in {*pin, *old[path]}
            if pin.get(f) != old[path].get(f)
        }
    )
    what = [f"{', '.join(files)} changed after the lock."] if files else []
    what += [f"The ledger's {', '.join(lost)} was lost."] if lost else []
    halts = (
        []
        if what
        else [halt for name in experiments for halt in shrink.open_halts(study.events, name)]
    )
    what += ["The run went on where the plan stops it."] if halts else []
    return {
        "what": " ".join(what) or "A departure from the plan; no pinned file changed.",
        "pins": pins,
        "dialects": detect_dialects(opened.study.root, plan, pins),
        "experiments": experiments,
        "questions": [name for name in plan.questions if pins.keys() & set(code_for(plan, name))],
        "lost": list(lost),
        "declines": sorted({halt["experiment"] for halt in halts}),
        "answers": [halt["id"] for halt in halts],
    }


def shrinking(study: Registration, named: Sequence[str]) -> dict[str, Any]:
    plan = study.plan()
    names = named or [name for name in plan.experiments if shrink.open_halts(study.events, name)]
    if len(names) != 1:
        why = "Several experiments could be meant" if names else "No slow fit has stopped a run"
        raise Refused(f"{why}. Name the one to shrink with --experiment.")
    name, steps = names[0], plan.experiments[names[0]].shrink
    taken = len(shrink.steps_taken(plan, study.events, name))
    if taken == len(steps):
        raise Refused(
            f"{name} has no registered shrink step left. Any other change needs `prereg addendum`."
        )
    return {
        "what": f"{name} took its shrink step {taken + 1}: {steps[taken].name}.",
        "experiments": [name],
        "shrink": taken + 1,
        "answers": [halt["id"] for halt in shrink.open_halts(study.events, name)],
    }
