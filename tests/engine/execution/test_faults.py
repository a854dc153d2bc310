"""An interruption loses only the work in progress. benchmarks/faults.py does this fifty times."""

import os
import signal
import subprocess
import time
from collections import Counter

import pytest
from support import PREREG, Repo
from workers_support import events, executions, is_gone, traced_study, until

resource = pytest.importorskip("resource")
CELLS = 8


@pytest.fixture
def study(tmp_path, monkeypatch):
    repo = Repo.create(tmp_path / "study", traced_study(CELLS))
    repo.prereg("lock", "--yes")
    repo.trace, repo.hold = tmp_path / "trace", tmp_path / "trace.hold4"
    monkeypatch.setenv("TRACE", str(repo.trace))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    yield repo
    repo.hold.unlink(missing_ok=True)


def held(repo):
    """A run that is stuck in cell 4, with the ids of that cell's program and worker."""
    repo.hold.touch()
    client = subprocess.Popen(
        [PREREG, "run", "RQ1", "--workers", "1"],
        cwd=repo.path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    _, program, worker = until(lambda: executions(repo.trace)[4:])[0]
    return client, program, worker


def assert_resumes(repo):
    repo.hold.unlink(missing_ok=True)
    repo.prereg("check")
    result = repo.prereg("run", "RQ1", "--json").json
    assert result["standing"] == "registered" and not events(repo, "failed")
    assert result["strata"][0]["estimates"]["m"]["value"] == 17.5  # the mean of 0, 1, 4, ... 49
    assert sorted(e["factors"]["i"] for e in events(repo, "complete")) == list(range(CELLS))
    ran = Counter(cell for cell, _, _ in executions(repo.trace))
    assert ran <= Counter(event["factors"]["i"] for event in events(repo, "started"))
    repo.prereg("check")
    repo.prereg("verify")
    return ran


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_the_client_is_stopped(study, number, code):
    client, program, worker = held(study)
    os.killpg(client.pid, number)  # to the whole group, as a terminal sends it
    assert "Traceback" not in client.communicate(timeout=60)[1] and client.returncode == code
    until(lambda: is_gone(program) and is_gone(worker))
    until(lambda: not list(study.path.parent.glob("prereg-*")))  # the scratch folder
    ran = assert_resumes(study)
    assert [ran[cell] for cell in (0, 1, 2, 4)] == [1, 1, 1, 2]


def test_a_worker_is_killed(study):
    client, program, worker = held(study)
    os.kill(worker, signal.SIGKILL)
    client.communicate(timeout=60)
    assert client.returncode == 4 and is_gone(program)
    assert [event["factors"] for event in events(study, "interrupted")] == [{"i": 4}]
    assert assert_resumes(study) == Counter([*range(CELLS), 4])


def test_a_scheduler_stops_the_program_before_its_worker(study):
    client, program, worker = held(study)
    os.kill(program, signal.SIGTERM)
    time.sleep(0.1)
    os.kill(worker, signal.SIGTERM)
    client.communicate(timeout=60)
    assert_resumes(study)


def test_two_runs_at_once(study):
    client, _, _ = held(study)
    assert "Another prereg command" in study.prereg("run", "RQ1", expect=1).err
    study.hold.unlink()
    client.communicate(timeout=60)
    assert client.returncode == 0 and assert_resumes(study) == Counter(range(CELLS))


def test_writes_fail(study):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    ran = study.spawn("run", "RQ1", preexec_fn=limit, env=environment, expect=2)
    assert "File too large" in ran.err and executions(study.trace)
    assert_resumes(study)
