"""Random histories of a study, against a small model of who could have seen what.

There are three: a sweep of cells, a table that comes late, and a sample that is collected to a
size. PREREG_HISTORIES sets how many histories of each are played, and PREREG_HISTORY_SECONDS plays
new ones for that long.
"""

import json
import os
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support import Repo
from sweep import (
    PROGRAM,
    amend,
    experiment,
    interrupt,
    locked,
    question,
    result,
    sweep,
    sweep_plan,
    table,
)

SEEDS = st.sampled_from([(0,), (1,)])
REASON = "--reason", "So it goes."
in_draft = precondition(lambda self: not self.version)
on_plan = precondition(lambda self: self.version and not self.edited)
PLAYED = Counter()


class Knowledge:
    """Numbers are a pair: the seeds, and the bonus in the code."""

    def __init__(self):
        self.seen, self.known_when_fixed, self.retired, self.own = set(), set(), set(), set()
        self.is_spoilt = self.has_deviation = self.has_withdrawn_deviation = False

    def look(self, numbers, name=None):
        self.seen.add(numbers)
        self.own |= {name, numbers[0]} if name else set()

    def fix(self):
        self.known_when_fixed, self.is_spoilt = set(self.seen), self.is_spoilt or bool(self.own)

    def withdraw(self):
        self.retired, self.own, self.is_spoilt = self.retired | self.own, set(), False
        self.has_withdrawn_deviation = self.has_deviation

    def is_registered(self, numbers, name):
        is_known = numbers in self.known_when_fixed or self.retired & {name, numbers[0]}
        return not (self.is_spoilt or is_known or self.has_withdrawn_deviation)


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
        matters = self.bonus != self.pinned_bonus or self.numbers not in self.measured
        self.model.is_spoilt |= matters
        self.model.has_deviation |= matters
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


OWN = "import numpy as np\n\ndef middle(y):\n    return float(np.median(y))\n"
collecting = precondition(lambda self: not self.is_pinned)


