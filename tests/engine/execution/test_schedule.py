import errno
import os
import pickle
import signal
import time
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prereg.engine.execution import schedule
from prereg.engine.execution.schedule import execute
from prereg.engine.execution.work import CellFailed, Job, Measured, Reply, Setup, Task
from prereg.engine.execution.workers import open_workers
from prereg.engine.execution.workers.failures import hide_paths
from prereg.spec.errors import BadInput
from prereg.spec.plan.cells import Cell
from prereg.spec.plan.plan import Plan
from prereg.spec.reasons import stated
from workers_support import child_hog, hog, is_gone, noted, pid, signal_self, throw, until

MIB = 2**20


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    root, scratch = tmp_path_factory.mktemp("study"), tmp_path_factory.mktemp("scratch")
    with open_workers(Setup(root, Plan(versions=[]), {}, {}, scratch), count=1) as workers:
        yield workers


def job(number, *steps):
    def run():
        values = []
        for tasks in steps:
            values += yield tasks
        return Measured({"rows": values})

    return Job(Cell("e", {"n": number}), run())


def ends(jobs, workers):
    ended = [outcome for outcome in execute(jobs, workers) if outcome.state != "started"]
    return sorted(ended, key=lambda outcome: outcome.cell.factors["n"])


def task(name, function, *arguments, **limits):
    return Task(name, noted, (name, function, *arguments), **limits)


def runs(workers, name):
    path = workers.setup.scratch / name
    return [int(line) for line in path.read_text().split()] if path.exists() else []


class Immediate:
    """A task's value is its key, and task 0 fails."""

    setup = None

    def __init__(self, width):
        self.calls, self.width, self.stop = Counter(), lambda: width, lambda: None

    def submit(self, task, done):
        self.calls[task.key] += 1
        failed = task.key == "0"
        done(
            Reply("failed", reason=stated("failed", "no"))
            if failed
            else Reply("complete", pickle.dumps(task.key))
        )


KEYS = st.integers(0, 12).map(str)


@given(st.lists(st.lists(st.lists(KEYS, max_size=5), max_size=3), max_size=12), st.integers(1, 3))
def test_each_task_runs_once_and_each_job_gets_its_own_results(shapes, width):
    workers = Immediate(width)
    jobs = [job(n, *([Task(k, pid) for k in keys] for keys in s)) for n, s in enumerate(shapes)]
    outcomes = list(execute(jobs, workers))
    for number, shape in enumerate(shapes):
        keys = [key for keys in shape for key in keys]
        first, last = [outcome for outcome in outcomes if outcome.cell.factors["n"] == number]
        assert (first.state, last.state) == ("started", "failed" if "0" in keys else "complete")
        assert "0" in keys or last.measured.rows["rows"] == keys
    assert set(workers.calls.values()) <= {1}


def test_the_cache_is_bounded_but_a_failure_is_never_retried(monkeypatch):
    monkeypatch.setattr(schedule, "CACHE_BYTES", 3 * schedule.ENTRY_BYTES)
    workers = Immediate(1)
    ends([job(n, [Task(key, pid)]) for n, key in enumerate("01234567801")], workers)
    assert (workers.calls["0"], workers.calls["1"]) == (1, 2)


def test_few_jobs_are_open_at_once(workers):
    opened = most = 0
    for outcome in execute((job(n, [Task(str(n), pid)]) for n in range(30)), workers):
        opened += 1 if outcome.state == "started" else -1
        most = max(most, opened)
    assert most <= 2 and opened == 0


def test_no_more_workers_start_than_there_are_tasks(workers):
    with open_workers(workers.setup, count=8) as many:
        ends([job(0)], many)
        assert not many.pool.idle
        ends([job(n, [Task("one", pid)]) for n in range(5)], many)
        assert len(many.pool.idle) == 1


