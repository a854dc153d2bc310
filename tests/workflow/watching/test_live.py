"""A run as another terminal sees it."""

import signal
import subprocess
from contextlib import contextmanager

import pytest
from prereg.engine.execution import live_log
from support import PREREG, Repo
from workers_support import TRACED, device_study, events, traced_study, until

import prereg

TALKS = 'printf "\\033[31mloss\\033[0m $1\\r\\033]0;title\\007\\n"\n' + TRACED + 'echo "bye $1"\n'


@pytest.fixture
def trace(tmp_path, monkeypatch):
    monkeypatch.setenv("TRACE", str(tmp_path / "trace"))
    return tmp_path / "trace"


@pytest.fixture
def repo(tmp_path, trace):
    trace.with_suffix(".hold1").touch()
    return Repo.create(tmp_path / "study", traced_study(3) | {"cell.sh": TALKS})


@contextmanager
def elsewhere(repo, *arguments):
    with subprocess.Popen([PREREG, *arguments], cwd=repo.path, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def test_status_and_logs_during_a_run_and_after_it(repo, trace, tmp_path):
    repo.prereg("lock", "--yes")
    with elsewhere(repo, "run", "RQ1", "--workers", "1") as run:
        until(lambda: "loss 1" in repo.prereg("logs").out)
        status = repo.prereg("status", "--json").json
        assert (status["running"]["done"], status["running"]["cells"]) == (1, 3)
        assert not status["findings"] and status["on_plan"]
        assert "1 of 3 cells done, about 0:00:" in repo.prereg("status").out
        assert "not finished" in repo.prereg("rows", "RQ1", expect=4).err
        assert not repo.git("status", "--porcelain")
        with elsewhere(repo, "logs", "sweep", "--cell", "i=1", "--cell", "i=2", "--follow") as tail:
            assert tail.stdout.readline() == b"==> sweep i=1 (running) <==\n"
            trace.with_suffix(".hold1").unlink()
            lines = tail.stdout.read().decode().splitlines()
        assert run.wait() == 0
    words = [line for line in lines if line.startswith(("loss", "bye"))]
    assert words == ["loss 1", "bye 1", "loss 2", "bye 2"]
    assert repo.prereg("logs", "RQ1", "--cell", "i=0", "--follow").out == (
        "==> sweep i=0 (complete) <==\nloss 0\n\\x1b]0;title\\x07\nbye 0\n"
    )
    assert repo.prereg("status", "--json").json["running"] is None and not events(repo, "watched")
    assert "Did you mean 'sweep'" in repo.prereg("logs", "swep", expect=2).err
    assert "No cell has" in repo.prereg("logs", "--cell", "i=9", expect=2).err
    repo.commit()
    copy = repo.clone(tmp_path / "clone").prereg("logs").out
    assert "not in this checkout" in copy and "loss" not in copy


@pytest.mark.parametrize(
    ("options", "standing"),
    [(["--pilot"], "seen_before_lock"), (["--pilot", "--blind"], "registered"), ([], "registered")],
)
def test_a_cell_that_was_watched_and_killed_is_a_look(repo, trace, options, standing):
    if not options:
        repo.prereg("lock", "--yes")
    trace.with_suffix(".hold").touch()
    with elsewhere(repo, "run", "RQ1", "--workers", "1", *options) as run:
        until(trace.exists)
        until(lambda: ("loss 0" in repo.prereg("logs").out) != ("--blind" in options))
        run.send_signal(signal.SIGKILL)
    assert repo.prereg("status", "--json").json["running"] is None
    for hold in trace.parent.glob("trace.hold*"):
        hold.unlink()
    if options:
        repo.prereg("lock", "--yes")
    found = repo.prereg("run", "RQ1", "--json", "--workers", "1").json
    assert found["standing"] == standing
    assert ("1 cell(s) of sweep were watched" in str(found["disclosures"])) == (not options)
    repo.prereg("verify")


def test_a_long_live_log_stays_small_and_keeps_its_places(tmp_path, monkeypatch):
    monkeypatch.setattr(live_log, "MOST_BYTES", 100)
    log, whole = live_log.LiveLog(tmp_path / "log"), b"".join(b"%04d" % n for n in range(500))
    with log.file, open(tmp_path / "log", "rb", buffering=0) as reader:
        for at in range(0, len(whole), 8):
            log.write(whole[at : at + 8])
            assert live_log.read_from(reader, at) == (at, whole[at : at + 8])
        first, rest = live_log.read_from(reader, 0)
    assert rest == whole[first:] and 50 <= len(rest) <= 108


def test_devices_are_refused_where_the_plan_names_its_own(tmp_path):
    repo = Repo.create(tmp_path, traced_study(2, "variables: {CUDA_VISIBLE_DEVICES: 0}, "))
    ran = repo.prereg("run", "RQ1", "--pilot", "--devices", "0,1", expect=1)
    assert "Leave out --devices" in ran.err


def test_no_two_running_cells_share_a_device(tmp_path, trace):
    repo = Repo.create(tmp_path / "study", device_study(6))
    repo.prereg("lock", "--yes")
    for given in "0,0", "0,00", "", "0,,1", "cuda:0":
        assert "each once" in repo.prereg("run", "RQ1", "--devices", given, expect=2).err
    prereg.run("RQ1", folder=repo.path, devices=[0, 3], workers=4)
    used = trace.read_text().split()
    assert len(used) == 6 and set(used) == {"0", "3"}
