"""`prereg timestamp`: get an RFC 3161 timestamp for a tag."""

from argparse import Namespace

from ..guard.study import find_study
from ..report.text import say
from ..workflow.timestamp import timestamp


def main(arguments: Namespace) -> int:
    tag, event = timestamp(find_study(), arguments.tag, arguments.authority)
    say(f"On record: a timestamp of {tag} from {event.authority}, in {min(event.files)}.")
    say("Check its signature with `prereg verify --root CERTIFICATE`, then commit results/.")
    return 0