class Collections(RuleBasedStateMachine):
    """Q reads a sample of late data. Another question, R, reads a table that was there."""

    def __init__(self, folder):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.rows, self.serial, self.ids = [], 0, "p"
        self.met = []  # each version that was seen, and whether it was analysed
        self.addenda = []  # what each changed, and whether that was after a look
        self.is_seen = self.is_pinned = self.has_deviation = False

    @initialize(sizes=st.sampled_from([(12, 12), (8, 16)]), has_own_function=st.booleans())
    def lock(self, sizes, has_own_function):
        self.least, self.most = sizes
        middle = "middle" if has_own_function else "mean"
        asked = {"hypothesis": "Up.", "sample": "kept", "rule": "gain"}
        asked["arms"] = {"a": {"group": "a"}, "b": {"group": "b"}}
        asked["estimates"] = {"gain": f"{middle}(b.y) - {middle}(a.y)"}
        if has_own_function:
            asked["functions"] = {"middle": "own.py:middle"}
        late = {"path": "t.csv", "rows": list(sizes), "source": "0"}
        plan = sweep_plan(
            constants={"least": 5, "limit": 1000},
            data={"t": late, "u": {"path": "u.csv"}},
            experiments={"E": {"kind": "table", "data": "t"}, "F": {"kind": "table", "data": "u"}},
            samples={"kept": {"experiment": "E", "steps": [{"keep": "y < limit"}]}},
            questions={"Q": asked, "R": {"experiment": "F", "estimates": {"m": "mean(z)"}}},
        )
        files = {"prereg/v1.yaml": plan, "own.py": OWN, "u.csv": "z\n1\n2\n"}
        self.repo = locked(Repo.create(self.folder / "study", files))

    def save(self, path="t.csv"):
        rows = [(f"{self.ids}{n}", *row) for n, row in enumerate(self.rows)]
        self.repo.write(path, table(rows, "id,group,y"))

    def count(self, change):
        return [what for what, _ in self.addenda].count(change)

    @collecting
    @rule(count=st.sampled_from([4, 5]))
    def grow(self, count):
        for _ in range(min(count, self.most - len(self.rows))):
            self.serial += 1
            self.rows.append(("ab"[self.serial % 2], self.serial + 0.5))
        self.save()

    @precondition(lambda self: not self.is_pinned and len(self.rows) > 4)
    @rule(at=st.sampled_from([0, -1]))
    def shrink(self, at):
        self.rows.remove(sorted(self.rows, key=lambda row: row[1])[at])
        self.save()

    @precondition(lambda self: not self.is_pinned and self.rows)
    @rule()
    def export_again(self):
        """In another order, and with other ids."""
        self.rows, self.ids = self.rows[::-1], self.ids + "x"
        self.save()

    @precondition(lambda self: not self.is_pinned and 0 < len(self.rows) < self.least)
    @rule()
    def run_too_early(self):
        self.repo.prereg("run", "Q", expect=2)
        self.met.append((set(self.rows), False))
        self.is_seen = True

    @rule()
    def run_the_other_question(self):
        found = result(self.repo, "R")
        assert (found["standing"] == "registered") == (not self.has_deviation), found["because"]

    @precondition(lambda self: self.rows)
    @rule(of_copy=st.booleans())
    def posthoc(self, of_copy):
        path = "copy.csv" if of_copy else "t.csv"
        self.save(path)
        self.serial += 2
        settings = "--set", f"data.t.path={path}", "--set", f"data.t.rows={len(self.rows)}"
        result(self.repo, "Q", "--posthoc", f"arm{self.serial}", *REASON, *settings)
        if not self.is_pinned:
            self.met.append((set(self.rows), True))
        self.is_seen = True

    @rule(change=st.sampled_from(["limit", "least", "source", "part"]))
    def addendum(self, change):
        done = self.count(change)
        changes = {
            "limit": {"constants.limit": (1000 + done, 1001 + done)},
            "least": {"constants.least": (5 + done, 6 + done)},
            "source": {"data.t.source": (str(done), str(done + 1))},
            "part": {"questions.Q.parts": (None, {"strict": {"where": "y < 900"}})},
        }
        if change == "part" and done:
            return
        amend(self.repo, changes[change])
        self.is_seen |= bool(self.rows)
        self.addenda.append((change, self.is_seen))

    @precondition(lambda self: self.addenda)
    @rule()
    def withdraw(self):
        version = len(self.addenda) + 1
        self.repo.prereg("withdraw", f"prereg-v{version}", *REASON)
        (self.repo.path / f"prereg/v{version}.yaml").unlink()
        self.repo.commit()
        self.addenda.pop()

    @precondition(lambda self: self.is_pinned and not self.has_deviation)
    @rule()
    def deviate(self):
        self.repo.prereg("deviate", *REASON)
        self.has_deviation = True

    def is_registered(self, changes):
        final = set(self.rows)
        only_grew = all(
            rows == final or (rows < final and len(rows) < self.least and not was_analysed)
            for rows, was_analysed in self.met
        )
        is_amended = any(after_look for what, after_look in self.addenda if what in changes)
        return only_grew and not (is_amended or self.has_deviation)

    @precondition(lambda self: len(self.rows) >= self.least)
    @rule()
    def run(self):
        found = result(self.repo, "Q")
        self.is_seen = self.is_pinned = True
        PLAYED[found["standing"]] += 1
        told = json.dumps([found["because"], found["disclosures"]])
        assert (found["standing"] == "registered") == self.is_registered({"limit", "least"}), told
        if self.count("part"):
            own = found.get("part_standings", {}).get("strict", found)
            PLAYED[f"part {own['standing']}"] += 1
            expected = self.is_registered({"limit", "least", "part"})
            assert (own["standing"] == "registered") == expected, own["because"]

    def teardown(self):
        if hasattr(self, "repo"):
            PLAYED["histories"] += 1
            while len(self.rows) < self.least:
                self.grow(4)
            self.run()
            self.run_the_other_question()  # its result lists withdrawals and deviations too
            self.repo.commit()
            self.repo.prereg("verify", "--rerun")
        shutil.rmtree(self.folder)


