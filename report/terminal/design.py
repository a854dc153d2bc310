"""What `plan` and `lock` show of a design."""

from collections.abc import Iterator, Mapping, Sequence

from ...spec.model.base import Scalar
from ...spec.model.plan import Plan
from ..text import counted


def design_lines(
    plan: Plan,
    questions: Sequence[str],
    experiments: Mapping[str, Mapping[str, Scalar]],
    flaws: Sequence[str],
) -> Iterator[str]:
    for name in questions:
        yield f"Question {name}: {' '.join((plan.questions[name].hypothesis or '').split())}"
    for name, facts in experiments.items():
        yield f"Experiment {name}"
        for fact, value in facts.items():
            yield f"  {fact}: {value:,}" if isinstance(value, int) else f"  {fact}: {value}"
    yield (
        f"{counted(len(flaws), 'flaw')} in the design:"
        if flaws
        else "No flaw was found in the design."
    )
    yield from (f"  ! {flaw}" for flaw in flaws)
