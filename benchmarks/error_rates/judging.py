"""The measured rates beside the flaws that prereg finds in the same designs.

Two rules hold: a design errs less than twice as often as meant or is a flaw, and one that errs at
most a fifth more often is none. A measured rate is uncertain. So a rule is *broken* where the rate
is more than two standard errors on its wrong side, and *in doubt* where it is less.
"""

from collections import Counter
from math import sqrt
from typing import NamedTuple

from prereg.engine.analysis.own_statistics import OwnCode
from prereg.engine.simulation.answers import OneRun
from prereg.engine.simulation.making import Blocks
from prereg.engine.simulation.trial import flaws_on
from prereg.spec.compiled.estimates import estimate_of
from prereg.spec.compiled.names import context_of
from prereg.spec.expressions.models.fits import is_mixed
from prereg.spec.methods.intervals import INTERVALS
from prereg.spec.methods.models import ERRORS, MODELS
from prereg.spec.methods.tests import TESTS

from .design import OWN_CODE, SETTING, Design
from .rates import Rate

MEANT = 0.05
TWICE, SOUND = 2 * MEANT, 1.2 * MEANT
STANDARD_ERRORS = 2
RESULTS = 5  # data sets on which a design's flags are read


class Judged(NamedTuple):
    design: Design
    measured: Rate
    flags: list[str]

    @property
    def excess(self):
        """Give the standard errors by which its rate lies on the wrong side of its rule."""
        limit = SOUND if self.flags else TWICE
        distance = (self.measured.rate - limit) / sqrt(limit * (1 - limit) / self.measured.runs)
        return -distance if self.flags else distance

    @property
    def is_broken(self):
        return self.excess > STANDARD_ERRORS and not self.design.known_gap

    @property
    def is_in_doubt(self):
        return 0 <= self.excess <= STANDARD_ERRORS and not self.design.known_gap


def judge(design, measured):
    """Take the flaws that show before any outcome, and those that most results would show."""
    plan = design.plan()
    flags = {each.flaw.flag for each in flaws_on(plan, SETTING, ["H1"])}
    block, code = Blocks(plan, SETTING).draw(0, RESULTS), OwnCode(OWN_CODE)
    shown = Counter()
    for run in range(RESULTS):
        (stratum,) = OneRun(plan, block.source(run), code).answer("H1").summary().strata
        shown.update(list(stratum.estimates["gain"].flaws))
    flags.update(flag for flag, count in shown.items() if count > RESULTS / 2)
    return Judged(design, measured, sorted(flags))


def methods_without_design(designs):
    wanted = {f"interval {name}" for name in INTERVALS} | {f"test {name}" for name in TESTS}
    wanted |= {f"errors {name}" for name in ERRORS} | {f"model {name}" for name in MODELS}
    wanted |= {f"mixed model {name}" for name, entry in MODELS.items() if entry.mixed}
    for design in designs:
        wanted -= set(_methods_of(design))
    return sorted(wanted)


def _methods_of(design):
    context = context_of(design.plan(), "H1")
    estimate = estimate_of(context, "gain")
    if estimate.interval:
        yield f"interval {estimate.interval.method}"
    if estimate.test:
        yield f"test {estimate.test.method}"
    for model in context.question.models.values():
        yield f"{'mixed ' if is_mixed(model) else ''}model {model.method}"
        yield f"errors {model.errors}"
