"""The editor guard as a whole process, against `python -c pass`, on a locked shipped study."""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import ENV, PREREG, call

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
    call(folder, "git", "init")
    call(folder, PREREG, "lock", "--yes")
    call(folder, PREREG, "hooks", "install", "--editor")
    settings = json.loads(Path(folder, ".claude/settings.json").read_text())
    return ["sh", "-c", settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]]


def require_judged(command, folder, request):
    """A guard that breaks may give the same exit code, and sooner."""
    done = subprocess.run(command, cwd=folder, env=ENV, input=request, capture_output=True)
    assert b"failed" not in done.stderr, done.stderr


def main():
    with tempfile.TemporaryDirectory() as folder:
        ENV["CLAUDE_PROJECT_DIR"] = folder
        guard = guarded_study(folder)
        cases = {"python -c pass": ([sys.executable, "-c", "pass"], b"", 0)}
        for name, (tool, given, code) in CALLS.items():
            request = json.dumps({"cwd": folder, "tool_name": tool, "tool_input": given}).encode()
            require_judged(guard, folder, request)
            cases[name] = guard, request, code
        times = {name: [] for name in cases}
        for _ in range(REPEATS):
            for name, (command, request, code) in cases.items():
                times[name].append(call(folder, *command, feed=request, expect=code).seconds)
    medians = {name: statistics.median(each) for name, each in times.items()}
    print(f"{'':24} {'ms':>6} {'times':>6}   (target: at most {TARGET} times)")
    for name, seconds in medians.items():
        print(f"{name:24} {seconds * 1000:6.1f} {seconds / medians['python -c pass']:6.1f}")


if __name__ == "__main__":
    main()
