"""What `plan` and `lock` show of a design."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from ...spec.expressions.names import contexts_of
from ...spec.layout import PRIVATE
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


def privacy_lines(plan: Plan, private: Collection[str]) -> Iterator[str]:
    """What the record will hold of private data, besides counts, estimates and digests."""
    if private:
        yield (
            f"Private: {', '.join(f'data.{name}' for name in sorted(private))}. Single rows stay "
            f"in {PRIVATE}/, which git ignores."
        )
    for context in contexts_of(plan):
        question, specs = (
            context.question,
            [plan.experiments[name] for name in context.question.experiments],
        )
        specs = [spec for spec in specs if any(name in private for name in spec.data_names())]
        for table in question.tables if specs else ():
            yield (
                f"  ! {context.label} publishes the table '{table}', with a row for each unit of "
                "private data."
            )
        labels = [
            name
            for name in question.by
            if any(
                spec.rows_are_data or question.sample or name in spec.row_labels() for spec in specs
            )
        ]
        if labels:
            yield (
                f"  ! {context.label} publishes the values of {', '.join(labels)}, as the names "
                "of its strata."
            )
