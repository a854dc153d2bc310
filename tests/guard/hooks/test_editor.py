"""The PreToolUse guard, given the JSON that the editor sends."""

import io
import json
import os
import shutil
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Repo
from trial import DECISION, FILES, PLAN, RESULT, V1, addendum, copy_of, ledger_files

SETTINGS = ".claude/settings.json"


def request(repo, tool, **given):
    return json.dumps({"cwd": str(repo.path), "tool_name": tool, "tool_input": given}).encode()


def answer(repo, sent):
    with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(sent))):
        ran = repo.prereg("hooks", "pre-tool-use", expect=None)
    assert (ran.code, ran.out) == (2 if ran.err else 0, "")
    return ran.err


def blocked(repo, tool, **given):
    reason = answer(repo, request(repo, tool, **given))
    assert "guard failed" not in reason
    return reason


def write(repo, path, content="x"):
    return blocked(repo, "Write", file_path=str(repo.path / path), content=content)


def shell(repo, command):
    return blocked(repo, "Bash", command=command)


@pytest.fixture(scope="module")
def study(stages, tmp_path_factory):
    repo = copy_of(stages["ran"], tmp_path_factory.mktemp("editor") / "my étude")
    repo.write("prereg/v2.yaml", addendum(2))
    repo.write("prereg/decisions/ADR-0002.yaml", DECISION.replace("accepted", "proposed"))
    repo.write("results/notes.md", "Mine")
    repo.write("backup/v1.yaml", PLAN)
    repo.write("other/v1.yaml", "Another plan")
    (repo.path / "link.yaml").symlink_to(V1)
    repo.commit()
    return repo


@pytest.mark.parametrize(
    "path",
    [V1, "prereg/v1.lock", "prereg/decisions/ADR-0001.yaml", "protocol.md", "link.yaml"],
)
def test_a_locked_file_is_not_written(study, path):
    assert "is locked by prereg-v1" in write(study, path)
    assert not write(study, path, study.read(path))


def test_the_record_is_not_written(study):
    measurement = next(p for p in (study.path / "results/E1").rglob("*") if p.is_file())
    forged = "results/RQ9/result.json", "results/ledger/new.jsonl"
    for path in RESULT, measurement, ledger_files(study)[0], *forged:
        assert "part of the study's record" in write(study, path)


@pytest.mark.parametrize(
    "path",
    ["prereg/v2.yaml", "prereg/decisions/ADR-0002.yaml", "score.py", "results/notes.md", "../out"],
)
def test_drafts_and_code_stay_editable(study, path):
    assert not write(study, path)


def test_an_edit_passes_only_if_it_restores_the_locked_content(trial):
    repo = trial("locked")
    edit = {"old_string": "0.5", "new_string": "2.5"}
    back = {"old_string": "2.5", "new_string": "0.5"}
    assert "prereg addendum" in blocked(repo, "Edit", file_path=V1, **edit)
    assert blocked(repo, "MultiEdit", file_path=V1, edits=[back, edit])
    assert blocked(repo, "NotebookEdit", notebook_path=V1, new_source="")
    repo.write(V1, PLAN.replace("0.5", "2.5").replace("\n", "\r\n").encode())
    assert not blocked(repo, "Edit", file_path=V1, **back)
    assert blocked(repo, "Edit", file_path=V1, old_string="2.5", new_string="0.6")


CHANGING = f"""\
echo x >> {V1}
echo x>{V1}
make 2> "prereg/v1.lock"
cat <<EOF > {V1}\\nx\\nEOF
cat > notes <<'EOF'\\nit's\\nEOF\\nrm {V1}
sed -i.bak s/0.5/2.5/ {V1}
perl -pi -e s/a/b/ protocol.md
true && echo x | sudo tee -a ./{V1}
cd prereg; truncate -s0 v1.yaml
(cd lib && ls); rm {V1}
cd lib; cd -; rm {V1}
X=1 /bin/rm -f prereg/*.yaml
rm prereg/v1.{{yaml,lock}}
rm -rf prereg/
rm -rf results
rm -rf ..
rm -rf .git
rm .git/refs/tags/prereg-v1
mv {V1} old.yaml
cp other/v1.yaml prereg
cp -r other/. prereg/
rsync -a other/ prereg
ln -sf ../backup/v1.yaml {V1}
dd if=/dev/zero of={RESULT}
sort -o protocol.md protocol.md
F={V1}; echo > "$F"
for f in prereg/*.yaml; do sed -i s/a/b/ $f; done
echo "$(rm {V1})"
bash -lc 'echo > {V1}'
find . -name '*.lock' -delete
find prereg -name '*.yaml' -exec sed -i s/a/b/ {{}} \\;
find . -name 'v1.*' | xargs rm
python3 -c "open('{V1}', 'w')"
uv run python - <<EOF\\nfrom pathlib import Path\\nPath("{V1}").write_text("")\\nEOF
git rm --cached {V1}
git -C prereg mv v1.yaml v3.yaml
git checkout HEAD~2 -- {V1}
git restore --source=HEAD~2 :/prereg
git show HEAD~2:{V1} > {V1}
git tag -d prereg-v1
git tag -l | xargs git tag -d
git tag -f -a -m Again prereg-v1
git update-ref refs/tags/prereg-v1 HEAD
git update-ref -d refs/tags/prereg-v1
git push origin :refs/tags/prereg-v1
git push --delete origin prereg-v1
git push --force --tags
git fetch --prune --prune-tags"""

