import json
import re
import subprocess
import sys

import pytest
from prereg.spec.kinds.command import CommandExperiment
from support import PROJECT, Repo, shared
from workers_support import events, is_gone, plan

DATA = "data: {d: {path: data/in.txt}}"
PROGRAM = """\
say() { printf '%s' "$1" > "$PREREG_OUTPUT"; }
case $1 in
  good) echo "in $PWD"; say "{\\"y\\": $(cat data/in.txt)}";;
  vandal) say '{"y": 1}'; echo 'exit 9' > new; mv new cell.sh; ls > listing; cat listing;;
  rows) say '[{"y": 1}, {"y": null}, {"y": 2.5}]';;
  loud) echo first; seq 200000; echo last; say '{"y": 1}';;
  daemon) (setsid sleep 600 & echo $! >> "$PIDS"); say '{"y": 1}';;
  hang) echo waiting; (setsid sleep 600 & echo $! >> "$PIDS"); sleep 600;;
  crash) say '{"y": 1}'; echo 'no GPU' >&2; exit 3;;
  group) kill 0;;
  hog) python -S -c 'import time; x = b"x" * 90_000_000; time.sleep(600)';;
  spike) say '{"y": 1}'; python -S -c 'b"x" * int("90000000")';;
  helper) python -S -c 'import helper';;
  silent) ;;
  nan) say '{"y": NaN}';;
  huge) say '{"y": 1e999}';;
  nested) say '{"y": [1]}';;
  text) say '{"y": "0.5"}';;
  extra) say '{"y": 1, "z": 2}';;
  lacking) say '[{"y": 1}, {}]';;
  twice) say '{"y": 1, "y": 2}';;
  empty) say '[]';;
  cut) say '{"y": ';;
  bare) say 3;;
esac
"""
GOOD = ["vandal", "good", "rows", "loud", "daemon"]
REASONS = {
    "hang": "timed out after 4 s",
    "crash": "the program exited with code 3: no GPU",
    "group": "the program was ended by signal 15",
    "hog": "cap-limited",
    "spike": "cap-limited",
    "helper": "helper.py is in the study but not pinned",
    "silent": "wrote no output",
    "nan": "not finite",
    "huge": "not finite",
    "nested": "must be a single value",
    "text": "must be a number",
    "extra": "undeclared key 'z'",
    "lacking": "row 2 of it lacks 'y'",
    "twice": "the key 'y' twice",
    "empty": "empty list",
    "cut": "not valid JSON",
    "bare": "not a JSON object",
}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    keys = (
        'command: [sh, cell.sh, "{case}", "{scale}"], code: [cell.sh], data: d, measures: [y], '
        f"timeout: 4, memory: 80 MB, cells: [{{case: {json.dumps([*GOOD, *REASONS])}}}]"
    )
    files = {"prereg/v1.yaml": plan(keys, DATA), "cell.sh": PROGRAM, "helper.py": ""}
    repo = Repo.create(tmp_path_factory.mktemp("ada's étude"), files | {"data/in.txt": "41"})
    repo.pids = tmp_path_factory.mktemp("pids") / "pids"
    repo.prereg("lock", "--yes")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIDS", str(repo.pids))
        patch.setenv("PYTHONPATH", str(repo.path))
        repo.prereg("run", "RQ1", "--workers", 2, expect=4)
    return repo


def ending(repo, case):
    [event] = [e for e in events(repo) if e.get("factors") == {"case": case} and "files" in e]
    return event


def log(repo, case):
    return "".join(repo.read(f) for f in ending(repo, case)["files"] if f.endswith(".log"))


@pytest.mark.parametrize("case", REASONS)
def test_a_fault_fails_its_cell_with_the_reason(sweep, case):
    assert ending(sweep, case)["type"] == "failed"
    assert REASONS[case] in ending(sweep, case)["reason"] + log(sweep, case)
    assert "no GPU" not in ending(sweep, case)["reason"]


def test_the_other_cells_finish(sweep):
    assert {event["factors"]["case"] for event in events(sweep, "complete")} == set(GOOD)
    assert "41" in sweep.read(ending(sweep, "good")["measurement"])
    assert ending(sweep, "good")["constants"] == {"scale": 2}
    sweep.prereg("check")


def test_a_cell_sees_a_copy_of_the_pinned_files_only(sweep):
    assert log(sweep, "vandal").split() == ["cell.sh", "data", "listing"]
    assert sweep.read("cell.sh") == PROGRAM


def test_logs_are_kept_bounded_and_free_of_paths(sweep):
    assert (log(sweep, "good"), log(sweep, "hang")) == ("in .\n", "waiting\n")
    loud = log(sweep, "loud")
    assert loud.startswith("first\n") and loud.endswith("200000\nlast\n")
    assert "bytes left out" in loud and len(loud) < 70_000


