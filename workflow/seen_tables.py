"""What goes on record of a table that a command reads, and how it relates to those seen before.

A row could be guessed from its digest. So the digests of cells stay under `.git`, and the ledger
gets only the outcome of each comparison.
"""

import io
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..engine.execution.work import Setup
from ..guard.files import write_whole
from ..guard.ledger.events import TableDigests
from ..guard.standing.looks import looks_of
from ..guard.standing.matching import column_key, table_key
from ..guard.standing.reading import columns_behind
from ..guard.standing.registration import Registration
from ..guard.study import Study
from ..spec.compiled.depends import experiments_for, subjects_of
from ..spec.compiled.steps import tables_of_sample
from ..spec.errors import BadInput
from ..spec.plan.plan import Plan


def table_digests(study: Study, setup: Setup, entry: str, registration: Registration) -> dict:
    """Give a `TableDigests`, which is empty where the entry cannot be read as a table."""
    import numpy as np

    from ..engine.data.tables.contents import contents_of
    from ..engine.data.tables.overlap import keeps_rows, shows_rows, without_copies

    earlier = {table_key(look.table): look.table for look in looks_of(registration) if look.table}
    readers = dict(readers_of(setup.plan, entry))
    try:
        whole = contents_of(
            setup,
            entry,
            starts={each["rows"] for each in earlier.values()},
            wanted=set().union(*readers.values()),
        )
    except BadInput:
        return {}
    cells = {column_key(name): digests for name, digests in whole.cells.items()}
    table = TableDigests(
        rows=whole.rows,
        digest=whole.digest,
        columns={column_key(name): digest for name, digest in whole.columns.items()},
        starts={str(size): digest for size, digest in whole.starts.items()},
    )
    shows, keeps = defaultdict(dict), defaultdict(dict)
    elsewhere = {key for key in earlier if not cells_file(study, key).exists()}  # in other clones
    sizes = {earlier[key]["rows"] for key in elsewhere}
    beginnings = other_beginnings(setup, entry, [size for size in sizes if size < whole.rows])
    person = [column_key(name) for name in setup.plan.data[entry].person_columns()]
    for key in sorted(earlier):
        if key in elsewhere:
            if earlier[key]["digest"] in beginnings:
                keeps[key] = dict.fromkeys(readers, True)
            continue
        with np.load(cells_file(study, key)) as stored:
            then = dict(stored)
        once = without_copies(then, person)
        for subject, names in readers.items():
            columns = sorted(cells.keys() & map(column_key, names) or cells)
            shows[key][subject] = shows_rows(then, cells, columns)
            keeps[key][subject] = keeps_rows(once, cells, columns)
    packed = io.BytesIO()
    np.savez(packed, **cells)  # pyright: ignore[reportArgumentType]
    write_whole(cells_file(study, table_key(table)), packed.getvalue())
    return {**table, "shows": dict(shows), "keeps": dict(keeps)}


def other_beginnings(setup: Setup, entry: str, sizes: Collection[int]) -> set[str]:
    """Digest as many first rows in each order in which they may have come, besides the files' own.

    Only a match goes on record, so the ledger learns no new digest.
    """
    from ..engine.data.tables.contents import contents_of, last_first, sorted_by

    if not sizes:
        return set()
    plan, data = setup.plan, setup.plan.data[entry]
    orders = [last_first]
    for name, sample in plan.samples.items():
        if sample.order and data in tables_of_sample(plan, name):
            orders.append(partial(sorted_by, [*sample.order, *data.person_columns()]))
    found = set()
    for order in orders:
        with suppress(BadInput):
            found.update(contents_of(setup, entry, starts=sizes, arrange=order).starts.values())
    return found


def cells_file(study: Study, key: str) -> Path:
    return study.common / "tables" / f"{key}.npz"


def readers_of(plan: Plan, entry: str) -> Iterator[tuple[str, set[str]]]:
    """Give each question and part on the entry with its columns; none if it may read any."""
    for question in (name for name, each in plan.questions.items() if each.is_defined):
        for subject in subjects_of(plan, question):
            specs = [plan.experiments[name] for name in experiments_for(plan, subject)]
            reading = [spec for spec in specs if entry in spec.data_names()]
            if reading:
                is_known = all(spec.rows_are_data for spec in reading)
                yield subject, (is_known and columns_behind(plan, subject)) or set()