HARMLESS = f"""\
cat {V1} > copy.yaml 2>&1
grep -io ">" {V1}
grep -n 'rm {V1}' notes.md # rm {V1}
sed -n 1,5p {V1}
wc -l < {V1}
diff <(git show prereg-v1:{V1}) {V1}
cp {V1} prereg/v2.yaml
cp -r prereg results backup
cp backup/v1.yaml prereg/
gzip -c {RESULT} > result.gz
mv notes.md prereg/
rm link.yaml prereg/v2.yaml results/notes.md
rm -rf lib ../elsewhere
rm -f ""
sed -i s/a/b/ score.py
cd backup && rm v1.yaml
cat > notes.md <<'EOF'\\nrm {V1}\\nEOF
find . -name '*.pyc' -delete
find . -type d -empty -delete
find prereg -name '*.yaml' -exec cat {{}} +
python plot.py {RESULT} --out figure.png
python -c "import json; print(json.load(open('{RESULT}'))['a'])"
python -c "open('copy', 'w').write(open('{RESULT}').read())"
cp -r other/ prereg
git diff prereg-v1 -- {V1}
git add -A && git commit -m "Do not rm {V1}; git tag -d prereg-v1"
git commit -m "$(cat <<'EOF'\\nSay "why"; rm {V1}\\nEOF\\n)"
git restore --source=refs/tags/prereg-v1 --staged --worktree -- :/{V1}
git checkout -- score.py {V1}
git checkout -b results
git show prereg-v1:{V1} > {V1}
git tag -n prereg-v1
git tag -d release
git tag -f release prereg-v1
git tag -a prereg-v2 -m Addendum
git push origin HEAD prereg-v1
git push --force origin main
prereg run RQ1 --config {V1}"""


@pytest.mark.parametrize("command", CHANGING.splitlines())
def test_a_command_that_would_change_the_lock_is_blocked(study, command):
    assert shell(study, command.replace("\\n", "\n"))


@pytest.mark.parametrize("command", HARMLESS.splitlines())
def test_other_commands_pass(study, command):
    assert not shell(study, command.replace("\\n", "\n"))


