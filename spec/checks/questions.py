"""Mistakes in a question that show in the plan alone."""

import contextlib
import keyword
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from ..base import Location, Problem
from ..compiled.names import Context, context_of, contexts_of, placed_names
from ..compiled.specifications import one_at_a_time
from ..compiled.uses import DERIVED, columns_of, derived_columns, read_by, rules_of, uses_of
from ..expressions.syntax import (
    ELEMENTWISE,
    YIELDING,
    BadExpression,
    function_of,
    name_of,
    operands,
    spelled,
    walk,
)
from ..loading.invalid import InvalidRead, until_invalid
from ..methods.statistics import RESERVED
from ..plan.plan import Plan
from ..plan.questions import Question
from ..spelling import name_key, nearest
from .expressions import use_problems
from .filenames import FOLDER_NAME, function_objection
from .methods import method_problems
from .models import model_problems
from .readings import refit_objections
from .samples import experiment_problems, finished_columns, no_sample, starting_columns
from .vary import list_problems, name_problems, reach_problems

MAX_CHAIN = 20  # estimates that name estimates, or questions that read questions


def question_problems(question: Question, plan: Plan) -> Iterator[Problem]:
    name = next(name for name, each in plan.questions.items() if each is question)
    if not question.is_defined:
        yield from _announcement_problems(question)
        return
    whole, *parts = context_of(plan, name).with_parts()
    inherited: set[Problem] = set()
    yield from _unseen(_with_vary(whole), inherited)
    for part_name, part in zip(question.parts, parts, strict=True):
        for location, message in _unseen(_with_vary(part), set(inherited)):
            yield Problem(("parts", part_name, *location), message)
    yield from until_invalid(_id_problems([whole, *parts]))


def _with_vary(context: Context) -> Iterator[Problem]:
    """Try each value of `vary` once, since every command loads the plan. `lock` tries them all."""
    try:
        unmade = [*list_problems(context), *name_problems(context)]
        specifications = [] if unmade else one_at_a_time(context)
    except InvalidRead:
        unmade, specifications = [], [context]
    yield from unmade
    for specification in specifications:
        problems: set[Problem] = set()
        yield from _unseen(specification_problems(specification), problems)
        if problems:  # the other specifications would mostly repeat them
            return
    if not unmade:
        yield from until_invalid(reach_problems(context))


def specification_problems(context: Context) -> Iterator[Problem]:
    choices = ", ".join(f"{name} = {value!r}" for name, value in context.choices.items())
    for location, message in _problems(context):
        yield Problem(location, f"{message} (With {choices}.)" if choices else message)


def _id_problems(contexts: list[Context]) -> Iterator[Problem]:
    """A misspelt id would keep its names unnoticed. A part may call a function with fewer ids."""
    given: dict[str, set[str]] = defaultdict(set)  # by function
    for context in contexts:
        for estimate in context.expressions:
            try:
                calls = [node for node in walk(context.tree(estimate)) if function_of(node)]
            except BadExpression:  # reported where it stands
                return
            for call in calls:
                names = filter(None, map(name_of, operands(call)))
                given[str(function_of(call))].update(name[-1] for name in names)
    for context in contexts:
        for function in sorted(context.question.functions.keys() & given.keys()):
            known = {name_key(name) for name in given[function]}
            for name in context.question.own(function).ids or []:
                if name_key(name) not in known:
                    hint = nearest(name, given[function]) or " List only its own arguments."
                    yield Problem(("functions",), f"{function}() is not given '{name}'.{hint}")
                    return


def _unseen(problems: Iterable[Problem], seen: set[Problem]) -> Iterator[Problem]:
    for problem in problems:
        if problem not in seen:
            seen.add(problem)
            yield problem


def _announcement_problems(question: Question) -> Iterator[Problem]:
    if question.defined_in is None or question.estimates or question.parts:
        message = (
            "A question needs `experiment`, `sample` or `from`; one that is only announced, "
            "`defined_in`."
        )
        yield Problem((), message)


