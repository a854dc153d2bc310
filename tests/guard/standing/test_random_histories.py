"""Random histories of a study, against a small model of who could have seen what.

PREREG_HISTORIES sets how many are played.
"""

import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from sweep import PROGRAM, amend, experiment, interrupt, question, result, sweep, sweep_plan

SEEDS = st.sampled_from([(0,), (1,)])
REASON = "--reason", "So it goes."
in_draft = precondition(lambda self: not self.version)
on_plan = precondition(lambda self: self.version and not self.edited)
PLAYED = Counter()


class Knowledge:
    """Numbers are a pair: the seeds, and the bonus in the code."""

    def __init__(self):
        self.seen, self.known_when_fixed, self.retired, self.own = set(), set(), set(), set()
        self.is_spoilt = False

    def look(self, numbers, name=None):
        self.seen.add(numbers)
        self.own |= {name, numbers[0]} if name else set()

    def fix(self):
        self.known_when_fixed, self.is_spoilt = set(self.seen), self.is_spoilt or bool(self.own)

    def withdraw(self):
        self.retired, self.own, self.is_spoilt = self.retired | self.own, set(), False

    def is_registered(self, numbers, name):
        is_known = numbers in self.known_when_fixed or self.retired & {name, numbers[0]}
        return not (self.is_spoilt or is_known)


class Histories(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.repo, self.model, self.colleague = sweep(self.folder), Knowledge(), None
        self.version, self.name, self.least, self.seeds, self.source = 0, 0, 5, (0,), "the lab"
        self.bonus = self.pinned_bonus = self.serial = 2
        self.edited, self.measured = False, set()
        self.write_draft()

    @property
    def numbers(self):
        return self.seeds, self.bonus

    @property
    def question(self):
        return f"Q{self.name}"

    def write_draft(self):
        self.source, name = "the lab", f"E{self.name}"
        sections = {
            "experiments": {name: experiment(self.seeds, measures=["score"])},
            "constants": {"least": self.least},
        }
        self.repo.write(
            "prereg/v1.yaml", sweep_plan(questions={self.question: question(name)}, **sections)
        )
        self.write_code()

    def write_code(self):
        """Without its process id, so that two clones measure the same."""
        code = PROGRAM.replace("BONUS=2", f"BONUS={self.bonus}").replace(', \\"pid\\": $$', "")
        self.repo.write("score.sh", f"# {self.serial}\n{code}")

    def looked(self):
        self.model.look(self.numbers, self.question)
        self.measured.add(self.numbers)

    @in_draft
    @rule(seeds=SEEDS, renames=st.booleans())
    def redraft_or_rename(self, seeds, renames):
        self.seeds, self.name = seeds, self.name + renames
        self.write_draft()

    @in_draft
    @rule(blind=st.booleans())
    def pilot(self, blind):
        result(self.repo, self.question, "--pilot", *["--blind"] * blind)
        if not blind:
            self.model.look(self.numbers)

    @in_draft
    @rule()
    def lock(self):
        self.repo.commit()
        self.repo.prereg("lock", "--yes")
        self.version, self.pinned_bonus, self.edited, self.measured = 1, self.bonus, False, set()
        self.model.fix()

    @rule(matters=st.booleans())
    def edit(self, matters):
        self.serial, self.edited = self.serial + 1, bool(self.version)
        self.bonus += matters
        self.write_code()
        if self.version:
            self.repo.prereg("run", self.question, expect=1)

    @precondition(lambda self: self.edited)
    @rule()
    def deviate(self):
        """It is harmless if it changes no number, and there are numbers to show that."""
        self.repo.prereg("deviate", *REASON)
        self.model.is_spoilt |= self.bonus != self.pinned_bonus or self.numbers not in self.measured
        self.pinned_bonus, self.edited = self.bonus, False

    @on_plan
    @rule(change=st.sampled_from(["rule", "seeds", "source"]))
    def addendum(self, change):
        if change == "source":
            changes = {"data.base.source": (self.source, f"{self.source}!")}
            self.source += "!"
        elif change == "rule":
            changes, self.least = {"constants.least": (self.least, self.least + 1)}, self.least + 1
        else:
            old, self.seeds = self.seeds, (1 - self.seeds[0],)
            changes = {f"experiments.E{self.name}.cells.0.seed": (old, self.seeds)}
        amend(self.repo, changes)
        self.version += 1
        if change != "source":
            self.model.fix()

    @on_plan
    @rule()
    def kill(self):
        if not interrupt(self.repo, self.question):
            self.looked()

    @precondition(lambda self: self.version and not self.edited and not self.colleague)
    @rule()
    def run_in_a_clone(self):
        self.repo.commit()
        self.colleague = self.repo.clone(tempfile.mkdtemp(dir=self.folder))
        result(self.colleague, self.question)
        self.colleague.commit()
        self.looked()

    @precondition(lambda self: self.colleague and not self.edited)
    @rule()
    def merge(self):
        self.repo.commit()
        self.repo.git(
            "pull", "-q", "--no-rebase", "--no-edit", "-X", "theirs", str(self.colleague.path)
        )
        shutil.rmtree(self.repo.path / "results" / self.question)  # two results cannot both stand
        self.colleague = None

    @precondition(lambda self: self.version and not self.edited and not self.colleague)
    @rule()
    def withdraw(self):
        for version in range(self.version, 0, -1):
            self.repo.prereg("withdraw", f"prereg-v{version}", *REASON)
            (self.repo.path / f"prereg/v{version}.yaml").unlink()
        self.version = 0
        self.model.withdraw()
        self.write_draft()

    @rule()
    def run(self):
        """From any state there is a way to a result, and to one that verifies."""
        for step, is_due in (
            (self.lock, not self.version),
            (self.deviate, self.edited),
            (self.merge, self.colleague),
        ):
            if is_due:
                step()
        found = result(self.repo, self.question)
        self.looked()
        PLAYED[found["standing"]] += 1
        expected = self.model.is_registered(self.numbers, self.question)
        assert (found["standing"] == "registered") == expected, (
            found["because"] + found["disclosures"]
        )
        self.repo.commit()
        self.repo.prereg("verify")

    def teardown(self):
        PLAYED["histories"] += 1
        self.run()
        shutil.rmtree(self.folder)


def test_registered_is_earned_exactly_without_a_look(tmp_path):
    count = int(os.environ.get("PREREG_HISTORIES", 5))
    quiet = settings(
        max_examples=count, stateful_step_count=10, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: Histories(tmp_path), settings=quiet)
    print(dict(PLAYED))