PIECES = [*"\"'\\<>|&;()`${},*[\n\0 -=~", "<<E\n", "cp ", "git ", "cd ", "find ", "sh ", "xargs "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_command_line_breaks_the_guard(study, line):
    assert shell(study, f"rm {V1}\n{line}")
    shell(study, line.replace("\0", ""))


def test_the_remedies_of_check_pass(trial):
    repo = trial("ran")
    repo.write(RESULT, "{}")
    ledger_files(repo)[0].write_text("damaged")
    assert not shell(repo, f"rm {RESULT} '{ledger_files(repo)[0]}'")
    repo.git("tag", "-fam", "Again", "prereg-v1")
    assert not shell(repo, repo.prereg("check", expect=1).out.split("`")[1])


def test_nothing_is_guarded_before_the_lock_or_after_its_withdrawal(trial):
    repo = trial("locked")
    repo.git("switch", "-q", "--detach", "HEAD~")
    assert not write(repo, V1)
    repo.git("switch", "-q", "main")
    repo.prereg("withdraw", "prereg-v1", "--reason", "The wrong draft")
    assert not write(repo, V1)
    assert not shell(repo, "git push origin :prereg-v1")


def test_a_tag_made_by_hand_on_a_study_in_a_subfolder(tmp_path):
    files = FILES | {V1: PLAN.replace("[protocol.md]", "[notes]"), "notes/plan.md": "The plan"}
    repo = Repo.create(tmp_path / "repo", {f"a study/{name}": files[name] for name in files})
    repo.git("tag", "-am", "By hand", "prereg-v1")
    for path in V1, "prereg/decisions/ADR-0001.yaml", "notes/plan.md", "notes/more.md":
        assert write(repo, f"a study/{path}")
        assert not write(repo, path)
    assert shell(repo, "rm -r 'a study'")


@pytest.mark.parametrize("sent", [b"", b"[]", b"\xff", b'{"tool_name": "Edit", "tool_input": {}}'])
def test_it_blocks_when_it_fails(study, sent):
    assert "guard failed" in answer(study, sent)


def test_it_imports_the_standard_library_only(study):
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    sent = request(study, "Bash", command="rm -r results").decode()
    log = study.spawn("hooks", "pre-tool-use", input=sent, env=env, expect=2).err
    log = log.partition("| site\n")[2]
    names = {line.split()[-1] for line in log.splitlines() if line.startswith("import time")}
    assert "prereg.guard.hooks.shell" in names
    # `copy` looks for Jython's org.python.
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names <= {"prereg", "org"}


def test_the_installed_entry_blocks_even_when_it_cannot_start(trial):
    repo = trial("locked")
    repo.prereg("hooks", "install", "--editor")
    assert sys.prefix not in repo.read(SETTINGS)
    (entry,) = json.loads(repo.read(SETTINGS))["hooks"]["PreToolUse"]

    def exit_code(path):
        command = [shutil.which("sh"), "-c", entry["hooks"][0]["command"]]
        env = os.environ | {"CLAUDE_PROJECT_DIR": str(repo.path)}
        sent = request(repo, "Write", file_path=path, content="")
        return subprocess.run(command, input=sent, env=env, cwd=repo.path).returncode

    assert (exit_code("notes.md"), exit_code(V1)) == (0, 2)
    repo.git("config", "prereg.python", "/gone/python")
    assert exit_code("notes.md") == 2
    repo.prereg("hooks", "uninstall")
    assert not (repo.path / SETTINGS).exists()


def test_other_settings_are_kept(trial):
    repo = trial("draft")
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint é"}]}
    settings = {"model": "any", "hooks": {"PreToolUse": [theirs], "Stop": []}}
    repo.write(SETTINGS, json.dumps(settings).encode("utf-8-sig"))
    for _ in range(2):
        repo.prereg("hooks", "install", "--editor")
    first, ours = json.loads(repo.read(SETTINGS))["hooks"]["PreToolUse"]
    assert (first, ours["matcher"]) == (
        theirs,
        "Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor",
    )
    repo.prereg("hooks", "uninstall", "--editor")
    assert json.loads(repo.read(SETTINGS)) == settings
    assert (repo.path / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize("text", ["{,}", "[]", '{"hooks": null}', '{"hooks": {"PreToolUse": [1]}}'])
def test_settings_that_cannot_be_read_are_left_alone(trial, text):
    repo = trial("draft")
    repo.write(SETTINGS, text)
    assert "settings.json" in repo.prereg("hooks", "install", "--editor", expect=2).err
    assert repo.read(SETTINGS) == text
    assert not (repo.path / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize(
    "command",
    [
        r"Set-Content -Path prereg\v1.yaml -Value 'x'",
        r"set-content -Encoding utf8 .\prereg\v1.yaml x",
        f"(Get-Content {V1}) -replace '0.5', '2.5' | Set-Content -NoNewline {V1}",
        f"'x' | Out-File -FilePath:{V1}",
        f"'x' >> {V1}",
        f"$plan = '{V1}'; Clear-Content $plan",
        f"Remove-Item -Force score.py, {V1}",
        "Set-Location prereg; del v1.yaml",
        "Remove-Item -Recurse -LiteralPath results",
        "Get-ChildItem 'prereg/*.lock' | Remove-Item",
        f"if (Test-Path {V1}) {{ Rename-Item {V1} old.yaml }}",
        "Copy-Item -Destination prereg -Path other/v1.yaml",
        f"Move-Item {V1} backup",
        f"[IO.File]::WriteAllText('{V1}', 'x')",
        "git.exe tag -d prereg-v1",
    ],
)
def test_powershell_that_changes_what_is_locked(study, command):
    assert blocked(study, "PowerShell", command=command)


@pytest.mark.parametrize(
    "command",
    [
        f"Get-Content {V1} | Set-Content copy.yaml",
        f"Set-Content notes.txt -Value {V1}",
        f"Set-Content notes.txt {V1}",
        f"Set-Content notes.txt @'\nrm {V1}\n'@",
        "Get-ChildItem prereg | Out-File listing.txt",
        f"Copy-Item {V1} copy.yaml",
        "Copy-Item backup/v1.yaml prereg",
        f"Remove-Item {V1} -WhatIf",
        "Remove-Item prereg/v2.yaml",
        "| Remove-Item",
    ],
)
def test_powershell_that_does_not(study, command):
    assert not blocked(study, "PowerShell", command=command)


def test_a_monitor_is_a_shell(study):
    assert blocked(study, "Monitor", command=f"tail -f log | tee {V1}")
    assert not blocked(study, "Monitor", command=f"tail -f {V1}")
    assert not blocked(study, "Monitor", description="No command")


def test_an_edit_is_taken_to_match_however_it_is_spelled(study):
    edit = {"old_string": "command: [python, -S, score.py, \u201c", "new_string": "command: ["}
    assert blocked(study, "Edit", file_path=V1, **edit)
