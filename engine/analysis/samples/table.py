"""A question's rows: its experiments' as they are, or after the steps of its sample."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from ....spec.compiled.deciding import Unavailable
from ....spec.compiled.joins import JoinedContext, joins_of, maker_of
from ....spec.compiled.names import Context
from ....spec.compiled.people import stated_person, units_as_people
from ....spec.compiled.steps import PlacedStep, person_columns, steps_along
from ....spec.errors import BadInput
from ....spec.loading.tree import PlanMistake, dotted
from ....spec.plan.samples import FunctionStep, SizeStep, SpreadStep, StackStep, SummariseStep
from ....spec.reasons import Reason
from ....spec.results.analysis import FEWEST, FlowStep, StepCounts, whole_flow
from ....spec.spelling import name_key
from ...arrays import undefined
from ...data.rows import RowSource
from ...own.protocol import failure_of
from ..own_statistics import OwnCode
from ..selection.frame import Gap, RowTable, measured_table
from ..selection.people import NOBODY, People, one_for_each
from ..selection.short_cells import ShortCells
from ..selection.voids import Void, VoidGround
from .frames import arrays_of, frame_of, rows_kept
from .joining import join
from .labels import check_step
from .people import by_units, found_again, with_people
from .pooled import pooled_after
from .stage import Stage
from .steps import ACTIONS, places_of

# Is given each step with the rows that it meets. It may answer with rows in place of the step's.
Inspect = Callable[[PlacedStep, Stage], Stage | None]
T = TypeVar("T")
AtCut = Callable[[SizeStep, Stage], T]


def table_of(
    context: Context,
    source: RowSource,
    code: OwnCode | None = None,
    inspect: Inspect = lambda *_: None,
) -> RowTable:
    units = units_as_people(context.plan, context.question)
    table = by_units(measured_table(context, source), units)
    if context.question.sample is None:
        return table
    if _is_awaited(table):
        for joined in joins_of(context).values():  # what is here can be checked
            table_of(joined, source, code, inspect)
        return table
    try:
        _require_every_cell(context, table)
        return _sampled(context, table, source, code or OwnCode(None), inspect)
    except Unavailable as error:
        return without_rows(table.label, error.reason, is_file=table.is_file)


def _is_awaited(table: RowTable) -> bool:
    return table.frame.shape == (0, 0)


def _joined_table(
    joined: JoinedContext, source: RowSource, code: OwnCode, inspect: Inspect
) -> RowTable:
    table = table_of(joined, source, code, inspect)
    if _is_awaited(table):
        raise Unavailable(f"{joined.step.join} has no rows yet.")
    _require_every_cell(joined, table)
    return table


def at_cut(
    context: Context, sample: str, rows: RowSource, code: OwnCode | None, read: AtCut[T]
) -> T | None:
    """Read the rows that reach a sample's `size`, if any do. Later steps may summarise outcomes."""
    found = None

    def inspect(placed: PlacedStep, stage: Stage) -> None:
        nonlocal found
        if placed.sample == sample and isinstance(placed.step, SizeStep):
            found = read(placed.step, stage)
            raise Unavailable("The people are counted.")

    table_of(maker_of(context, sample), rows, code, inspect)
    return found


def people_in(context: Context, sample: str, rows: RowSource, code: OwnCode) -> int:
    places = at_cut(context, sample, rows, code, places_of)
    return 0 if places is None else int(places.max(initial=-1)) + 1


def without_rows(label: str, reason: Reason, *, is_file: bool) -> RowTable:
    """Make a table on which every estimate is `not_computed` for this reason."""
    return RowTable(label, pl.DataFrame({"": [None]}), {0: Gap(reason, frozenset())}, is_file)


def _require_every_cell(context: Context, table: RowTable) -> None:
    """Through a summary or an order, any row can change what becomes of any other."""
    for gap in table.gaps.values():
        raise Unavailable(gap.reason)
    for reason in ShortCells(context, table, is_source=True).among_all():
        raise Unavailable(reason)


