"""A real scheduler and real workers, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from staged import study
from support import PREREG, Repo
from workers_support import device_study, events, executions, is_gone, traced_study, until

pytest.importorskip("distributed")
DASK = shutil.which("dask", path=os.path.dirname(sys.executable))
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.trace, self.processes = folder, folder / "trace", []
        file = folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start(self, *arguments, **variables):
        environment = {**os.environ, "TRACE": self.trace, "TMPDIR": self.folder, **variables}
        log = self.folder / f"{len(self.processes)}.log"
        with open(log, "w") as file:
            self.processes.append(
                subprocess.Popen(
                    [DASK, *arguments, *LOOPBACK], cwd=self.folder, env=environment, stderr=file
                )
            )
        return log

    def add_worker(self, **variables):
        log = self.start("worker", self.address, "--nthreads", "1", "--no-nanny", **variables)
        until(lambda: "Registered to" in log.read_text())
        return self.processes[-1]

    def run(self, repo):
        command = [PREREG, "run", "RQ1", "--scheduler", self.address]
        self.processes.append(
            subprocess.Popen(command, cwd=repo.path, stderr=subprocess.PIPE, text=True)
        )
        return self.processes[-1]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.add_worker()
        cluster.add_worker()
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(running):
    yield running
    for path in running.folder.glob("trace*"):
        path.unlink()


def locked(path, cells, keys=""):
    repo = Repo.create(path, traced_study(cells, keys))
    repo.prereg("lock", "--yes")
    return repo


def measurements(repo):
    return {path.name: path.read_bytes() for path in repo.path.glob("results/sweep/*.json")}


def test_results_equal_the_local_run(cluster, tmp_path, monkeypatch):
    there = locked(tmp_path / "there", 12)
    here = there.clone(tmp_path / "here")
    monkeypatch.setenv("TRACE", str(tmp_path / "trace"))
    remote = there.prereg("run", "RQ1", "--json", "--scheduler", cluster.address).json
    assert remote["strata"] == here.prereg("run", "RQ1", "--json").json["strata"]
    assert len(measurements(there)) == 12 and measurements(there) == measurements(here)
    assert sorted(cell for cell, _, _ in executions(cluster.trace)) == list(range(12))
    assert len({worker for _, _, worker in executions(cluster.trace)}) == 2
    assert all(is_gone(worker) for _, _, worker in executions(cluster.trace))
    assert not list(cluster.folder.glob("prereg-*"))


def test_workers_of_one_machine_do_not_share_a_device(cluster, tmp_path):
    repo = Repo.create(tmp_path, device_study(4))
    repo.prereg("lock", "--yes")
    repo.prereg("run", "RQ1", "--scheduler", cluster.address, "--devices", "5")
    assert cluster.trace.read_text().split() == ["5"] * 4


def test_stages_hand_on_artifacts_and_are_repeated(cluster, tmp_path):
    repo, there = study(tmp_path), ("--scheduler", cluster.address, "--json")
    assert repo.prereg("run", "Q", *there).json["chosen"] == {"best": {"k": 2}}
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    assert clone.prereg("verify", "--rerun", *there).json["repeated"] == 4
    assert not clone.git("status", "--short", "--ignored")


def test_limits_hold_on_the_cluster(cluster, tmp_path):
    repo = locked(tmp_path, 2, "timeout: 1.5, ")
    (cluster.folder / "trace.hold1").touch()
    repo.prereg("run", "RQ1", "--scheduler", cluster.address, expect=4)
    assert [event["reason"] for event in events(repo, "failed")] == ["timed out after 1.5 s"]
    assert len(events(repo, "complete")) == 1


def test_a_late_worker_with_other_code_is_refused(cluster, tmp_path):
    repo = locked(tmp_path / "study", 4)
    copy = repo.clone(tmp_path / "copy")
    copy.edit("cell.sh", "$1 * $1", "$1 + $1")
    (cluster.folder / "trace.hold").touch()
    client = cluster.run(repo)
    until(lambda: len(executions(cluster.trace)) == 2)
    worker = cluster.add_worker(PREREG_ROOT=copy.path)
    message = client.communicate(timeout=60)[1]
    worker.kill()
    assert client.returncode == 1 and "cell.sh is not the pinned file" in message
    assert len(executions(cluster.trace)) == 2
    until(lambda: all(is_gone(program) for _, program, _ in executions(cluster.trace)))


def test_a_worker_with_other_versions_is_refused(cluster, tmp_path, monkeypatch):
    repo = locked(tmp_path, 2)
    monkeypatch.setattr("prereg.__version__", "0.1.99")
    ran = repo.prereg("run", "RQ1", "--scheduler", cluster.address, expect=1)
    assert "not 0.1.99" in ran.err and not events(repo, "started")


def test_the_task_of_a_dead_worker_is_not_rerun(cluster, tmp_path):
    repo = locked(tmp_path / "study", 6)
    victim = cluster.add_worker(PREREG_ROOT=repo.clone(tmp_path / "copy").path)
    (cluster.folder / "trace.hold").touch()
    client = cluster.run(repo)
    until(lambda: len(executions(cluster.trace)) == 3)
    [(cell, program)] = [
        (cell, program)
        for cell, program, worker in executions(cluster.trace)
        if psutil.Process(worker).ppid() == victim.pid
    ]
    victim.kill()
    until(lambda: is_gone(program))
    with suppress(subprocess.TimeoutExpired):
        client.wait(1.5)  # Dask has time to move the task, if it is going to
    (cluster.folder / "trace.hold").unlink()
    assert "Traceback" not in client.communicate(timeout=60)[1] and client.returncode == 4
    assert [event["factors"] for event in events(repo, "interrupted")] == [{"i": cell}]
    assert sorted(cell for cell, _, _ in executions(cluster.trace)) == list(range(6))
    repo.prereg("run", "RQ1", "--scheduler", cluster.address)
    assert [number for number, _, _ in executions(cluster.trace)[6:]] == [cell]


def test_a_scheduler_that_does_not_answer(tmp_path, monkeypatch):
    monkeypatch.setattr("prereg.engine.execution.workers.cluster.CONNECT_SECONDS", 0.3)
    repo = locked(tmp_path, 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        ran = repo.prereg("run", "RQ1", "--scheduler", address, expect=2)
    assert f"No Dask scheduler answers at {address}" in ran.err


def test_dask_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "prereg.engine.execution.workers.cluster", raising=False)
    ran = locked(tmp_path, 1).prereg("run", "RQ1", "--scheduler", "tcp://127.0.0.1:0", expect=2)
    assert "prereg-engine[dask]" in ran.err
