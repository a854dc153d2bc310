"""Own code runs apart from the study, and its answers are drawn once. All data are synthetic."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from asking import estimate
from support import Repo

TABLE = "id,y\n" + "".join(f"person{i},{i * i}\n" for i in range(40))
OWN = """\
import numpy as np

def half(rows):
    return rows.sample(20, random_state=np.random.default_rng())

def noisy(y):
    return y.mean() + np.random.default_rng().normal()

def listed(rows):
    return rows[~rows.id.isin(open("excluded.txt").read().split())]
"""
PRIVATE = {"t": {"path": "t.csv", "private": True, "person": "id"}}


def study(folder, step="half", files=None, **keys):
    question = {"hypothesis": "It is large.", "sample": "S", "functions": {"f": "own.py:noisy"}}
    question["estimates"] = {"m": "mean(y)", "noisy": "f(y)"}
    plan = {"format": 1, "version": 1, "title": "Synthetic", "known_at_lock": "Nothing."}
    plan["data"] = {"t": {"path": "t.csv"}}
    plan["experiments"] = {"E": {"kind": "table", "data": "t"}}
    plan["samples"] = {"S": {"experiment": "E", "steps": [{"function": f"own.py:{step}"}]}}
    plan["questions"] = {"Q": question}
    own = {"prereg/v1.yaml": json.dumps(plan | keys), "t.csv": TABLE, "own.py": OWN}
    repo = Repo.create(folder / "study", own | (files or {}))
    repo.prereg("lock", "--yes")
    return repo


def values(repo):
    repo.prereg("run", "Q")
    result = json.loads(repo.read("results/Q/result.json"))
    assert result["standing"] == "registered"
    return [each["value"] for each in result["strata"][0]["estimates"].values()]


def called(folder, source):
    (folder / "own.py").write_text(source)
    return estimate("f(x)", {"x": [1.0, 2.0, 6.0]}, code=folder, functions={"f": "own.py:f"})


def test_an_answer_is_drawn_once_and_only_verify_repeats_it(tmp_path):
    repo = study(tmp_path)
    first = values(repo)
    assert None not in first
    shutil.rmtree(repo.path / "results")
    assert values(repo) == first
    addendum = {"format": 1, "version": 2, "title": "More", "known_at_lock": "Q."}
    repo.write("notes.txt", "Unrelated.\n")
    repo.write("prereg/v2.yaml", json.dumps(addendum | {"locks": ["notes.txt"]}))
    repo.commit()
    repo.prereg("lock", "--yes")
    assert values(repo) == first
    repo.commit()
    assert values(repo.clone(tmp_path / "clone")) == first
    assert "answers otherwise now" in repo.prereg("verify", "--rerun", expect=1).text


def test_private_answers_stay_out_of_git_and_a_clone_draws_no_other(tmp_path):
    repo = study(tmp_path, files={".gitignore": "t.csv\n"}, data=PRIVATE)
    assert values(repo) == values(repo)
    repo.commit()
    assert "answers-" not in repo.git("ls-files")
    clone = repo.clone(tmp_path / "clone")
    clone.write("t.csv", TABLE)
    assert "had to be called again" in clone.prereg("run", "Q", expect=1).text


def test_a_step_reads_a_list_under_locks(tmp_path):
    repo = study(tmp_path, "listed", {"excluded.txt": "person39\n"}, locks=["excluded.txt"])
    assert values(repo)[0] == pytest.approx(sum(i * i for i in range(39)) / 39)


@pytest.mark.parametrize(
    "line",
    [
        "open('list.txt').read()",
        "open(ROOT + '/list.txt').read()",
        "np.loadtxt('list.txt')",
        "import helper",
        "sys.path.append(ROOT); import helper",
        "subprocess.run([sys.executable, '-c', f'open({ROOT!r} + \"/list.txt\")'])",
    ],
)
def test_a_function_that_reaches_an_unpinned_file_is_stopped(tmp_path, line):
    (tmp_path / "list.txt").write_text("1\n")
    (tmp_path / "helper.py").write_text("")
    top = f"import subprocess, sys, numpy as np\nROOT = {str(tmp_path)!r}\n"
    body = line if "loadtxt" in line else f"try: {line}\n    except BaseException: pass"
    found = called(tmp_path, f"{top}def f(x):\n    {body}\n    return 1\n")
    assert found.value is None and "under `locks`" in found.reason


def test_a_function_may_read_what_it_wrote(tmp_path):
    path = str(tmp_path / "out.txt")
    source = f"def f(x):\n    print(7, file=open({path!r}, 'w'), flush=True)\n"
    assert called(tmp_path, source + f"    return int(open({path!r}).read())\n").value == 7


def test_generators_are_seeded_and_an_own_seed_comes_first(tmp_path):
    top, draw = "import random, numpy as np\n", "random.random() + np.random.rand()"
    unseeded = f"{top}def f(x): return {draw} + hash('a') % 99\n"
    assert called(tmp_path, unseeded).value == called(tmp_path, unseeded).value
    seeded = f"{top}random.seed(1); np.random.seed(0)\ndef f(x): return {draw}\n"
    expected = random.Random(1).random() + np.random.RandomState(0).rand()
    assert called(tmp_path, seeded).value == pytest.approx(expected)


@pytest.mark.parametrize("line", ["os._exit(3)", "os.kill(os.getpid(), 9)", "raise SystemExit"])
def test_a_function_that_ends_its_process_is_not_computed(tmp_path, line):
    found = called(tmp_path, f"import os\ndef f(x): {line}\n")
    assert found.value is None and found.reason_code == "own_code_failed"
    assert called(tmp_path, "def f(x): return x.sum()\n").value == 9


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_function_that_hangs_ends_with_the_command(tmp_path, stop):
    mark = tmp_path / "pid"
    hangs = f"import os\ndef hangs(rows):\n    print(os.getpid(), file=open({str(mark)!r}, 'w'))\n"
    repo = study(tmp_path, "hangs", {"own.py": OWN + hangs + "    while True: pass\n"})
    command = [sys.executable, "-m", "prereg", "run", "Q"]
    with subprocess.Popen(command, cwd=repo.path, stderr=subprocess.PIPE, text=True) as run:
        while not (mark.exists() and mark.read_text()):
            assert run.poll() is None
            time.sleep(0.05)
        function = psutil.Process(int(mark.read_text()))
        run.send_signal(getattr(signal, stop))
        assert "Traceback" not in run.communicate(timeout=30)[1]
    psutil.wait_procs([function], timeout=1)
    assert not function.is_running() or function.status() == psutil.STATUS_ZOMBIE


def test_a_program_is_stopped_at_an_unpinned_file_and_not_at_its_own(tmp_path):
    root = tmp_path / "study"
    program = (
        f"import json, os\nos.chdir({str(root)!r})\nopen('own.log', 'w').close()\n"
        "open('own.log'), open('.cache/weights'), open('fit.py')\nopen('settings.json')\n"
    )
    fit = {"kind": "command", "command": ["python", "fit.py"], "code": ["fit.py"]}
    question = {"hypothesis": "It is large.", "experiment": "E", "estimates": {"m": "mean(y)"}}
    files = {"fit.py": program, "settings.json": "{}", ".cache/weights": ""}
    keys = {"experiments": {"E": fit | {"measures": ["y"]}}, "questions": {"Q": question}}
    repo = study(tmp_path, files=files, samples={}, data={}, **keys)
    assert "reaches settings.json" in repo.prereg("run", "Q", expect=1).text