def _sampled(
    context: Context, table: RowTable, source: RowSource, code: OwnCode, inspect: Inspect
) -> RowTable:
    plan, question = context.plan, context.question
    units = person_columns(plan, question) or question.units
    stage = Stage(plan, replace(table, numbers=np.arange(table.frame.height)))
    flow, warnings, size = [], [], _size(stage, units)
    for position, placed in enumerate(steps_along(plan, question.sample)):
        joined = joins_of(context).get(position)
        other = joined and _joined_table(joined, source, code, inspect)
        with _naming(placed) as label:
            before = Stage(plan, replace(stage.table, label=label))
            warnings += check_step(context, before, placed.step)
            instead = inspect(placed, before)
            if joined and other:
                stage = join(joined, before, other)
                warnings += other.warnings
            else:
                stage = instead or _applied(placed, before, code)
            stage = _with_its_people(context, placed, before, stage)
        pooled = pooled_after(plan, placed.step, before.table.pooled) | stage.table.pooled
        stage = replace(stage, table=replace(stage.table, pooled=pooled))
        earlier, size = size, _size(stage, units)
        behind = whole_flow(other.flow) if other else []
        flow.append(_flow_step(placed, earlier, size, stage.undecided, behind))
    return replace(stage.table, label=table.label, flow=flow, warnings=warnings)


def _with_its_people(context: Context, placed: PlacedStep, before: Stage, after: Stage) -> Stage:
    """Our own steps pass people on. After a function they have to be found again."""
    plan, question, step = context.plan, context.question, placed.step
    if before.table.people is None:
        return after
    units = units_as_people(plan, question)
    if isinstance(step, FunctionStep):
        ids = units or stated_person(plan, question.start.experiments[0]) or []
        after = with_people(after, _people_returned(before, after, ids))
    if not units and not isinstance(step, FunctionStep | SummariseStep | StackStep | SpreadStep):
        return after  # the same rows, which a join may have shown to be of fewer people
    remakes_units = bool(set(map(name_key, units)) & set(map(name_key, step.made())))
    return replace(after, table=by_units(after.table, units, anew=remakes_units))


def _people_returned(before: Stage, after: Stage, ids: list[str]) -> People:
    """Go by the ids, or else by the columns that came back. An index may have been reset."""
    people = found_again(before.table, after.table, ids)
    given = pl.DataFrame([each for each in before.frame if _came_back(each, after.frame)])
    if people is None and given.width and given.is_unique().all():
        rows = _rows_by_content(given, after.frame)
        people = None if rows is None else before.people_at(rows)
    known = before.table.people
    if people is None and known and len(known.among(np.arange(before.frame.height))) < FEWEST:
        people = People(np.full((after.frame.height, 1), NOBODY))
    return people or one_for_each(after.frame.height, are_shown=False)


def _came_back(column: pl.Series, returned: pl.DataFrame) -> bool:
    """Whether a function gave a column of that name, and no value in it that is new."""
    if column.name not in returned.columns:
        return False
    return _rows_by_content(column.to_frame(), returned) is not None


def _applied(placed: PlacedStep, stage: Stage, code: OwnCode) -> Stage:
    if not isinstance(step := placed.step, FunctionStep):
        return ACTIONS[step.action](step, stage)
    stage.table.require_one_run()
    request = {"do": "step", "columns": stage.frame.columns}
    logical = [at for at, dtype in enumerate(stage.frame.dtypes) if dtype == pl.Boolean]
    returned = code.reply(step.function, request, arrays_of(stage.frame), logical)
    try:
        frame = frame_of(returned)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
        raise Unavailable(code.failure(step.function, failure_of(error))) from None
    rows = rows_kept(returned, stage.frame.height)
    if any(column.labels for column in stage.table.schema.values()):
        matched = _rows_by_content(stage.frame, frame)
        rows = rows if matched is None else matched
    return _handed_back(stage, frame, rows)


