"""`prereg diff`: the plan against a tag, or two tags, field by field."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import print_json, say
from ...spec.addenda.diff import shown
from ...workflow.planning.diff import compare


def main(arguments: Namespace) -> int:
    old, new, differences = compare(find_study(), arguments.tags)
    if arguments.json:
        print_json({"from": old, "to": new, "differences": [d._asdict() for d in differences]})
        return 0
    say(f"From {old} to {new}{':' if differences else ', no value differs.'}")
    for path, before, after in differences:
        say(f"  {path}: {shown(before)} -> {shown(after)}")
    return 0
