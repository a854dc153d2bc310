"""The editor guard keeps a locked plan's pages, and leaves its own end to the researcher."""

import io
import json
import sys
from unittest import mock

import pytest
from prereg.guard.hooks.names import GIT_HOOKS
from prereg.guard.hooks.scripts import BODIES
from trial import DECISION, V1, addendum, copy_of

PAGE, SETTINGS = "docs/PREREG.md", ".claude/settings.json"
CONFIG = "repos:\n  - repo: elsewhere\n    hooks:\n      - id: prereg-check\n"


def decision(repo, tool, **given):
    sent = json.dumps({"cwd": str(repo.path), "tool_name": tool, "tool_input": given}).encode()
    with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(sent))):
        ran = repo.prereg("hooks", "pre-tool-use", expect=None)
    assert "guard failed" not in ran.err
    if ran.code == 2:
        return "block"
    return ran.json["hookSpecificOutput"]["permissionDecision"] if ran.out else "pass"


def write(repo, path, content="x"):
    return decision(repo, "Write", file_path=path, content=content)


@pytest.fixture(scope="module")
def study(stages, tmp_path_factory):
    repo = copy_of(stages["locked"], tmp_path_factory.mktemp("consent") / "study")
    repo.write("prereg/v2.yaml", addendum(2))
    proposed = DECISION.replace("0001", "0002").replace("accepted", "proposed")
    repo.write("prereg/decisions/ADR-0002.yaml", proposed)
    repo.write(".pre-commit-config.yaml", CONFIG)
    repo.prereg("render")
    repo.prereg("hooks", "install", "--editor")
    return repo


def test_it_knows_every_hook():
    assert set(GIT_HOOKS) == set(BODIES)


def test_only_the_pages_of_what_is_locked_are_kept(study):
    for page in PAGE, "docs/prereg/decisions/ADR-0001.md":
        assert write(study, page) == "block"
        assert write(study, page, study.read(page)) == "pass"
        assert decision(study, "Edit", file_path=page, old_string="a", new_string="b") == "block"
    for page in "addendum-v2.md", "decisions/ADR-0002.md", "notes.md":
        assert write(study, f"docs/prereg/{page}") == "pass"


def test_a_page_by_hand_is_kept_if_the_lock_holds_it(trial):
    repo = trial("draft")
    repo.write(PAGE, "Mine")
    repo.commit()
    assert write(repo, PAGE) == "pass"
    repo.prereg("lock", "--yes")
    assert (write(repo, PAGE), write(repo, PAGE, "Mine")) == ("block", "pass")


def test_a_missing_page_is_not_made_up(trial):
    repo = trial("locked")
    assert write(repo, PAGE) == "block"
    repo.write(PAGE, "The researcher's own")
    assert write(repo, PAGE) == "pass"


COMMANDS = {
    "block": f"""\
echo x >> {PAGE}
rm -r docs
mv {PAGE} old.md
prereg render --form osf > {PAGE}
prereg simulate --report {PAGE}
prereg hooks uninstall; rm {V1}""",
    "ask": f"""\
prereg unblind --yes
python -c "import prereg; prereg.unblind()"
prereg withdraw prereg-v1 --reason Mistake
cd lib && ../.venv/bin/prereg withdraw prereg-v1 --reason Mistake
python3.11 -P -m prereg withdraw prereg-v1 --reason Mistake
uv run --project . prereg hooks uninstall
conda run -n lab prereg hooks --editor uninstall
bash -c 'prereg hooks uninstall'
python -c "from prereg.cli import main; main(['hooks', 'uninstall'])"
python -c "import os; os.system('prereg withdraw prereg-v1 --reason x')"
git tag withdrawn/prereg-v1-0123456789ab prereg-v1
pre-commit uninstall
pre-commit install --overwrite
git config core.hooksPath /dev/null
git config --local --unset prereg.python
git config --remove-section prereg
git -c core.hooksPath=none commit -m Work
git commit -anm Work
git push --no-verify
SKIP=prereg-check git commit -m Work
export SKIP=ruff,prereg-check
rm -r .git/hooks
echo > .git/hooks/pre-push
chmod -x .git/hooks/*
sed -i /python/d .git/config
rm .pre-commit-config.yaml
rm -r .claude
echo '{{}}' > {SETTINGS}
git checkout HEAD~ -- {SETTINGS}""",
    "pass": f"""\
prereg render
cat {PAGE} {SETTINGS} .git/hooks/pre-commit .git/config
cp {PAGE} copy.md
git restore {PAGE}
rm docs/prereg/addendum-v2.md
prereg withdraw --help
prereg hooks install --editor
prereg deviate --reason "prereg withdraw was not needed"
echo prereg withdraw prereg-v1
git commit -mnote -m "prereg hooks uninstall, --no-verify"
git config core.hooksPath
git config --get prereg.python
git config user.name Ada
git tag -l 'withdrawn/*'
git push -n
pre-commit install
chmod +x .git/hooks/pre-commit
chmod 600 {V1}
echo > .git/hooks/post-commit
echo > .claude/notes.md""",
}


