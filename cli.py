"""Arguments, dispatch and exit codes. A command's module is imported only when it is called."""

import atexit
import gc
import os
import signal
import sys
from argparse import ArgumentParser, HelpFormatter, RawDescriptionHelpFormatter
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from io import TextIOWrapper

from .spec.errors import BadInput

INTERRUPTED = 130
BUG = 70
WIDTH = 80  # of the help; to ask the terminal, argparse would import shutil on every commit


def option(*names: str, **settings: object) -> tuple[tuple[str, ...], dict]:
    return names, settings


def flag(name: str, help: str) -> tuple[tuple[str, ...], dict]:
    return option(name, action="store_true", help=help)


JSON = flag("--json", "print one JSON document on stdout")
REASON = option("--reason", required=True, metavar="TEXT", help="why; it goes on record")
CELLS = [
    option("experiment", nargs="?", help="an experiment, or a question for all of its experiments"),
    option("--cell", action="append", default=[], metavar="FACTOR=VALUE", help="narrow the cells"),
    option("--attempt", action="append", default=[], metavar="ID", help="name one attempt"),
    REASON,
]
WORKERS = option("--workers", type=int, metavar="N", help="tasks at once (default: one per core)")
DEVICES = option("--devices", metavar="0,1", help="give each running cell one of these GPUs")
SCHEDULER = option("--scheduler", metavar="URL", help="a Dask scheduler: tcp://HOST:8786")

