"""What follows from changing one registered value. No plan, dump or digest is ever compared.

Settings are judged by cells that really run. Questions are judged on made-up measurements of every
planned cell, which cost no fit, and on which p-values and flags are not all alike.
"""

import json
import pickle
import random
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import partial
from itertools import combinations, product

import numpy as np
import polars as pl
from mutants import leaves, mutated, replacements, words_by_key
from prereg.engine.analysis.answer import analyse
from prereg.engine.data.rows import Rows, tidy
from prereg.engine.execution.schedule import execute
from prereg.engine.execution.work import Reply, Setup
from prereg.engine.execution.workers.failures import failure
from prereg.engine.kinds import temporal
from prereg.guard.standing.cells.attempts import CellRecord
from prereg.guard.standing.cells.shrink import shrunk
from prereg.spec.addenda.decisions import mixed_experiments
from prereg.spec.compiled.deciding import decide
from prereg.spec.errors import BadInput
from prereg.spec.load import load_plan
from prereg.spec.plan.cells import cells_of
from prereg.spec.plan.questions import Question
from small_study import small_documents, write_downloads

# Values that cannot change a cell, a measurement or a result here, and why.
UNSHOWN = {
    "*.source": "Shown only when the file is missing; test_registration.py reads that message.",
    "*.private": "Only what is published; test_private_data.py has both settings.",
    "*.workers": "Results must not depend on it; test_operating.py counts the workers.",
    "*.memory": "Only a worker process is capped; test_operating.py exceeds the cap.",
    "*.params.n_jobs": "Speed only, at this size; test_fields.py sees it reach LightGBM.",
    "*.params.deterministic": "As n_jobs.",
    "*.params.force_col_wise": "As n_jobs.",
    "*ADR-0009.yaml.version": "Decides which tag locks the record; see test_registration.py.",
}
FOUND = ("value", "low", "high", "p", "p_adjusted", "verdict", "flags", "primary")
PROBES = 8  # cells that are run before a value counts as without effect
WINDOWS = 7  # of the made-up measurements; more than any block holds
ENDS = (-0.1, -0.012, -0.008, -0.002, 0, 0.002, 0.008, 0.012, 0.04, 0.06, 0.1)


def name_of(path):
    return ".".join(map(str, path)).removeprefix("prereg/")


def excuse(path):
    return next((why for pattern, why in UNSHOWN.items() if fnmatch(name_of(path), pattern)), None)


def plan_of(documents, overrides=None):
    return load_plan({n: json.dumps(d).encode() for n, d in documents.items()}, overrides)


@dataclass
class Remembering:
    """Workers that are this process. Mutants share the tasks that they have in common."""

    setup: Setup
    values: dict = field(default_factory=dict)

    def width(self):
        return 1

    def submit(self, task, done):
        if task.key not in self.values:
            self.values[task.key] = self.reply(task)
        done(self.values[task.key])

    def reply(self, task):
        try:
            return Reply("complete", pickle.dumps(task.function(self.setup, *task.arguments)))
        except Exception as error:
            return failure(error, self.setup)

    def stop(self):
        pass