def _problems(context: Context) -> Iterator[Problem]:
    """In stages, since each would only repeat the mistakes of the one before."""
    first: set[Problem] = set()
    question = context.question
    stage = _name_problems(question), _source_problems(context), model_problems(context)
    yield from _unseen(until_invalid(*stage), first)
    yield from until_invalid(_rule_problems(context))
    if any(location not in (("experiment",), ("sample",), ("rows",)) for location, _ in first):
        return
    yield from until_invalid(_structure_problems(context), _comparison_problems(context))
    expressions: set[Problem] = set()
    yield from _unseen(until_invalid(use_problems(context)), expressions)
    faulty = {location[1] for location, _ in expressions if location[0] == "estimates"}
    yield from () if first else until_invalid(_column_problems(context))
    yield from until_invalid(_estimate_problems(context, faulty))
    if not expressions:
        yield from until_invalid(_circle_problems(context))


def _estimate_problems(context: Context, faulty: set[str | int]) -> Iterator[Problem]:
    for name in context.question.estimates:
        if name not in faulty:
            yield from until_invalid(method_problems(context, name))
            objections = until_invalid(refit_objections(context, name))
            yield from (Problem(("estimates", name), each) for each in objections)


def _source_problems(context: Context) -> Iterator[Problem]:
    question, plan = context.question, context.plan
    if sum(map(bool, (question.experiment, question.sample is not None, question.from_))) != 1:
        other = "`from`" if question.sample is None else "`sample`" if question.experiment else None
        either = f"`experiment` or {other}" if other else "`sample` or `from`"
        yield Problem((), f"Give either {either}. In a part, null removes the other.")
    if question.sample is None:
        yield from experiment_problems(question.experiments, question.rows, plan)
    elif question.sample not in plan.samples:
        yield no_sample(question.sample, plan)
    elif question.rows:
        yield Problem(("rows",), "`rows` belongs to the sample that names the experiment.")
    if question.from_:
        source, known = question.from_.question, {c.label: c for c in contexts_of(plan)}
        if source not in known:
            message = f"There is no question '{source}'.{nearest(source, known)}"
            yield Problem(("from", "question"), message)
        elif not known[source].question.is_defined:
            yield Problem(("from", "question"), f"{source} is only announced. Define it first.")
        elif clash := set(DERIVED) & set(known[source].question.by):
            yield Problem(("from",), f"`from` adds a column '{min(clash)}', and {source} has one.")
        if question.rows:
            yield Problem(("rows",), "`rows` belongs to an experiment, and not to `from`.")


def _name_problems(question: Question) -> Iterator[Problem]:
    counts = question.overall.count if question.overall else {}
    yield from _collisions(("arms",), question.arms, ())
    yield from _collisions(("estimates",), question.estimates, ("n", "verdict"))
    yield from _collisions(("overall", "count"), counts, ("n",))
    yield from _collisions(
        ("functions",), question.functions, {*RESERVED, *ELEMENTWISE} - {*YIELDING}
    )
    for key, names in (("tables", question.tables), ("parts", question.parts)):
        yield from _collisions((key,), map(str.casefold, names), ())
        for name in names:
            if not FOLDER_NAME.fullmatch(name):
                yield Problem((key, name), "It names a file: use letters, digits, `_` and `-`.")
    for name, target in question.targets.items():
        if objection := function_objection(target):
            yield Problem(("functions", name), objection)
        if not name.isidentifier() or keyword.iskeyword(name):
            yield Problem(("functions", name), "Use letters, digits and `_` in a function's name.")


def _collisions(at: Location, names: Iterable[str], taken: Iterable[str]) -> Iterator[Problem]:
    seen = dict.fromkeys((*taken, "true", "false"), "a name of prereg's own")
    for name in names:
        if other := seen.get(spelled(name)):
            yield Problem((*at, name), f"'{spelled(name)}' is already {other}. Rename it.")
        seen[spelled(name)] = f"how '{name}' is written"


