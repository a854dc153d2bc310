"""The editor guard as a whole process, against `python -c pass`, on a locked shipped study."""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = 5.5
REPEATS = 30
STUDY = Path(__file__).resolve().parent.parent / "prereg/studies/stability"
# name: (tool, its input, the exit code that it must get)
CALLS = {
    "write a locked file": ("Write", {"file_path": "prereg/v1.yaml", "content": ""}, 2),
    "write another file": ("Write", {"file_path": "notes.md", "content": ""}, 0),
    "shell, reading": ("Bash", {"command": "grep -n rho prereg/v1.yaml | head"}, 0),
    "shell, writing": ("Bash", {"command": "sed -i s/a/b/ prereg/v1.yaml"}, 2),
    "shell, deleting the tag": ("Bash", {"command": "git tag -d prereg-v1"}, 2),
}


def guarded_study(folder):
    """Returns the command that the editor would run there."""
    shutil.copytree(STUDY, folder, dirs_exist_ok=True)
    prereg = [sys.executable, "-P", "-m", "prereg"]
    for command in (
        ["git", "init"],
        ["git", "config", "user.name", "Benchmark"],
        ["git", "config", "user.email", "benchmark@example.org"],
        [*prereg, "lock", "--yes"],
        [*prereg, "hooks", "install", "--editor"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    settings = json.loads(Path(folder, ".claude/settings.json").read_text())
    return ["sh", "-c", settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]]


def timed(command, folder, request, expected):
    """Wall and CPU seconds."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, cwd=folder, input=request, capture_output=True, text=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == expected and "failed" not in done.stderr, done.stderr
    return wall, sum(after[:2]) - sum(before[:2])


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CLAUDE_PROJECT_DIR"] = folder
        guard = guarded_study(folder)
        cases = {"python -c pass": ([sys.executable, "-c", "pass"], folder, "", 0)}
        for name, (tool, given, expected) in CALLS.items():
            request = json.dumps({"cwd": folder, "tool_name": tool, "tool_input": given})
            cases[name] = guard, folder, request, expected
        rounds = [[timed(*case) for case in cases.values()] for _ in range(REPEATS)]
    medians = [
        [statistics.median(times) for times in zip(*case, strict=True)]
        for case in zip(*rounds, strict=True)
    ]
    print(f"{'':24} {'ms':>6} {'wall':>6} {'CPU':>6}   (target: wall at most {TARGET} times)")
    bare_wall, bare_cpu = medians[0]
    for name, (wall, cpu) in zip(cases, medians, strict=True):
        print(f"{name:24} {wall * 1000:6.1f} {wall / bare_wall:6.1f} {cpu / bare_cpu:6.1f}")


if __name__ == "__main__":
    main()