@pytest.mark.parametrize(
    ("call", "state", "reason"),
    [
        ((throw, CellFailed("one class only")), "failed", "one class only"),
        ((throw, ValueError("bad /srv/ada/x.csv")), "failed", "ValueError: bad .../x.csv"),
        ((throw, SystemExit(3)), "failed", "SystemExit: 3"),
        ((os._exit, 7), "failed", "the worker crashed: it exited with code 7"),
        ((signal_self, signal.SIGSEGV), "failed", "the worker crashed: it was ended by signal 11"),
        ((signal_self, signal.SIGKILL), "interrupted", "the worker was ended by signal 9"),
        ((signal_self, signal.SIGTERM), "interrupted", "the worker was ended by signal 15"),
        ((signal_self, signal.SIGINT), "interrupted", "the worker was ended by signal 2"),
        ((signal_self, signal.SIGUSR1), "interrupted", "the worker was ended by signal"),
    ],
)
def test_a_fault_ends_just_the_jobs_that_wait_on_it(workers, call, state, reason):
    name = str(hash(reason))
    bad, good = task(name, *call), Task("good", pid)
    outcomes = ends([job(0, [bad]), job(1, [good]), job(2, [good], [bad])], workers)
    assert [outcome.state for outcome in outcomes] == [state, "complete", state]
    assert outcomes[0].why().startswith(reason) and len(runs(workers, name)) == 1
    assert os.getcwd() not in (outcomes[0].log or "")


@pytest.mark.parametrize("error", [BadInput("no such column"), OSError(errno.ENOSPC, "No space")])
def test_what_is_no_fault_of_the_cell_stops_the_run(workers, error):
    with pytest.raises(type(error)) as raised:
        ends([job(0, [task("stop", throw, error)])], workers)
    assert str(raised.value) == str(error)


@pytest.mark.parametrize(
    ("limited", "reason"),
    [
        (task("slow", time.sleep, 60, seconds=0.2), "timed out after 0.2 s"),
        (task("big", hog, 120 * MIB, 60, memory=100 * MIB), "cap-limited"),
        (task("spike", hog, 80 * MIB, 0, memory=100 * MIB), "cap-limited"),
        (task("child", child_hog, 90 * MIB, memory=100 * MIB), "cap-limited"),
    ],
)
def test_a_task_past_its_limit_is_killed_and_its_worker_replaced(workers, limited, reason):
    after = Task("after", pid, memory=100 * MIB)
    failed, complete = ends([job(0, [limited]), job(1, [after])], workers)
    [worker] = runs(workers, limited.key)
    assert failed.why().startswith(reason) and is_gone(worker)
    assert complete.measured.rows["rows"] != [worker]


def test_time_and_peak_are_each_tasks_own(workers):
    jobs = [job(0, [task("a", hog, 100 * MIB, 0.1)]), job(1, [Task("b", pid)])]
    large, small = ends(jobs, workers)
    assert large.seconds >= 0.1 and large.peak_memory > small.peak_memory + 80 * MIB


def test_closing_stops_the_work(workers):
    outcomes = execute([job(0, [task("long", time.sleep, 60)]), job(1)], workers)
    assert [next(outcomes).state for _ in range(2)] == ["started", "started"]
    [worker] = until(lambda: runs(workers, "long"))
    outcomes.close()
    assert is_gone(worker)


def test_a_task_prints_to_stderr(workers, capfd):
    with open_workers(workers.setup, count=1) as fresh:
        ends([job(0, [task("p", print, "hello"), task("w", os.write, 1, b"world")])], fresh)
    assert capfd.readouterr() == ("", "hello\nworld")


def test_paths_are_hidden_and_other_text_is_not(workers):
    setup, plain = workers.setup, "1/2 of https://example.org/a/b, 3 / 4, a/b/c"
    text = f"{setup.root}/a.py, '{setup.scratch}/b', {plain}"
    assert hide_paths(text, setup) == f"./a.py, '<scratch>/b', {plain}"
