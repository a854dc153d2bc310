"""A scenario to start from: the columns that the plan reads, with draws that suit their use."""

from collections.abc import Iterator, Sequence
from itertools import count
from math import ceil, prod

from ...spec.addenda.skeleton import commented, written
from ...spec.base import Scalar
from ...spec.compiled.names import Context, contexts_of
from ...spec.compiled.steps import steps_behind
from ...spec.expressions.syntax import names_in, parse, spelled
from ...spec.plan.cells import Cell, cells_of
from ...spec.plan.plan import Plan
from ...spec.plan.samples import SizeStep
from ...spec.scenarios.reach import Origin, behind, origins_made, origins_read, own_origins
from ...spec.spelling import name_key
from .effects import Effect, effects
from .guesses import Guess, guesses

UNITS, FEW = 30, 8  # levels of the first column that tells rows apart, and of each further one
GROUPS = 20
SPARE = 1.5  # people for each that a `size` needs, where steps leave some out
DRAWN_AS = {"binary": "bernoulli(0.8)", "count": "poisson(3)", "time": "exponential(10)"}
DRAWN_AS |= {"ordered": "choice(1, 2, 3, 4, 5)", "order": "uniform(0, 1)", "equal": "1"}
DRAWN_AS |= {"weights": "uniform(0.5, 2)", "trials": "30"}
# The same for an outcome, with a place for what moves it.
MOVED_AS = {
    "binary": "bernoulli(1 / (1 + exp(-({}))))",
    "count": "poisson(3 * exp({}))",
    "time": "exponential(10 * exp({}))",
    "ordered": "cut(normal({}, 1), 1, -1, 2, -0.3, 3, 0.3, 4, 1, 5)",
}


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
    return next(each for each in names if name_key(each) not in map(name_key, taken))


def _word(value: Scalar) -> str:
    is_plain = str(value).isidentifier() and str(value).lower() not in ("true", "false", "null")
    return str(value) if is_plain else written(value)


def _entry(plan: Plan, origin: Origin, contexts: list[Context]) -> Iterator[str]:
    spec = plan.experiments[origin.name] if origin.level else None
    cells = cells_of(plan, origin.name) if spec else []
    planned = {name_key(name) for cell in cells for name in cell.factors}
    found = [guess for guess in guesses(contexts, origin) if name_key(guess.name) not in planned]
    taken = {*plan.constants, *planned, *(guess.name for guess in found)}
    rows, sizes = _factors(found), (spec or plan.data[origin.name]).sizes()
    groups = [g.name for g in found if "group" in g.roles and isinstance(rows.get(g.name), int)]
    units = spec.row_labels() if spec else ["unit"]  # a cell without labels gives one row
    numbered = [name for name, levels in rows.items() if isinstance(levels, int)]
    if (sizes or units) and numbered in ([], groups[:1]):
        rows |= dict.fromkeys(groups, GROUPS) | {_unused(next(iter(units), "unit"), taken): UNITS}
    cut, people = _collected(plan, contexts)
    person = _person(cut, rows)
    effect = _unused("effect", taken)
    moves = list(effects(contexts, [*rows, *(n for n in planned if _is_in_all(n, cells))]))
    drawn = {g.name: _drawn(g, effect, moves, groups) for g in found if g.name not in rows}
    if person:  # an order that is drawn would have each run analysed on its own
        arrivals = [g.name for g in found if "arrival" in g.roles and g.name in drawn]
        drawn |= dict.fromkeys(arrivals, spelled(person))
    columns = _assigned(found, rows, person if cut and cut.person else None)
    rows, columns = {name: x for name, x in rows.items() if name not in columns}, columns | drawn
    if cut and cut.person and person:
        rows[person] = people
    else:
        rows = _sized(rows, sizes or ([people] if cut else []), groups)
    yield f"{'experiment' if spec else 'data'}: {_word(origin.name)}"
    yield from [f"level: {origin.level}"] if spec and len(spec.levels()) > 1 else ()
    if any((effect,) in names_in(parse(text)) for text in drawn.values()):
        yield f"given: {{{effect}: [0, 0.5]}}  # each value is simulated"
    yield from ["rows:  # these cross; a number n is 1 to n"] if rows else ()
    yield from (f"  {_word(name)}: {_listed(x)}" for name, x in rows.items())
    yield from ["columns:"] if columns else ()
    yield from (f"  {_word(name)}: {_expression(text)}" for name, text in columns.items())
    for key in [f"{c.label}.{name}" for c in contexts for name in c.question.by_rank()][:1]:
        yield f"# truth: {{{key}: ...}}  # for bias, coverage and false positives"


