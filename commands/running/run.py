"""`prereg run`: run the missing cells that the questions need, then decide."""

from argparse import Namespace

from ...guard.study import find_study
from ...report.text import counted, print_json, say, warn
from ...spec.errors import BadInput, Incomplete
from ...spec.layout import arm_name, in_private, results_folder
from ...workflow.results.assembly import result_json
from ...workflow.running.measuring import Compute
from ...workflow.running.request import Ran, Request, what_is_missing
from ...workflow.running.run import run
from ..shared import TERMINAL, parse_devices, parse_settings


def main(arguments: Namespace) -> int:
    if bool(arguments.questions) == arguments.all:
        raise BadInput("Name the questions to run, as in `prereg run RQ2`, or give --all.")
    request = Request(
        arguments.questions,
        Compute(arguments.workers, arguments.scheduler, parse_devices(arguments.devices)),
        arguments.config,
        parse_settings(arguments.set, "--set"),
        arguments.posthoc,
        arguments.reason,
        arguments.pilot,
        arguments.blind,
    )
    ran = run(request, find_study(), TERMINAL)
    if arguments.blind and arguments.pilot:
        show_blind(ran, as_json=arguments.json)
    elif arguments.json:
        documents = [result_json(result) for result in ran.results]
        print_json(documents[0] if len(arguments.questions) == 1 else documents)
    else:
        show_results(ran)
    for cell, reason in ran.failures.items():
        warn(f"{cell} failed: {reason}")
    if advice := what_is_missing(ran.results):
        warn(advice)
    for question, error in ran.faults.items():
        warn(f"prereg: {question} has no result. {error}")
    if ran.faults:
        return BadInput.exit_code
    return Incomplete.exit_code if ran.waiting or ran.unfinished or advice else 0


def show_results(ran: Ran) -> None:
    from ...report.terminal.result import show_result

    for result in ran.results:
        show_result(result, ran.plan)
        folder = results_folder(arm_name(result.standing, result.label), result.question)
        private = f"\nWith single rows, for you alone: {in_private(folder)}/report.html"
        say(f"Report: {folder}/report.html{private if result.hides_rows else ''}\n")


def show_blind(ran: Ran, *, as_json: bool) -> None:
    if as_json:
        print_json({"tried": ran.tried, "failed": ran.unfinished})
        return
    done = ran.tried - len(ran.unfinished)
    say(
        f"{done:,} of {counted(ran.tried, 'cell')} ran and gave valid output. Nothing of them "
        "is kept."
    )
    for failure in ran.unfinished:
        say(f"  {failure}")
    if ran.unfinished:
        say(
            "This was no look. `prereg logs` shows what they printed, and is one: these cells "
            "would then stand as `seen_before_lock`. To debug at no cost, pilot on other data."
        )