# its module in commands/: (what it does, an example, its arguments)
COMMANDS = {
    "demo": (
        "build, lock and run a study on synthetic data",
        "demo my-demo",
        [option("folder", nargs="?", metavar="DIR", help="default: a new folder, prereg-demo")],
    ),
    "planning.init": (
        "write a starter plan, or a shipped study",
        "init --from command",
        [
            option(
                "--from",
                dest="study",
                default="table",
                metavar="STUDY",
                help="table (default), command, power, driftwatch, stability or scan",
            ),
            flag("--hooks", "install the hooks without asking"),
            flag("--github", "add the workflow that verifies on GitHub; also to an existing study"),
        ],
    ),
    "check": (
        "is everything still as it was locked?",
        "check --staged",
        [flag("--staged", "judge what is about to be committed"), JSON],
    ),
    "planning.plan": (
        "show cells, windows, fits and flaws of the design, but no outcome",
        "plan RQ2",
        [option("questions", nargs="*", metavar="QUESTION", help="default: all"), JSON],
    ),
    "planning.simulate": (
        "put made-up data through the plan, for its power and false positives",
        "simulate H1 --runs 10000 --report power.html",
        [
            option("questions", nargs="*", metavar="QUESTION", help="default: all"),
            option("--scenario", action="append", default=[], metavar="NAME", help="default: all"),
            option("--runs", type=int, metavar="N", help="default: the scenario's, or 2000"),
            option("--seed", type=int, default=0, metavar="N", help="of the draws (default: 0)"),
            option("--report", metavar="FILE", help="also write an HTML page with power curves"),
            flag("--draft", "only print a scenario to start from"),
            WORKERS,
            JSON,
        ],
    ),
    "planning.lock": (
        "pin data and code, commit the plan and tag it",
        "lock --yes",
        [
            flag("--yes", "do not ask"),
            flag("--accept-flaws", "lock methods that err too often here; results are flagged"),
        ],
    ),
    "running.run": (
        "run the missing cells, then decide",
        "run RQ2",
        [
            option("questions", nargs="*", metavar="QUESTION", help="the questions to answer"),
            flag("--all", "answer every question that is defined"),
            WORKERS,
            DEVICES,
            SCHEDULER,
            option("--config", metavar="FILE", help="a plan file; refused if it differs"),
            option(
                "--set",
                action="append",
                default=[],
                metavar="PATH=VALUE",
                help="one value; refused if it differs",
            ),
            option("--posthoc", metavar="LABEL", help="run any config as a labelled extra arm"),
            option("--reason", metavar="TEXT", help="why the post-hoc arm is run"),
            flag("--pilot", "try a plan that is not locked yet; it goes on record"),
            flag("--blind", "shuffle the blind columns; with --pilot, only try that cells run"),
            JSON,
        ],
    ),
    "running.unblind": (
        "end the blind review: pin the data, and let `run` read them",
        "unblind --yes",
        [
            flag("--yes", "do not ask"),
            option("--stop-short", metavar="REASON", help="end the collection, as a deviation"),
        ],
    ),
    "status": ("show where the study stands, and the next step", "status", [JSON]),
    "watching.logs": (
        "show what running and finished cells have printed",
        "logs train --cell seed=3 --follow",
        [*CELLS[:2], flag("--follow", "go on showing new output until the run ends")],
    ),
    "watching.rows": (
        "print a finished question's rows as CSV",
        "rows H1",
        [option("question", metavar="QUESTION", help="a question that `run` has answered")],
    ),
    "planning.diff": (
        "compare the plan with a tag, or two tags, field by field",
        "diff prereg-v1 prereg-v2",
        [option("tags", nargs="*", metavar="TAG", help="default: the highest tag"), JSON],
    ),
    "planning.addendum": (
        "write the skeleton of the next addendum",
        "addendum --for RQ3",
        [
            option(
                "--for", dest="question", metavar="QUESTION", help="an announced question to define"
            ),
            flag("--from-edits", "turn edits of a locked file into changes, and restore the file"),
        ],
    ),
    "planning.adr": (
        "write the skeleton of the next decision record",
        'adr "Calibration rows never train"',
        [
            option("title", help="the decision in one line"),
            option(
                "--supersedes",
                action="append",
                default=[],
                metavar="ID",
                help="an earlier record that this one replaces",
            ),
        ],
    ),
    "departures.deviate": (
        "log a departure from the plan, such as a fix to pinned code",
        'deviate --reason "Fixed an off-by-one error in train.py"',
        [
            option("paths", nargs="*", metavar="PATH", help="default: every pin that changed"),
            option(
                "--experiment",
                action="append",
                default=[],
                metavar="NAME",
                help="the experiments that it concerns, where no pinned file shows that",
            ),
            flag("--keep", "the change of code affects no measured cell, so none runs again"),
            flag("--shrink", "apply the next step of the registered shrink order"),
            REASON,
        ],
    ),
    "departures.retry": (
        "let failed cells run again",
        'retry E2 --cell seed=3 --reason "The disk was full"',
        CELLS,
    ),
    "departures.invalidate": (
        "set measurements aside, so that their cells run again",
        'invalidate E2 --cell model=lr --reason "The scaler saw test rows"',
        CELLS,
    ),
    "departures.withdraw": (
        "retire a tag that was made by mistake",
        'withdraw prereg-v2 --reason "Locked the wrong draft"',
        [
            option("tag", help="the tag to retire"),
            flag("--earlier", "keep the present tag, and retire an earlier lock of that name"),
            REASON,
        ],
    ),
    "results.verify": (
        "recompute every number and verdict, and list the outside witnesses",
        "verify --rerun",
        [
            option("file", nargs="?", metavar="FILE.zip", help="an archive; default: this study"),
            flag("--rerun", "also repeat the cells; this runs the study's own code"),
            option("--root", metavar="FILE", help="the root certificate of a timestamp authority"),
            option("--remote", metavar="NAME", help="ask this git remote which tags it has"),
            SCHEDULER,
            WORKERS,
            DEVICES,
            JSON,
        ],
    ),
    "results.archive": (
        "write the study with its history as one zip, for a journal or a reviewer",
        "archive study.zip",
        [
            option("file", metavar="FILE.zip", help="the archive to write"),
            flag("--anonymous", "for blind review: no history and no authors"),
        ],
    ),
    "timestamp": (
        "get an RFC 3161 timestamp for a tag",
        "timestamp --authority https://tsa.example.org",
        [
            option("tag", nargs="?", help="default: the highest tag"),
            option("--authority", required=True, metavar="URL", help="the timestamp authority"),
        ],
    ),
    "results.report": (
        "write the reports, the study's index, and the files that a manuscript reads",
        "report",
        [
            option("questions", nargs="*", metavar="QUESTION", help="default: all with results"),
            flag("--keys", "list what a manuscript can cite, each key with its value"),
        ],
    ),
    "planning.render": (
        "write the plan as prose under docs/, or print it for a registry",
        "render --form osf",
        [option("--form", choices=["osf", "aspredicted"], help="print that registry's form")],
    ),
    "schema": (
        "print a JSON Schema",
        "schema registration",
        [
            option("name", nargs="?", help="registration (default), decision or result"),
            option("--out", metavar="DIR", help="write all the schemas into this folder"),
        ],
    ),
    "hooks": (
        "install or remove the git hooks and the editor guard",
        "hooks install --editor",
        [
            option("action", help="install, uninstall or pre-tool-use"),
            flag("--editor", "also guard locked files against an AI editor's tools"),
        ],
    ),
}