def _collected(plan: Plan, contexts: list[Context]) -> tuple[SizeStep | None, int]:
    """Find the first `size`, and how many to make up so that the steps before it leave enough."""
    for context in contexts:
        excludes = False
        for _, _, step in steps_behind(plan, context.question.sample):
            if isinstance(step, SizeStep):
                return step, ceil(step.size * SPARE) if excludes else step.size
            excludes = excludes or step.excludes
    return None, 0


def _person(cut: SizeStep | None, rows: dict[str, int | list[Scalar]]) -> str | None:
    """Choose the numbered factor that stands for those whom a `size` counts."""
    numbered = [name for name, levels in rows.items() if isinstance(levels, int)]
    if cut is None:
        return None
    named = [name for name in numbered if name_key(name) in map(name_key, cut.person)]
    return next(iter(named or numbered), None)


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


def _sized(
    rows: dict[str, int | list[Scalar]], sizes: list[int], groups: list[str]
) -> dict[str, int | list[Scalar]]:
    """As near to the registered number of rows as the first numbered factor can bring it."""
    counts = {name: x if isinstance(x, int) else len(x) for name, x in rows.items()}
    numbered = [name for name, x in rows.items() if isinstance(x, int)]
    first = min(numbered, key=groups.__contains__, default=None)
    if not sizes or first is None:
        return rows
    return rows | {first: max(1, sizes[-1] * counts[first] // prod(counts.values()))}


def _listed(levels: int | list[Scalar]) -> str:
    return str(levels) if isinstance(levels, int) else f"[{', '.join(map(_word, levels))}]"


def _assigned(
    found: list[Guess], rows: dict[str, int | list[Scalar]], person: str | None
) -> dict[str, str]:
    """The condition as a column of the cluster or counted person, which then lies in one arm."""
    clusters = [g.name for g in found if "cluster" in g.roles and rows.get(g.name) == GROUPS]
    clusters += [g.name for g in found if g.name == person and "group" not in g.roles]
    clusters += [g.name for g in found if "person" in g.roles and g.name in rows]
    conditions = [g for g in found if "condition" in g.roles and "repeated" not in g.roles]
    if not clusters or not conditions or any("paired" in guess.roles for guess in found):
        return {}
    first, *others = map(_literal, conditions[0].labels)
    rest = "".join(f", {at}, {label}" for at, label in enumerate(others, 1))
    text = f"cut({spelled(clusters[0])} % {len(others) + 1}, {first}{rest})"
    return {conditions[0].name: text} if others else {}


def _literal(label: Scalar) -> str:
    return written(label) if isinstance(label, bool) else repr(label)


def _drawn(guess: Guess, effect: str, moves: list[Effect], groups: list[str]) -> str:
    if len(guess.labels) == 1:
        return f"where(bernoulli(0.9), {guess.labels[0]!r}, 'other')"
    if guess.labels:
        return f"choice({', '.join(map(repr, guess.labels))})"
    kind = next((role for role in DRAWN_AS if role in guess.roles), None)
    own = [each for each in moves if name_key(each.outcome) == name_key(guess.name)]
    # A plain number that no estimate names may be what a sample makes the outcome of.
    move = next(iter(own or ([] if kind or "predictor" in guess.roles else moves)), None)
    shared = "".join(f" + normal(0, 0.3, per={spelled(name)})" for name in groups)
    if kind in MOVED_AS and move:
        return MOVED_AS[kind].format(f"{'-' * (move.sign < 0)}{_shift(effect, move)}{shared}")
    if kind or not move:
        return DRAWN_AS[kind] if kind else f"normal(10, 1){shared}"
    moved = f"{'-' if move.sign < 0 else '+'} {_shift(effect, move)}{shared}"
    # On this scale half a standard deviation is twice what the rule asks for.
    scale = 4 * move.bound
    return f"{scale:g} * (normal(10, 1) {moved})" if scale > 1 else f"normal(10, 1) {moved}"


def _shift(effect: str, move: Effect) -> str:
    return f"{effect} * ({spelled(move.factor)} == {_literal(move.label)})"


def _expression(text: str) -> str:
    return text if text.isprintable() and ": " not in text and " #" not in text else written(text)