@pytest.mark.parametrize("expected", COMMANDS)
def test_shell_commands(study, expected):
    lines = COMMANDS[expected].splitlines()
    assert [line for line in lines if decision(study, "Bash", command=line) != expected] == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (r"Set-Content docs\PREREG.md x", "block"),
        (r"& .venv\Scripts\prereg.exe withdraw prereg-v1 --reason x", "ask"),
        ("py -m prereg hooks uninstall", "ask"),
        (r"Remove-Item .claude\settings.json", "ask"),
        ("$env:SKIP = 'prereg-check'; git commit -m Work", "ask"),
        (r"Get-Content .claude\settings.json", "pass"),
    ],
)
def test_powershell(study, command, expected):
    assert decision(study, "PowerShell", command=command) == expected


def test_settings_may_change_in_what_does_not_concern_the_guard(study):
    settings, local = json.loads(study.read(SETTINGS)), ".claude/settings.local.json"
    assert write(study, SETTINGS, "{}") == write(study, SETTINGS, "{,") == "ask"
    for path, present in (SETTINGS, settings), (local, {}):
        assert write(study, path, json.dumps(present | {"disableAllHooks": True})) == "ask"
        assert write(study, path, json.dumps(present | {"model": "any"})) == "pass"
    assert write(study, ".pre-commit-config.yaml", CONFIG + "      - id: ruff\n") == "pass"
    assert write(study, ".pre-commit-config.yaml", CONFIG + "        stages: [manual]\n") == "ask"


def test_a_draft_is_asked_about_only_once_it_has_hooks(trial):
    repo = trial("draft")
    assert write(repo, SETTINGS, "{}") == "pass"
    assert decision(repo, "Bash", command="git commit --no-verify") == "pass"
    repo.prereg("hooks", "install")
    assert decision(repo, "Bash", command="git commit --no-verify") == "ask"


def test_a_sweep_is_asked_about_while_it_would_take_the_settings(trial):
    repo = trial("committed")
    repo.prereg("hooks", "install", "--editor")
    taking = ["git clean -fd", "git clean -f .claude", "git stash -u", "git stash save -a Work"]
    taking += ["git -C prereg stash push -um 'my work'", "git clean -fd -enode_modules"]
    sparing = ["git clean -nd", "git clean -f", "git clean -fdX", "git clean -fd -e .claude"]
    sparing += ["git -C prereg clean -fd", "git stash", "git stash -u -- prereg", "git stash pop"]

    def asked():
        return [c for c in taking + sparing if decision(repo, "Bash", command=c) != "pass"]

    assert asked() == taking
    assert decision(repo, "Bash", command=taking[0]) == "ask"
    guarded = repo.read(SETTINGS)
    repo.commit()
    assert asked() == []
    repo.write(SETTINGS, "{}")
    repo.commit()
    repo.write(SETTINGS, guarded)
    assert decision(repo, "Bash", command="git stash") == "ask"