class Arrivals(RuleBasedStateMachine):
    """People come, in any order, to a sample with a size."""

    def __init__(self, folder):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.size, self.people = 4, {}  # when each started -> their score
        self.met, self.analysed, self.is_spoilt = set(), None, False
        plan = {
            "format": 1,
            "version": 1,
            "title": "Synthetic",
            "known_at_lock": "Nothing.",
            "data": {"t": {"path": "t.csv", "person": "started"}},
            "experiments": {"E": {"kind": "table", "data": "t"}},
            "samples": {"S": {"experiment": "E", "size": self.size, "order": ["started"]}},
            "questions": {"Q": {"hypothesis": "So.", "sample": "S", "estimates": {"m": "mean(y)"}}},
        }
        files = {"prereg/v1.yaml": json.dumps(plan), ".gitignore": "t.csv\n"}
        self.repo = locked(Repo.create(self.folder / "study", files))

    def export(self):
        self.repo.write("t.csv", table(list(self.people.items()), "started,y"))

    @rule(starts=st.lists(st.integers(1, 40), min_size=1, max_size=3))
    def arrive(self, starts):
        # No score is 0, since a private sum that rests on one or two people is withheld.
        self.people = {start: 100 + start for start in starts} | self.people
        self.export()

    @precondition(lambda self: self.people)
    @rule(data=st.data())
    def edit(self, data):
        self.people[data.draw(st.sampled_from(sorted(self.people)))] += 1
        self.export()

    @precondition(lambda self: self.people and not self.analysed)
    @rule()
    def raise_the_size(self):
        amend(self.repo, {"samples.S.size": (self.size, self.size + 1)})
        self.size, self.is_spoilt = self.size + 1, True

    @rule()
    def run(self):
        first = sorted(self.people.items())[: self.size]
        if self.analysed and first != self.analysed:
            self.repo.prereg("run", "Q", expect=1)
            return
        if len(first) < self.size:
            self.met |= self.people.items()
            assert f"{len(first)} of {self.size}" in self.repo.prereg("run", "Q", expect=4).err
            return
        if not self.analysed:
            self.analysed = first
            self.is_spoilt |= not self.met <= self.people.items()
        found = result(self.repo)
        assert (found["standing"] == "registered") == (not self.is_spoilt), found["because"]
        mean = sum(score for _, score in first) / self.size
        assert found["strata"][0]["estimates"]["m"]["value"] == pytest.approx(mean)
        PLAYED[found["standing"]] += 1

    def teardown(self):
        self.arrive(range(50, 50 + self.size))
        self.run()
        self.repo.prereg("check")
        shutil.rmtree(self.folder)


@pytest.mark.parametrize("machine", [Histories, Collections, Arrivals])
def test_registered_is_earned_exactly_without_a_look(tmp_path, machine):
    count = int(os.environ.get("PREREG_HISTORIES", 5))
    end = time.monotonic() + float(os.environ.get("PREREG_HISTORY_SECONDS", 0))
    quiet = settings(
        max_examples=count, stateful_step_count=10, suppress_health_check=list(HealthCheck)
    )
    PLAYED.clear()
    run_state_machine_as_test(lambda: machine(tmp_path), settings=quiet)
    # Shrinking a failure would take far longer than the run.
    fresh = settings(quiet, derandomize=False, max_examples=10, phases=[Phase.generate])
    while time.monotonic() < end:
        run_state_machine_as_test(lambda: machine(tmp_path), settings=fresh)
    print(machine.__name__, dict(PLAYED))