def _structure_problems(context: Context) -> Iterator[Problem]:
    question = context.question
    if not question.estimates and not question.tables and not question.decide:
        yield Problem((), "It asks for nothing. Add `estimates`.")
    for index, arm in enumerate(question.shared):
        if arm not in question.arms:
            yield Problem(
                ("shared", index), f"There is no arm '{arm}'.{nearest(arm, question.arms)}"
            )
    if question.arms and set(question.arms) <= set(question.shared):
        yield Problem(("shared",), "At least one arm is not shared: its rows make the strata.")
    for arm, wanted in question.arms.items():
        yield from (
            Problem(("arms", arm, k), "The list is empty.") for k in wanted if wanted[k] == []
        )
    columns = [*question.by, *question.units]
    for name in sorted({name for name in columns if columns.count(name) > 1}):
        key = "units" if name in question.units else "by"
        yield Problem((key,), f"'{name}' stands twice in `by` and `units`. Keep one.")
    for key in ("eligible", "tables") if context.is_independent else ():
        if getattr(question, key):
            yield Problem((key,), f"With arms, `{key}` needs `units`. To choose rows, use `where`.")
    for table, names in question.tables.items():
        for name in set(names) & set(question.units or ["row"]):
            yield Problem(("tables", table, name), "The table already has a column of this name.")
    if question.adjust and not any(map(question.test_of, question.estimates)):
        yield Problem(("adjust",), "No estimate has a `test`, so there is nothing to adjust.")


def _comparison_problems(context: Context) -> Iterator[Problem]:
    question = context.question
    for key, names in (("primary", question.primary), ("key_figures", question.key_figures)):
        for index, name in enumerate(names):
            if name not in question.estimates:
                message = f"There is no estimate '{name}'.{nearest(name, question.estimates)}"
                yield Problem((key, index), message)
    if question.equal and context.is_independent:
        yield Problem(("equal",), "`equal` compares the arms unit by unit. Pair them with `units`.")
    if question.equal and not question.arms and context.parent is None:
        yield Problem(("equal",), "`equal` compares arms, and there are none. Add `arms`.")


def _rule_problems(context: Context) -> Iterator[Problem]:
    rules, tables = context.plan.rules, context.question.tables
    for use in rules_of(context.question):
        if use.name not in rules:
            yield Problem(use.location, f"There is no rule '{use.name}'.{nearest(use.name, rules)}")
            continue
        for table in (case.publish for case in rules[use.name].cases):
            if table is not None and table not in tables:
                message = f"The rule publishes '{table}', which is not under `tables`."
                yield Problem(use.location, message + nearest(table, tables))


def _column_problems(context: Context) -> Iterator[Problem]:
    if (known := _known_columns(context)) is None:
        return
    keys = set(map(name_key, known))
    for location, name in columns_of(context):
        if name_key(name) not in keys:
            hint = nearest(name, known) or f" There are: {', '.join(sorted(known))}."
            yield Problem(location, f"There is no column '{name}'.{hint}")
    bare = ("row",) if context.question.arms else ("row", "unit")
    constants = set(map(spelled, known)) & set(map(spelled, context.plan.constants))
    for use in uses_of(context) if constants else ():
        with contextlib.suppress(BadExpression):
            for (name, *_), place in placed_names(use.tree, use.place):
                if place in bare and name in constants:
                    message = f"'{name}' is both a constant and a column. Rename the constant."
                    yield Problem(use.location, message)


def _known_columns(context: Context) -> set[str] | None:
    question, plan = context.question, context.plan
    if question.from_:
        return {*context_of(plan, question.from_.question).question.by, *derived_columns(context)}
    if question.sample is None:
        known = starting_columns(plan, question)
    else:
        known = finished_columns(plan, question.sample)
    return None if known is None else set(known)


def _circle_problems(context: Context) -> Iterator[Problem]:
    known = {each.label: each for each in contexts_of(context.plan)}

    def named(estimate: str) -> list[str]:
        references = context.references(context.tree(estimate), "stratum")
        return [r.name for r in references if r.kind == "estimate" and not r.owner]

    for name in context.question.estimates:
        if _is_endless(name, named):
            message = f"It rests on itself, or on a chain of more than {MAX_CHAIN} estimates."
            yield Problem(("estimates", name), message)
    if _is_endless(context.label, lambda label: read_by(known[label]) if label in known else []):
        yield Problem((), f"It reads itself, or a chain of more than {MAX_CHAIN} questions.")


def _is_endless(start: str, following: Callable[[str], list[str]]) -> bool:
    reached = {start}
    for _ in range(MAX_CHAIN + 1):
        reached = {name for each in reached for name in following(each)}
    return bool(reached)