def _rows_by_content(given: pl.DataFrame, returned: pl.DataFrame) -> np.ndarray | None:
    """Find each returned row among the given ones, which works after `reset_index` too."""
    names = given.columns
    if not set(names) <= set(returned.columns):
        return None
    if any(
        (given[name].dtype == pl.String) != (returned[name].dtype == pl.String) for name in names
    ):
        return None

    def keyed(frame: pl.DataFrame) -> pl.DataFrame:
        columns = [
            frame[n] if frame[n].dtype == pl.String else frame[n].cast(pl.Float64) for n in names
        ]
        return pl.DataFrame({str(at): column for at, column in enumerate(columns)})

    keys = keyed(returned)
    known = keyed(given).with_row_index("row").unique(keys.columns, keep="first")
    rows = keys.join(known, keys.columns, "left", nulls_equal=True, maintain_order="left")["row"]
    return None if rows.has_nulls() else rows.to_numpy().astype(np.intp)


def _handed_back(stage: Stage, frame: pl.DataFrame, rows: np.ndarray | None) -> Stage:
    """Take a function's rows. A column that it left as it was keeps all that is known of it."""
    if rows is None:
        table = stage.with_frame(frame, None, {}).table
        return Stage(stage.plan, replace(table, voids=_voids_by_value(stage.table, table)))
    given = stage.with_rows(rows)
    shared = [name for name in given.frame.columns if name in frame.columns]
    kept = [name for name in shared if _are_equal(given.frame[name], frame[name])]
    is_untouched = len(kept) == given.frame.width
    after = stage.with_frame(
        frame.with_columns(given.frame[name] for name in kept),  # pandas has no blank integers
        given.table.numbers if is_untouched else None,
        stage.schema_at(rows, kept),
    )
    voids = _voids_by_value(stage.table, after.table) | stage.voids_at(rows, kept)
    return Stage(stage.plan, replace(after.table, voids=voids))


def _voids_by_value(before: RowTable, after: RowTable) -> dict[str, Void]:
    """Find void values again in columns that a function changed: the blanks, and equal values."""
    voids = {}
    for name, void in before.voids.items():
        column = after.find(name)
        if column is None or not void.rows.any():
            continue
        old, new = before.column(name), after.column(column)
        values = set(old[void.rows].tolist())
        is_equal = np.array([value in values for value in new.tolist()], bool)
        voids[column] = Void(is_equal | undefined(new), void.cause)
    return voids


def _are_equal(given: pl.Series, returned: pl.Series) -> bool:
    if (given.dtype == pl.String) != (returned.dtype == pl.String):
        return False
    if given.dtype == pl.String or given.dtype == returned.dtype:
        return given.equals(returned)
    is_widened = returned.dtype.is_float() and (
        given.dtype.is_integer() or given.dtype == pl.Boolean
    )
    return is_widened and given.cast(pl.Float64).equals(returned)


@contextlib.contextmanager
def _naming(placed: PlacedStep) -> Iterator[str]:
    label = dotted(placed.action)
    try:
        yield label
    except VoidGround as error:
        raise VoidGround(placed.action, error.message) from None
    except BadInput as error:
        raise PlanMistake(placed.action, error.within(label)) from None


def _size(stage: Stage, units: list[str]) -> tuple[int, int | None]:
    """Rows, and units where the rows have those columns."""
    if not units or not all(map(stage.table.find, units)):
        return stage.frame.height, None
    keys = pl.DataFrame({str(i): stage.series(name) for i, name in enumerate(units)})
    return stage.frame.height, keys.drop_nulls().n_unique()


def _flow_step(
    placed: PlacedStep, before: tuple, after: tuple, undecided: int, joined: list[StepCounts]
) -> FlowStep:
    return FlowStep(
        sample=placed.sample,
        step=placed.step.words(),
        reason=placed.step.reason,
        excludes=placed.step.excludes,
        rows_before=before[0],
        rows=after[0],
        units_before=before[1],
        units=after[1],
        undecided=undecided,
        joined=joined,
    )