def test_no_process_is_left_behind(sweep):
    assert [is_gone(int(pid)) for pid in sweep.pids.read_text().split()] == [True, True]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("command: [no-such-program]", "'no-such-program' is not found"),
        ("command: [python a.py]", "No shell reads the command"),
        ("command: [python, a.py]", "'a.py', which is not pinned"),
        ("command: [python, -m, a]", "'a.py', which is not pinned"),
        ("command: [python, --config=./a.py]", "'./a.py', which is not pinned"),
        ("command: [./a.py], code: [a.py]", "not executable"),
        ("command: [python], packages: [no-such-package]", "is not installed"),
        ('command: [python, "{sead}"], cells: [{seed: 1}]', "Did you mean 'seed'?"),
        ('command: [python, "{seed:03d}"], cells: [{seed: 1}]', "takes no format"),
        ('command: [python, "{a}"], cells: [{a: 1}, {b: 1}]', "no value in some cells"),
        ("command: [python], cells: [{scale: 1}]", "is a constant too"),
        ("command: [python], cells: [{y: 1}]", "already a factor"),
        ("command: [python], data: [d]", "no data entry 'd'"),
    ],
)
def test_lock_reports_what_would_fail(tmp_path, keys, message):
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": plan(f"measures: [y], {keys}"), "a.py": ""})
    assert message in repo.prereg("lock", "--yes", expect=2).text
    assert not repo.git("tag")


def test_only_a_name_in_braces_is_replaced():
    command = ["{a}-{b}", '{"x":{"y":{a}}}', "{{a}}", "{print $1}", "{c}", 10]
    experiment = CommandExperiment(kind="command", command=command, measures=["y"])
    filled = experiment.arguments({"a": 0.5, "b": True, "c": "{a}; $(x)"})
    assert filled == ["0.5-true", '{"x":{"y":0.5}}', "{a}", "{print $1}", "{a}; $(x)", "10"]


def test_a_program_that_writes_to_its_data_stops_the_run(tmp_path):
    keys = "command: [sh, a.sh], code: [a.sh], data: d, measures: [y]"
    script = """echo 2 > data/in.txt; echo '{"y": 1}' > "$PREREG_OUTPUT" """
    files = {"prereg/v1.yaml": plan(keys, DATA), "a.sh": script, "data/in.txt": "1"}
    repo = Repo.create(tmp_path, files)
    repo.prereg("lock", "--yes")
    assert "data/in.txt changed during the run" in repo.prereg("run", "RQ1", expect=1).err
    assert not events(repo, "complete")


def test_a_program_that_has_no_room_to_write_does_not_fail_its_cell(tmp_path):
    keys = "command: [sh, -c, 'ulimit -f 0; echo 1 > $PREREG_OUTPUT'], measures: [y]"
    repo = Repo.create(tmp_path, {"prereg/v1.yaml": plan(keys)})
    repo.prereg("lock", "--yes")
    assert "File too large" in repo.prereg("run", "RQ1", expect=2).err
    assert events(repo, "started") and not events(repo, "failed")


def test_from_an_unguarded_script_beside_modules_with_our_names(tmp_path):
    program = """\
    import json, os
    cell = json.loads(os.environ["PREREG_CELL"])
    rows = [{"item": item, "y": cell["seed"] * cell["scale"]} for item in ("007", "NA")]
    json.dump(rows, open(os.environ["PREREG_OUTPUT"], "w"))
    """
    keys = "command: [python, a.py], code: [a.py], measures: [y], labels: [item], "
    files = {"prereg/v1.yaml": plan(keys + "cells: [{seed: [1, 2]}]"), "a.py": program}
    repo = Repo.create(tmp_path, files)
    repo.prereg("lock", "--yes")
    for name in ("engine", "cli", "random"):
        repo.write(f"{name}.py", "raise SystemExit('imported')")
    script = """\
    import sys
    here = sys.path.pop(0)
    import random
    sys.path.insert(0, here)
    from prereg.cli import main
    main(["run", "RQ1", "--json"])
    """
    repo.write("script.py", script)
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=repo.path)
    assert json.loads(printed)["strata"][0]["estimates"]["m"]["value"] == 3
    assert events(repo, "complete")[0]["constants"] == {"scale": 2, "margin": 0.5}


def test_the_sweep_example_locks_unedited(tmp_path):
    repo = Repo.create(tmp_path, copy=shared("examples/sweep"))
    repo.prereg("lock", "--yes")
    assert "16" in repo.prereg("plan").out


def test_the_example_of_the_docs(tmp_path):
    page = (PROJECT / "docs/own-program.md").read_text()
    files = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL | re.MULTILINE))
    repo = Repo.create(tmp_path, files)
    repo.prereg("lock", "--yes")
    gain = repo.prereg("run", "RQ1", "--json").json["strata"][0]["estimates"]["gain"]
    # Five outliers in a hundred, at 50, move the mean by 2.5 and the median hardly at all.
    assert gain["verdict"] == "supported" and 2.2 < gain["value"] < 2.6
