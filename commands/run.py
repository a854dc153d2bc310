"""`prereg run`: run the missing cells that the questions need, then decide."""

from argparse import Namespace

from ..guard.study import find_study
from ..report.text import print_json, say, warn
from ..spec.errors import BadInput, Incomplete
from ..spec.layout import arm_name, results_folder
from ..workflow.results.answers import result_json
from ..workflow.running.measuring import Compute
from ..workflow.running.run import Request, run, what_is_missing
from .shared import TERMINAL, parse_settings


def main(arguments: Namespace) -> int:
    if bool(arguments.questions) == arguments.all:
        raise BadInput("Name the questions to run, as in `prereg run RQ2`, or give --all.")
    request = Request(
        arguments.questions,
        Compute(arguments.workers, arguments.scheduler),
        arguments.config,
        parse_settings(arguments.set, "--set"),
        arguments.posthoc,
        arguments.reason,
        arguments.pilot,
    )
    results, waiting = run(request, find_study(), TERMINAL)
    if arguments.json:
        documents = [result_json(result) for result in results]
        print_json(documents[0] if len(arguments.questions) == 1 else documents)
    else:
        from ..report.terminal.result import show_result

        for result in results:
            show_result(result)
            folder = results_folder(arm_name(result.standing, result.label), result.question)
            say(f"Report: {folder}/report.html\n")
    if advice := what_is_missing(results):
        warn(advice)
    return Incomplete.exit_code if waiting or advice else 0
