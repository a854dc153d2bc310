"""`prereg check` on synthetic studies, against `python -c pass` in the same run."""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from processes import PREREG, call

PLAN = """\
format: 1
version: 1
title: A synthetic study
known_at_lock: Nothing.
data: {big: {path: big.bin}}
experiments:
  E1:
    kind: command
    command: [sh, score.sh, "{seed}"]
    code: [score.sh]
    data: [big]
    measures: [score]
    cells: [{seed: %s}]
questions:
  RQ1: {hypothesis: None., experiment: E1, estimates: {level: mean(score)}}
"""


def build(folder, cells, addenda=0, commits=0, megabytes=0):
    (folder / "prereg").mkdir(parents=True)
    (folder / "prereg/v1.yaml").write_text(PLAN % list(range(cells)))
    (folder / "score.sh").write_text('echo "{\\"score\\": $1}" > "$PREREG_OUTPUT"\n')
    (folder / ".gitignore").write_text("big.bin\n")
    with open(folder / "big.bin", "wb") as file:
        file.truncate(1 + megabytes * 2**20)
    call(folder, "git", "init", "-q", "-b", "main")
    call(folder, PREREG, "lock", "--yes")
    for version in range(2, addenda + 2):
        text = f"format: 1\nversion: {version}\ntitle: More\nknown_at_lock: Nothing.\n"
        (folder / f"prereg/v{version}.yaml").write_text(text)
        call(folder, PREREG, "lock", "--yes")
    call(folder, PREREG, "run", "RQ1")
    call(folder, "git", "add", "-A")
    call(folder, "git", "commit", "-qm", "Results")
    stream = "".join(
        f"commit refs/heads/main\ncommitter Ada <a@b> {2_000_000_000 + number} +0000\ndata 1\nx\n"
        + ("from refs/heads/main^0\n" if number == 0 else "")
        + f"M 100644 inline paper.tex\ndata <<END\n{number}\nEND\n"
        for number in range(commits)
    )
    call(folder, "git", "fast-import", "--quiet", feed=stream.encode())
    call(folder, "git", "reset", "-q", "--hard")
    call(folder, "git", "gc", "-q")
    return folder


def forget(folder):
    for cache in (folder / ".git/prereg").glob("*.json"):
        cache.unlink()


def commit(folder):
    call(folder, "git", "commit", "-q", "--allow-empty", "-m", "Unrelated")


def timed(folder, *arguments, before=lambda _: None, feed=b"", rounds=15):
    """Medians of the command and of bare Python, taken in turn."""
    call(folder, PREREG, *arguments, feed=feed)
    pairs = []
    for _ in range(rounds):
        before(folder)
        ours = call(folder, PREREG, *arguments, feed=feed)
        pairs.append((ours.seconds, call(folder, sys.executable, "-c", "pass").seconds))
    return [statistics.median(times) for times in zip(*pairs, strict=True)]


def main(scratch):
    small = build(scratch / "small", 70)
    heavy = build(scratch / "heavy", 70, megabytes=1024)
    long = build(scratch / "long", 5000, addenda=10, commits=10_000)
    draft = shutil.copytree(small, scratch / "draft")
    (draft / "prereg/v2.yaml").write_text("format: 1\nversion: 2\ntitle: T\nknown_at_lock: K\n")
    edit = {
        "cwd": str(small),
        "tool_name": "Bash",
        "tool_input": {"command": "sed -n 1p prereg/v1.yaml"},
    }
    rows = [
        ("check, nothing changed", "3.5x", timed(small, "check")),
        (
            "check --staged, after a commit",
            "5.5x",
            timed(small, "check", "--staged", before=commit),
        ),
        ("check, 1 GiB pinned", "5.5x", timed(heavy, "check", before=commit)),
        ("check --staged, 1 GiB pinned", "5.5x", timed(heavy, "check", "--staged", before=commit)),
        ("check --staged, long history", "5.5x", timed(long, "check", "--staged", before=commit)),
        ("check, long history", "4.5x", timed(long, "check")),
        ("check from cold", "25x", timed(small, "check", before=forget)),
        ("check from cold, with a draft", "25x", timed(draft, "check", before=forget)),
        ("check from cold, long history", "1 s", timed(long, "check", before=forget, rounds=5)),
        (
            "editor guard",
            "5.5x",
            timed(small, "hooks", "pre-tool-use", feed=json.dumps(edit).encode()),
        ),
        ("--help", "100 ms", timed(small, "--help")),
    ]
    print(
        "Long history: 10 addenda, 10,000 commits, 10,000 ledger events, 5,000 measurement files."
    )
    for name, target, (ours, bare) in rows:
        print(f"{name:34} {ours * 1000:6.0f} ms {ours / bare:6.1f}x bare Python   target {target}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
