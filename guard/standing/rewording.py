"""Changes to how a question's report reads: its meanings and its key figures."""

from collections.abc import Iterator

from ...spec.addenda.diff import shown
from ...spec.compiled.depends import constants_named
from ...spec.plan.plan import Plan, meaning_path

NAMED = 3  # the report's table of changes has them all


def rewording(old: Plan, new: Plan, question: str) -> str:
    """Say what a version words otherwise than the one before. Empty if nothing."""
    before, after = dict(wording(old, question)), dict(wording(new, question))
    changes = [
        f"{what} from {shown(before[what])} to {shown(after[what])}"
        for what in after
        if what in before and before[what] != after[what]
    ]
    more = [f"and {len(changes) - NAMED} more"] if len(changes) > NAMED else []
    return "; ".join([*changes[:NAMED], *more])


def wording(plan: Plan, name: str) -> Iterator[tuple[str, str | list[str] | None]]:
    """Give each item with its words, starting with the primary estimates."""
    whole = plan.questions[name]
    for part, question in [(None, whole), *whole.parts.items()]:
        where = f" in the part {part}" if part else ""
        for estimate in question.by_rank():
            # As written, so that a meaning which the parts inherit is named once.
            owner = ["parts", part] if part else []
            path = meaning_path("questions", name, *owner, "estimates", estimate)
            yield f"the meaning of {estimate}{where}", plan.meanings.get(path)
        yield f"the key figures{where}", question.key_figures or None
    for constant in constants_named(plan, name):
        yield f"the meaning of the constant {constant}", plan.meaning_of_constant(constant)