MODULES = {module.rpartition(".")[2]: module for module in COMMANDS}
RESUMING = ("run", "lock", "withdraw")  # they keep what they have done


def parser(only: str | None = None) -> ArgumentParser:
    """With `only`, just that command is built: the hook's time is counted in milliseconds."""
    top = ArgumentParser(
        prog="prereg",
        formatter_class=partial(HelpFormatter, width=WIDTH),
        description="Lock a study plan with a git tag, run it, and compute its verdicts.",
        epilog="exit codes: 0 done; 1 off the plan or refused; 2 bad usage, plan or data; "
        "3 cannot verify; 4 cells failed or missing",
    )
    top.add_argument(
        "--version", action="version", version=f"prereg {import_module('prereg').__version__}"
    )
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in [only] if only in MODULES else MODULES:
        summary, example, arguments = COMMANDS[MODULES[name]]
        command = commands.add_parser(
            name,
            help=summary,
            description=summary[0].upper() + summary[1:],
            epilog=f"example:\n  prereg {example}",
            formatter_class=partial(RawDescriptionHelpFormatter, width=WIDTH),
            allow_abbrev=False,
        )
        for names, settings in arguments:
            command.add_argument(*names, **settings)
    return top


def prepare_process() -> None:
    if sys.getfilesystemencoding() != "utf-8":
        restart_in_utf8()
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding=sys._xoptions.get("console"), errors="backslashreplace")
    # A scheduler's stop or a closed terminal ends a command as Ctrl-C does; `nohup` still holds.
    for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def restart_in_utf8() -> None:
    """A plan and git name files in UTF-8, whatever the locale. The console keeps its encoding."""
    options = ["-X", "utf8", "-X", f"console={sys.stdout.encoding}"]
    words = [word.encode(errors="surrogateescape") for word in sys.orig_argv[1:]]
    os.execv(sys.executable, [sys.executable, *options, *words])


def require_text(arguments: Sequence[str]) -> None:
    """An argument may go on record for good."""
    for word in arguments:
        if word != word.encode(errors="replace").decode():
            shown = word.encode(errors="surrogateescape").decode(errors="backslashreplace")
            raise BadInput(
                f"'{shown}' is not UTF-8. Set the terminal's encoding to match its locale, and "
                "repeat the command."
            )


def main(argv: Sequence[str] | None = None) -> int:
    # Imports and rows make many objects and few cycles, so collect seldom, and not at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if argv is None:
        prepare_process()
    argv = (sys.argv[1:] if argv is None else argv) or ["--help"]
    arguments = parser(argv[0]).parse_args(argv)
    from .engine.own.lifetime import one_command

    try:
        require_text(argv)
        command = import_module(f".commands.{MODULES[arguments.command]}", __package__)
        with one_command():
            return command.main(arguments)
    except KeyboardInterrupt:
        then = "goes on from here" if arguments.command in RESUMING else "starts again"
        print(f"\nInterrupted. The same command {then}.", file=sys.stderr)
        return INTERRUPTED
    except Exception as error:
        from .commands.failure import explain

        return explain(error, as_json=getattr(arguments, "json", False)) or BUG
