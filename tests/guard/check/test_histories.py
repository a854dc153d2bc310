"""Random histories of honest steps and edits: `check` passes exactly when no edit stands."""

import tempfile
import time
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from trial import RESULT, V1, addendum, copy_of, ledger_files

TARGETS = [V1, "prereg/v1.lock", "protocol.md", "score.py", "data/offsets.txt", RESULT, "ledger"]
honest_so_far = precondition(lambda self: not (self.working or self.index or self.head))


class Histories(RuleBasedStateMachine):
    """The model is three sets: the files that are spoilt in each place."""

    def __init__(self, template, folder):
        super().__init__()
        self.repo = copy_of(template, Path(tempfile.mkdtemp(dir=folder)) / "study")
        self.working, self.index, self.head = {}, set(), set()
        self.version, self.serial = 1, 0

    def fresh(self):
        self.serial += 1
        return f"# {self.serial}\n"

    @rule(target_file=st.sampled_from(TARGETS))
    def spoil(self, target_file):
        path = (
            ledger_files(self.repo)[0] if target_file == "ledger" else self.repo.path / target_file
        )
        self.working.setdefault(path, path.read_bytes())
        path.write_bytes(path.read_bytes() + self.fresh().encode())

    @precondition(lambda self: self.working)
    @rule()
    def put_back(self):
        for path, content in self.working.items():
            path.write_bytes(content)
        self.working = {}

    @rule()
    def stage(self):
        self.repo.git("add", "-A")
        self.index = set(self.working)

    @rule()
    def commit(self):
        self.repo.git("commit", "-q", "--allow-empty", "-m", "Work")
        self.head = set(self.index)

    @rule()
    def mend_everything(self):
        self.put_back()
        self.stage()
        self.commit()

    @rule()
    def write_the_paper(self):
        self.repo.write("paper.tex", self.fresh())

    @rule()
    def pack(self):
        self.repo.git("pack-refs", "--all")

    @rule()
    def delete_the_tag_for_a_moment(self):
        name = f"prereg-v{self.version}"
        tag_id = self.repo.git("rev-parse", name)
        self.repo.git("tag", "-d", name)
        self.repo.prereg("check", expect=1)
        self.repo.git("update-ref", f"refs/tags/{name}", tag_id)

    @honest_so_far
    @rule()
    def fix_the_code_on_record(self):
        self.repo.write("score.py", self.repo.read("score.py") + self.fresh())
        self.repo.prereg("deviate", "--reason", "A fix.")

    @honest_so_far
    @rule()
    def lock_an_addendum(self):
        self.version += 1
        self.repo.write(f"prereg/v{self.version}.yaml", addendum(self.version))
        self.repo.prereg("lock", "--yes")

    @honest_so_far
    @rule()
    def run(self):
        self.repo.prereg("run", "RQ1")

    @invariant()
    def check_agrees(self):
        time.sleep(0.025)  # long enough for a pass to be remembered
        self.repo.prereg("check", expect=int(bool(self.working or self.index or self.head)))
        self.repo.prereg("check", "--staged", expect=int(bool(self.index)))


def test_check_passes_exactly_on_honest_histories(stages, tmp_path):
    run_state_machine_as_test(
        lambda: Histories(stages["committed"], tmp_path),
        settings=settings(
            max_examples=8, stateful_step_count=12, suppress_health_check=list(HealthCheck)
        ),
    )
