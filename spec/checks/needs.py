"""The mistakes in what an experiment takes from earlier stages."""

from collections import Counter
from collections.abc import Iterator

from ..base import Problem
from ..compiled.depends import stages_behind
from ..plan.cells import Cell, cells_of
from ..plan.experiment import Need
from ..plan.plan import Plan
from ..plan.stages import CellIndex, as_text, sources_of
from ..spelling import nearest

FORMS = "Give `question` with one of `highest` and `lowest`, or give `experiment` alone."


def need_problems(plan: Plan, experiment: str) -> Iterator[Problem]:
    for name, need in plan.experiments[experiment].earlier().items():
        found = (
            form_problem(plan, need)
            or circle_problem(plan, experiment, need)
            or source_problem(plan, experiment, name, need)
        )
        yield from [Problem(("needs", name), found)] if found else []


def form_problem(plan: Plan, need: Need) -> str | None:
    given = {key for key, value in need if value is not None}
    if given == {"experiment"}:
        name = str(need.experiment)
        hint = nearest(name, plan.experiments)
        return None if name in plan.experiments else f"There is no experiment '{name}'.{hint}"
    if given not in ({"question", "highest"}, {"question", "lowest"}):
        return FORMS
    if (name := str(need.question)) not in plan.questions:
        return f"There is no question '{name}'.{nearest(name, plan.questions)}"
    question = plan.questions[name]
    if need.estimate not in question.estimates:
        hint = nearest(need.estimate, question.estimates)
        return f"{name} has no estimate '{need.estimate}'.{hint}"
    if question.vary:
        return f"{name} has `vary`, and a pick is among cells. Pick from a question without it."
    return None if question.by else f"{name} has no strata to pick from. Give it `by`."


def circle_problem(plan: Plan, experiment: str, need: Need) -> str | None:
    if experiment not in stages_behind(plan, [need]):
        return None
    return (
        f"The `needs` form a circle: {experiment} needs {need.question or need.experiment}, which "
        f"rests on {experiment}. A stage can only need earlier ones."
    )


def source_problem(plan: Plan, experiment: str, name: str, need: Need) -> str | None:
    """Whichever stratum wins, each later cell must find all that it takes."""
    by = plan.questions[need.question].by if need.question else []
    taken = plan.experiments[experiment].taken(name) - set(by)
    if need.question and not taken:
        return None
    sources = sources_of(plan, need)
    if "" in taken and not (sources and all(plan.experiments[s].kept_files() for s in sources)):
        source = ", ".join(sources) or need.question
        return f"{{{name}}} is a folder of artifacts, and {source} lists no `artifacts`."
    cells = [cell for source in sources for cell in cells_of(plan, source)]
    for factor in sorted(taken - {""}):
        if not cells or any(factor not in cell.factors for cell in cells):
            hint = nearest(factor, {*by, *(each for cell in cells for each in cell.factors)})
            return f"{{{name}.{factor}}}: the needed cells have no factor '{factor}'.{hint}"
    index = CellIndex(cells)
    found = (
        ambiguity(cell, index.matching(cell.factors), by) for cell in cells_of(plan, experiment)
    )
    return next(filter(None, found), None)


def ambiguity(later: Cell, cells: list[Cell], by: list[str]) -> str | None:
    if not cells:
        return f"No needed cell has the same shared factors as {later}. Add one."
    strata = [tuple(as_text(cell.factors.get(name)) for name in by) for cell in cells]
    [(stratum, count)] = Counter(strata).most_common(1)
    if count == 1:
        return None
    one, other, *_ = (cell for cell, each in zip(cells, strata, strict=True) if each == stratum)
    return (
        f"Both {one} and {other} could be meant for {later}. Give the later cells the factor in "
        f"which they differ{', or add it to `by`' if by else ''}."
    )