class Trial:
    def __init__(self, folder):
        write_downloads(folder)
        self.folder, self.tasks, self.known = folder, {}, {}
        self.documents = small_documents()
        self.plan, self.words = plan_of(self.documents), words_by_key(self.documents)
        self.values = dict(leaves(self.documents))

    def effect(self, path):
        """What the first telling replacement changes; a refusal counts only where none does."""
        loaded, refusal = False, None
        for value in replacements(path, self.values[path], self.words):
            documents = mutated(self.documents, path, value)
            try:
                plan = plan_of(documents)
            except BadInput:
                continue
            loaded = True
            try:
                if changed := self.difference(path, documents, plan):
                    return changed
            except BadInput:
                refusal = "refused on the data"
        return refusal if loaded else "refused on loading"

    def difference(self, path, documents, plan):
        for what, observe, *arguments in self.observations(path):
            key = (observe, *arguments)
            if key not in self.known:
                self.known[key] = observe(self.documents, self.plan, *arguments)
            if observe(documents, plan, *arguments) != self.known[key]:
                return what
        return None

    def observations(self, path):
        """What might differ, the cheapest first."""
        _, section, entry, *rest = (*path, None)
        if section == "experiments":
            yield "cells", self.cells, entry
        if section == "experiments" and "set" in rest:
            yield from (("measurement", self.shrunk, entry, d) for d in ("lamda", "bodmas"))
        elif section in ("data", "experiments") and not {"cells", "drop"} & {*rest}:
            yield from (("measurement", self.measured, cell) for cell in self.probes(path))
        if section in ("rules", "constants"):
            yield "verdict", self.verdicts
        if section == "questions":
            parts = [rest[1]] if rest[0] == "parts" else [None, *self.plan.questions[entry].parts]
            yield from (("result", self.result, entry, part) for part in parts)
        if section == "constants":
            yield "result", self.result, "RQ2", "flagged"
        yield "what may be compared", self.mixing

    def probes(self, path):
        """Some cells that the value may concern."""
        _, section, entry, *rest = path
        names = [entry] if section == "experiments" else self.plan.experiments
        wanted = {"seed": 0} | ({"data": entry} if section == "data" else {})
        if rest[0] in ("models", "monitors"):
            wanted[rest[0].removesuffix("s")] = rest[1]
        cells = [cell for name in names for cell in cells_of(self.plan, name)]
        cells = [cell for cell in cells if wanted.items() <= cell.factors.items()]
        cells = [cell for cell in cells if rest[0] in self.settings(cell)] or cells
        return random.Random(0).sample(cells, min(len(cells), PROBES))

    def settings(self, cell):
        return self.plan.experiments[cell.experiment].settings(self.plan.data, cell.factors)

    def cells(self, _, plan, experiment):
        """Those that would run at first, and after each shrink step."""
        records = [CellRecord(cell, "", frozenset(), {}, {}) for cell in cells_of(plan, experiment)]
        steps = plan.experiments[experiment].shrink
        return [
            {r.cell.key for r in records if shrunk(r, steps[:taken], plan).state == "planned"}
            for taken in range(len(steps) + 1)
        ]

    def measured(self, _, plan, cell):
        (job,) = temporal.jobs(setup := self.setup(plan), [cell])
        *_, outcome = execute([job], Remembering(setup, self.tasks))
        if outcome.measured is None:
            raise BadInput(outcome.why())
        return outcome.measured

    def shrunk(self, documents, plan, experiment, data):
        values = {p: v for step in plan.experiments[experiment].shrink for p, v in step.set.items()}
        cell = next(cell for cell in cells_of(plan, experiment) if cell.factors["data"] == data)
        return self.measured(documents, plan_of(documents, values), cell)

    def setup(self, plan):
        pins = {
            path: {
                f.relative_to(self.folder).as_posix(): "" for f in sorted(self.folder.glob(path))
            }
            for data in plan.data.values()
            for path in data.paths()
        }
        return Setup(self.folder, plan, pins, {}, self.folder / "scratch")

    def verdicts(self, _, plan):
        """Of every rule, on intervals around each bound that the rules name."""
        return [
            outcome(decide(name, rule, partial(value_of, plan, low, high, is_alike)))
            for name, rule in plan.rules.items()
            for low, high in combinations(ENDS, 2)
            for is_alike in (0, 1)
        ]

    def result(self, _, plan, question, part):
        parts = {p: each for p, each in plan.questions[question].parts.items() if p == part}
        alone = plan.questions[question].model_copy(update={"parts": parts})
        plan = plan.model_copy(update={"questions": plan.questions | {question: alone}})
        analysis = analyse(plan, question, self.made_up, None)
        return [findings(stratum) for stratum in analysis.parts.get(part, analysis).strata]

    def made_up(self, experiment, level, wanted):
        if (experiment, level) not in self.known:
            self.known[experiment, level] = made_up(self.plan, experiment, level)
        return self.known[experiment, level]

    def mixing(self, _, plan):
        """Whether a question may draw on two experiments."""
        found = []
        for pair in product(self.plan.experiments, repeat=2):
            both = plan.model_copy(update={"questions": {"Q": Question(experiment=list(pair))}})
            found.append(any(mixed_experiments(both, "Q")))
        return found


def outcome(decided):
    return decided.verdict, decided.ruling and decided.ruling.figures


def value_of(plan, low, high, is_alike, name):
    if name[0] == "bodmas" and not is_alike:
        low, high = -high, -low
    given = {"low": low, "high": high, "value": (low + high) / 2, "same_schedule": is_alike}
    return (given | plan.constants)[name[-1]]


def findings(stratum):
    """Without rulings and the words of reasons, which quote the plan."""
    estimates = {
        name: (*(getattr(e, key) for key in FOUND), bool(e.reason))
        for name, e in stratum.estimates.items()
    }
    return stratum.by, stratum.n, stratum.verdict, estimates, sum(f.count for f in stratum.flagged)


def made_up(plan, experiment, level):
    rng = np.random.default_rng([*experiment.encode()])
    places = [{"position": 0}, {"position": 1}] if level == "slots" else [{}]
    units = [{"window": f"w{window}"} | place for window in range(WINDOWS) for place in places]
    frame = tidy((cell.factors, units) for cell in cells_of(plan, experiment))
    measures = [m for m in plan.experiments[experiment].measures(level) if m not in frame.columns]
    counts = {measure: rng.integers(0, 4, len(frame)) for measure in measures}
    counts |= {"queries_by_slot": pl.lit("1 1")} if "queries_by_slot" in counts else {}
    # Each arm has a level of its own, so that some contrasts are clear and others are not.
    first = pl.col("index").min().over(frame.drop("seed", "window").columns)
    level_of = rng.normal(0.87, 0.02, len(frame))[frame.with_row_index().select(first)["index"]]
    scores = {name: level_of + rng.normal(0, 0.03, len(frame)) for name in ("aut", "f1")}
    return Rows(frame.with_columns(**counts | scores))
