"""One design: a question, and a scenario in which its null hypothesis is true."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from prereg.engine.analysis.own_statistics import OwnCode
from prereg.engine.simulation.answers import answers
from prereg.engine.simulation.making import Blocks, Setting
from prereg.engine.simulation.tally import Subject, Tally
from prereg.spec.digest import digest_of
from prereg.spec.load import load_plan
from threadpoolctl import threadpool_limits

OWN_CODE = Path(__file__).parent
SETTING = Setting("no_effect", {}, seed=0)


@dataclass(frozen=True)
class Design:
    """`question` has the keys of a plan's question, `rows` and `columns` those of a scenario."""

    method: str
    shape: str
    estimate: str
    question: dict
    rows: dict
    columns: dict
    truth: float = 0
    runs: int = 2000
    data: dict = field(default_factory=dict)
    known_gap: str = ""  # why prereg's judgement of it may break a rule

    @property
    def digest(self):
        """Tell a stored rate of this design from one of an earlier form of it."""
        measured = asdict(self)
        del measured["known_gap"]
        return digest_of(measured)[:8]

    def plan(self):
        question = {"hypothesis": "None.", "experiment": "e", "estimates": {"gain": self.estimate}}
        scenario = {"data": "t", "rows": self.rows, "columns": self.columns}
        plan = {
            "format": 1,
            "version": 1,
            "title": "Synthetic data",
            "known_at_lock": "Nothing.",
            "data": {"t": {"path": "t.csv"} | self.data},
            "experiments": {"e": {"kind": "table", "data": "t"}},
            "questions": {"H1": question | self.question},
            "scenarios": {SETTING.scenario: scenario | {"truth": {"H1.gain": self.truth}}},
        }
        return load_plan({"prereg/v1.yaml": json.dumps(plan).encode()})


def measure(design):
    """Count the runs that gave an interval or a p, and those that erred.

    An interval errs if it misses the truth, and a test if it rejects. The worse of the two counts.
    """
    blocks, tally = Blocks(design.plan(), SETTING), Tally(SETTING)
    code = OwnCode(OWN_CODE)
    with threadpool_limits(1):
        for number, start in enumerate(range(0, design.runs, blocks.size)):
            wanted = np.arange(min(blocks.size, design.runs - start))
            for answered in answers(blocks.draw(number).only(wanted), ["H1"], code):
                tally.count(answered)
    counts = tally.counts[Subject("H1", (), "gain")]
    computed = max(counts.sums["intervals"], counts.sums["tests"])
    if not computed:
        raise ValueError(counts.reason or tally.counts[Subject("H1")].reason)
    return int(computed), max(counts.claimed("above", "below"), counts.claimed("rejected"))
