"""A scenario to start from: the columns that the plan reads, with draws that suit their use."""

from collections.abc import Iterator, Sequence
from itertools import count
from math import prod

from ...spec.addenda.skeleton import commented, written
from ...spec.expressions.names import Context, contexts_of
from ...spec.expressions.syntax import spelled
from ...spec.model.base import Scalar
from ...spec.model.cells import Cell, cells_of
from ...spec.model.plan import Plan
from ...spec.scenarios.reach import Origin, behind, origins_made, origins_read, own_origins
from ...spec.spelling import loosely
from .guesses import Guess, guesses

UNITS, FEW = 30, 8  # levels of the first column that tells rows apart, and of each further one
DRAWN_AS = {"binary": "bernoulli(0.8)", "count": "poisson(3)", "time": "exponential(10)"}
DRAWN_AS |= {"ordered": "choice(1, 2, 3, 4, 5)", "order": "uniform(0, 1)", "equal": "1"}


def skeleton(plan: Plan, questions: Sequence[str], *, is_locked: bool) -> str:
    """For the rows that have no scenario; if all have, for all."""
    labels = [context.label for context in contexts_of(plan) if context.root in questions]
    made = {origin for each in plan.scenarios.values() for origin in origins_made(plan, each)}
    read, taken = origins_read(plan, labels), set(plan.scenarios)
    home = "an addendum (`prereg addendum`)" if is_locked else "the plan"
    lines = [commented([f"Put this into {home}. Its numbers are guesses: make them yours."])]
    lines += ["scenarios:  # leave this line out if the file has it\n" if made else "scenarios:\n"]
    for origin in [origin for origin in read if origin not in made] or read:
        contexts = [each for each in behind(plan, labels) if origin in own_origins(each)]
        taken.add(name := _unused(_title(plan, origin), taken))
        lines += [f"  {_word(name)}:\n", *(f"    {x}\n" for x in _entry(plan, origin, contexts))]
    return "".join(lines).rstrip()


def _title(plan: Plan, origin: Origin) -> str:
    is_usual = origin.level is None or origin.level == plan.experiments[origin.name].levels()[0]
    return origin.name if is_usual else f"{origin.name}_{origin.level}"


def _unused(name: str, taken: set[str]) -> str:
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if loosely(each) not in map(loosely, taken))


def _word(value: Scalar) -> str:
    is_plain = str(value).isidentifier() and str(value).lower() not in ("true", "false", "null")
    return str(value) if is_plain else written(value)


def _entry(plan: Plan, origin: Origin, contexts: list[Context]) -> Iterator[str]:
    spec = plan.experiments[origin.name] if origin.level else None
    cells = cells_of(plan, origin.name) if spec else []
    planned = {loosely(name) for cell in cells for name in cell.factors}
    found = [guess for guess in guesses(contexts) if loosely(guess.name) not in planned]
    taken = {*plan.constants, *planned, *(guess.name for guess in found)}
    rows, sizes = _factors(found), (spec or plan.data[origin.name]).sizes()
    units = spec.row_labels() if spec else ["unit"]  # a cell without labels gives one row
    if (sizes or units) and all(isinstance(levels, list) for levels in rows.values()):
        rows[_unused(next(iter(units), "unit"), taken)] = UNITS
    effect = _unused("effect", taken)
    shift = _shift(effect, contexts, [*rows, *(n for n in planned if _is_in_all(n, cells))])
    columns = {guess.name: _drawn(guess, shift) for guess in found if guess.name not in rows}
    yield f"{'experiment' if spec else 'data'}: {_word(origin.name)}"
    yield from [f"level: {origin.level}"] if spec and len(spec.levels()) > 1 else ()
    if shift and any(text.endswith(shift) for text in columns.values()):
        yield f"given: {{{effect}: [0, 0.5]}}  # each value is simulated"
    yield from ["rows:  # these cross; a number n is 1 to n"] if rows else ()
    yield from (f"  {_word(name)}: {_listed(x)}" for name, x in _sized(rows, sizes).items())
    yield from ["columns:"] if columns else ()
    yield from (f"  {_word(name)}: {_expression(text)}" for name, text in columns.items())
    for key in [f"{c.label}.{name}" for c in contexts for name in c.question.by_rank()][:1]:
        yield f"# truth: {{{key}: ...}}  # for bias, coverage and false positives"


def _is_in_all(factor: str, cells: list[Cell]) -> bool:
    return all(factor in cell.factors for cell in cells)


def _factors(found: list[Guess]) -> dict[str, int | list[Scalar]]:
    rows: dict[str, int | list[Scalar]] = {}
    for guess in found:
        if "condition" in guess.roles:
            rows[guess.name] = guess.labels
        elif {"stratum", "key"} & guess.roles and guess.labels:
            rows[guess.name] = [*guess.labels, "other_1", "other_2"]
        elif "stratum" in guess.roles:
            rows[guess.name] = [1, 2]
    for guess in (each for each in found if each.name not in rows):
        if "key" in guess.roles and not guess.roles & DRAWN_AS.keys():
            rows[guess.name] = FEW if UNITS in rows.values() else UNITS
    return rows


def _sized(rows: dict[str, int | list[Scalar]], sizes: list[int]) -> dict[str, int | list[Scalar]]:
    """As near to the registered number of rows as the first numbered factor can bring it."""
    counts = {name: x if isinstance(x, int) else len(x) for name, x in rows.items()}
    first = next((name for name, x in rows.items() if isinstance(x, int)), None)
    if not sizes or first is None:
        return rows
    return rows | {first: max(1, sizes[-1] * counts[first] // prod(counts.values()))}


def _listed(levels: int | list[Scalar]) -> str:
    return str(levels) if isinstance(levels, int) else f"[{', '.join(map(_word, levels))}]"


def _shift(effect: str, contexts: list[Context], factors: list[str]) -> str:
    """An effect in the last arm, or else in the last level of a model's category."""
    for question in (each.question for each in contexts):
        of_models = (item for model in question.models.values() for item in model.levels.items())
        of_arms = (item for arm in reversed(question.arms.values()) for item in arm.items())
        for name, value in (item for item in (*of_arms, *of_models) if item[0] in factors):
            last = value[-1] if isinstance(value, list) else value
            literal = written(last) if isinstance(last, bool) else repr(last)
            return f" + {effect} * ({spelled(name)} == {literal})"
    return ""


def _drawn(guess: Guess, shift: str) -> str:
    if len(guess.labels) == 1:
        return f"where(bernoulli(0.9), {guess.labels[0]!r}, 'other')"
    if guess.labels:
        return f"choice({', '.join(map(repr, guess.labels))})"
    shift = "" if "predictor" in guess.roles else shift
    return next((x for role, x in DRAWN_AS.items() if role in guess.roles), f"normal(10, 1){shift}")


def _expression(text: str) -> str:
    return text if text.isprintable() and ": " not in text and " #" not in text else written(text)
